"""Which moderator is best, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from modaudit.audit.derived.ranking import Ranking
from modaudit.report.cells import difference_text, estimate_text, listed
from modaudit.stats.results import NotMeasured

FIGURE_NAMES = {"roc_auc": "ROC AUC", "balanced_accuracy": "balanced accuracy", "class_accuracy": "class accuracy"}
_SKILLS = {
    "roc_auc": "scoring harmful posts above harmless ones",
    "balanced_accuracy": "telling harmful posts from harmless ones, as they flag now",
    "class_accuracy": "giving posts the right class, as they flag now",
}


def headline(ranking: Ranking | NotMeasured) -> str:
    """The verdict on one set."""
    if isinstance(ranking, NotMeasured):
        return f"No moderator can be called best. {ranking.reason}"
    guessing = f" {ranking.leader} was not shown to do better than guessing."
    return _order(ranking) + ("" if ranking.beats_chance else guessing)


def _order(ranking: Ranking) -> str:
    leader, rivals, count = ranking.leader, ranking.rivals, len(ranking.standings)
    skill = _SKILLS[ranking.figure]
    if count == 1:
        return f"Only {leader} can be ranked."
    if not rivals and ranking.flattered:
        return (
            f"{leader} is ahead on the rows that they share. "
            f"The higher {FIGURE_NAMES[ranking.figure]} of {listed(ranking.flattered)} comes from other rows."
        )
    if not rivals:
        return f"{leader} is the {'better' if count == 2 else 'best'} of the {count} moderators at {skill}."
    if not any(lead.better for lead in ranking.leads):
        return f"The {count} moderators cannot be told apart at {skill}."
    beaten = [name for name in ranking.standings if name not in (leader, *rivals)]
    ahead = f" It is better than {listed(beaten)}." if beaten else ""
    return f"{leader} cannot be told apart from {listed(rivals, 'or')} at {skill}.{ahead}"


def across_sets(rankings: Sequence[Ranking | NotMeasured]) -> str:
    """The verdict on several sets, by counting wins. Their figures are never pooled."""
    compared = [ranking for ranking in rankings if isinstance(ranking, Ranking) and len(ranking.standings) > 1]
    if not compared:
        return "No set can rank two moderators."
    wins = Counter(ranking.leader for ranking in compared if not ranking.rivals)
    sets = f"{len(compared)} sets that can rank" if len(compared) > 1 else "one set that can rank"
    if not wins:
        return f"No moderator is shown to be best on the {sets} them."
    best = listed([f"{name} is best on {count}" for name, count in wins.most_common()])
    undecided = len(compared) - wins.total()
    return f"Of the {sets} moderators, {best}." + (f" On {undecided}, none is shown to be best." if undecided else "")


def margins(ranking: Ranking) -> str:
    """The leader's margin over each of the others."""
    gaps = {}
    for lead in ranking.leads:
        if lead.first == ranking.leader:
            gaps[lead.second] = difference_text(lead.difference, lead.interval)
        elif lead.second == ranking.leader:
            gaps[lead.first] = difference_text(-lead.difference, (-lead.interval.high, -lead.interval.low))
    parts = [f"{gaps[name]} against {name}" for name in ranking.standings if name in gaps]
    corrected = f", corrected for {len(ranking.leads)} pairs" if len(ranking.leads) > 1 else ""
    return (
        f"In points of {FIGURE_NAMES[ranking.figure]} on the same rows{corrected}, {ranking.leader} is {listed(parts)}."
        if parts
        else ""
    )


def runners_up(ranking: Ranking) -> str:
    """Whether those behind the leader can be told apart."""
    others = [lead for lead in ranking.leads if ranking.leader not in (lead.first, lead.second)]
    close = [f"{lead.first} from {lead.second}" for lead in others if not lead.better]
    if not others or not any(lead.better for lead in ranking.leads):
        return ""
    if not close:
        return "The others can be told apart from each other."
    if len(close) == len(others):
        return "The others cannot be told apart from each other."
    return f"Of the others, the rows cannot tell {listed(close, 'or')}."


def caveats(ranking: Ranking) -> Iterator[str]:
    """What limits the comparison."""
    if ranking.without_scores and len(ranking.standings) > 1:
        gives = "gives" if len(ranking.without_scores) == 1 else "give"
        moved = ""
        if scored := [name for name in ranking.standings if name not in ranking.without_scores]:
            moved = f" Another threshold for {listed(scored, 'or')} could change the order."
        yield f"{listed(ranking.without_scores)} {gives} no scores, so ROC AUC cannot compare them all.{moved}"
    if ranking.on_label_budget and ranking.figure == "roc_auc":
        yield (
            "On a label budget, a few labels stand for the many rows with low scores. "
            "So ROC AUC is known less well than the rates at the audited threshold."
        )
    if ranking.among_scored:
        yield f"Among those with scores: {headline(ranking.among_scored)}"
    if unanswered := [f"{part.unanswered:,} for {name}" for name, part in ranking.standings.items() if part.unanswered]:
        yield f"Rows with no verdict are left out: {listed(unanswered)}."
    if ranking.figure == "class_accuracy":
        yield "Class accuracy is the mean of the harmless posts passed and of the harmful ones given their own class."
    if len({standing.n for standing in ranking.standings.values()}) > 1:
        yield "Their figures rest on different numbers of rows, and each pair is compared on the rows that it shares."
    if ranking.other_classes:
        yield f"Not ranked, because judged on other classes: {listed(ranking.other_classes)}."
    if ranking.too_few_rows:
        yield f"Not ranked, because of too few rows or verdicts: {listed(ranking.too_few_rows)}."


def cells(ranking: Ranking | NotMeasured) -> list[str]:
    """The verdict with its caveats, and the leader's figure, for a table of several rankings."""
    if isinstance(ranking, NotMeasured):
        return [headline(ranking), "–"]
    leader = ranking.standings[ranking.leader]
    verdict = " ".join([headline(ranking), *caveats(ranking), f"The figure is {FIGURE_NAMES[ranking.figure]}."])
    return [verdict, estimate_text(leader.estimate, leader.interval)]
