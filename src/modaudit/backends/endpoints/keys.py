"""Where an API key may go, and how it is kept out of messages."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from modaudit.core.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
_ISSUED_BY_OPENAI = ("sk-proj-", "sk-svcacct-", "sk-admin-")
_SHORTEST_KEY = 8
"""Shorter "keys" are placeholders, such as `none`, and would match ordinary words."""


def host_of(url: str) -> str:
    """Host and port, without any credentials in the address."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc.rpartition("@")[2]
    raise InputError("An endpoint's address must begin with http:// or https:// and name a valid host and port.")


def same_server(first: str, second: str) -> bool:
    return host_of(first).lower() == host_of(second).lower() and urlsplit(first).scheme == urlsplit(second).scheme


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that cannot be sent in a header. Copy the key again.")
    return key


def belongs_elsewhere(key: str, url: str) -> bool:
    """For the key in OPENAI_API_KEY. It belongs to OPENAI_BASE_URL, and to OpenAI if its form shows that."""
    homes = [os.environ["OPENAI_BASE_URL"]] if os.environ.get("OPENAI_BASE_URL") else []
    homes += [OPENAI_URL] if key.startswith(_ISSUED_BY_OPENAI) else []
    return bool(key and homes) and not any(same_server(home, url) for home in homes)


def _spellings(character: str) -> str:
    """As it is, or escaped for JSON (which a gateway may nest in more JSON), a URL or HTML."""
    code = ord(character)
    literal = character if character.isalnum() else rf"\\{{0,7}}{re.escape(character)}"
    return rf"(?:{literal}|(?i:\\{{1,4}}u{code:04x}|%{code:02x}|&#x{code:x};|&#{code};))"


def without_keys(text: str, keys: Iterable[str]) -> str:
    for key in keys:
        if len(key) >= _SHORTEST_KEY:
            escapes = any(mark in text for mark in ("\\", "%", "&#"))
            text = re.sub("".join(map(_spellings, key)), "[key]", text) if escapes else text.replace(key, "[key]")
    return text
