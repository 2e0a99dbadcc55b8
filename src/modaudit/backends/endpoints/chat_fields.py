"""The fields of a chat request, amended as a server shows what it takes and how much room its model needs."""

import json
import logging
import re
import threading
from collections.abc import Iterable, Mapping
from typing import Any

log = logging.getLogger(__name__)

REASONING_TOKENS = 4096
_LIMITS = ("max_completion_tokens", "max_tokens")
_OPTIONAL = ("logprobs", "max_tokens", "temperature", "frequency_penalty", "presence_penalty", "seed")
_REFUSED = re.compile(
    r"unsupported|unrecognized|unexpected|unused|deprecated|unknown (?:name|field|parameter)|extra_forbidden"
    r"|not (?:\w+ )?(?:support|allowed|permitted|enabled|available)|greater than max allowed",
    re.IGNORECASE,
)
_SCHEMA = re.compile(r"response.format|json.schema|structured.output|guided.(?:json|decoding)|grammar", re.IGNORECASE)
"""A server that cannot hold a model to a schema has many ways to say so. Replies are checked in any case."""


def token_limit(fields: Mapping[str, Any]) -> int | None:
    return next((fields[name] for name in _LIMITS if fields.get(name)), None)


class ChatFields:
    """Shared by the threads that call one model."""

    def __init__(self, host: str, model: str, chosen: Mapping[str, Any]) -> None:
        """`chosen` is the entry's `request`. A limit on tokens that it sets is not raised when a reply is cut off."""
        self._host, self._model, self._limit_is_chosen = host, model, token_limit(chosen) is not None
        self._lock = threading.Lock()
        self._refused: set[str] = set()
        self._thinks = False

    def to_send(self, request: Mapping[str, Any]) -> dict[str, Any]:
        fields = {name: value for name, value in request.items() if value is not None}
        if "max_tokens" in fields:
            renamed = "max_tokens" in self._refused
            if (renamed or self._thinks) and not self._limit_is_chosen:
                fields["max_tokens"] += REASONING_TOKENS
            if renamed:
                fields.setdefault("max_completion_tokens", max(fields["max_tokens"], REASONING_TOKENS))
        return {name: value for name, value in fields.items() if name not in self._refused}

    def drop_refused(self, complaint: str, sent: Mapping[str, Any], prompts: Iterable[str]) -> bool:
        """Whether the complaint refuses one of the usual fields by name. Each service words that differently."""
        for prompt in (prompt for prompt in prompts if " " in prompt):
            for quoted in (json.dumps(prompt), json.dumps(prompt, ensure_ascii=False)):
                complaint = complaint.replace(quoted[1:-1], " ")
        named = set[str]()
        if _REFUSED.search(complaint):
            # SGLang complains of `return_logprob`, its own name for the field.
            named = {name for name in _OPTIONAL if name in sent and name.replace("probs", "prob") in complaint.lower()}
        if "response_format" in sent and _SCHEMA.search(complaint):
            named.add("response_format")
        with self._lock:
            for name in sorted(named - self._refused):
                log.warning("%s does not take `%s` for %s. Going on without it.", self._host, name, self._model)
            self._refused |= named | ({"top_logprobs"} if "logprobs" in named else set())
        return bool(named)

    def make_room(self, request: Mapping[str, Any], sent: Mapping[str, Any]) -> bool:
        """Leave room for reasoning from now on. Whether that is more than the call `sent` had."""
        with self._lock:
            first, self._thinks = not self._thinks, True
        limit = token_limit(self.to_send(request))
        raised = limit != token_limit(sent)
        if raised and first:
            log.warning("%s used up its tokens before it answered. Each call may now use %d.", self._model, limit)
        return raised
