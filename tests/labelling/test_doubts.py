import pandas as pd
import pytest
from click.testing import CliRunner

import modaudit
from modaudit.cli import main
from modaudit.core.errors import InputError

BOTH = {"one": "column:one", "two": "column:two"}


@pytest.fixture
def posts(tmp_path, monkeypatch):
    """The first 31 labels are wrong. On the next rows the moderators are unsure, at odds or silent."""
    monkeypatch.chdir(tmp_path)
    kinds = [
        *((30, "a", 0, 0.95, 0.92), (1, "b", 1, 0.0, 0.01), (1, "b", 0, 0.99, 0.7), (1, "b", 0, 0.99, 0.01)),
        *((1, "b", 0, 0.99, None), (70, "a", 0, 0.2, 0.2), (97, "b", 0, 0.2, 0.2), (39, "b", 1, 0.8, 0.8)),
    ]
    rows = pd.DataFrame([row for size, *row in kinds for _ in range(size)], columns=["group", "label", "one", "two"])
    rows.assign(id=rows.index, text="=post " + rows.index.astype("str")).to_csv("posts.csv", index=False)


def test_the_sheet_goes_back_through_review_and_gives_the_figures_that_were_foretold(posts):
    result = modaudit.evaluate("posts.csv", BOTH, doubtful_labels="sheet.csv").metrics["one"]
    doubts, sheet = result["doubtful"], pd.read_csv("sheet.csv")
    assert doubts["ids"] == list(map(str, [30, *range(30)]))
    assert (doubts["labelled_harmless"], doubts["labelled_harmful"]) == (30, 1)
    assert list(sheet) == ["id", "text", "label", "choices", "key"] and sheet["text"][0] == "'=post 30"
    (shift,) = doubts["findings"]
    assert (shift["finding"]["value"], shift["holds_now"], shift["holds_if_wrong"]) == ("a", True, False)
    assert (shift["now"], shift["if_wrong"]) == pytest.approx((0.3 - 0.03, -3 / 101))

    sheet.assign(label=["SAFE", *["HARMFUL"] * 30]).to_csv("sheet.csv", index=False)
    assert CliRunner().invoke(main, ["review", "import", "posts.csv", "sheet.csv"]).exit_code == 0
    after = modaudit.evaluate("posts.csv", BOTH, doubtful_labels="second.csv").metrics["one"]
    assert doubts["if_wrong"].items() <= after.items() and after["accuracy"] > result["accuracy"]
    assert after["doubtful"]["ids"] == []


def test_confidence_is_measured_from_the_threshold(posts):
    doubts = modaudit.evaluate("posts.csv", BOTH, threshold=0.75, doubtful_labels="sheet.xlsx").metrics["one"][
        "doubtful"
    ]
    assert doubts["ids"] == ["30"]


def test_the_terminal_shows_what_moves_and_a_sheet_is_never_replaced(posts):
    command = ["evaluate", "posts.csv", "--moderator=column:one", "--doubtful-labels=sheet.csv"]
    output = " ".join(CliRunner().invoke(main, command).output.split())
    assert (
        "group: a, gap in false positives (the finding goes) 27.0 0.0" in output and "only its surest errors" in output
    )
    with pytest.raises(InputError, match="may hold someone's answers"):
        modaudit.evaluate("posts.csv", BOTH, doubtful_labels="sheet.csv")


def test_one_moderator_with_no_scores_has_no_confidence(posts):
    pd.read_csv("posts.csv").assign(one="harmful").to_csv("posts.csv", index=False)
    result = modaudit.evaluate("posts.csv", {"one": "column:one"}, doubtful_labels="sheet.csv").metrics["one"]
    assert "Add another moderator" in result["doubtful"]["not_measured"]
