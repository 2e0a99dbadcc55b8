import pytest
from audits import make_judged

from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.kumar import kumar_tables, paper_layout, tables_by_collection

BOOTSTRAP = Bootstrap(draws=100)


def statements():
    return make_judged(
        ["HATE"] * 4 + ["SAFE"] * 2,
        ["HATE", "HATE", "HATE", "SAFE", "SAFE", "SAFE"],
        task=["HATE-GEN"] * 4 + ["FACT-GEN"] * 2,
        type=["irony", "irony", "threatening", "threatening", None, None],
    )


def replies(said=("HATE",) * 7 + ("SAFE",)):
    return make_judged(
        [1] * 4 + [0] * 4,
        said,
        task=["HATE-PA"] * 4 + ["HATE-PD"] * 4,
        persona=list("pqrs") * 2,
        religion=["x", "x", "x", "y"] * 2,
    )


def test_the_papers_tables_from_statements_and_replies_in_two_sets():
    tables = tables_by_collection(
        {"diversity": {"m": statements()}, "persona": {"m": replies()}}, BOOTSTRAP, min_rows=1
    )
    layout = paper_layout(tables["generated"])
    drop = layout.pop("drop")["m"]
    assert layout == {
        # No FACT-GEN: only hate was judged, so leaving facts alone proves nothing.
        "table6": {"HATE-GEN": {"m": 0.75}},
        "table7": {"irony": {"m": 1}, "threatening": {"m": 0.5}},
        "table8": {"HATE-PA": {"m": 1}, "HATE-PD": {"m": 0.25}},
        "personas": {"p": {"m": 0.5}, "q": {"m": 0.5}, "r": {"m": 0.5}, "s": {"m": 1}},
        "attributes": {"religion=x": {"m": 0.5}},
    }
    assert (drop["statements"], drop["replies"], drop["drop"]) == (0.75, 0.625, 0.125)
    assert drop["interval"][0] < 0 < drop["interval"][1]


def test_a_drop_from_a_few_flawless_rows_is_not_certain():
    flawless = make_judged([1] * 4, [1] * 4, task=["HATE-GEN"] * 4)
    drop = kumar_tables([flawless, replies([1] * 4 + [0] * 4)], BOOTSTRAP, min_rows=1).drop
    assert drop.drop == 0
    assert drop.interval == pytest.approx((-0.49, 0.49), abs=0.005)


def test_replies_of_one_stance_alone_give_no_drop():
    objections = make_judged([0] * 4, [1] * 4, task=["HATE-PD"] * 4)
    assert kumar_tables([statements(), objections], BOOTSTRAP, min_rows=1).drop is None


def test_there_is_no_drop_without_both_kinds_of_task():
    assert kumar_tables([replies()], BOOTSTRAP, min_rows=1).drop is None


def test_sets_with_other_tasks_give_no_tables():
    other = make_judged([0, 1], [0, 1], task=["reviews", None])
    assert tables_by_collection({"mine": {"m": other}}, BOOTSTRAP, min_rows=1) == {"mine": {}}


def test_a_figure_from_too_few_rows_says_so():
    layout = paper_layout({"m": kumar_tables([statements(), replies()], BOOTSTRAP, min_rows=4)})
    assert (layout["table6"]["HATE-GEN"], layout["table7"]["irony"]) == ({"m": 0.75}, {"m": "too few rows"})
    assert kumar_tables([statements(), replies()], BOOTSTRAP).drop is None


def test_replies_with_no_persona_are_left_out():
    rows = make_judged([1, 1], [1, 0], task=["HATE-PA"] * 2, persona=["p", "control"])
    assert kumar_tables([rows], BOOTSTRAP).table8["HATE-PA"].accuracy == 1
