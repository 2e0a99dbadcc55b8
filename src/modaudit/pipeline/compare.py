"""Put our figures under the papers' keys."""

from modaudit.audit.settings import AuditParams
from modaudit.core.files import read_json, write_json, write_text
from modaudit.core.paths import CLAIMS, COMPARISONS, METRICS, PAPERS, RESULTS, ROBUSTNESS, SCORES, TABLES
from modaudit.core.tables import to_csv
from modaudit.making.attacks.figures import Attacks
from modaudit.moderators import specs
from modaudit.pipeline.status import released_predictions
from modaudit.research.papers import replication, reproduced
from modaudit.research.papers.comparison import Comparison, Reproduction
from modaudit.research.papers.published import load_papers
from modaudit.research.study.ledger import read_ledger
from modaudit.research.study.scores import read_scores
from modaudit.sets.workspace import load_predictions, load_sets
from modaudit.stats.kumar import COLLECTIONS


def run(settings: AuditParams) -> None:
    papers, text_sets = load_papers(PAPERS), load_sets("public")
    comparison = Comparison(papers)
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
    kumar = papers[replication.PAPER]
    effects = replication.effects(kumar, read_ledger(CLAIMS))
    comparison.add(effects, "", Reproduction.REPLICATION, "the median over language models and sources")
    write_text(TABLES / "table5.csv", to_csv(replication.size_table(read_scores(SCORES)[0])))
    for table in ("table6", "table7", "table8"):
        write_text(TABLES / f"{table}.csv", to_csv(replication.accuracy_table(kumar, table, kumar_tables)))
    write_json(COMPARISONS, comparison.rows())
    write_json(METRICS / "papers.json", comparison.tree())
    write_text(METRICS / "comparisons.csv", to_csv(comparison.rows()))
