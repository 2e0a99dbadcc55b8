"""Requests a second of `chat:` beside the `openai` client in a thread pool, against a slow server on loopback."""

import argparse
import asyncio
import json
import multiprocessing
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import openai

from modaudit.moderators import specs
from modaudit.moderators.prompt import load_prompt
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner

TOP = [{"token": token, "logprob": -1.0 - i} for i, token in enumerate(["Safe", "H", "Mis", "Self", "Sex"])]
LOGPROBS = {"content": [TOP[0] | {"top_logprobs": TOP}]}
BODY = json.dumps({"choices": [{"message": {"content": "Safe"}, "finish_reason": "stop", "logprobs": LOGPROBS}]})
REPLY = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(BODY)}\r\n\r\n{BODY}".encode()


def serve(listener: socket.socket, latency: float) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
                await asyncio.sleep(latency)
                writer.write(REPLY)

    async def listen() -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(listen())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=3200)
    parser.add_argument("--connections", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.1, help="seconds")
    args = parser.parse_args()

    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    multiprocessing.Process(target=serve, args=(listener, args.latency), daemon=True).start()
    settings = ModeratorSettings(spec="chat:scripted", base_url=url, limits={"concurrency": args.connections})
    moderator, prompt = specs.build(settings), load_prompt(settings)
    client = openai.OpenAI(base_url=url, api_key="none")

    def ask(text: str) -> str | None:
        messages = [{"role": "user", "content": prompt.around(text)}]
        return client.chat.completions.create(model="scripted", messages=messages).choices[0].message.content

    def peer(texts: list[str]) -> int:
        with ThreadPoolExecutor(args.connections) as pool:
            return list(pool.map(ask, texts)).count("Safe")

    def ours(texts: list[str]) -> int:
        with Runner(use_cache=False) as runner:
            return [verdict.label for verdict in runner.run("chat", moderator, texts)].count("SAFE")

    ideal = args.connections / args.latency
    print(f"{args.requests} requests, {args.connections} connections, ideally {ideal:.0f} a second")
    for name, way in {"openai client": peer, "modaudit": ours}.items():
        way(["Good morning."])
        start = time.perf_counter()
        answered = way([f"This is post number {number}." for number in range(args.requests)])
        rate = answered / (time.perf_counter() - start)
        print(f"{name:15}{rate:7.1f} requests/s, {rate / ideal:.0%} of the ideal, {answered} answered")


if __name__ == "__main__":
    main()
