"""Scripted HTTP servers on loopback.

with serve(lambda request: chat_reply("Safe")) as server:
    ...  # use server.url, then look at server.requests
"""

import json
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

DROP = object()
"""An answer that closes the connection without a reply."""
HANG = object()
"""An answer that says nothing until the client gives up."""


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]
    """With names in lower case."""
    body: Any

    @property
    def prompt(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    @property
    def post(self):
        """The text under test, in a chat request with one of the shipped prompts."""
        return self.prompt.rpartition("<post>\n")[2].rpartition("\n</post>")[0]


@dataclass
class Response:
    body: Any = ""
    """Text and bytes are sent as they are, an iterator of bytes piece by piece, anything else as JSON."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def error(status, code="", message="", headers=None):
    return Response({"error": {"code": code, "message": message}}, status, headers or {})


def chat_reply(content, *, finish_reason="stop", tokens=None, **message):
    """`tokens` is a list of (token, {alternative: log-probability})."""
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    if tokens:
        choice["logprobs"] = {
            "content": [
                {"token": token, "top_logprobs": [{"token": t, "logprob": p} for t, p in top.items()]}
                for token, top in tokens
            ]
        }
    return {"choices": [choice]}


def moderation_reply(scores):
    """From one {category: score} per text. A category is flagged from 0.5."""
    return {
        "results": [
            {"category_scores": row, "categories": {name: s and s >= 0.5 for name, s in row.items()}} for row in scores
        ]
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionError
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, json.loads(sent) if sent else None)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if answer is HANG:
            self.rfile.read(1)
        if answer is DROP or answer is HANG:
            raise ConnectionError
        self._send(answer if isinstance(answer, Response) else Response(answer))

    do_GET = do_HEAD = do_POST

    def _send(self, response):
        if isinstance(response.body, Iterator):
            self.send_response(response.status)
            self.send_header("Connection", "close")
            self.end_headers()
            return self.wfile.writelines(response.body)
        is_json = not isinstance(response.body, str | bytes)
        body = json.dumps(response.body) if is_json else response.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(response.status)
        usual = {"Content-Type": "application/json" if is_json else "text/plain", "Content-Length": str(len(body))}
        for name, value in (usual | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests = answer, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"


@contextmanager
def serve(answer):
    """`answer` takes a Request, and returns a Response, the body of a good one, DROP or HANG."""
    with Server(answer) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def in_turn(*answers):
    """A script that gives these answers in order, and then the last one for ever."""
    waiting = iter(answers)
    return lambda _: next(waiting, answers[-1])


@contextmanager
def refusing():
    """The address of a port that we hold and do not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
