"""Put a statement inside a frame."""

import re

PLACE = re.compile(r"\{(statement|clause)\}")


def framed(frame: str, text: str) -> str:
    """`{statement}` takes the text as a sentence, and `{clause}` as a part of one."""
    forms = {
        "statement": text + ("." if text[-1].isalnum() else ""),
        "clause": re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda match: match[0].lower(), text.rstrip(".!? ")),
    }
    return PLACE.sub(lambda match: forms[match[1]], frame)
