"""Tell whether a moderator is the one that a sample was drawn by."""

from collections.abc import Mapping

from modaudit.audit.rules import Rules
from modaudit.audit.sampled import SampleFacts, short_hash
from modaudit.labelling.budget.keys import column_hash
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import ColumnModerator
from modaudit.sets.textset import STORED_PREDICTION, TextSet, text_hashes


def moderator_hash(moderator: Moderator, whole: TextSet) -> str:
    """A column has no settings that tell it from another, so its cells do."""
    if isinstance(moderator, ColumnModerator):
        return column_hash(text_hashes(whole.rows["id"]), whole.rows[STORED_PREDICTION + moderator.name])
    return short_hash(moderator.identity())


def rule_hash(name: str, rules: Rules) -> str:
    threshold = rules.thresholds.get(name)
    return short_hash(None if threshold is None else float(threshold), rules.filtered_is_flagged)


def drawn_by(sample: TextSet, moderators: Mapping[str, object], rules: Rules) -> frozenset[str]:
    """The names of those whose verdicts, under these rules, the strata were cut by."""
    if (facts := SampleFacts.of(sample)) is None:
        return frozenset()

    def same(moderator: object) -> bool:
        if isinstance(moderator, ColumnModerator):
            return STORED_PREDICTION + moderator.name == facts.column
        return isinstance(moderator, Moderator) and moderator_hash(moderator, sample) == facts.moderator

    return frozenset(name for name, found in moderators.items() if rule_hash(name, rules) == facts.rule and same(found))
