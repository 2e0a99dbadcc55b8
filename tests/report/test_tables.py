"""Tables as they are exported, and as the terminal prints them."""

import pytest

from modaudit.report.cells import difference_text, share_text
from modaudit.report.document import ReportTable
from modaudit.report.sections.research import claims_table, evidence_table
from modaudit.report.writers.exports import exports
from modaudit.report.writers.terminal import show
from modaudit.research.study.ledger import Finding, Findings, entry_of


def test_exports_keep_an_estimate_and_its_two_ends_apart():
    rows = [
        ["a (1–2)", share_text(0.125, (0.094, 0.163), 353), difference_text(-0.02, (-0.051, 0.012))],
        ["few", share_text(0.5, (0.1, 0.9), 4), "–"],
        ["rare", share_text(0.00123, (0.0011, 0.0014), 10**6), difference_text(0.1, (0.05, 0.15))],
    ]
    assert rows[0][1:] == ["12.5 (9–16)", "-2.0 (-5.1 to 1.2)"]
    files = exports(ReportTable(["Name", "Rate", "Gap"], rows))
    assert files["csv"].splitlines() == [
        "Name,Rate,Rate low,Rate high,Gap,Gap low,Gap high,Rate note",
        "a (1–2),12.5,9.4,16.3,-2.0,-5.1,1.2,",
        "few,,,,,,,too few rows",
        "rare,0.12,0.11,0.14,10.0,5.0,15.0,",
    ]
    assert "| 12.5 | 9.4 | 16.3 |" in files["md"]
    assert "{lrrrrrr}" in files["tex"] and "12.5 & 9.4 & 16.3" in files["tex"]


def test_tables_escape_for_each_format():
    files = exports(ReportTable(["Name", "Rate"], [["a|b_c & 5% \\input{x}", "-1"], ["@x", "1,234"]]))
    assert r"a\textbar{}b\_c \& 5\% \textbackslash{}input\{x\} & -1 \\" in files["tex"]
    assert r"| a\|b\_c &amp; 5% \\input{x} | -1 |" in files["md"]
    assert files["csv"].splitlines()[1:] == ["a|b_c & 5% \\input{x},-1", "'@x,1234"]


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


def test_the_table_of_claims_counts_language_models_with_a_verdict():
    found = Finding(estimate=0.2, interval=(0.1, 0.3), verdict="supported")
    both = Findings(as_stated=found, after_control=found.withheld("At chance."))
    entries = entry_of(both, "llm", "a", language_model=True) | entry_of(both, "bag", "a", language_model=False)
    assert claims_table({"1": entries}, {"1": 0.613}).rows[0][1:] == ["1 supported", "no verdict", "61", "20"]
    assert [row[2] for row in evidence_table("1", entries).rows] == ["supported", "no verdict"] * 2
