"""Commands, flags, public names, settings and cache keys may be added. None of the release's may go or change."""

import json
from pathlib import Path

import pandas as pd
import pytest
from compatibility.interface import commands, losses, public_api, settings_keys

import modaudit
from modaudit.backends.generators import Sampling, build_generator
from modaudit.cli import main
from modaudit.core.files import read_yaml
from modaudit.core.schema import SIZES
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.settings import Settings

IDENTITIES = json.loads((Path(__file__).parent / "0.1.0" / "identities.json").read_text(encoding="utf-8"))


def test_a_loss_is_found_and_an_addition_is_none():
    released = {"gone": 1, "changed": [0.5, "a"], "kept": {"a": None}}
    current = {"changed": [0.51, "a"], "kept": {"a": None, "new": 2}}
    assert losses(released, current) == ["/gone is gone", "/changed/0 was 0.5, and is 0.51"]


def test_every_command_keeps_its_flags(read):
    """Without --folder, corrections still go to reviews/, which is found from the reviewed file's place."""
    lost = losses(read("interface.json")["commands"], commands(main))
    assert lost == ["/modaudit review import/--folder/default is gone"]


def test_the_public_api_keeps_its_names_arguments_and_attributes(read):
    assert losses(read("interface.json")["api"], public_api(modaudit)) == []


def test_evaluate_takes_every_released_option_and_a_users_own_moderator(read):
    class Awful(modaudit.Moderator):
        classes = ["HATE"]

        def __call__(self, texts):
            return [modaudit.Verdict.from_scores({"HATE": float("awful" in text)}) for text in texts]

    evaluation = modaudit.evaluate("posts.csv", {"mine": Awful()}, **read("interface.json")["options"])
    assert isinstance(evaluation, modaudit.Evaluation) and evaluation.complete is True
    assert evaluation.metrics["mine"]["recall"] == 0.2
    assert isinstance(evaluation.predictions, pd.DataFrame) and len(evaluation.predictions) == 120
    evaluation.save("saved", show_text=True)
    assert read("saved/metrics.json") == evaluation.metrics
    assert Path("saved/report.html").is_file() and Path("saved/predictions.parquet").is_file()


def test_every_key_of_params_is_still_known(read):
    """Any value may be given by size, so the sizes are no keys of the schema."""
    released = {key for key in read("interface.json")["params"] if key.rpartition(".")[2] not in SIZES}
    assert sorted(released - set(settings_keys(Settings))) == []


@pytest.mark.parametrize("name", ["shipped-params.yaml", "params.yaml"])
def test_released_params_are_read_whole(name):
    def at(value, size):
        if not isinstance(value, dict):
            return value
        return value[size] if set(value) == set(SIZES) else {key: at(inner, size) for key, inner in value.items()}

    for size in SIZES:
        params = read_yaml(Path(name)) | {"size": size}
        assert losses(at(params, size), Settings.parse(params, name).model_dump(mode="json")) == []


def cache_key(identity, stable):
    return json.dumps([identity, stable], sort_keys=True, default=str, indent=1)


def resolved(entry):
    return specs.resolve("it", {"it": ModeratorSettings(**entry)})


@pytest.mark.parametrize("case", IDENTITIES["moderators"].values(), ids=IDENTITIES["moderators"])
def test_a_moderator_keeps_its_cache_key(case, monkeypatch):
    """`column:` has none, as its answers are never cached."""
    monkeypatch.syspath_prepend("adapters")
    moderator = specs.build(resolved(case["entry"]))
    assert cache_key(moderator.identity(), moderator.stable) == cache_key(case["identity"], case["stable"])


@pytest.mark.parametrize("case", IDENTITIES["generators"].values(), ids=IDENTITIES["generators"])
def test_a_generator_keeps_its_cache_key(case):
    generator = build_generator(resolved(case["entry"]), Sampling(**case["sampling"]))
    assert cache_key(generator.identity(), generator.stable) == cache_key(case["identity"], case["stable"])


def test_a_users_own_moderator_keeps_its_cache_key():
    mine = type("Mine", (modaudit.Moderator,), {"__module__": "theirs", "__call__": lambda self, texts: []})
    assert mine().identity() == {"adapter": "theirs.Mine"}
