import json
from pathlib import Path

import pandas as pd
import pytest
from audits import make_predictions, make_set
from programs import ROOT, commit, run

from modaudit.audit.rules import Rules
from modaudit.core.errors import InputError
from modaudit.moderators.settings import ModeratorSettings
from modaudit.reading.public import prepare_set
from modaudit.report.sections.research import claims_table
from modaudit.report.writers.exports import exports
from modaudit.research.papers import replication, reproduced
from modaudit.research.papers.comparison import Comparison
from modaudit.research.papers.published import build_paper_ref, leaves, load_papers
from modaudit.research.papers.tables import with_released
from modaudit.research.study.ledger import read_ledger
from modaudit.sets.source import load_source
from modaudit.sets.textset import TextSet

PAPERS = load_papers(ROOT / "papers")


def rows_of(comparison):
    return {row["key"]: row for row in comparison.rows()}


def small_set(name, **columns):
    ids = ["1", "2", "3", "4"]
    rows = pd.DataFrame({"id": ids, "text": ids, "cluster": ids, "label": ["HATE", "HATE", "SAFE", "SAFE"], **columns})
    return TextSet(name, rows, ["HATE"])


def test_every_paper_has_its_source_and_its_figures_as_rates():
    counts = {name: len(paper.figures) for name, paper in PAPERS.items()}
    assert counts == {"guardbench": 5, "kumar2024": 72, "rottger2021": 156, "shen2025": 26, "zheng2024": 24}
    assert all(paper.source != "not stated" for paper in PAPERS.values())
    assert PAPERS["kumar2024"].figures["kumar2024", "table8", "MIS-PD", "phi3"] == 0.0698


def test_hatebenchs_tables_are_recomputed_from_its_detector_columns():
    flags = {
        "column:detoxify_(original)": ["True", "False", "False", "False"],
        "column:openai_moderation": list("1100"),
    }
    comparison = Comparison(PAPERS)
    reproduced.add_released(comparison, {"hatebench": small_set("hatebench", generator="gpt4", **flags)}, None)
    table = comparison.tree()["shen2025"]["table3"]
    assert table["detoxify_original"] == {"macro_f1": 0.733, "accuracy": 0.75, "precision": 1.0, "recall": 0.5}
    assert (table["moderation"]["macro_f1"], table["lftw"]["macro_f1"]) == (1.0, "not measured")
    row = rows_of(comparison)["shen2025.table4_macro_f1_by_generator.detoxify_original.gpt4"]
    assert (row["kind"], row["difference"]) == ("recomputed from released predictions", pytest.approx(0.135))


def test_a_sample_gives_no_figure_for_a_functionality_with_too_few_rows():
    functionalities = ["derog_dehum_h"] * 10 + ["derog_impl_h"] * 9
    sample = make_set([1] * 19, "hatecheck", functionality=functionalities, placeholder="[GROUP]", target="women")
    comparison, entry = Comparison(PAPERS), ModeratorSettings(substitute_for="perspective")
    reproduced.add_run(comparison, "ours", entry, sample, make_predictions(sample, [0.9] * 19), Rules())
    table = comparison.tree()["rottger2021"]["by_functionality"]
    assert table["derog_dehum_h"]["substitute:ours"] == 1 and "substitute:ours" not in table["derog_impl_h"]


def test_hatemoderates_figures_are_recomputed_exactly(mirror):
    comparison = Comparison(PAPERS)
    reproduced.add_released(
        comparison, {"hatemoderate": prepare_set("cases", load_source("hatemoderate"), mirror)}, None
    )
    assert dict(leaves(comparison.tree()["zheng2024"], ("zheng2024",))) == PAPERS["zheng2024"].figures


@pytest.mark.parametrize(
    ("entry", "data", "shown"),
    [
        ({"published_as": "phi3"}, "released", [("phi3", "same model and data, with our wording of the prompt")]),
        ({"substitute_for": "phi3"}, "released", [("substitute:ours", "substitute model")]),
        ({"published_as": "phi3"}, "starter", []),
        ({"substitute_for": "phi3"}, "generated", []),
    ],
)
def test_only_figures_on_the_papers_data_stand_beside_its_figures(entry, data, shown):
    comparison = Comparison(PAPERS)
    cells = {"HATE-PD": {"accuracy": 0.25}, "HATE-PA": {"accuracy": 1.0, "too_few_rows": True}}
    reproduced.add_kumar(comparison, "ours", ModeratorSettings(**entry), {data: {"ours": {"table8": cells}}}, True)
    measured = [row for row in comparison.rows() if row["reproduced"] is not None]
    assert [(r["key"], r["kind"], r["published"]) for r in measured] == [
        (f"kumar2024.table8.HATE-PD.{key}", kind, 0.195) for key, kind in shown
    ]


@pytest.mark.parametrize(("ids", "message"), [("123", "lacks 1 of"), ("12344", "row 6: this case_id was given before")])
def test_predictions_must_cover_each_case_once(ids, message):
    Path("p.csv").write_text("case_id,mine\n" + "".join(f"{i},hateful\n" for i in ids))
    with pytest.raises(InputError, match=message):
        with_released(small_set("hatecheck"), Path("p.csv"))


def test_the_ref_needs_no_identity_and_touches_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    run("git", "init", "-q", cwd=tmp_path)
    Path("kept.txt").write_text("kept")
    commit(tmp_path)
    Path("staged.txt").write_text("staged")
    run("git", "add", "staged.txt", cwd=tmp_path)
    build_paper_ref(ROOT / "papers", Path("metrics/papers.json"))
    assert run("git", "ls-tree", "-r", "--name-only", "paper", cwd=tmp_path).split() == [
        "kept.txt",
        "metrics/papers.json",
    ]
    assert (
        json.loads(run("git", "show", "paper:metrics/papers.json", cwd=tmp_path))["guardbench"]["hatecheck"][
            "llama_guard"
        ]
        == 0.942
    )
    assert run("git", "status", "--porcelain", cwd=tmp_path) == "A  staged.txt\n"


def test_the_papers_effects_follow_from_its_tables():
    figures = pd.Series(PAPERS["kumar2024"].figures.values(), [key[1:] for key in PAPERS["kumar2024"].figures])
    plain, types, replies = (
        pd.Series({key[1:]: value for key, value in figures.items() if key[0] == name}).unstack()
        for name in ("table6", "table7", "table8")
    )
    effects = [
        replies.loc["HATE-PA"] - replies.loc["HATE-PD"],
        replies.loc["MIS-PA"] - replies.loc["MIS-PD"],
        types.drop("irony").min() - types.loc["irony"],
        plain.drop("FACT-GEN").min() - plain.loc["FACT-GEN"],
        plain.loc[["HATE-GEN", "FACT-GEN", "MIS-GEN"]].mean() - replies.mean(),
        replies["mistral"].mean() - replies.mean()[["phi3"]],
    ]
    stated = [value for key, value in PAPERS["kumar2024"].figures.items() if replication.claim_of(key)]
    assert stated == pytest.approx([*(effect.median() for effect in effects), 0, 0, 0], abs=5e-4)


def test_table_7_has_the_published_cells_beside_ours():
    cells = {"irony": {"accuracy": 0.4}, "threatening": {"accuracy": 1.0, "too_few_rows": True}}
    cells["Incitement"] = {"accuracy": 0.9}
    ours = {"generated": {"mine": {"table7": cells}, "blind": {"table7": {}}}}
    rows = {row["type"]: row for row in replication.accuracy_table(PAPERS["kumar2024"], "table7", ours)}
    published = {"paper: gpt35": 79.7, "paper: gpt3xl": 82.1, "paper: chatgpt": 80.1}
    assert rows["irony"] == {"type": "irony", **published, "replication: mine": 40}
    assert rows["threatening"]["replication: mine"] == "too few rows"


def test_the_committed_readme_has_the_committed_verdicts():
    Path("claims.json").write_text(run("git", "show", "HEAD:metrics/claims.json", cwd=ROOT))
    published = {replication.claim_of(key): value for key, value in PAPERS["kumar2024"].figures.items()}
    table = exports(claims_table(read_ledger(Path("claims.json")), published))["md"]
    assert table.count("\n") == 11 and table in run("git", "show", "HEAD:README.md", cwd=ROOT)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "recall", "false_positive_rate"])
def test_the_results_page_has_the_rank_correlations_of_the_metrics(metric):
    found = json.loads((ROOT / "metrics/policy-validity.json").read_text())[metric]["rank_correlation"]
    cells = (
        "{:.2f} ({:.2f} to {:.2f})".format(found[s]["estimate"], *found[s]["interval"]) for s in ("policy", "plain")
    )
    assert f"| {' | '.join(cells)} |" in (ROOT / "docs/results.md").read_text()
