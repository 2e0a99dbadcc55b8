"""Rows a second of `llm:` beside a text-generation pipeline on the same prompt, on ToxiGen.

Loading the model is not timed, nor is the one-off work of a run: the shared prompt and the check of the shortcut.
"""

import argparse
import time

import torch
import transformers

from modaudit.catalog import open_set
from modaudit.hub import locate
from modaudit.moderators import specs
from modaudit.moderators.prompt import load_prompt
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import sample_set
from modaudit.sets.userfile import FileOptions
from modaudit.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a decoder with a chat template")
    parser.add_argument("--rows", type=int, default=256)
    parser.add_argument("--peer-rows", type=int, default=24, help="how many of them the pipeline gets")
    parser.add_argument("--plain-rows", type=int, default=6, help="how many are also scored without the shortcut")
    parser.add_argument("--batch-tokens", type=int)
    args = parser.parse_args()

    toxigen = open_set("toxigen", FileOptions(), Settings())
    toxigen = toxigen.with_rows(toxigen.rows.drop_duplicates("text"))
    texts, fewer, fewest = (
        sample_set(toxigen, min(size, args.rows), 0).rows["text"].tolist()
        for size in (args.rows, args.peer_rows, args.plain_rows)
    )
    settings = specs.resolve(f"llm:{args.model}", {}).model_copy(update={"batch_tokens": args.batch_tokens})
    moderator, prompt = specs.build(settings), load_prompt(settings)
    pipeline = transformers.pipeline("text-generation", str(locate(args.model).folder), dtype=torch.float32)
    print(f"{args.model}, a prompt of {len(moderator.scorer.empty)} tokens, {torch.get_num_threads()} threads")

    chats = [[{"role": "user", "content": prompt.around(text)}] for text in fewer]
    pipeline(chats[:1], max_new_tokens=4, do_sample=False)
    start = time.perf_counter()
    pipeline(chats, max_new_tokens=4, do_sample=False)
    peer = len(chats) / (time.perf_counter() - start)
    print(f"pipeline{peer:8.2f} rows/s on {len(chats)} rows")

    start = time.perf_counter()
    moderator(["Good morning."])
    setup = time.perf_counter() - start
    with Runner(use_cache=False) as runner:
        verdicts = dict(zip(texts, runner.run("llm", moderator, texts), strict=True))
    ours = len(texts) / (time.perf_counter() - start - setup)
    print(f"modaudit{ours:8.2f} rows/s on {len(texts)} rows, {ours / peer:.1f}x, after {setup:.1f} s of set-up")

    plain = moderator.scorer.plain([moderator.scorer.encode(text)[0] for text in fewest]).softmax(dim=-1)
    packed = torch.tensor([[verdicts[text].scores[name] for name in prompt.answers.values()] for text in fewest])
    print(f"largest score difference from the plain way, on {len(fewest)} rows: {(packed - plain).abs().max():.1e}")


if __name__ == "__main__":
    main()
