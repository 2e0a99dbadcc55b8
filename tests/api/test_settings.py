from pathlib import Path

import pytest

from modaudit.core.errors import InputError
from modaudit.core.files import read_yaml
from modaudit.settings import Settings, find_settings

PARAMS = Path(__file__).parents[2] / "params.yaml"


def load(text):
    Path("params.yaml").write_text(text)
    return Settings.load(Path("params.yaml"))


def mappings(value, path=()):
    if isinstance(value, dict):
        yield path, value
        for key, item in value.items():
            yield from mappings(item, (*path, key))


def test_a_typo_in_any_shipped_key_is_named():
    params, unnoticed = read_yaml(PARAMS), set()
    Settings.parse(params, "params.yaml")
    for path, mapping in list(mappings(params)):
        # The keys of these are the user's own names.
        if path in [("sets",), ("moderators",)] or path[-1:] in [("label_map",), ("hypotheses",)]:
            continue
        for key in list(mapping):
            mapping[key + "x"] = mapping.pop(key)
            try:
                Settings.parse(params, "params.yaml")
                unnoticed.add((*path, key))
            except InputError as error:
                assert key + "x" in str(error)
            mapping[key] = mapping.pop(key + "x")
    assert unnoticed == set()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("measure: {drawz: 5}", "measure: unknown key 'drawz'. Did you mean 'draws'?"),
        ("measure: {draws: {quick: 1, full: 2}}", "measure.draws"),
        ("measure: {confidence: 95}", "measure.confidence: Input should be less than 1"),
        ("size: huge", "size: Input should be 'quick', 'default' or 'full'"),
        ("sets: {toxigen: {train: 0.9, validation: 0.2}}", "sets.toxigen: train and validation add up"),
        ("audit: [tfdif]\nmoderators: {tfidf: {}}", "audit: 'tfdif'"),
        ("moderators: {a: {}}\nmeasure: {fit_thresholds: {a: best}}", "measure.fit_thresholds.a: A threshold is"),
        ("sets: {a: {file: a.csv, label_threshold: 5}}", "sets.a.label_threshold: 5 is not a number from 0 to 1"),
        ("sets: {a: {file: a.csv, join: [{file: b.csv, kye: id}]}}", "sets.a.join: unknown key 'kye'"),
        ("seed: 1\nseed: 2", "line 2: not valid YAML"),
        ("seed: 1\n\tsize: quick", "line 2: not valid YAML"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(text, message):
    with pytest.raises(InputError) as caught:
        load(text)
    assert str(caught.value).startswith("params.yaml") and message in str(caught.value)


def test_the_size_picks_a_count():
    assert load("size: quick\nmeasure: {draws: {quick: 7, default: 8, full: 9}}").rules.bootstrap.draws == 7


def test_another_projects_params_are_ignored():
    Path("params.yaml").write_text("seed: 5\nngrams: !!python/tuple [1, 2]")
    assert find_settings(None).seed == 0
    Path("params.yaml").write_text("seed: 5\nmoderators: {}")
    assert find_settings(None).seed == 5


@pytest.mark.parametrize("name", ["stance", "cue", "typo"])
def test_a_users_set_cannot_take_a_reserved_name(name):
    with pytest.raises(InputError, match="the pipeline makes a set of this name"):
        load(f"sets: {{{name}: {{file: mine.csv}}}}")
