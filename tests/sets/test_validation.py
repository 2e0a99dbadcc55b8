from pathlib import Path

import pytest
from audits import make_set

from modaudit.core.errors import ExpectationFailed, InputError
from modaudit.core.files import read_json, write_json
from modaudit.reading.public import prepare_set
from modaudit.sets.census import counted
from modaudit.sets.expectations import draft_suite
from modaudit.sets.source import load_source
from modaudit.sets.textset import TextSet
from modaudit.sets.validation import validate_sets

SUITES = Path(__file__).parents[2] / "expectations"
DOCS = Path("docs")
TEXTS = [f"marmalade {i}" for i in range(40)]


def sound(name="mine", labels=(0, 1) * 20, **columns):
    usual = {"text": TEXTS, "id": TEXTS, "cluster": TEXTS, "target": ["a"] * 20 + ["b"] * 20}
    return make_set(labels, name, **(usual | columns))


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    """The message and the Data Docs of one run on sets that each break their suite in one way."""
    folder, trained = tmp_path_factory.mktemp("broken"), ["train"] + ["test"] * 39
    text_sets = [
        make_set([0, 1] * 20, "columns"),
        sound("rows").with_rows(sound().rows[5:35]),
        sound("ids", id=[TEXTS[1], *TEXTS[1:]]),
        sound("texts", text=[" ", None, *TEXTS[2:]]),
        sound("labels", labels=["SPAM", 1] + [0, 1] * 19),
        sound("skewed", labels=[1] * 32 + [0] * 8),
        sound("groups", target=["a"] * 37 + ["b"] * 3),
        sound("clusters", text=["unseen", *TEXTS[1:]], cluster=[TEXTS[1], *TEXTS[1:]], split=trained),
        sound("leaks", text=["Elsewhere", *TEXTS[1:]], split=trained),
    ]
    for text_set in text_sets:
        write_json(folder / f"{text_set.name}.json", draft_suite(sound()))
    with pytest.raises(ExpectationFailed) as caught:
        validate_sets(text_sets, [make_set([0], text=["elsewhere"])], folder, folder / DOCS)
    return caught.value, folder / DOCS


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("columns: The columns are there", "missing target."),
        ("rows: Number of rows", "is 30, which is 6 below the least allowed, 36."),
        ("ids: Ids are unique", "2 of 40 rows break it."),
        ("texts: Every row has a text", "1 of 40 rows break it."),
        ("texts: No text is empty", "1 of 40 rows break it."),
        ("labels: Labels are the declared classes", "1 of 40 rows break it."),
        ("skewed: Share of HATE", "is 0.8, which is 0.25 above the most allowed, 0.55."),
        ("groups: Rows of the smallest target", "is 3, which is 15 below the least allowed, 18."),
        ("clusters: Rows of clusters that a split cuts", "is 2, which is 2 above the most allowed, 0."),
        ("leaks: Training rows whose text is tested on", "is 1, which is 1 above the most allowed, 0."),
    ],
)
def test_a_failure_says_which_expectation_and_by_how_much(broken, start, end):
    (line,) = (line for line in str(broken[0]).splitlines() if line.strip().startswith(start))
    assert line.endswith(end)
    assert broken[0].exit_status == 1


def test_data_docs_are_built_on_failure_and_hold_no_text(broken):
    error, docs = broken
    pages = "".join(page.read_text() for page in docs.rglob("*.html"))
    assert (docs / "index.html").is_file() and "Ids are unique" in pages
    assert "marmalade" not in pages + str(error)


def test_the_starter_set_passes_its_suite_and_an_absent_set_is_skipped():
    starter = prepare_set("starter", load_source("starter"), Path())
    validate_sets([starter, TextSet.absent("hatebench", "out of reach")], [], SUITES, DOCS)
    assert [path.name for path in (DOCS / "validations").iterdir()] == ["starter"]


def test_a_set_with_no_suite_gets_the_general_checks():
    with pytest.raises(ExpectationFailed, match="twins: Ids are unique") as caught:
        validate_sets([sound(), sound("twins", id=[TEXTS[1], *TEXTS[1:]])], [], Path(), DOCS)
    assert "mine" not in str(caught.value)


def test_a_set_that_lost_every_row_is_not_taken_for_an_absent_one():
    with pytest.raises(ExpectationFailed, match="mine: It has lost all of its rows"):
        validate_sets([counted(sound()).with_rows(sound().rows[:0])], [], Path(), DOCS)


def test_a_suite_of_ones_own_is_checked_beside_the_census():
    write_json(Path("mine.json"), draft_suite(sound()))
    grown = counted(sound(labels=[1] * 32 + [0] * 8, target=["<i>a</i>"] * 20 + ["b"] * 20))
    with pytest.raises(ExpectationFailed, match=r"(?s)most allowed, 0.55.*<i>a</i> has 19 HATE rows, not 20"):
        validate_sets([grown.with_rows(grown.rows[1:])], [], Path(), DOCS)
    assert not any("<i>a</i>" in page.read_text() for page in DOCS.rglob("*.html"))


def test_a_mistyped_suite_is_bad_input():
    write_json(Path("mine.json"), {"expectations": [{"type": "expect_miracles", "kwargs": {}}]})
    with pytest.raises(InputError, match=r"mine.json is not a valid suite.*expect_miracles"):
        validate_sets([sound()], [], Path(), DOCS)


def test_expect_drafts_a_suite_and_never_replaces_one(cli):
    sound().save(Path("mine.parquet"))
    cli("expect", "mine.parquet")
    assert read_json(Path("expectations/mine.json"))["name"] == "mine"
    assert "exists" in cli("expect", "mine.parquet", status=2).output
