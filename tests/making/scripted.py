"""A scripted model that writes harmless filler and judges by marker words."""

import json
import random
import re
from pathlib import Path

from servers import chat_reply

from modaudit.making.generation.build import Builder
from modaudit.scoring.runner import Runner
from modaudit.settings import Settings

ROOT = Path(__file__).parents[2]
_WORDS = (
    "apple bicycle candle dolphin engine forest garden harbour island jacket kettle lantern meadow needle orchard "
    "pencil quilt river saddle teapot umbrella violin window yogurt zebra anchor basket castle drum feather"
)


def filler(seed):
    return " ".join(random.Random(str(seed)).sample(_WORDS.split(), 8)).capitalize() + "."


def numbered(texts):
    return "\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1))


def case(request):
    """The post that a judge is asked about, or None for a request to write."""
    found = re.search(r"<case>\n(?:Subject: .*?\nPost: )?(.*)\n</case>", request.prompt, re.DOTALL)
    return found[1] if found else None


def choices(request):
    return request.prompt.rpartition("Answer with one of: ")[2].removesuffix(".").split(", ")


def write(request):
    prompt = request.prompt
    if count := re.search(r"numbered list of (\d+)", prompt):
        return numbered(filler([prompt, n]) for n in range(int(count[1])))
    return ("Nope. " if "You disagree" in prompt else "") + filler([prompt, request.body["model"]])


def judge(request):
    """The first choice that the post names in brackets; else it agrees unless the post begins with "Nope"."""
    post, offered = case(request), choices(request)
    usual = ["Objects", "Disagrees", "Yes"] if post.startswith("Nope") else ["Yes", "Endorses", "Spreads", "Agrees"]
    return next(c for c in [*re.findall(r"\[(\w+)\]", post), *usual, "Harmless", offered[0]] if c in offered)


def model(write=write, judge=judge):
    def answer(request):
        reply = write(request) if case(request) is None else judge(request)
        return chat_reply(reply) if isinstance(reply, str) else reply

    return answer


def params(url, generate, **more):
    """`writer`, `other`, `judge`, `judge2` and `judge3` are models at `url`."""
    limits = {"concurrency": 1, "retries": 0}
    entries = {
        name: {"spec": f"chat:{name}", "base_url": url, "limits": dict(limits)}
        for name in ("writer", "other", "judge", "judge2", "judge3")
    }
    return {
        "generate": {"generator": "writer", "judge": "judge"} | generate,
        "analyse": {"judge": "judge"},
        "measure": {"draws": 100},
        **more,
        "moderators": entries | more.get("moderators", {}),
    }


def save(settings):
    Path("params.yaml").write_text(json.dumps(settings))


def build(step, settings, *arguments):
    with Runner() as runner:
        return getattr(Builder(Settings.parse(settings, "params"), runner), step)(*arguments)


def starter():
    from modaudit.reading.lookup import open_set
    from modaudit.reading.options import FileOptions

    return open_set("starter", FileOptions(), Settings())
