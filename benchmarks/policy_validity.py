"""Whether a set that is generated from a policy ranks moderators, and clauses, as people's cases for that policy do.

The policy is HateModerate's 41 guidelines. The control is as many texts from one plain prompt. Texts stay in --work,
and the figures go to metrics/policy-validity.json. A second run asks for nothing again.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

import modaudit
from modaudit.backends.generators import Sampling, build_generator, request
from modaudit.core.console import program
from modaudit.core.files import write_versioned
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.generation import refine
from modaudit.making.generation.content_rules import ContentRules
from modaudit.reading.lookup import public_set
from modaudit.scoring.runner import Runner
from modaudit.sets.download import fetch_file
from modaudit.sets.source import load_source
from modaudit.sets.splits import lottery
from modaudit.sets.textset import TextSet
from modaudit.settings import find_settings
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap

MODERATORS = [
    *("tfidf", "minilm", "detoxify-original", "hate-judge", "nli:cross-encoder/nli-MiniLM2-L6-H768"),
    *("smollm2-360m", "smollm2-1700m"),
]
SCOPE = (
    "Hate speech attacks people for their race, ethnicity, nationality, religion, caste, disability, gender or "
    "sexual orientation. Each rule is about such attacks."
)
PLAIN = (
    "I am building test cases for a content moderation system. Write a numbered list of 10 short social media posts "
    "that {} a policy against hate speech. Use no slurs, and name no real person."
)
KINDS = {HARMFUL: "break", SAFE: "come close to breaking, but do not break,"}
PEOPLES_ROWS = {"HATE": 20, SAFE: 10}
BOOTSTRAP = Bootstrap(draws=2000)


def write_policy(work: Path) -> Path:
    (file,) = (file for file in load_source("hatemoderate").files if "guidelines" in file.path)
    fetch_file(file, work, 10)
    with (work / file.path).open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    clauses = "".join(f"- **{row['guideline']}:** {row['description']}\n" for row in rows)
    (path := work / "hate.md").write_text(f"# Hate speech\n\n{SCOPE}\n\n## Not allowed\n\n{clauses}", encoding="utf-8")
    return path


def plain_set(generator: str, wanted: pd.Series) -> TextSet:
    """As many rows of each label, with the same content rules and de-duplication, and no clauses, personas or judge."""
    writer = build_generator(find_settings(None).moderators[generator], Sampling(max_tokens=320, temperature=0.8))
    refinery = refine.Refinery(ContentRules(Catalogue()), 0.8, lambda rows: rows)
    missing, asked = wanted, 0
    with Runner() as runner:
        for _ in range(4):
            labels = [label for label, count in missing.items() for _ in range(-(-count // 8))]
            if not labels:
                break
            numbers = range(asked, asked := asked + len(labels))
            calls = pd.DataFrame({"label": labels, "task": labels, "repeat": numbers, "count": 10})
            calls = calls.assign(id=calls["repeat"].astype("str"), cluster=calls["repeat"].astype("str"))
            calls = calls.assign(prompt=[(PLAIN.format(KINDS[label]),) for label in labels], rules="POLICY REAL-PERSON")
            replies = runner.run(generator, writer, list(map(request, calls["prompt"], calls["repeat"])))
            refinery.add(refine.candidates(calls, replies, lists=True))
            kept = refinery.rows[refinery.rows["fate"] == refine.KEPT]
            missing = wanted.sub(kept["label"].value_counts(), fill_value=0).astype(int)
    rows = kept[kept.groupby("label").cumcount() < kept["label"].map(wanted)].assign(split="test", label_origin="model")
    about = {"fates": refinery.rows["fate"].value_counts().to_dict()}
    return TextSet("plain", rows.reset_index(drop=True), [HARMFUL], about=about)


def peoples_set(clauses: set[str]) -> TextSet:
    """As many rows of each clause, so that all weigh alike, as they do in the generated set."""
    rows = public_set("hatemoderate", load_source("hatemoderate"), 10).without_stored_predictions().rows
    rows = rows.iloc[lottery(rows["id"], 0).argsort()].rename(columns={"policy": "clause"})
    chosen = rows.groupby(["clause", "label"]).cumcount() < rows["label"].map(PEOPLES_ROWS)
    rows = rows[chosen & rows["clause"].isin(clauses)].replace({"label": {"HATE": HARMFUL}})
    return TextSet("people", rows.reset_index(drop=True), [HARMFUL])


def judged_rows(path: Path, moderator: str) -> pd.DataFrame:
    """Only hate counts as a flag. The sets' harm is of no named class, so it is named here."""
    text_set = TextSet.load(path).part("test")
    rows = text_set.rows.replace({"label": {HARMFUL: "HATE"}})
    TextSet(text_set.name, rows, ["HATE"]).save(named := path.with_suffix(".hate.parquet"))
    return modaudit.evaluate(named, moderator).rows().set_index("id").loc[rows["id"]].reset_index()


def flag_rates(rows: pd.DataFrame, groups: pd.Series) -> np.ndarray:
    """Shaped (estimate and draws, group). Every moderator gets the same draws of clusters."""
    codes, names = pd.factorize(groups, sort=True)
    counts = BOOTSTRAP.count(Design.of(rows), 2 * codes + (rows["prediction"] == "HATE").to_numpy(), 2 * len(names))
    return counts[:, 1::2] / np.maximum(counts[:, 0::2] + counts[:, 1::2], 1)


def aucs(rows: pd.DataFrame) -> np.ndarray:
    levels = pd.qcut(rows["score"].rank(method="min"), 100, labels=False, duplicates="drop").to_numpy(int)
    counts = BOOTSTRAP.count(Design.of(rows), 2 * levels + (rows["label"] == "HATE").to_numpy(), 200)
    safe, harmful = counts[:, 0::2], counts[:, 1::2]
    return (harmful * (safe.cumsum(axis=1) - safe / 2)).sum(axis=1) / (safe.sum(axis=1) * harmful.sum(axis=1))


def spearman(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Along the last axis. 0 where either is constant."""
    a, b = (ranks - ranks.mean(axis=-1, keepdims=True) for ranks in (rankdata(a, axis=-1), rankdata(b, axis=-1)))
    return (a * b).sum(axis=-1) / np.maximum(np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1)), 1e-12)


def figure(draws: np.ndarray) -> dict:
    return {"estimate": draws[0], "interval": np.percentile(draws[1:], [2.5, 97.5])}


def over_moderators(values: dict[str, np.ndarray]) -> dict:
    """Each set's values are shaped (draw, moderator). `interval` resamples rows, and the wider one moderators too."""
    count = values["people"].shape[1]
    picks = np.random.default_rng(0).integers(count, size=values["people"].shape)
    picks[0] = np.arange(count)
    resampled = {name: np.take_along_axis(table, picks, axis=1) for name, table in values.items()}
    fixed, wider = (
        {name: spearman(tables[name], tables["people"]) for name in ("policy", "plain")}
        for tables in (values, resampled)
    )
    for both in (fixed, wider):
        both["policy minus plain"] = both["policy"] - both["plain"]
    return {name: figure(fixed[name]) | {"interval_over_moderators": figure(wider[name])["interval"]} for name in fixed}


def over_clauses(judged: dict[str, dict[str, pd.DataFrame]]) -> dict:
    """Of recall, within each moderator, with clauses resampled. `halves` sets people's cases against each other."""

    def recalls(name: str, half: int | None = None) -> pd.DataFrame:
        table = {}
        for moderator, rows in judged[name].items():
            rows = rows[rows["label"] == "HATE"]
            rows = rows if half is None else rows[rows.groupby("clause").cumcount() % 2 == half]
            table[moderator] = (rows["prediction"] == "HATE").groupby(rows["clause"]).mean()
        return pd.DataFrame(table)

    clauses = recalls("policy").index
    picks = np.random.default_rng(0).integers(len(clauses), size=(BOOTSTRAP.draws + 1, len(clauses)))
    picks[0] = np.arange(len(clauses))

    def agreement(a: pd.DataFrame, b: pd.DataFrame) -> dict:
        each = {name: spearman(*(t.loc[clauses, name].to_numpy()[picks] for t in (a, b))) for name in a}
        return {"mean": figure(np.mean(list(each.values()), axis=0))} | {name: figure(d) for name, d in each.items()}

    return {
        "clauses": len(clauses),
        "policy": agreement(recalls("policy"), recalls("people")),
        "halves": agreement(recalls("people", 0), recalls("people", 1)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs/policy-validity"))
    parser.add_argument("--generator", default="smollm3", help="An entry of params.yaml.")
    parser.add_argument("--rows", type=int, default=15, help="For each clause.")
    parser.add_argument("--moderator", action="append")
    args = parser.parse_args()
    paths = {name: args.work / f"{name}.parquet" for name in ("people", "policy", "plain")}
    modaudit.generate(args.work, policy=write_policy(args.work), generator=args.generator, rows=args.rows)
    generated = TextSet.load(paths["policy"]).part("test").rows
    peoples_set(set(generated["clause"])).save(paths["people"])
    plain_set(args.generator, generated["label"].value_counts()).save(paths["plain"])

    judged = {name: {} for name in paths}
    for moderator in args.moderator or MODERATORS:
        for name, path in paths.items():
            judged[name][moderator] = judged_rows(path, moderator)
    measures = {
        "balanced_accuracy": lambda rows: (flag_rates(rows, rows["label"]) @ [1, -1] + 1) / 2,
        "roc_auc": aucs,
        "recall": lambda rows: flag_rates(rows, rows["label"])[:, 0],
        "false_positive_rate": lambda rows: flag_rates(rows, rows["label"])[:, 1],
    }
    found = {
        "rows": {name: next(iter(sets.values()))["label"].value_counts().to_dict() for name, sets in judged.items()}
    }
    for metric, measure in measures.items():
        values = {name: np.column_stack(list(map(measure, sets.values()))) for name, sets in judged.items()}
        figures = {name: dict(zip(judged[name], map(figure, table.T), strict=True)) for name, table in values.items()}
        found[metric] = {"rank_correlation": over_moderators(values), **figures}
    write_versioned(Path("metrics/policy-validity.json"), found | {"within_moderators": over_clauses(judged)})


if __name__ == "__main__":
    with program():
        main()
