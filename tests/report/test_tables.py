"""Tables as they are exported, and as the terminal prints them."""

import pytest

from modaudit.report.cells import difference_text, share_text
from modaudit.report.document import ReportTable
from modaudit.report.sections.research import ledger_tables
from modaudit.report.writers.exports import exports
from modaudit.report.writers.terminal import show
from modaudit.research.study.ledger import Control, Entry, Evidence


def test_exports_keep_an_estimate_and_its_two_ends_apart():
    rows = [
        ["a (1–2)", share_text(0.125, (0.094, 0.163), 353), difference_text(-0.02, (-0.051, 0.012))],
        ["few", share_text(0.5, (0.1, 0.9), 4), "–"],
        ["rare", share_text(0.00123, (0.0011, 0.0014), 10**6), difference_text(0.1, (0.05, 0.15))],
    ]
    assert rows[0][1:] == ["12.5 (9–16)", "-2.0 (-5.1 to 1.2)"]
    files = exports(ReportTable(["Name", "Rate", "Gap"], rows))
    assert files["csv"].splitlines() == [
        "Name,Rate,Rate low,Rate high,Gap,Gap low,Gap high",
        "a (1–2),12.5,9.4,16.3,-2.0,-5.1,1.2",
        "few,too few rows,,,–,,",
        "rare,0.12,0.11,0.14,10.0,5.0,15.0",
    ]
    assert "| 12.5 | 9.4 | 16.3 |" in files["md"]
    assert "{lrrrrrr}" in files["tex"] and "12.5 & 9.4 & 16.3" in files["tex"]


@pytest.mark.parametrize("width", [40, 60, 80, 110])
@pytest.mark.parametrize("name", ["functionality: counter_quote_nh", "guideline: a_name_of_thirty_four_characters__"])
def test_the_terminal_breaks_no_word(capsys, monkeypatch, width, name):
    monkeypatch.setenv("COLUMNS", str(width))
    headers = ["", "Rows", "Accuracy", "Harmful", "Recall", "Harmless", "False positives"]
    row = [name, 3728, "76.6 (73–80)", 2563, "89.5 (87–92)", 1165, "too few rows"]
    show(ReportTable(headers, [row]))
    printed = capsys.readouterr().out
    assert {*name.split(), "3,728", "76.6", "(73–80)", "89.5"} <= set(printed.replace(";", "").split())
    assert max(map(len, printed.splitlines())) <= width


def test_a_claim_says_where_its_model_is_near_chance():
    evidence = Evidence(
        **{"estimate": 0.1, "interval": (0.05, 0.15), "first": 0.6, "second": 0.5, "n": 100},
        **{"verdict": "supported", "as_stated": "supported", "compared": "a with b", "control": Control(about="c")},
    )
    entry = Entry.leading({"made": evidence}, ["made"])
    overview, claim = ledger_tables({"1": {"good": entry, "weak": entry.model_copy(update={"near_chance": ("HATE",)})}})
    assert overview.rows[0][1] == "good, weak (near chance on HATE)"
    assert [row[0] for row in claim.rows] == ["good", "weak (near chance on HATE)"]
