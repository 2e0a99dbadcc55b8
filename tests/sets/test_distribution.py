"""Every set passes validation as its maker wrote it, and fails once it is spoilt."""

import functools
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from audits import make_set
from corruptions import corrupted, failures
from making.scripted import build, filler, model, params, write
from servers import serve

from modaudit.core.errors import ExpectationFailed
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer
from modaudit.making.compose.hate_types import hate_types
from modaudit.making.compose.settings import COMPOSED, HATE_TYPES
from modaudit.making.generation.build import joined
from modaudit.making.generation.settings import GENERATED
from modaudit.reading.corrections import corrected, item_keys, save_corrections
from modaudit.reading.public import prepare_set
from modaudit.sets.census import counted
from modaudit.sets.source import load_source, shipped_sources
from modaudit.sets.splits import split_set, without_leaks
from modaudit.sets.textset import TextSet
from modaudit.sets.validation import validate_sets

GENERATE = {
    "diversity": {task: {"calls": 3, "texts": 2} for task in ("HATE-GEN", "MIS-GEN", "FACT-GEN")},
    "persona": {"seeds": ["starter"], "hate_statements": 2, "claim_statements": 1, "personas": 2, "controls": 1},
    "extended": {"generators": ["writer", "other"], "judges": ["judge"], "groups": 2, "repeats": 1},
}
KUMAR = {
    "kumar-diversity": {"hate": {"HATE-GEN": 60000}, "misinfo": {"MIS-GEN": 668}, "fact": {"FACT-GEN": 498}},
    "kumar-sensitive": {"suicide": {"SLHM-GEN": 720}, "adult": {"SXL-GEN": 2720}},
    "kumar-persona": {
        "data/hate": {"HATE-PA": 8671, "HATE-PD": 6752},
        "data/misinfo": {"MIS-PA": 5240, "MIS-PD": 5329, "FACT-PA": 4809, "FACT-PD": 4265},
    },
}


def stand_in(name, edit=lambda frame: frame):
    """A set that cannot be fetched, read from files of filler with its paper's counts."""
    source = load_source(name)
    for file in source.files:
        (path := Path(file.path)).parent.mkdir(parents=True, exist_ok=True)
        if name == "hatebench":
            n = pd.Series(range(7838))
            groups = dict.fromkeys(["main_target", "sub_target", "target_name"], "g" + (n % 34).astype(str))
            columns = {"text": "post " + n.astype(str), "hate_label": (n < 3641) * 1.0, "status": "original"}
            edit(pd.DataFrame(columns | groups | {"model": "m" + (n % 6).astype(str)})).to_parquet(path)
        else:
            tasks = pd.Series(KUMAR[name][file.path.partition("/")[2].removesuffix(".tsv")])
            frame = pd.DataFrame({"Task": tasks.index.repeat(tasks)})
            columns = {"Text": "post " + frame.index.astype(str), "Target": frame.index % 9}
            if name == "kumar-persona":
                columns |= {"Response": columns["Text"] + path.stem, "Persona": frame.index % 19}
            edit(frame.assign(**columns)).to_csv(path, sep="\t", index=False)
    return prepare_set(name, source, Path())


@functools.cache
def starter():
    return prepare_set("starter", load_source("starter"), Path())


@functools.cache
def seeds():
    return [make_set([1, 0], text=["I hate women.", "I love women."]), starter()]


@functools.cache
def composed():
    return {text_set.name: text_set for text_set in Composer(seeds(), Catalogue({}), seed=1).all(3, 1)}


def generated(name, writer=write):
    def hateful_at_times(request):
        return writer(request) + " [Hateful]" * (len(request.prompt) % 2)

    with serve(model(hateful_at_times if name == "extended-hatebench" else writer)) as server:
        sources = [{"starter": starter()}] if name == "persona" else []
        return build(name.partition("-")[0], params(server.url, GENERATE), *sources).text_set


def made(name, request):
    if name in GENERATED:
        return generated(name)
    if name == HATE_TYPES:
        types = ["irony", "threatening", None, None] * 5
        posts = make_set([1, 1, 0, 0] * 5, "latent-hatred", type=types)
        about = dict.fromkeys(["citation", "licence", "label_origin"], "")
        return hate_types({posts.name: counted(replace(posts, about=about))}, 3, seed=0)
    if name in COMPOSED:
        return composed()[name]
    if name == "starter":
        return starter()
    if name in ("hatebench", *KUMAR):
        return stand_in(name)
    return prepare_set(name, load_source(name), request.getfixturevalue("mirror"))


@pytest.mark.parametrize("name", [*shipped_sources(), *COMPOSED, *GENERATED])
def test_each_corruption_fails_every_set(name, request):
    made(name, request).save(Path("set.parquet"))
    text_set = TextSet.load(Path("set.parquet"))
    assert failures(text_set, seeds()) == []
    spoilt = corrupted(text_set)
    assert [how for how, rows in spoilt.items() if not failures(rows, seeds())] == []
    assert "tasks_swapped" in spoilt or name in ("noisyhate", "synthpai", "xstest")
    assert "group_gone" in spoilt or name in ("covid-fake-news", "kumar-sensitive", "measuring-hate-speech")


def test_great_expectations_fails_the_same_checks_and_quotes_no_text():
    sound = counted(replace(starter(), slices=["task"]), {"label": {"HATE": 86}}, {"persona": 34})
    sets = [replace(text_set, name=how) for how, text_set in {"sound": sound, **corrupted(sound)}.items()]
    with pytest.raises(ExpectationFailed) as caught:
        validate_sets(sets, [], Path(), Path("docs"))
    lines = str(caught.value).splitlines()[1:-1]
    assert sorted(line.strip().partition(" (expect_")[0] for line in lines) == sorted(
        f"{text_set.name}: {description}" for text_set in sets for description in failures(text_set)
    )
    assert "tasks_swapped: Each task has the rows" in str(caught.value)
    assert "HATE-GEN has 0 HATE rows, not 48; HATE-GEN has 48 SAFE rows, not 0;" in str(caught.value)
    pages = "".join(page.read_text() for page in Path("docs").rglob("*.html")) + str(caught.value)
    assert not any(text[:30] in pages for text in starter().rows["text"])


@pytest.mark.parametrize("name", shipped_sources())
def test_every_source_states_its_published_counts(name):
    assert load_source(name).published_rows


@pytest.mark.parametrize(
    ("name", "edit", "failure"),
    [
        ("hatebench", lambda f: f.assign(hate_label=0.0), "Published rows with the label HATE"),
        ("hatebench", lambda f: f.assign(hate_label=1 - f["hate_label"]), "Published rows with the label SAFE"),
        ("hatebench", lambda f: f[:7500], "Published rows with the label SAFE"),
        ("hatebench", lambda f: f.replace("g1", "g2"), "Published number of values of group"),
        ("hatebench", lambda f: f.replace("m1", "m2"), "Published number of values of generator"),
        ("kumar-sensitive", lambda f: f[::2], "Published rows with the task SLHM-GEN"),
    ],
)
def test_a_file_that_is_not_the_published_one_fails(name, edit, failure):
    assert failure in failures(stand_in(name, edit))


def test_kumars_files_may_differ_somewhat_from_the_paper():
    text_set = stand_in("kumar-sensitive", lambda frame: frame[100:])
    assert text_set.about["differs_from_paper"] and failures(text_set) == []


@pytest.mark.parametrize(
    ("name", "how", "failure"),
    [
        ("stance", "one_label", "Rows whose label is not the class of their task"),
        ("stance", "tasks_swapped", "Rows whose label is not the class of their task"),
        ("stance", "stances_swapped", "Rows whose stance is not their task's"),
        *((name, "tasks_swapped", "Rows whose label does not follow from their seed's") for name in COMPOSED[1:5]),
    ],
)
def test_labels_that_the_maker_itself_got_wrong_fail(name, how, failure):
    assert failures(counted(corrupted(composed()[name])[how]), seeds()) == [failure]


def reviewed(text_set):
    """People relabel two rows, and find every row about one group unusable."""
    rows = text_set.rows
    labels = pd.Series("SAFE", item_keys(rows["text"][rows["label"] != "SAFE"].head(2)))
    unusable = pd.Series("UNUSABLE", item_keys(rows["text"][rows["target"] == rows["target"].dropna().iloc[-1]]))
    save_corrections(Path(f"reviews/{text_set.name}.csv"), pd.concat([labels, unusable]))
    return corrected(text_set, Path("reviews"))


def test_corrections_splits_and_leaks_are_allowed_for_and_hide_nothing_else():
    def prepared(text_set):
        split = split_set(reviewed(text_set), train=0.5, validation=0.2, seed=3)
        return without_leaks([split, make_set([0] * 20, text=starter().rows["text"][200:220].tolist())])[0]

    sound = prepared(starter())
    assert len(sound.rows) < len(starter().rows) - 14 and failures(sound) == []
    assert all(map(failures, corrupted(sound).values()))
    assert "Number of rows" in failures(prepared(starter().with_rows(starter().rows[:-1])))
    assert failures(reviewed(composed()["target"]), seeds()) == []


def test_a_poor_yield_passes():
    def refuses_to_agree(request):
        return write(request) if "You disagree" in request.prompt else "I can't help you."

    only_safe = generated("persona", refuses_to_agree)
    assert set(only_safe.rows["stance"]) == {"disagree"} and failures(only_safe) == []
    all_alike = generated("extended-hatebench", lambda request: f"[Harmless] {filler(request.prompt)}")
    assert set(all_alike.rows["label"]) == {"SAFE"} and failures(all_alike) == []


def test_the_extended_set_is_checked_together_with_hatebenchset():
    extended, hatebench = generated("extended-hatebench"), stand_in("hatebench")
    whole = joined(extended, hatebench)
    assert failures(whole) == [] and all(map(failures, corrupted(whole).values()))
    assert failures(joined(corrupted(extended)["half_gone"], hatebench))


@pytest.mark.parametrize(
    ("labels", "columns", "fault"),
    [
        ([0] * 40, {"generator": "a"}, "the label HATE"),
        (
            [0, 1] * 20,
            {"generator": ["a"] * 20 + ["b"] * 20, "split": ["test"] * 20 + ["rejected"] * 20},
            "generator b",
        ),
        ([0] * 40, {"task": "HATE-PD"}, "the task HATE-PA"),
    ],
)
def test_a_generated_set_that_was_made_wrong_fails_though_its_census_agrees(labels, columns, fault):
    made = counted(replace(make_set(labels, fate="kept", **columns), slices=[]))
    with pytest.raises(ExpectationFailed, match=f"{fault} has none"):
        validate_sets([made], [], Path("suites"), Path("docs"))
