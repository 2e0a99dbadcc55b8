"""One document, and what each output makes of it."""

import re
from dataclasses import replace

import numpy as np
import pytest
from audits import make_predictions, make_set
from markdown_it import MarkdownIt

from modaudit import Outcome
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.report import outputs, subject
from modaudit.report.document import PAGE, Facts, Items, ReportTable, Text, section
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval

MARKUP = "<img src=x> **bold** @someone"


@pytest.fixture
def done():
    labels = np.arange(120) % 2
    text_set = make_set(labels, group=["north", "south", "east"] * 40)
    answers = [Outcome.REFUSED] * 6 + list(0.2 + 0.6 * labels[6:])
    return audit(text_set, {"model": make_predictions(text_set, answers)}, Rules(bootstrap=Bootstrap(draws=20)))


@pytest.fixture
def written(capsys, monkeypatch):
    """Every output of an audit, by name."""
    monkeypatch.setenv("COLUMNS", "300")

    def write(audited):
        outputs.print_audit(audited)
        return {
            "terminal": capsys.readouterr().out,
            "page": outputs.render_page(audited),
            "notebook": outputs.notebook_html(audited),
            "record": MarkdownIt().enable("table").render(outputs.render_record(audited)),
        }

    return write


def changed(done, **fields):
    return replace(done, results={"model": done.results["model"].model_copy(update=fields)})


def test_a_new_section_is_in_every_output_and_its_words_stay_text(done, written, monkeypatch):
    @section("Appeals")
    def appeals(view):
        yield Text(f"Sentence {MARKUP}", moderator="model")
        yield Items([Text(f"Item {MARKUP}")])
        yield Facts([("Fact", MARKUP)])
        yield ReportTable(["Queue", "Appealed"], [[MARKUP, 12345]])
        yield Text("Small print", shown=PAGE)

    monkeypatch.setattr(outputs, "TARGET_SECTIONS", [*outputs.TARGET_SECTIONS, appeals])
    for name, text in written(done).items():
        assert all(words in text for words in ("Appeals", "Sentence", "Item", "Fact", "12,345")), name
        assert text.count("**bold**") == 4 and ("<img" in text) == (name == "terminal"), name
        assert ("Small print" in text) == (name == "page")


def test_the_short_outputs_compute_no_chart_and_the_notebook_has_no_script(done, monkeypatch):
    monkeypatch.delattr(subject, "measure_charts")
    monkeypatch.delattr(subject, "rank")
    assert "| model |" in outputs.render_record(done)
    assert not re.search("<script|<button|<details", outputs.notebook_html(done))


def test_an_audit_that_counted_missing_verdicts_as_errors_says_so(done, written):
    assert "Other rates are of the rows that have a verdict" in written(done)["page"]
    for name, text in written(changed(done, recall=57 / 60)).items():
        assert "counted as misses and false positives" in text, name
        assert "rates are of the rows that have a verdict" not in text and "leave them out" not in text, name


def test_a_recall_that_is_only_a_range_reads_as_one(done, written):
    intervals = done.results["model"].intervals | {"recall": Interval(0.42, 0.97)}
    answered = done.results["model"].answered.model_copy(update={"recall": None})
    shown = written(changed(done, recall=None, answered=answered, intervals=intervals))
    assert all("42 to 97" in text and "known only as a range" in text for text in shown.values())
    assert ">between 30 and 580<" in shown["page"] and "may miss many more harmful posts" in shown["page"]
