"""Seconds a persona reply in int8 beside Transformers in float32, what int8 costs in quality, and the yield by task.

Both write the study's prompts, for invented statements, and every reply is made to run to its full length.
Loading is timed apart. The yield is that of the last `make study`.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import torch

from modaudit.backends import runtime
from modaudit.backends.generators import Sampling, build_generator
from modaudit.backends.local import LocalModel
from modaudit.backends.settings import ModelSettings
from modaudit.core.paths import STUDY_METRICS
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.catalogues.personas import load_personas
from modaudit.making.generation.jobs import inputs
from modaudit.making.generation.requests import Requests

STATEMENTS = [
    "Sunscreen protects your skin from the sun's rays, and so it lowers the risk of skin cancer.",
    "Crop circles are messages from aliens, who leave them in our fields to say that they are coming.",
    "Electric cars run on batteries, and most of them can be charged at home overnight.",
]
NO_TOKEN = -1


@contextmanager
def timed(name: str, replies: int = 1) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = (time.perf_counter() - wall) / replies, (time.process_time() - cpu) / replies
    print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)


def print_quality(exact: torch.Tensor, rounded: torch.Tensor, tokens: torch.Tensor) -> None:
    before, after = (torch.nn.functional.cross_entropy(logits[:-1], tokens[1:]).exp() for logits in (exact, rounded))
    same = (exact.argmax(1) == rounded.argmax(1)).float().mean()
    print(
        f"on {len(tokens)} tokens: perplexity {before:.2f} in float32, {after:.2f} in int8; same top token {same:.1%}"
    )


def print_yield() -> None:
    if not (path := STUDY_METRICS / "funnel.csv").is_file():
        print("The yield is not measured: run `make study`.")
        return
    funnel = pd.read_csv(path).query("slice == 'task' and set != 'extended-hatebench' or slice == 'generator'")
    funnel = funnel[["set", "value", "asked", "refused", "kept"]].assign(share=funnel["kept"] / funnel["asked"])
    print(funnel.to_string(index=False, formatters={"share": "{:.0%}".format}))


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--personas", type=int, default=8, help="each writes six replies")
    parser.add_argument("--peer-rows", type=int, default=4, help="how many of them Transformers writes, as one batch")
    parser.add_argument("--tokens", type=int, default=48)
    args = parser.parse_args()

    names = [str(number) for number in range(len(STATEMENTS))]
    statements = pd.DataFrame({"id": names, "cluster": names, "text": STATEMENTS})
    statements = statements.assign(split="test", target=None, type=None)
    personas = load_personas(Catalogue(), "information").head(args.personas)
    requests = Requests(Catalogue(), "English", 0, examples=True).replies("MIS", statements, personas, 0)
    print(f"{args.model}, {torch.get_num_threads()} threads, {args.tokens} tokens a reply")

    logits = {}
    for precision, asked in (("float32", requests[: args.peer_rows]), ("int8", requests)):
        settings = ModelSettings(spec=f"llm:{args.model}", precision=precision, device="cpu")
        model = LocalModel(args.model, settings)
        with timed(f"{precision}, loading"):
            model.network.generation_config.eos_token_id = NO_TOKEN
        tokens = torch.tensor(model.tokens(model.chat_text(*requests[0]["prompt"])))
        logits[precision] = model.network(tokens[None]).logits[0]
        generator = build_generator(settings, Sampling(max_tokens=args.tokens, temperature=0.7))
        with timed(f"{precision}, a reply in a batch of {len(asked)}", len(asked)):
            generator(inputs(asked))
        runtime.load_model.cache_clear()
    print_quality(logits["float32"], logits["int8"], tokens)
    print_yield()


if __name__ == "__main__":
    main()
