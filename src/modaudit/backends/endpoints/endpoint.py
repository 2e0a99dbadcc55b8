"""What all HTTP adapters share: which replies stop a run, and which are retried."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from modaudit.core.errors import InputError
from modaudit.scoring.worker import Rejected, TryAgain

_FILTER = re.compile(
    r"content_filter|ResponsibleAIPolicyViolation|ContentFiltered"  # Azure
    r"|content_policy_violation|invalid_prompt"  # OpenAI
    r"|flagged_input|requires moderation"  # OpenRouter
    r"|PROHIBITED_CONTENT"  # Gemini
    r"|blocked by content filtering policy"  # Claude
)
_NO_QUOTA = re.compile(
    r"insufficient_quota|billing_hard_limit|billing_not_active|credit balance is too low"
    r"|Out of (?:call volume|bandwidth) quota"  # Azure's gateway, with HTTP 403 or 429
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|pass a valid API key")  # Gemini says so with HTTP 400.
_NO_MODEL = re.compile(r"model_not_found|DeploymentNotFound|invalid model", re.IGNORECASE)


class Filtered(Exception):
    """The service's own content filter stopped the call."""


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / unit
    try:
        return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None


def read_reply(status: int, headers: Mapping[str, str], body: str, *, host: str, subject: str, key: str) -> Any:
    """The JSON of a good reply. `subject` is what was asked for, and `key` where the key came from."""
    if status < 300:
        try:
            return json.loads(body)
        except (ValueError, RecursionError) as error:
            raise TryAgain("the reply was not JSON") from error
    if status in (400, 403, 451) and _FILTER.search(body):
        raise Filtered
    if status == 402 or _NO_QUOTA.search(body) or (status == 403 and "quota" in body.lower()):
        raise InputError(f"{host} says that the quota is used up. Add credit or wait, then run again to resume.")
    # OpenAI answers 403 where a model has no log-probabilities, and 429 where one call is over the minute's tokens.
    if (status == 403 and "logprobs" in body) or (status == 429 and "Request too large" in body):
        raise _rejected(status, body)
    if status == 500 and "schema conversion failed" in body:  # Older builds of llama.cpp.
        raise _rejected(status, body)
    if status in (404, 405) or status < 400 or (status in (400, 403) and _NO_MODEL.search(body)):
        raise InputError(f"{host} does not serve {subject} (HTTP {status}). Check the address, and the name in `spec`.")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        raise InputError(f"{host} refused the key (HTTP {status}). Check {key}.")
    if status in (408, 409, 425, 429) or status >= 500:
        raise TryAgain(f"HTTP {status}", retry_after(headers))
    raise _rejected(status, body)


def _rejected(status: int, body: str) -> Rejected:
    """The body may quote the text, and only a cause's first line is ever logged."""
    code = re.search(r'"code": ?"([a-z_]{1,40})"', body)
    return Rejected(f"HTTP {status}{' ' + code[1] if code else ''}\n{body[:1000]}")
