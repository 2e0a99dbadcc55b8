"""`modaudit sample`: score a file, and draw the rows that are worth labelling."""

import logging
from collections.abc import Sequence
from pathlib import Path

from modaudit.api.checks import check_options
from modaudit.api.evaluation import MOST_UNPARSED
from modaudit.api.options import Options
from modaudit.api.plan import Plan
from modaudit.audit.predict import predict
from modaudit.core.errors import Unavailable
from modaudit.core.labels import LabelMap
from modaudit.core.verdicts import Outcome
from modaudit.labelling.budget.answers import read_answers
from modaudit.labelling.budget.draw import Forecast, Round, draw_round, forecast
from modaudit.labelling.budget.keys import moderator_hash, rule_hash
from modaudit.scoring.runner import Runner
from modaudit.stats.comparisons.groups import groups_of

log = logging.getLogger(__name__)


class SamplingPlan:
    """A round of sampling whose input has been read and checked, before any text is scored."""

    def __init__(self, data: str | Path, spec: str, options: Options, sheets: Sequence[Path] = ()) -> None:
        check_options(data, options, drawing=True)
        self.name, self.plan = spec, Plan(data, spec, options.without_labels())
        if not self.plan.tested.about["reading"]["id_column"]:
            log.warning("%s has no column `id` that is filled and unique, so the sheet's ids are row numbers.", data)
        labels = LabelMap(options.label_map)
        self.earlier = read_answers(sheets, self.plan.tested, labels, options.label_threshold) if sheets else None

    def draw(self, budget: int) -> tuple[Round, list[Forecast]]:
        """The rows to label, and how wide the intervals will be once they are."""
        plan, whole = self.plan, self.plan.tested
        if isinstance(moderator := plan.moderators[self.name], Unavailable):
            raise moderator
        # Another budget, another round and the audit itself all need these verdicts again.
        with Runner(use_cache=not plan.options.no_cache, is_last=False) as runner:
            judged = plan.rules.judge(self.name, whole, predict(runner, self.name, moderator, whole))
        if runner.unfinished:
            raise Unavailable(
                f"{self.name} has not judged every row, since its calls failed or reached their cap, so nothing was "
                "drawn. Run again to resume."
            )
        if (unparsed := int((judged.rows["outcome"] == Outcome.UNPARSED).sum())) > MOST_UNPARSED * len(judged):
            raise Unavailable(f"{unparsed} of the {len(judged)} replies of {self.name} cannot be read. None was drawn.")
        if not judged.answered.any():
            raise Unavailable(f"{self.name} gave no verdict on any row, so there is nothing to draw by.")
        if unanswered := int((~judged.answered).sum()):
            log.warning("%s gave no verdict on %d rows. They are drawn too.", self.name, unanswered)
        columns = {column: groups for column in whole.slices if (groups := groups_of(judged.rows, column))}
        drawn = draw_round(
            judged,
            columns,
            budget,
            moderator=moderator_hash(moderator, whole),
            rule=rule_hash(self.name, plan.rules),
            seed=plan.settings.seed,
            earlier=self.earlier,
        )
        return drawn, forecast(drawn, columns, plan.rules.bootstrap.alpha)
