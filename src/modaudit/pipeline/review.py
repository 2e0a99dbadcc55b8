"""Apply people's corrections to the generated sets, and report how those were made."""

from modaudit.core.files import read_json, write_json, write_text
from modaudit.core.paths import GENERATED, METRICS, REVIEWS, SETS
from modaudit.core.tables import rounded, to_csv
from modaudit.making.generation.build import joined
from modaudit.making.generation.refine import one_funnel
from modaudit.reading.corrections import corrected
from modaudit.sets.textset import TextSet
from modaudit.sets.workspace import load_sets


def run() -> None:
    funnels = {}
    for path in sorted(GENERATED.glob("*.parquet")):
        text_set = TextSet.load(path)
        if text_set.name == "extended-hatebench":
            text_set = joined(text_set, load_sets("public").get("hatebench"))
        corrected(text_set, REVIEWS).save(SETS / "made" / path.name)
        funnels[text_set.name] = read_json(GENERATED / f"{text_set.name}-funnel.json")
    write_text(METRICS / "funnel.csv", to_csv(one_funnel(funnels)))
    write_json(METRICS / "judge.json", rounded(read_json(GENERATED / "judge.json")))
