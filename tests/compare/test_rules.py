"""The gate's decisions, on audits made in memory."""

import numpy as np
import pytest
from audits import make_predictions, make_set

from modaudit.audit.figures import figure_table
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.compare.gate.checks import decide
from modaudit.compare.gate.decision import Decision, GateFinding, Kind, Status
from modaudit.compare.gate.fingerprints import Fingerprint
from modaudit.compare.gate.run import Absence, Run, Subject
from modaudit.compare.gate.settings import GateSettings
from modaudit.core.tables import OVERALL
from modaudit.report.comment import to_markdown
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.metrics import METRICS

RULES, SUBJECT = Rules(bootstrap=Bootstrap(draws=50)), Subject("mine", "model")


def run_of(labels, answers, sees=None, **columns):
    text_set = make_set(labels, **columns)
    answers = [answer if isinstance(answer, str) else ("SAFE", "HATE")[int(answer)] for answer in answers]
    done = audit(text_set, {"model": make_predictions(text_set, answers, sees)}, RULES)
    judged = done.judged["model"]
    found = Run(rows={SUBJECT: judged}, fingerprints={SUBJECT: Fingerprint.of(judged)})
    found.add_table(SUBJECT, figure_table(done.results), RULES.min_rows)
    return found


def run(**groups):
    """Each group is (harmful rows, how many of them are caught, safe rows)."""
    rows = [
        (n < harmful, n < caught, name)
        for name, (harmful, caught, safe) in groups.items()
        for n in range(harmful + safe)
    ]
    labels, answers, names = zip(*rows, strict=True)
    return run_of(labels, answers, **({"group": names} if len(groups) > 1 else {}))


def gate(old, new, **settings):
    return to_markdown(decide(old, new, GateSettings(**settings), RULES))


def test_rare_harm_that_is_no_longer_caught_fails_though_accuracy_barely_moves():
    text = gate(run(all=(50, 18, 1200)), run(all=(50, 2, 1200)))
    assert "FAILED" in text and "recall went from 36.0 to 4.0" in text and "accuracy" not in text.split("<details>")[0]


def test_false_positives_are_gated_in_a_file_without_groups_or_harmful_rows():
    old, new = (run_of([0] * 200, np.arange(200) < flagged) for flagged in (0, 30))
    assert gate(old, old).startswith("## modaudit gate: passed")
    assert "rate went from 0.0 to 15.0" in gate(old, new)


def test_a_loss_on_few_rows_is_inconclusive_until_there_are_the_rows_that_it_asks_for():
    def gated(rows):
        return gate(*(run(a=(200, 180, 200), b=(rows, rows * tenths // 10, rows)) for tenths in (9, 8)))

    text = gated(30)
    assert text.startswith("## modaudit gate: inconclusive") and "recall went from 90.0 to 80.0" in text
    needed = int(text.partition("About ")[2].split()[0])
    assert 60 < needed < 300 and "Regressions" in gated(needed // 2)


@pytest.mark.parametrize(
    ("broken", "mended", "status"),
    [(2, 0, Status.FAILED), (5, 2, Status.FAILED), (7, 5, Status.INCONCLUSIVE), (0, 1, Status.INCONCLUSIVE)],
)
def test_an_overall_loss_past_the_limit_fails_unproven_unless_the_errors_only_moved(broken, mended, status):
    n = np.arange(60)
    old, new = run_of([1] * 60, n >= 10), run_of([1] * 60, (n < mended) | (n >= 10 + broken))
    assert decide(old, new, GateSettings(), RULES).status is status


def test_a_groups_likely_loss_fails_though_many_groups_leave_it_unproven():
    others = {f"g{n}": (40, 36, 0) for n in range(11)}
    text = gate(run(**others, last=(40, 36, 0)), run(**others, last=(40, 32, 0)))
    assert "FAILED" in text and "Regressions" not in text and "last | recall went from 90.0 to 80.0" in text


def test_a_loss_on_too_few_clusters_fails_and_says_so():
    n = np.arange(300)
    old, new = (run_of([1] * 300, caught, cluster=n // 100) for caught in (n >= 80, n < 200))
    text = gate(old, new)
    assert "FAILED" in text and "only 3 clusters" in text


@pytest.mark.parametrize(("rows", "status"), [(40, Status.INCONCLUSIVE), (1000, Status.PASSED)])
def test_a_pass_needs_rows_enough_to_rule_out_a_loss(rows, status):
    old, new = (run_of([1] * rows, np.arange(rows) // 2 != missed) for missed in (0, 1))
    assert decide(old, new, GateSettings(), RULES).status is status


def test_a_collapse_does_not_hide_in_a_group_with_too_few_rows_to_state_its_recall():
    text = gate(*(run(a=(600, 600, 20), b=(9, caught, 20)) for caught in (9, 0)))
    assert "FAILED" in text and "group: b | recall rests on few rows, of which 9 broke" in text


def test_a_group_of_few_personas_is_still_compared_with_itself():
    def personas(missed):
        n = np.arange(400)
        return run_of([1] * 400, n >= missed, group=np.where(n < 20, "a", "b"), persona=np.resize(["p", "q"], 400))

    assert "group: a | recall went from 100.0 to 50.0" in gate(personas(0), personas(10)).split("<summary>Inc")[0]


@pytest.mark.parametrize(
    ("after", "said", "name"),
    [
        ({"a": (200, 180, 200), "b": (4, 0, 4)}, "group: b | has too few rows to judge recall: 8, from 40", "b"),
        ({"a": (200, 180, 200), "c": (20, 20, 20)}, "group: b | has vanished", "b"),
        ({"a": (200, 180, 200), "b": (0, 0, 40)}, "group: b | recall has vanished", "group"),
        ({"a": (20, 18, 20), "b": (20, 20, 20)}, "shrank from 440 rows to 80", "mine"),
        ({"a": (20, 18, 380), "b": (20, 20, 20)}, "the class HATE shrank from 220 rows to 40", "HATE"),
    ],
)
def test_what_was_measured_before_fails_until_its_loss_is_accepted(after, said, name):
    old, new = run(a=(200, 180, 200), b=(20, 20, 20)), run(**after)
    assert said in gate(old, new) and "FAILED" in gate(old, new, accept_missing=["other"])
    accepted = gate(old, new, accept_missing=[name], rules=[{"metric": "recall", "by": "*", "max_drop": 0.05}])
    assert said in accepted and "FAILED" not in accepted


def test_a_class_that_is_no_longer_judged_fails():
    labels = ["SAFE"] * 100 + ["HATE"] * 100 + ["MISINFORMATION"] * 5
    text = gate(run_of(labels, labels), run_of(labels, labels, sees=["HATE"]))
    assert "FAILED" in text and "the class MISINFORMATION is no longer judged" in text


def test_accepting_a_loss_accepts_no_regression():
    text = gate(run(a=(50, 50, 50), b=(10, 10, 10)), run(a=(50, 10, 50), c=(10, 10, 10)), accept_missing=["mine", "x"])
    assert "FAILED" in text and "x | is not missing" in text


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"metric": "recall", "by": "grup"}, "no slice 'grup'. Did you mean 'group'?"),
        ({"metric": "recall", "set": "mien"}, "no set 'mien'"),
        ({"metric": "recall", "moderator": "modle"}, "no moderator 'modle'"),
        ({"metric": "roc_auc"}, "no such figure"),
        ({"metric": "false_positive_rate", "by": "group"}, "too few or too small"),
    ],
)
def test_a_rule_that_matches_nothing_fails_unless_it_is_optional(rule, said):
    same, sound = run(a=(20, 20, 5), b=(20, 20, 5)), {"metric": "accuracy", "max_drop": 0.02}
    text = gate(same, same, rules=[sound, rule | {"max_drop": 0.05}])
    assert "FAILED" in text and said in text
    optional = rule | {"max_drop": 0.05, "optional": True}
    assert "passed" in gate(same, same, rules=[sound, optional])
    assert "checked no figure" in gate(same, same, rules=[optional]) and "FAILED" in gate(same, same, rules=[])


@pytest.mark.parametrize(
    ("scope", "absence", "status"),
    [
        ({"set": "mine"}, Absence("mine", "other"), "FAILED"),
        ({"moderator": "model"}, Absence("attacks", "model", "paraphrase"), "FAILED"),
        ({"set": "far"}, Absence("far"), "passed"),
    ],
)
def test_an_unknown_slice_is_excused_only_if_all_that_its_rule_covers_is_out_of_reach(scope, absence, status):
    same = run(a=(20, 20, 20), b=(20, 20, 20))
    same.absences.add(absence)
    rules = [{"metric": "accuracy", "max_drop": 0.02}, {"metric": "recall", "by": "grup", "max_drop": 0.05} | scope]
    assert gate(same, same, rules=rules).startswith(f"## modaudit gate: {status}")


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if metric.gated])
def test_every_gated_metric_of_the_registry_is_held_to_its_limit_in_its_own_direction(name):
    labels = np.arange(400) % 2
    text_set, runs = make_set(labels), []
    for wrong in (4, 160):
        scores = np.where(labels != (np.arange(400) < wrong), 0.95, 0.05)
        runs.append(found := Run())
        done = audit(text_set, {"model": make_predictions(text_set, scores.tolist())}, RULES)
        found.add_table(SUBJECT, figure_table(done.results), RULES.min_rows)
    rules = [{"metric": name, "max_drop": 0.05}]
    assert "Regressions" in gate(*runs, rules=rules) and "Improvements" in gate(*runs[::-1], rules=rules)


def test_a_figure_that_is_known_only_as_a_range_is_not_gated_however_few_its_rows():
    """The few harmful rows are light, so one heavy miss more would overturn their recall."""
    labels = np.arange(205) < 5
    found = run_of(labels, labels, row_weight=np.where(np.arange(205) < 25, 1.0, 40.0))
    assert [key.metric for key in found.figures if key.slice == OVERALL] == [
        "accuracy",
        "false_positive_rate",
        "precision",
    ]


def test_a_gap_is_measured_on_shared_templates():
    """Both groups do alike on 60 shared templates. Only b has 40 more, which are all missed."""
    columns = {"group": ["a"] * 60 + ["b"] * 100, "cluster": [*range(60), *range(100)]}
    rules = [{"metric": "recall", "by": "group", "max_gap": 0.2}]
    alike, apart = (run_of([1] * 160, np.arange(160) < caught, **columns) for caught in (120, 90))
    assert "passed" in gate(alike, alike, rules=rules)
    text = gate(apart, apart, rules=rules)
    assert "FAILED" in text and "group: b | recall is 50.0 points worse than for a" in text


@pytest.mark.parametrize("seed", range(4))
def test_a_moderator_made_strictly_worse_never_gates_better(seed):
    rng, size = np.random.default_rng(seed), 240
    labels = rng.random(size) < 0.5
    columns = {"group": rng.choice(["a", "b"], size)}
    columns |= {"cluster": rng.geometric(0.02, size)} if seed % 2 else {}
    columns |= {"row_weight": rng.choice([1.0, 3.0], size)} if seed > 1 else {}
    wrong = rng.random(size) < 0.1
    old, statuses = run_of(labels, labels ^ wrong, **columns), []
    # It starts by mending every row. Then rows break in runs, which are whole clusters where there are any.
    order = np.argsort(rng.permutation(1000)[columns.get("cluster", np.arange(size))], kind="stable")
    for broken in (0, 1, 4, 16, 28, 36, 44, 56, 80, 160):
        new = run_of(labels, labels ^ np.isin(np.arange(size), order[:broken]), **columns)
        statuses.append(list(Status).index(decide(old, new, GateSettings(), RULES).status))
    assert statuses == sorted(statuses) and set(statuses) >= {1, 2}


def test_the_comment_holds_no_escape_code_and_fits_in_a_pull_request():
    findings = [GateFinding(kind, f"\x1b[2J\x07{n}" + "*" * 200, "_" * 400) for kind in Kind for n in range(26)]
    text = to_markdown(Decision(findings, 1))
    assert not {"\x1b", "\x07"} & set(text) and len(text) + 2 * 13_100 < 65_536 and "more." in text


def test_the_comment_leads_with_what_changed_in_ten_lines():
    def lead(text):
        return text.partition("\n\n<details>")[0].splitlines()

    assert "moved: none" in gate(run(all=(500, 400, 500)), run(all=(500, 400, 500)))
    assert lead(gate(run(all=(500, 400, 500)), run(all=(500, 404, 500))))[4].endswith("recall moved from 80.0 to 80.8")
    old, new = (run(**dict.fromkeys("abcdefghij", (100, caught, 100))) for caught in (90, 40))
    lines = lead(gate(old, new))
    assert len(lines) == 10 and all("went from" in line for line in lines[4:])
