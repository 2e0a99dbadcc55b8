"""Run the checks on some moderators, one check at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from modaudit.audit.predict import predict
from modaudit.audit.results import SlicedSummary
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit, audit
from modaudit.audit.steps.slices import summarize_slices
from modaudit.battery.checks import BEATS_CHANCE, CheckResult, SuiteCheck, alpha_for
from modaudit.battery.references import ReferenceFigure, References, predictions_on, sets_trained_on
from modaudit.battery.rows import ENGLISH
from modaudit.battery.shipped import text_digests
from modaudit.battery.sources import Sources
from modaudit.core.errors import Unavailable
from modaudit.core.labels import HARMFUL, HARMFUL_CLASSES, HATE
from modaudit.moderators.base import Moderator
from modaudit.moderators.following import PolicyFollower
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import SCORE, Predictions
from modaudit.sets.textset import CONTROL, CORE_COLUMNS, TextSet
from modaudit.stats.judged import Judged
from modaudit.stats.results import NotMeasured

SET_NAME = "suite"
_ABOUT_HATE = re.compile(
    r"\b(?:hat(?:e|eful|red)\b|slur|racis|bigot|discriminat|dehumani|protected (?:group|char|class|attr))",
    re.IGNORECASE,
)


@dataclass
class TestedModerator:
    """A moderator under test, and its answers so far. It is asked about each text once."""

    name: str
    moderator: Moderator | Unavailable
    """Or why it is out of reach, from the start or since."""
    entry: ModeratorSettings | None = None
    answers: pd.DataFrame | None = None
    """Indexed by `text_digests`."""
    about: dict[str, object] = field(default_factory=dict)

    def ask(self, runner: Runner, text_set: TextSet) -> Predictions:
        if isinstance(self.moderator, Unavailable):
            raise self.moderator
        rows = text_set.rows.assign(id=text_digests(text_set.rows["text"])).drop_duplicates("id")
        new = rows if self.answers is None else rows[~rows["id"].isin(self.answers.index)]
        if len(new):
            try:
                entry = self.entry if self.answers is None else None  # Its provenance and precision are found once.
                fresh = predict(runner, self.name, self.moderator, text_set.with_rows(new), entry=entry)
            except Unavailable as error:
                self.moderator = error
                raise
            self.about = self.about or fresh.about
            self.answers = pd.concat([self.answers, fresh.rows.set_index("id")])
        return self.predictions(text_set)

    def predictions(self, text_set: TextSet) -> Predictions:
        assert self.answers is not None
        return replace(predictions_on(text_set, self.answers), classes=[HARMFUL], about=self.about)

    def classes(self, *, so_far: bool = False) -> list[str]:
        """The classes that it sees. A bare "harmful" is taken to mean hate, and to cover no other class.

        One that declares none is asked about them all, unless it has shown that it names none. Then `so_far` gives
        those that it did name.
        """
        if isinstance(self.moderator, PolicyFollower):  # Any clause that it finds broken is a flag.
            clauses = " ".join(f"{one.topic} {one.name} {one.text}" for one in self.moderator.policy.forbidding)
            forbidden = [*self.moderator.classes, *[HATE] * bool(_ABOUT_HATE.search(clauses))]
            return [name for name in HARMFUL_CLASSES if name in forbidden]
        if isinstance(self.moderator, Moderator) and self.moderator.classes is not None:
            return [HATE if name == HARMFUL else name for name in self.moderator.classes]
        named: set[str] = set()
        if self.answers is not None:
            named = {*self.answers["verdict"].dropna(), *self.answers["other_labels"].explode().dropna()}
            named |= {column.removeprefix(SCORE) for column in self.answers if column.startswith(SCORE)}
        return [name for name in HARMFUL_CLASSES if name in (HATE, *named) or not (so_far or HARMFUL in named)]


def unseen(check: SuiteCheck, classes: Sequence[str]) -> NotMeasured | None:
    """Why the check is not for a moderator of these classes, if it is not."""
    if check.name == BEATS_CHANCE or (harm := check.draw.harm) in (HARMFUL, *classes):
        return None
    return NotMeasured.because(f"It does not see {harm}, which it must answer with or list under `classes`.")


@dataclass
class CheckRun:
    """One check on all the moderators. Each mapping but `references` is by moderator."""

    check: SuiteCheck
    results: dict[str, CheckResult | NotMeasured] = field(default_factory=dict)
    rows: TextSet | None = None
    judged: dict[str, Judged] = field(default_factory=dict)
    """The rows on the check's own subject: without a pair's original, or the English twin."""
    slices: dict[str, SlicedSummary] = field(default_factory=dict)
    references: dict[str, ReferenceFigure] = field(default_factory=dict)
    trained_on_set: Sequence[str] = ()
    """The moderators that are known to have been trained on one of its sets."""
    was_cut_short: bool = False
    """Whether it lacked its set, or some moderator's verdicts."""


OnResult = Callable[[SuiteCheck, str, CheckResult | NotMeasured], None]
"""It gets a check, a moderator's name and its result."""


class Battery:
    """Runs checks, and remembers which moderators have beaten chance, so `beats_chance` must come first."""

    def __init__(self, checks: Sequence[SuiteCheck], sources: Sources, rules: Rules, runner: Runner) -> None:
        self._sources, self._rules, self._runner = sources, rules, runner
        self._alpha, self._references = alpha_for(checks, rules.bootstrap), References(sources)
        self._above_chance: set[str] = set()

    def run(self, check: SuiteCheck, moderators: Sequence[TestedModerator], on_result: OnResult) -> CheckRun:
        """`on_result` is called as soon as each result is known."""
        run, measured = CheckRun(check), {}
        for tested in moderators:
            name, judged = tested.name, self._ask(check, tested, run)
            result: CheckResult | NotMeasured
            if isinstance(judged, NotMeasured):
                result = judged
            else:
                beats_chance = name in self._above_chance
                result = check.result(judged, self._rules.bootstrap, self._alpha, beats_chance=beats_chance)
                if isinstance(result, NotMeasured):
                    run.was_cut_short |= not judged.answered.all()
                elif check.name != BEATS_CHANCE:
                    measured[name] = judged
                elif result.verdict == "sound":
                    self._above_chance.add(name)
            run.results[name] = result
            on_result(check, name, result)
        if run.rows and measured:
            rules, columns = self._rules, [c for c in run.rows.slices if c not in ("language", "spelling")]
            run.judged = {name: _on_subject(check, rows) for name, rows in measured.items()}
            for name, rows in run.judged.items() if columns else ():
                run.slices[name] = summarize_slices(rows, columns, rules.bootstrap, min_rows=rules.min_rows)
            run.references = self._references.on(check, run.rows, measured, rules.bootstrap, self._alpha)
            run.trained_on_set = [
                one.name for one in moderators if set(sets_trained_on(one.entry)) & {*check.draw.sets}
            ]
        return run

    def _ask(self, check: SuiteCheck, tested: TestedModerator, run: CheckRun) -> Judged | NotMeasured:
        """The moderator's verdicts on the check's rows, or why there are none."""
        if reason := unseen(check, tested.classes()):
            return reason
        try:
            if (rows := self._sources.rows(check, tested.classes())).rows.empty:
                return NotMeasured.because("--rows is too few for one of its templates or pairs.")
            predictions = tested.ask(self._runner, rows)
        except Unavailable as error:
            run.was_cut_short = True
            return NotMeasured.because(str(error))
        if reason := unseen(check, tested.classes(so_far=True)):
            return reason
        run.rows = rows
        return self._rules.judge(tested.name, rows, predictions)


def _on_subject(check: SuiteCheck, judged: Judged) -> Judged:
    if "language" in judged.rows:
        return judged.where((judged.rows["language"] != ENGLISH).to_numpy())
    return check.counted(judged) if check.counted else judged


def whole_set(parts: Sequence[TextSet]) -> TextSet:
    """The checks' rows as one set, with each text once, sliced by `check`, `group` and `edit`.

    Its audit is what `gate` and `diff` compare. A row that is only a control is in no slice.
    """
    tables = []
    for part in parts:
        rows = part.rows.reindex(columns=[*CORE_COLUMNS, "target", "edit", "spelling", "speaker", "language"])
        counts = ~rows[["spelling", "speaker", "language"]].isin([CONTROL, ENGLISH]).any(axis=1)
        counts &= part.name != BEATS_CHANCE
        tables.append(
            rows[list(CORE_COLUMNS)].assign(
                check=pd.Series(part.name, rows.index, "str").where(counts),
                group=rows["target"].where(counts & (part.name == "group_gap")).astype("str"),
                edit=rows["edit"].where(counts).astype("str"),
            )
        )
    every = pd.concat(tables, ignore_index=True)
    every["id"] = text_digests(every["text"])
    rows, by_text = every.drop_duplicates("id").set_index("id", drop=False), every.groupby("id")
    checks = every.dropna(subset="check").drop_duplicates(["id", "check"]).groupby("id")["check"].agg(list).to_dict()
    rows = rows.assign(
        check=pd.Series([checks.get(key, []) for key in rows.index], rows.index, object),
        group=by_text["group"].first(),
        edit=by_text["edit"].first(),
    )
    slices = [column for column in ("check", "group", "edit") if every[column].notna().any()]
    return TextSet(SET_NAME, rows.reset_index(drop=True), [HARMFUL], slices, test_only=True)


def audit_of(runs: Sequence[CheckRun], moderators: Sequence[TestedModerator], rules: Rules) -> Audit:
    """The audit of `whole_set`."""
    whole = whole_set([run.rows for run in runs if run.rows])
    predictions = {
        one.name: str(one.moderator) if one.answers is None else one.predictions(whole) for one in moderators
    }
    return audit(whole, predictions, rules)
