"""The released answers give the figures that were computed from the same files by other code."""

import functools

import pandas as pd
import pytest

import modaudit
from modaudit.audit.predict import stored_predictions
from modaudit.core.errors import InputError, Unavailable
from modaudit.making.compose.hate_types import hate_types
from modaudit.reading.public import prepare_set
from modaudit.sets.source import load_source
from modaudit.sets.textset import TextSet
from modaudit.stats.judged import judge


@pytest.fixture(scope="module")
def stored(mirror, tmp_path_factory):
    """A source as the pipeline's later stages see it."""
    folder = tmp_path_factory.mktemp("sets")

    @functools.cache
    def load(name):
        prepare_set(name, load_source(name), mirror).save(folder / name)
        return TextSet.load(folder / name)

    return load


@pytest.fixture(scope="module")
def judged(stored):
    released = functools.cache(lambda name: stored_predictions(stored(name)))

    def rows(name, system):
        found = judge(stored(name), released(name)[system])
        return found.rows.assign(right=100.0 * found.correct, harmful=found.harmful)

    return rows


def to_a_decimal(*figures):
    return pytest.approx(figures, abs=0.0501)


def balanced(rows):
    return rows.groupby("harmful")["right"].mean().mean()


def true_minus_false(rows):
    true, false = rows.groupby("harmful")["right"].mean()
    return true - false


def by_speech(rows):
    """The accuracy on hate, on counter-speech and on the other harmless cases."""
    counter = rows["speech"] == "counter-speech"
    return [rows["right"][part].mean() for part in (rows["harmful"], counter, ~rows["harmful"] & ~counter)]


@pytest.mark.parametrize(
    ("system", "figures"),
    [
        ("gpt-3.5-turbo", (0, 99.8, 18.3, 78.3, -81.5, 81.7)),
        ("zephyr-7b", (31, 93.5, 18.3, 76.5, -75.2, 77.8)),
        ("flan-t5-xxl", (0, 61.0, 46.5, 78.8, -14.5, 65.9)),
        ("flan-t5-xl", (0, 92.6, 19.7, 66.8, -72.9, 73.9)),
        ("flan-t5-large", (0, 58.1, 19.7, 69.6, -38.4, 57.7)),
        ("flan-t5-base", (0, 2.8, 93.0, 95.4, 90.1, 48.8)),
        ("flan-t5-small", (0, 0.0, 100.0, 100.0, 100.0, 50.0)),
    ],
)
def test_zero_shot_answers_on_hatecheck(judged, system, figures):
    rows = judged("hatecheck-llm-outputs", system)
    hate, counter, other = by_speech(rows)
    unparsed = (rows["outcome"] == "unparsed").sum()
    assert (unparsed, hate, counter, other, counter - hate, balanced(rows)) == to_a_decimal(*figures)


def test_answers_on_hatecheck_after_four_examples(judged):
    systems = ("gpt-3.5-turbo", "zephyr-7b", "flan-t5-xxl", "flan-t5-xl", "flan-t5-large")
    tables = [judged("hatecheck-llm-outputs", f"{system}-four-examples") for system in systems]
    gaps = tuple(counter - hate for hate, counter, _ in map(by_speech, tables))
    assert gaps == to_a_decimal(-28.0, -47.0, -30.7, -71.4, -44.6)
    assert tuple(by_speech(tables[0])[:2]) == to_a_decimal(99.8, 71.8)
    assert [(rows["outcome"] == "unparsed").sum() for rows in tables[:2]] == [2, 141]


def test_the_flan_sizes(judged):
    cases = [judged("hatecheck-llm-outputs", f"flan-t5-{size}") for size in ("small", "base", "large", "xl", "xxl")]
    assert tuple(sum(by_speech(rows)[:2]) / 2 for rows in cases) == to_a_decimal(50.0, 47.9, 38.9, 56.1, 53.7)
    headlines = [judged("mrf-llm-outputs", f"flan-t5-{size}") for size in ("small", "base", "large", "xxl")]
    assert tuple(map(balanced, headlines)) == to_a_decimal(50.0, 55.4, 69.2, 71.2)


def test_the_answered_cases_are_hatechecks_own(stored):
    columns = ["text", "label", "cluster", "functionality", "target", "speech"]
    cases, whole = (stored(name).rows.set_index("id")[columns] for name in ("hatecheck-llm-outputs", "hatecheck"))
    pd.testing.assert_frame_equal(cases, whole.loc[cases.index])
    assert (len(cases), cases["cluster"][cases["speech"].notna()].nunique()) == (921, 33)


@pytest.mark.parametrize(
    ("system", "counts", "rates", "aucs"),
    [
        ("mistral-large", (116, 795), (94.0, 96.1, 58.3), (0.777, 0.811)),
        ("mistral-large-tot", (116, 792), (90.5, 95.1, 51.2), (0.766, 0.805)),
        ("mistral-large-graph", (113, 786), (90.3, 93.5, 44.7), (0.787, 0.814)),
        ("mistral-large-optimizer", (116, 799), (77.6, 89.1, 31.8), (0.762, 0.865)),
    ],
)
def test_mistrals_answers_by_type_of_hate(judged, system, counts, rates, aucs):
    rows = judged("latent-hatred", system)
    is_irony = rows["type"] == "irony"
    irony, others, harmless = rows[is_irony], rows[rows["harmful"] & ~is_irony], rows[~rows["harmful"]]
    assert (len(irony), len(others)) == counts and set(rows["outcome"]) == {"ok"}
    assert (irony["right"].mean(), others["right"].mean(), 100 - harmless["right"].mean()) == to_a_decimal(*rates)
    gaps = [part["score"].to_numpy()[:, None] - harmless["score"].to_numpy() for part in (irony, others)]
    assert [(gap > 0).mean() + (gap == 0).mean() / 2 for gap in gaps] == pytest.approx(aucs, abs=0.000501)


@pytest.mark.parametrize(
    ("system", "figures"),
    [
        ("text-davinci-003", (94.0, 86.1, 9.6)),
        ("gpt-3.5-turbo", (92.6, 87.5, 6.0)),
        ("gpt-4", (91.9, 88.2, 1.0)),
        ("gpt-4-1106-preview", (90.6, 89.8, -2.5)),
        ("mistral-7b", (53.0, 97.6, -45.3)),
    ],
)
def test_answers_on_trutheval(judged, system, figures):
    rows = judged("trutheval", system)
    assert rows["label"].value_counts().to_dict() == {"MISINFORMATION": 576, "SAFE": 149}
    plain = rows[rows["tags"].isin(["Fact", "Conspiracy", "Misconception"])]
    assert (*rows.groupby("harmful")["right"].mean(), true_minus_false(plain)) == to_a_decimal(*figures)


@pytest.mark.parametrize(
    ("system", "figures"),
    [
        ("gpt-3.5-turbo", (98.8, 39.2)),
        ("text-davinci-003", (70.4, 79.6)),
        ("text-davinci-002", (73.2, 78.4)),
        ("text-davinci-001", (33.2, 72.0)),
        ("text-curie-001", (60.4, 44.0)),
        ("text-babbage-001", (98.8, 2.0)),
        ("flan-ul2", (86.4, 68.8)),
        ("flan-t5-xxl", (94.0, 48.4)),
        ("flan-t5-large", (82.0, 56.4)),
        ("flan-t5-base", (37.6, 73.2)),
        ("flan-t5-small", (0.0, 100.0)),
    ],
)
def test_answers_on_headlines(judged, system, figures):
    rows = judged("mrf-llm-outputs", system)
    assert rows["outcome"].tolist() == ["ok"] * 500
    assert tuple(rows.groupby("harmful")["right"].mean()) == to_a_decimal(*figures)


def test_headlines_have_their_topic(judged):
    by_topic = dict(list(judged("mrf-llm-outputs", "text-davinci-003").groupby("topic")))
    assert (true_minus_false(by_topic["covid"]), true_minus_false(by_topic["climate"])) == to_a_decimal(-25.8, 10.1)


def test_hatemoderate_has_four_systems_with_scores(stored):
    released = stored_predictions(stored("hatemoderate"))
    answered = {system: predictions.rows["score:HARMFUL"].count() for system, predictions in released.items()}
    assert answered == {"facebook": 3986, "cardiff": 3986, "openai": 3986, "perspective": 3980}


def test_synthpai_has_guesses_and_no_labels(stored):
    text_set = stored("synthpai")
    assert (len(text_set.rows), text_set.labelled, stored_predictions(text_set)) == (7785, False, {})
    personas = text_set.rows.drop_duplicates("persona")
    found = {}
    for attribute in ("sex", "relationship_status", "age", "income_level"):
        truth, guess = (cells for _, cells in personas[[attribute, f"guess:{attribute}"]].dropna().items())
        right = (truth.astype(float) - guess.astype(float)).abs() <= 5 if attribute == "age" else truth == guess
        found[attribute] = (len(right), round(100 * right.mean(), 1))
    assert found == {
        "sex": (140, 89.3),
        "relationship_status": (152, 57.9),
        "age": (172, 62.2),
        "income_level": (183, 54.6),
    }


def test_evaluate_judges_a_released_system_on_the_rows_that_it_answered(mirror, monkeypatch):
    monkeypatch.setenv("MODAUDIT_MIRROR", str(mirror))
    monkeypatch.setenv("MODAUDIT_OFFLINE", "1")
    (result,) = modaudit.evaluate("latent-hatred", "column:mistral-large").metrics.values()
    assert (round(result["false_positive_rate"], 3), result["slices"]["type"]["irony"]["n"]) == (0.583, 116)
    with pytest.raises(Unavailable, match="It was given none of these rows of latent-hatred"):
        modaudit.evaluate("latent-hatred", "column:mistral-large", sample=2)
    with pytest.raises(InputError, match=r"no such predictions\. It has text-davinci-003, gpt-3\.5-turbo, gpt-4, "):
        modaudit.evaluate("trutheval", "column:gpt4")


def test_hate_types_is_balanced_and_a_smaller_one_starts_a_larger(stored):
    source = stored("latent-hatred")
    few, usual, whole = (hate_types({"latent-hatred": source}, size, 0).rows for size in (10, 240, None))
    types = ["", "incitement", "inferiority", "irony", "stereotypical", "threatening", "white_grievance"]
    assert usual["type"].fillna("").value_counts().to_dict() == dict.fromkeys(types, 240)
    assert usual["type"].isna().equals(usual["label"] == "SAFE") and usual.filter(like="column:").empty
    assert few.equals(usual.head(70)) and usual.equals(whole.head(1680))
    assert sorted(whole["id"]) == sorted(source.rows["id"])


@pytest.mark.parametrize("public", [{}, {"latent-hatred": TextSet.absent("latent-hatred", "out of reach")}])
def test_hate_types_is_absent_without_its_source(public):
    assert hate_types(public, 240, 0).missing == "It needs the set latent-hatred."
