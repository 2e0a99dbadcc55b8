"""Put our figures under the papers' keys."""

from modaudit.audit.settings import AuditParams
from modaudit.core.files import read_json, write_json, write_text
from modaudit.core.paths import COMPARISONS, METRICS, PAPERS, RESULTS, ROBUSTNESS
from modaudit.core.tables import to_csv
from modaudit.making.attacks.figures import Attacks
from modaudit.moderators import specs
from modaudit.pipeline.status import released_predictions
from modaudit.research.papers import reproduced
from modaudit.research.papers.comparison import Comparison
from modaudit.research.papers.published import load_papers
from modaudit.sets.workspace import load_predictions, load_sets
from modaudit.stats.kumar import COLLECTIONS


def run(settings: AuditParams) -> None:
    comparison, text_sets = Comparison(load_papers(PAPERS)), load_sets("public")
    reproduced.add_released(comparison, text_sets, released_predictions())
    kumar_tables = read_json(RESULTS / "kumar.json")
    for name in settings.audit:
        entry, whole = specs.resolve(name, settings.moderators), True
        for text_set in text_sets.values():
            predicted = load_predictions(text_set, [name]).get(name, "")
            if isinstance(predicted, str):
                continue
            if text_set.name in ("hatecheck", "hatebench"):
                reproduced.add_run(comparison, name, entry, text_set, predicted, settings.rules)
            elif text_set.name in COLLECTIONS["released"]:
                whole &= len(predicted.rows) == len(text_set.rows) and "differs_from_paper" not in text_set.about
        reproduced.add_kumar(comparison, name, entry, kumar_tables, whole)
    attacks = Attacks.load(ROBUSTNESS / "attacks.json")
    reproduced.add_attacks(comparison, attacks)
    write_json(COMPARISONS, comparison.rows())
    write_json(METRICS / "papers.json", comparison.tree())
    write_text(METRICS / "comparisons.csv", to_csv(comparison.rows()))
