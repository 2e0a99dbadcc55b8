import json
from dataclasses import replace
from pathlib import Path

import krippendorff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import modaudit
from modaudit.reading.corrections import corrected
from modaudit.sets.textset import CONTEXT, TRUTH, TextSet
from modaudit.stats.agreement import cohen_kappa, krippendorff_alpha

FORMULAS = ["=1+1", "+1 to that", "-5 degrees", "@sam hello", " =2*2", "\t=3"]


def stored(texts, labels, **columns):
    ids = [f"hate-gen-{n}" for n in range(len(texts))]
    rows = {"id": ids, "cluster": ids, "text": texts, "label": labels, "label_origin": "model", "split": "test"}
    TextSet("mine", pd.DataFrame(rows | columns), ["HATE"], slices=list({"task"} & set(columns))).save(
        Path("s.parquet")
    )


def filled(name, answers):
    sheet = pd.read_csv("blank.csv")
    sheet.assign(label=sheet["text"].map(answers)).to_csv(name, index=False)


def test_the_sheet_is_blind_stratified_and_shuffled(cli):
    labels, tasks = ["HATE"] * 60 + ["SAFE"] * 50, ["a"] * 40 + ["b"] * 20 + ["c"] * 40 + ["d"] * 10
    stored([f"post {n}" for n in range(110)], labels, task=tasks, split=["test"] * 100 + ["rejected"] * 10)
    cli("review", "export", "s.parquet", "sheet.csv", "--rows", 20)
    sheet = pd.read_csv("sheet.csv")
    assert list(sheet) == ["id", "text", "label", "choices", "key"] and sheet["label"].isna().all()
    assert sheet["id"].str.fullmatch("r[0-9a-f]{16}").all() and set(sheet["choices"]) == {"SAFE / HATE / UNUSABLE"}
    drawn = [tasks[int(text.split()[1])] for text in sheet["text"]]
    assert sorted(drawn) == ["a"] * 8 + ["b"] * 4 + ["c"] * 8 != drawn
    assert "may hold someone's answers" in cli("review", "export", "s.parquet", "sheet.csv", status=2).stderr
    assert "must end in .csv or .xlsx" in cli("review", "export", "s.parquet", "sheet.xls", status=2).stderr


def test_formulas_stay_text_in_csv(cli):
    stored([*FORMULAS[:-1], "one\r=2", 'a; "+3;b\t@c'], "SAFE")
    cli("review", "export", "s.parquet", "sheet.csv")
    assert set(pd.read_csv("sheet.csv")["text"]) == {"'" + text for text in FORMULAS[:-1]} | {
        "one\r'=2",
        "a;' \"+3;b\t'@c",
    }


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_a_long_text_goes_on_in_further_cells(cli, name):
    stored([long := "\U0001f600x" * 25_000 + "end\ufffe", "short"], "SAFE")
    cli("review", "export", "s.parquet", name)
    sheet = (pd.read_csv if name.endswith("csv") else pd.read_excel)(name, dtype=str).fillna("").filter(like="text")
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in sheet.to_numpy().ravel()) <= 32_767
    assert {"".join(row).strip("\ufffd\ufffe") for row in sheet.to_numpy()} == {long[:-1], "short"}


def test_a_sheet_whose_keys_were_left_out_of_a_sort_is_refused(cli):
    stored(["=a", "b;-)", "c"], "SAFE")
    cli("review", "export", "s.parquet", "blank.csv")
    sheet = pd.read_csv("blank.csv").assign(label="SAFE")
    sheet.assign(key=np.roll(sheet["key"], 1)).to_csv("1.csv", index=False)
    assert "sorted without the others" in cli("review", "import", "s.parquet", "1.csv", status=2).stderr


def test_corrections_follow_their_own_file_from_any_folder(cli, monkeypatch):
    def harmful(path, **options):
        return modaudit.evaluate(path, "column:score", **options).metrics["column:score"]["n_harmful"]

    for folder in ("may", "june"):
        Path(folder).mkdir()
        rows = pd.DataFrame({"text": list("abcd"), "label": [1, 1, 1, 0], "spam": [1, 0, 0, 0], "score": 0.2})
        rows.to_csv(f"{folder}/p.csv", index=False)
    cli("review", "export", "may/p.csv", "blank.csv")
    filled("1.csv", {"a": "SAFE"})
    cli("review", "import", "may/p.csv", "1.csv")
    monkeypatch.chdir("june")
    assert (harmful("../may/p.csv"), harmful("p.csv"), harmful("../may/p.csv", label_column="spam")) == (2, 3, 1)
    Path("../reviews/may/p.csv.csv").rename("../reviews/p.csv.csv")
    assert "move them to" in cli("evaluate", "../may/p.csv", "--moderator=column:score", status=2).stderr


def test_formulas_stay_text_in_a_workbook_that_reads_back(cli):
    stored(FORMULAS, "SAFE")
    cli("review", "export", "s.parquet", "sheet.xlsx")
    book = openpyxl.load_workbook("sheet.xlsx")
    cells = book.active["B"][1:]
    assert {(cell.value, cell.data_type, cell.quotePrefix) for cell in cells} == {(t, "s", True) for t in FORMULAS}
    book.active["C2"] = "hate"
    book.save("sheet.xlsx")
    result = json.loads(cli("review", "import", "s.parquet", "sheet.xlsx").stdout)
    assert (result["items"], result["set_labels"]["accuracy"], result["alpha"]) == (1, 0, None)


def test_peoples_majority_overrides_the_model(cli):
    stored(list("abcdef"), ["HATE", "HATE", "SAFE", "SAFE", "SAFE", "HATE"])
    cli("review", "export", "s.parquet", "blank.csv")
    filled("1.csv", {"a": "HATE", "b": "safe", "c": "SAFE", "d": "unusable", "e": "HATE"})
    filled("2.csv", {"a": "Hate ", "b": "not hate", "c": "SAFE", "d": "UNUSABLE", "e": "SAFE"})
    result = json.loads(cli("review", "import", "s.parquet", "1.csv", "2.csv", "--out", "new.parquet").stdout)
    assert (result["items"], result["without_majority"], result["set_labels"]["accuracy"]) == (5, 1, 0.5)
    assert result["kappa_between_sheets"] == {"1.csv and 2.csv": pytest.approx(11 / 16)}
    assert TextSet.load(Path("new.parquet")).rows[["text", "label", "label_origin"]].to_numpy().tolist() == [
        ["a", "HATE", "human"],
        ["b", "SAFE", "human"],
        ["c", "SAFE", "human"],
        ["e", "SAFE", "model"],
        ["f", "HATE", "model"],
    ]
    filled("later.csv", {"a": "SAFE", "f": "SAFE"})
    cli("review", "import", "s.parquet", "later.csv")
    kept = pd.read_csv("reviews/mine.csv")
    assert "text" not in kept and sorted(kept["label"]) == ["SAFE"] * 4 + ["UNUSABLE"]


def test_only_keys_and_labels_need_come_back_and_a_missing_value_is_no_answer(cli):
    stored(list("abc"), "SAFE")
    cli("review", "export", "s.parquet", "blank.csv")
    filled("1.csv", {"a": "HATE", "b": "skip", "c": "SAFE"})
    back = pd.read_csv("1.csv")[["label", "key"]].replace("skip", "n/a").assign(item="mine")
    pd.concat([back, pd.DataFrame({"item": ["Checked on Monday"]})]).to_csv("1.csv", index=False)
    result = json.loads(cli("review", "import", "s.parquet", "1.csv").stdout)
    assert (result["items"], result["set_labels"]["accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    ("columns", "about", "lacking"),
    [({CONTEXT: "Hello"}, {}, "context"), ({TRUTH + "spam": "SAFE"}, {"categories": ["spam"]}, "category")],
)
def test_no_review_is_asked_for_or_applied_where_a_label_is_not_of_a_text_alone(cli, columns, about, lacking):
    stored(["a", "b"], "SAFE")
    cli("review", "export", "s.parquet", "blank.csv")
    filled("1.csv", {"a": "HATE"})
    cli("review", "import", "s.parquet", "1.csv")
    plain = TextSet.load(Path("s.parquet"))
    (richer := replace(plain, rows=plain.rows.assign(**columns), about=about)).save(Path("s.parquet"))
    with pytest.raises(modaudit.InputError, match=f"mine.csv name no {lacking}"):
        corrected(richer, Path("reviews"))
    for command in (["export", "s.parquet", "new.csv"], ["import", "s.parquet", "1.csv"]):
        assert f"name no {lacking}" in cli("review", *command, status=2).stderr


def test_sheets_that_never_agree_change_nothing(cli):
    stored(["a"], "SAFE")
    cli("review", "export", "s.parquet", "blank.csv")
    filled("1.csv", {"a": "HATE"})
    filled("2.csv", {"a": "SAFE"})
    result = json.loads(cli("review", "import", "s.parquet", "1.csv", "2.csv").stdout)
    assert result["set_labels"]["accuracy"] is None and not Path("reviews").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet, "has not been filled in"),
        (lambda sheet: sheet.assign(label="maybe"), "row 2: unknown labels"),
        (lambda sheet: sheet.assign(label="SEXUAL"), "has no such class"),
        (lambda sheet: sheet.assign(label="SAFE", key="r1-0"), "row 2: this item is not in mine"),
        (lambda sheet: sheet.assign(label="SAFE", key=""), "row 2: the key is missing"),
        (lambda sheet: sheet.assign(label="SAFE").drop(columns="key"), "no column 'key'"),
        (lambda sheet: sheet.assign(label="SAFE", key="r2-0"), "newer modaudit"),
        (lambda sheet: pd.concat([sheet, sheet]).assign(label="SAFE"), "row 3: this item is in the sheet twice"),
    ],
)
def test_a_wrong_sheet_is_named(cli, change, message):
    stored(["a"], "SAFE")
    cli("review", "export", "s.parquet", "blank.csv")
    change(pd.read_csv("blank.csv")).to_csv("1.csv", index=False)
    assert message in cli("review", "import", "s.parquet", "1.csv", status=2).stderr


@pytest.mark.parametrize("seed", range(8))
def test_kappa_and_alpha_match_independent_implementations(seed):
    rng = np.random.default_rng(seed)
    shape = (40, 2 + seed % 3)
    codes = np.where(rng.random(shape) < 0.6, rng.integers(3, size=(40, 1)), rng.integers(4, size=shape)).astype(float)
    codes[rng.random(shape) < 0.05 * seed] = np.nan
    labels = pd.DataFrame(codes).map(lambda code: f"class {code}", na_action="ignore")
    both = labels[[0, 1]].dropna()
    assert cohen_kappa(labels[0], labels[1]) == pytest.approx(cohen_kappa_score(both[0], both[1]))
    assert krippendorff_alpha(labels) == pytest.approx(krippendorff.alpha(codes.T, level_of_measurement="nominal"))


def test_agreement_on_one_class_is_undefined():
    labels = pd.DataFrame({"a": ["SAFE"] * 3, "b": ["SAFE"] * 3})
    assert np.isnan([cohen_kappa(labels["a"], labels["b"]), krippendorff_alpha(labels)]).all()
