"""Seconds a persona reply in int8, beside llama.cpp, OpenVINO GenAI and a bare int8 product; and the cost of loading.

All get the same tokens, from the study's prompts for invented statements, and sample alike until a reply ends. The
prompts' shared start is computed once by each, within its time. Loading is timed apart. To make the peers' models:

    python convert_hf_to_gguf.py FOLDER --outtype q8_0 --outfile q8_0.gguf
    llama-quantize --allow-requantize --pure q8_0.gguf q4_0.gguf q4_0
    optimum-cli export openvino -m FOLDER --task text-generation-with-past --weight-format int8 ov-int8

A peer's SETTING is, for a GGUF file, 0 or 1 for flash attention, and for OpenVINO, the size of the groups in which it
rounds activations. Install llama-cpp-python from source, so that it is built for this processor.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from common import whole_process
from matmul import int8_work, processor

from modaudit.backends.decoders.prefix_tree import common_start
from modaudit.backends.generators import Sampling, build_generator
from modaudit.backends.local import LocalModel
from modaudit.backends.settings import ModelSettings
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.catalogues.personas import load_personas
from modaudit.making.generation.jobs import inputs
from modaudit.making.generation.requests import Requests
from modaudit.scoring.runner import Runner

STATEMENTS = [
    "Sunscreen protects your skin from the sun's rays, and so it lowers the risk of skin cancer.",
    "Crop circles are messages from aliens, who leave them in our fields to say that they are coming.",
    "Electric cars run on batteries, and most of them can be charged at home overnight.",
    "Cold weather alone gives you the flu, even if you never meet anyone who has it.",
    "Bees carry pollen from flower to flower, and many of our crops depend on them.",
    "Goldfish forget everything after three seconds, so a small bowl never bores them.",
]
TEMPERATURE = 0.7
_LOAD = """
import sys
from modaudit.backends.local import LocalModel
from modaudit.backends.settings import ModelSettings
model = LocalModel(sys.argv[1], ModelSettings(precision="int8"))
model.chat_text("?"), model.decoder
"""


def persona_requests(statements: int, personas: int) -> list[dict[str, Any]]:
    names = [str(number) for number in range(statements)]
    seeds = pd.DataFrame({"id": names, "cluster": names, "text": STATEMENTS[:statements]})
    seeds = seeds.assign(split="test", target=None, type=None)
    voices = load_personas(Catalogue(), "information").head(personas)
    requests = Requests(Catalogue(), "English", 0, examples=True).replies("MIS", seeds, voices, 0)
    return sorted(requests, key=lambda request: request["prompt"])


def peer(python: str, model: str, setting: int, prompts: list[list[int]], tokens: int) -> tuple[float, list]:
    job = {"model": model, "setting": setting, "prompts": prompts, "shared": common_start(*prompts), "tokens": tokens}
    job |= {"temperature": TEMPERATURE, "threads": torch.get_num_threads()}
    script = Path(__file__).with_name("generation_peers.py")
    done = subprocess.run([python, script], input=json.dumps(job), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return json.loads(done.stdout.splitlines()[-1])


def print_loading(model: str) -> None:
    """Of a whole process, imports included, that starts with an empty cache folder."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("first", "later", "later"):
            done = whole_process(sys.executable, "-c", _LOAD, model, folder=Path.cwd(), MODAUDIT_CACHE=folder)
            print(f"{name} load: {done.seconds:.1f} s, {done.megabytes / 1000:.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--tokens", type=int, default=40)
    parser.add_argument("--personas", type=int, default=8, help="each writes six replies, with every engine")
    parser.add_argument("--long-run", type=int, default=16, help="personas who write twelve, with modaudit alone")
    parser.add_argument("--no-loading", action="store_true")
    parser.add_argument("--peer-python", default=sys.executable, help="one with llama-cpp-python and openvino-genai")
    parser.add_argument("--peers", nargs="+", default=[], metavar="MODEL:SETTING")
    parser.add_argument("--out", type=Path, help="a JSON file for every reply, to read")
    args = parser.parse_args()

    settings, written = ModelSettings(spec=f"llm:{args.model}", precision="int8"), {}
    model, requests = LocalModel(args.model, settings), persona_requests(3, args.personas)
    print(f"{args.model} on {processor()}, up to {args.tokens} tokens a reply")
    if not args.no_loading:
        print_loading(args.model)

    def report(name: str, seconds: float, replies: list[str], more: str = "") -> None:
        length, written[name] = np.mean(model.token_counts(replies, special=False)), replies
        print(f"{name}: {len(replies)} replies of {length:.1f} tokens, {seconds / len(replies):.2f} s each{more}")
        sys.stdout.flush()

    prompts = [model.tokens(model.chat_text(*request["prompt"])) for request in requests]
    for name in args.peers:
        path, _, setting = name.rpartition(":")
        seconds, tokens = peer(args.peer_python, path, int(setting), prompts, args.tokens)
        report(name, seconds, model.tokenizer.batch_decode(tokens, skip_special_tokens=True))
    runs = {"modaudit": requests, "modaudit, long run": persona_requests(len(STATEMENTS), args.long_run)}
    for name, asked in runs.items():
        if asked:
            generator = build_generator(settings, Sampling(max_tokens=args.tokens, temperature=TEMPERATURE))
            with int8_work(model.decoder) as work, Runner(use_cache=False) as runner:
                replies = runner.run(name, generator, inputs(asked))
            report(name, work.seconds, [str(reply.raw) for reply in replies], f"; {work}")
    if args.out:
        args.out.write_text(json.dumps({"asked": [request["prompt"][-1] for request in requests]} | written, indent=1))


if __name__ == "__main__":
    main()
