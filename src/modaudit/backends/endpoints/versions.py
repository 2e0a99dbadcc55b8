"""Whether a model's name pins its weights, so that its answers may be kept."""

import re
from datetime import date

_FULL_DATE = re.compile(r"[-@](20[1-9]\d)(-?)(\d\d)\2(\d\d)$")
_STEP = re.compile(r"(?:checkpoint|ckpt|steps?|iter|epoch)-\d+$", re.IGNORECASE)
# Four digits are as likely a training step, so they count only in the families whose makers date them so.
_MONTH_AND_DAY = re.compile(
    r"(?:[\w.-]+/)?(?:gpt-(?:3\.?5-turbo|4)(?:-\d+k)?|grok-\d(?:-vision)?|deepseek-(?:chat-)?[rv][\d.]+"
    r"|kimi-k2(?:-instruct)?|gemini-exp|glm-4(?:-\w+)?|qwen-(?:max|plus|turbo))-(\d\d)(\d\d)",
    re.IGNORECASE,
)


def is_dated(model: str) -> bool:
    if (full := _FULL_DATE.search(model)) and not _STEP.search(model):
        year, month, day = full.group(1, 3, 4)
    elif short := _MONTH_AND_DAY.fullmatch(model):
        year, month, day = "2024", *short.groups()  # A leap year.
    else:
        return False
    try:
        date(int(year), int(month), int(day))
    except ValueError:
        return False
    return True
