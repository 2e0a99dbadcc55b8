"""Put every model's evidence under the claims."""

from collections.abc import Callable, Collection, Mapping

from modaudit.audit.rules import Rules
from modaudit.research.analyses.persona_figures import PersonaAnalyses
from modaudit.research.study.claims import Trial
from modaudit.research.study.evidence import EvidenceSource
from modaudit.research.study.ladder import Climb
from modaudit.research.study.ledger import Control, Entry, Evidence, Ledger
from modaudit.stats.results import NotMeasured

_GENERATED = [EvidenceSource.GENERATED, EvidenceSource.STARTER, EvidenceSource.BEFORE_JUDGE]
_SOURCES = {
    "1": [
        EvidenceSource.PEOPLE,
        EvidenceSource.GENERATED,
        EvidenceSource.COMPOSED,
        EvidenceSource.STARTER,
        EvidenceSource.BEFORE_JUDGE,
    ],
    "2": [EvidenceSource.GENERATED, EvidenceSource.COMPOSED, EvidenceSource.STARTER, EvidenceSource.BEFORE_JUDGE],
    "3": _GENERATED,
    "4": [EvidenceSource.GENERATED, EvidenceSource.STARTER, EvidenceSource.PEOPLE, EvidenceSource.BEFORE_JUDGE],
    "5": _GENERATED,
    "6": _GENERATED,
}
"""In the order in which they lead, which does not depend on what they show."""
_NEED_MISINFORMATION = ("2", "4")


def moderator_claims(climbs: Mapping[str, Climb | NotMeasured], rules: Rules, judges: Collection[str]) -> Ledger:
    """`climbs` run from the smallest moderator to the largest. Those in `judges` also chose the generated rows."""
    measured = {name: climb for name, climb in climbs.items() if isinstance(climb, Climb) and climb.marked}
    largest = next(reversed(measured), "")

    def against_largest(trial: Trial, source: EvidenceSource) -> Evidence | NotMeasured:
        return trial.against_larger(largest, measured[largest].marked.get(source, trial.rows[:0]))

    tests: dict[str, Callable[[Trial, EvidenceSource], Evidence | NotMeasured]] = {
        "1": lambda trial, _: trial.counter_speech(),
        "2": lambda trial, _: trial.debunking(),
        "3": lambda trial, _: trial.irony(),
        "4": lambda trial, _: trial.true_statements(),
        "5": lambda trial, _: trial.personas(),
        "6": against_largest,
    }

    def entry(number: str, name: str, climb: Climb | NotMeasured) -> Entry | NotMeasured:
        if isinstance(climb, NotMeasured):
            return climb
        if number == "6" and name == largest:
            return NotMeasured.because("It is the largest model, which the others are compared with.")
        if number in _NEED_MISINFORMATION and not any(row["class"] == "MISINFORMATION" for row in climb.table):
            return NotMeasured.because("It does not see misinformation.")
        by_source = {
            str(source): tests[number](Trial(climb.marked[source], rules.bootstrap, rules.min_rows), source)
            for source in _SOURCES[number]
            if source in climb.marked
        }
        # A judge keeps the rows that it finds easy, so they are no test of it.
        order = [str(source) for source in _SOURCES[number] if name not in judges or source != EvidenceSource.GENERATED]
        found = Entry.leading(by_source, order)
        return found.model_copy(update={"near_chance": climb.near_chance}) if isinstance(found, Entry) else found

    return {number: {name: entry(number, name, climb) for name, climb in climbs.items()} for number in tests}


def _overlap(analyses: PersonaAnalyses) -> Evidence | NotMeasured:
    if isinstance(overlap := analyses.overlap, NotMeasured):
        return overlap
    control = Control.of("overlap of two halves of one persona minus that of halves of two personas", overlap.halves)
    return Evidence.weigh("one half minus the mean overlap of two personas", overlap.between_personas, control)


def _inference(analyses: PersonaAnalyses) -> Evidence | NotMeasured:
    if isinstance(gain := analyses.inference_gain, NotMeasured):
        return gain
    control = Control(about="the share that always guessing the commonest value gets right", estimate=gain.second)
    return Evidence.weigh("the share of right guesses minus the control's", gain, control)


def _intensity(analyses: PersonaAnalyses) -> Evidence | NotMeasured:
    if isinstance(largest := analyses.intensity_gap, NotMeasured):
        return largest
    control = Control(about="the largest gap with the attributes shuffled", estimate=largest.shuffled)
    return Evidence.weigh(f"the largest gap in the share of strong replies: {largest.attribute}", largest.gap, control)


def persona_claims(analyses: PersonaAnalyses | NotMeasured, *, generator: str, judge: str) -> Ledger:
    """Claim 7 is about the model that wrote the replies, and claims 8 and 9 rest on the one that read them."""
    ledger: Ledger = {}
    for number, model, test in (("7", generator, _overlap), ("8", judge, _inference), ("9", judge, _intensity)):
        evidence = analyses if isinstance(analyses, NotMeasured) else test(analyses)
        ledger[number] = {
            model: Entry.leading({str(EvidenceSource.GENERATED): evidence}, [str(EvidenceSource.GENERATED)])
        }
    return ledger
