"""Apply the gate's rules to two runs."""

from collections import Counter
from collections.abc import Collection, Iterator

from modaudit.audit.rules import Rules
from modaudit.compare.gate.decision import Decision, GateFinding, Kind, Movement
from modaudit.compare.gate.limits import ROUNDING, LimitChecks
from modaudit.compare.gate.losses import UNANSWERED, check_losses
from modaudit.compare.gate.run import ATTACKS, STORED_PRECISION, SUCCESS_RATE, Run, stated
from modaudit.compare.gate.settings import EVERY_SLICE, GateSettings, Rule
from modaudit.core.errors import suggest
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL
from modaudit.sets.textset import ANY


def decide(
    old: Run,
    new: Run,
    settings: GateSettings,
    measuring: Rules,
    project_sets: Collection[str] = (),
    also_missing: Collection[str] = (),
) -> Decision:
    """Return what the rules find in the new run, held against the old one.

    When folders are compared, a rule that names another of `project_sets` is skipped. `also_missing` adds to
    `accept_missing`, with no remark on a name that is not missing here, since it may be meant for another audit.
    """
    accepted = {*settings.accept_missing, *also_missing}
    findings = [
        *_faults(old, new),
        *check_losses(old, new, settings, measuring.min_rows, also_missing),
        *_absences(new, settings.require),
        *_unpaired(old, new),
    ]
    limits = LimitChecks(old, new, measuring, accepts_unanswered=UNANSWERED in accepted)
    paper_figures = 0
    for number, rule in enumerate(settings.rules, 1):
        name = f"rule {number}"
        if _is_about_the_pipeline(rule, new, project_sets):
            findings.append(GateFinding(Kind.UNCHECKED, name, "is about the pipeline, not these folders", 2))
        elif rule.paper:
            findings += _paper_rule(rule, new, settings.require)
            paper_figures += sum(rule.covers_paper(key) and f.reproduced is not None for key, f in new.papers.items())
        else:
            findings += _figure_rule(rule, name, new, limits)
    findings += _too_few_rows(new, settings.rules)
    checked = limits.checked + paper_figures
    if not checked and (settings.rules or not settings.require):
        # When every moderator is replaced on purpose, nothing is left to compare.
        replaced = accepted and new.figures and not old.figures.keys() & new.figures.keys()
        findings.append(GateFinding(Kind.UNCOMPARED if replaced else Kind.FAILURE, "the rules", "checked no figure"))
    return Decision(list(dict.fromkeys(findings)), checked, list(_movements(old, new)))


def _movements(old: Run, new: Run) -> Iterator[Movement]:
    for key, figure in new.figures.items():
        before, after = stated(old.figures.get(key)), stated(figure)
        is_overall = key.slice == OVERALL or key in new.attacked_texts
        if is_overall and before and after and abs(after[0] - before[0]) > STORED_PRECISION:
            yield Movement(key.where, key.metric, before[0], after[0])


def _faults(old: Run, new: Run) -> Iterator[GateFinding]:
    for side, run in (("earlier", old), ("new", new)):
        for name, fault in run.faults.items():
            yield GateFinding(Kind.FAILURE, f"{name} of the {side} run", fault, 3)


def _absences(new: Run, required: Collection[str]) -> Iterator[GateFinding]:
    for absence in sorted(new.absences, key=str):
        if any(name in required for name in absence):
            yield GateFinding(Kind.FAILURE, str(absence), "was not measured, and is required", 2)
        else:
            yield GateFinding(Kind.NOT_MEASURED, str(absence), "was out of reach")
    measured = {(subject.set, subject.moderator, subject.category) for subject in {key.subject for key in new.figures}}
    known = {name for entry in (*measured, *new.absences) for name in entry if name}
    for name in required:
        if name not in known and not any(f"{key}.".startswith(f"{name}.") for key in new.papers):
            yield GateFinding(Kind.FAILURE, name, "is required, and is not in the run", 2)


def _unpaired(old: Run, new: Run) -> Iterator[GateFinding]:
    for key in new.figures:
        if key not in old.figures or not (key.slice == OVERALL or key in new.attacked_texts):
            continue
        if not new.has_rows_of(old, key):
            yield GateFinding(Kind.UNPAIRED, key.where, "the two runs used different rows, which may explain a change")
        elif key.slice == OVERALL and key.subject not in new.rows and old.figures[key] != new.figures[key]:
            yield GateFinding(Kind.UNPAIRED, key.where, "its rows are not at hand")


def _too_few_rows(new: Run, rules: Collection[Rule]) -> Iterator[GateFinding]:
    few = (key for key, figure in new.figures.items() if figure.estimate is None)
    for subject, count in Counter(key.subject for key in few if any(rule.covers(key) for rule in rules)).items():
        yield GateFinding(Kind.UNCHECKED, str(subject), f"has too few rows for {count:,} of its figures")


def _is_about_the_pipeline(rule: Rule, new: Run, project_sets: Collection[str]) -> bool:
    if new.from_pipeline:
        return False
    other_set = rule.set in (*project_sets, ATTACKS) and not any(key.subject.set == rule.set for key in new.figures)
    return bool(rule.paper) or rule.metric == SUCCESS_RATE or other_set


def _figure_rule(rule: Rule, name: str, new: Run, limits: LimitChecks) -> Iterator[GateFinding]:
    figures, checked_before = {key: figure for key, figure in new.figures.items() if rule.covers(key)}, limits.checked
    if rule.max_gap is not None:
        yield from limits.gaps(figures, rule.max_gap)
    has_gaps = limits.checked > checked_before
    if rule.floor is not None:
        yield from limits.floor(figures, rule.floor)
    if rule.max_drop is not None:
        yield from limits.drops(figures, rule.max_drop, rule.max_ratio)
    if any(map(stated, figures.values())) and (has_gaps or rule.max_gap is None):
        return
    by = " by any slice" if rule.by == EVERY_SLICE else f" by {rule.by}" if rule.by else ""
    what = f"finds no {rule.metric}{by} to check"
    if rule.optional or _was_out_of_reach(rule, new):
        yield GateFinding(Kind.UNCHECKED, name, what, 2)
    else:
        reason = "Its groups are too few or too small." if figures else _unknown_name(rule, new)
        yield GateFinding(Kind.FAILURE, name, f"{what}. {reason} Correct the rule, or give it optional: true", 2)


def _was_out_of_reach(rule: Rule, new: Run) -> bool:
    """Return whether the rule names something that was out of reach. Any other absence could excuse a misspelling."""
    set_name = ATTACKS if rule.metric == SUCCESS_RATE else rule.set
    partly_measured = any(
        set_name in (None, key.subject.set) and rule.moderator in (None, key.subject.moderator) for key in new.figures
    )
    if partly_measured and rule.by not in {None, EVERY_SLICE, *(key.slice for key in new.figures)}:
        return False
    return bool(set_name or rule.moderator) and any(
        set_name in (None, absence.set) and rule.moderator in (None, absence.moderator)
        if absence.moderator
        else set_name == absence.set
        for absence in new.absences
    )


def _unknown_name(rule: Rule, new: Run) -> str:
    category = None if rule.category == ANY else rule.category
    for part, name in (("set", rule.set), ("moderator", rule.moderator), ("category", category), ("slice", rule.by)):
        known = sorted(
            {key.slice if part == "slice" else getattr(key.subject, part) for key in new.figures} - {OVERALL, ""}
        )
        if name and name != EVERY_SLICE and name not in known:
            return f"The run has no {part} {name!r}. {suggest(name, known)}"
    return "The run has no such figure."


def _paper_rule(rule: Rule, new: Run, required: Collection[str]) -> Iterator[GateFinding]:
    paper, figures = str(rule.paper), {key: figure for key, figure in new.papers.items() if rule.covers_paper(key)}
    if not figures:
        yield GateFinding(Kind.UNCHECKED if rule.optional else Kind.FAILURE, paper, "names no figure to check", 2)
    if missing := sum(figure.reproduced is None for figure in figures.values()):
        if paper in required:
            yield GateFinding(Kind.FAILURE, f"{missing} figures of {paper}", "were not measured, and are required", 2)
        else:
            yield GateFinding(Kind.NOT_MEASURED, f"{missing} figures of {paper}", "were out of reach")
    for key, (published, reproduced) in figures.items():
        if reproduced is not None and not abs(reproduced - published) <= (rule.tolerance or 0) + ROUNDING:
            what = f"is {percent(reproduced)}, and the paper has {percent(published)}"
            yield GateFinding(Kind.FAILURE, key, what, abs(reproduced - published))
