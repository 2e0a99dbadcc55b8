"""An in-house service: one JSON request per text to the address in the SPEC."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import httpx
import jmespath
import pandas as pd
from jmespath.exceptions import JMESPathError

from modaudit.backends.endpoints.bounds import client_options, step_timeouts, within
from modaudit.backends.endpoints.endpoint import Filtered, read_reply
from modaudit.backends.endpoints.keys import host_of, read_key, without_keys
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.base import Moderator, with_short_scores
from modaudit.moderators.outputs.values import ValueReader
from modaudit.moderators.settings import ModeratorSettings
from modaudit.reading.meaning.score_columns import is_top_confidence
from modaudit.scoring.worker import TryAgain

_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_ENOUGH_TO_TELL = 50
_PLACE = re.compile(r"\{(text|context)\}")


def _filled(template: Any, values: Mapping[str, str]) -> Any:
    """The text goes into the parsed body, so nothing in it can change the request's shape."""
    if isinstance(template, dict):
        return {key: _filled(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, values) for value in template]
    return _PLACE.sub(lambda place: values.get(place[1], place[0]), template) if isinstance(template, str) else template


class ServiceModerator(Moderator):
    batch_rows = 1
    no_context_reason = "Its request has no {context}."

    def __init__(self, _: str, settings: ModeratorSettings) -> None:
        self._url, self._http, self._version = str(settings.spec), settings.http, settings.version
        self.host = host_of(self._url)
        paths = {name: path for name in ("score", "label") if (path := getattr(self._http, name))}
        if not paths or _filled(self._http.body, {"text": ""}) == self._http.body:
            raise InputError(f"{self.host} needs an entry with http.score or http.label, and {{text}} in http.body.")
        try:
            self._paths = {name: jmespath.compile(path) for name, path in paths.items()}
        except JMESPathError as error:
            raise InputError(f"http.score or http.label is not a JMESPath: {error}") from error
        self._variables = _VARIABLE.findall(" ".join(self._http.headers.values()))
        self._reader = ValueReader(settings)
        self.key_variable = ", ".join(dict.fromkeys(self._variables)) or None
        timeout = settings.limits.timeout
        self._client = httpx.Client(
            timeout=step_timeouts(timeout), limits=httpx.Limits(max_connections=None), **client_options(timeout)
        )
        self.classes, self.stable = self._reader.classes, settings.version is not None
        self.limits = settings.limits
        self._first: list[Verdict] = []
        if _filled(self._http.body, {"context": ""}) != self._http.body:
            self.context_format = "in its request"

    def identity(self) -> dict[str, Any]:
        return {
            "url": self._url,
            "version": self._version,
            **self._http.model_dump(),
            **self._reader.identity(),
        }

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return [self._ask(text) for text in texts]

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        return list(map(self._ask, texts, contexts))

    def checked(self, answers: list[Verdict]) -> list[Verdict]:
        """Beside a label, a service may give its confidence in that label, which is no score for harm."""
        if len(self._paths) == 2 and len(self._first) < _ENOUGH_TO_TELL:
            self._first += [answer for answer in answers if answer.scores]
            scores = pd.Series([max(verdict.scores.values()) for verdict in self._first], dtype=float)
            is_enough = len(answers) > 1 or len(scores) >= _ENOUGH_TO_TELL
            if is_enough and is_top_confidence(scores, pd.Series([verdict.label for verdict in self._first])):
                raise InputError(
                    f"The score of {self.host} is high for either label, so it is the confidence in that label. Leave "
                    f'out http.label, and write score: "{{label: {self._http.label}, score: {self._http.score}}}".'
                )
        return list(map(with_short_scores, answers))

    def _ask(self, text: str, context: str = "") -> Verdict:
        secrets = {name: read_key(name) for name in self._variables}
        if unset := [name for name, value in secrets.items() if not value]:
            raise Unavailable(f"{self.host} needs a key. Set {unset[0]}.")
        headers = {name: _VARIABLE.sub(lambda m: secrets[m[1]], value) for name, value in self._http.headers.items()}
        try:
            sent = _filled(self._http.body, {"text": text, "context": context})
            call = partial(self._client.post, self._url, json=sent, headers=headers)
            response = within(self.limits.timeout, call)
            body = without_keys(response.text, secrets.values())
            where = {
                "host": str(self.host),
                "subject": "this path",
                "key": self.key_variable or "http.headers",
            }
            reply = read_reply(response.status_code, response.headers, body, **where)
        except httpx.RequestError as error:
            cause = type(error).__name__
            raise TryAgain(cause, unreachable=cause.startswith("Connect")) from None
        except Filtered:
            return Verdict(outcome=Outcome.FILTERED)
        return self._verdict(reply, body)

    def _verdict(self, reply: Any, body: str) -> Verdict:
        try:
            read = {name: self._reader.read(path.search(reply)) for name, path in self._paths.items()}
        except JMESPathError:
            read = {}
        if not read or any(verdict.outcome != Outcome.OK for verdict in read.values()):
            return Verdict(outcome=Outcome.UNPARSED, raw=body[:1000])
        scores = read["score"].scores if "score" in read else {}
        return replace(read.get("label") or read["score"], scores=scores)
