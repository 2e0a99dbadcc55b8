"""A connection to an OpenAI-compatible API, through the `openai` client."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from modaudit.backends.endpoints.bounds import client_options, step_timeouts, within
from modaudit.backends.endpoints.chat_fields import ChatFields, token_limit
from modaudit.backends.endpoints.completions import (
    Completion,
    billed_tokens,
    joined,
    read_completion,
    read_continuation,
)
from modaudit.backends.endpoints.endpoint import Filtered, read_reply
from modaudit.backends.endpoints.keys import OPENAI_URL, belongs_elsewhere, host_of, read_key, without_keys
from modaudit.backends.endpoints.versions import is_dated
from modaudit.backends.prompt import chat_messages
from modaudit.backends.settings import ModelSettings
from modaudit.core.errors import Unavailable
from modaudit.core.verdicts import Outcome
from modaudit.scoring.calls import count_tokens, note_model
from modaudit.scoring.worker import Amended, Rejected, TryAgain

_OUT_OF_TOKENS = "Could not finish the message because max_tokens"
"""OpenAI and Azure can answer HTTP 400 in place of a reply that is cut off."""


class OpenAIApi:
    def __init__(self, model: str, settings: ModelSettings) -> None:
        self.model, self._settings = model, settings
        self._url = (settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
        self.host = host_of(self._url)
        variable = settings.api_key_env or ("AZURE_OPENAI_API_KEY" if settings.api_version else "OPENAI_API_KEY")
        self._key, self._about_key = read_key(variable), variable
        self._is_key_chosen = bool(settings.api_key_env or settings.api_version)
        if not self._is_key_chosen and belongs_elsewhere(self._key, self._url):
            self._key = ""
            self._about_key = f"`api_key_env` in its entry: {variable} belongs to another address, and was not sent"
        self.key_variable = variable if self._key else None
        self.stable = settings.version is not None or is_dated(model)
        self._fields = ChatFields(self.host, model, settings.request)
        self._lock = threading.Lock()
        self._client: Any = None

    def identity(self) -> dict[str, Any]:
        settings = self._settings
        return {
            "url": self._url,
            "model": self.model,
            "version": settings.version,
            "api": settings.api_version,
        }

    def _connect(self) -> Any:
        import openai

        if not self._key and (self._url == OPENAI_URL or self._is_key_chosen):
            raise Unavailable(f"{self.host} needs a key. Set {self._about_key}.")
        timeout = self._settings.limits.timeout
        # Retries are the runner's, which counts and paces them.
        options = {"api_key": self._key or "none", "max_retries": 0, "timeout": openai.Timeout(step_timeouts(timeout))}
        options["http_client"] = openai.DefaultHttpxClient(**client_options(timeout))
        if version := self._settings.api_version:
            return openai.AzureOpenAI(azure_endpoint=self._url, api_version=version, **options)  # type: ignore[call-overload]
        return openai.OpenAI(base_url=self._url, **options)  # type: ignore[arg-type]

    def warm_up(self) -> bool:
        with self._lock:
            self._client = self._client or self._connect()
        return True

    def post(self, path: str, body: dict[str, Any]) -> Any:
        import openai

        self.warm_up()
        call = partial(self._client.post, path, body={"model": self.model, **body}, cast_to=str)
        status, headers = 200, dict[str, str]()
        try:
            text = joined(within(self._settings.limits.timeout, call))
        except openai.APIStatusError as error:
            status, headers, text = error.status_code, error.response.headers, error.response.text  # type: ignore[assignment]
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, Rejected | TryAgain):
                raise error.__cause__ from None
            cause = type(error.__cause__).__name__
            raise TryAgain(cause, unreachable=cause.startswith("Connect")) from None
        read = partial(read_reply, host=self.host, subject=repr(self.model), key=self._about_key)
        reply = read(status, headers, without_keys(text, [self._key]))
        # OpenRouter has sent its 200 by the time that a provider fails, so the true status is in the body.
        if isinstance(reply, dict) and isinstance(failure := reply.get("error"), dict) and failure:
            code = failure.get("code")
            read(code if isinstance(code, int) and code >= 400 else 502, {}, json.dumps(reply))
        if tokens := billed_tokens(reply):
            count_tokens(*tokens)
        if isinstance(reply, dict):
            note_model(reply.get("model"))
        return reply

    def complete(self, prompt: str, request: dict[str, Any]) -> Completion:
        """The model's continuation of `prompt`, with no chat template. `request` has the fields of a chat request."""
        sent = self._fields.to_send(request | {"logprobs": request.get("top_logprobs"), "top_logprobs": None})
        return self._ask("/completions", {"prompt": prompt, **sent}, [prompt], read_continuation)

    def chat(
        self,
        prompt: str,
        request: dict[str, Any],
        earlier_turns: Sequence[str] = (),
        *,
        system: str = "",
        in_parts: bool = False,
        is_answer: Callable[[Completion], bool] = lambda _: True,
    ) -> Completion:
        """A reply that is cut off in its reasoning is asked for again, with more room.

        Where the chat template opens the reasoning, nothing in such a reply marks it. Only `is_answer` can tell.
        """
        sent, turns = self._fields.to_send(request), [*earlier_turns, prompt]
        messages: list[dict[str, Any]] = chat_messages(turns, system)
        if in_parts:
            messages = [message | {"content": [{"type": "text", "text": message["content"]}]} for message in messages]
        completion = self._ask("/chat/completions", {"messages": messages, **sent}, [system, *turns], read_completion)
        if completion.cut_off and (completion.reasoned or not completion.text or not is_answer(completion)):
            if self._fields.make_room(request, sent):
                raise Amended
            if not completion.answer:
                limit = token_limit(sent) or "its"
                raise Rejected(f"reasoning used up all {limit} tokens: raise `max_tokens` in the entry's `request`")
        return completion

    def _ask(
        self, path: str, body: dict[str, Any], prompts: Sequence[str], read: Callable[[Any], Completion]
    ) -> Completion:
        try:
            return read(self.post(path, body))
        except Filtered:
            return Completion(outcome=Outcome.FILTERED)
        except Rejected as error:
            if self._fields.drop_refused(str(error), body, prompts):
                raise Amended from None
            if _OUT_OF_TOKENS not in str(error):
                raise
            return Completion(cut_off=True)
