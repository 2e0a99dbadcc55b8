import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import modaudit
from modaudit.cli import main
from modaudit.core.errors import InputError
from modaudit.labelling.budget.keys import decode

ROWS = 3000
QUICK = {"measure": {"draws": 20}}


def make_traffic():
    rng = np.random.default_rng(0)
    group = rng.choice(["large", "small"], ROWS, p=[0.85, 0.15])
    harmful = rng.random(ROWS) < 0.1
    score = 1 / (1 + np.exp(2 - rng.normal(np.where(harmful, 3, 1.2 * (group == "small")))))
    ids = [f"{i:05d}" if i % 2 else str(10**18 + i) for i in range(ROWS)]
    texts = [f'=post {i}, "quoted"\nand more' if i % 3 else f"post {i}" for i in range(ROWS)]
    frame = pd.DataFrame({"id": ids, "text": texts, "group": group, "score": score.round(3)})
    return frame.assign(other=(score * 0.99).round(3)), pd.Series(harmful.astype(int), ids)


FRAME, TRUTH = make_traffic()


def run(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return " ".join(done.output.split())


def sample(*flags, file="posts.csv", budget=200, status=0):
    return run("sample", file, "--moderator", "column:score", "--budget", budget, *flags, status=status)


def filled(path):
    sheet = pd.read_csv(path, dtype=str, keep_default_na=False)
    return sheet.assign(label=TRUTH[sheet["id"]].astype(str).to_numpy())


@pytest.fixture(scope="module")
def first_round(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budget")
    FRAME.to_csv(folder / "posts.csv", index=False)
    return folder, sample("--out", folder / "sheet.csv", file=folder / "posts.csv")


@pytest.fixture
def sheet(first_round, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("posts.csv").write_bytes((first_round[0] / "posts.csv").read_bytes())
    Path("params.yaml").write_text(json.dumps(QUICK))
    return filled(first_round[0] / "sheet.csv")


def estimates(*sheets, moderator="column:score", **options):
    names = [f"back-{number}.csv" for number in range(len(sheets))]
    for name, rows in zip(names, sheets, strict=True):
        rows.to_csv(name, index=False)
    return modaudit.evaluate("posts.csv", {"m": moderator}, labels=names, **options).metrics["m"]


def true_rates(rows=FRAME):
    harmful, flagged = TRUTH[rows["id"]].to_numpy(bool), rows["score"].to_numpy() >= 0.5
    rates = (flagged[harmful], harmful[flagged], flagged[~harmful], harmful)
    return dict(zip(("recall", "precision", "false_positive_rate", "prevalence"), map(np.mean, rates), strict=True))


def width(result, figure="false_positive_rate"):
    return np.ptp(result["intervals"][figure])


def test_the_sheet_gives_no_hint_of_the_verdict(first_round):
    sheet = pd.read_csv(first_round[0] / "sheet.csv", dtype=str)
    assert (
        list(sheet) == ["id", "text", "label", "choices", "key"] and len(sheet) == 200 and sheet["label"].isna().all()
    )
    assert sheet["key"].str.len().nunique() == 1 and not sheet["text"].str.startswith("=").any()
    flagged = FRAME.set_index("id")["score"][sheet["id"]].to_numpy() >= 0.5
    for order in (np.arange(200), sheet["key"].argsort().to_numpy()):
        assert (np.diff(flagged[order]) != 0).sum() > 70
    assert "Expected width" in first_round[1] and "group: small" in first_round[1]


def test_the_estimates_are_of_the_whole_file(sheet):
    result = estimates(sheet)
    small = result["slices"]["group"]["small"]
    for part, rows in ((result, FRAME), (small, FRAME[FRAME["group"] == "small"])):
        for figure, rate in true_rates(rows).items():
            assert part["intervals"][figure][0] <= rate <= part["intervals"][figure][1], figure
    flag_rate = result["recall"] * result["prevalence"] / result["precision"]
    assert flag_rate == pytest.approx((FRAME["score"] >= 0.5).mean(), abs=1e-6)
    low, high = result["intervals"]["roc_auc"]
    assert 0.5 < low < roc_auc_score(TRUTH, FRAME["score"]) < high
    assert small["gaps"]["false_positive_rate"]["significant"] and result["drew_sample"]
    assert [finding["value"] for finding in result["findings"]] == ["small"]


def test_the_command_shows_and_saves_the_estimates(sheet):
    sheet[:150].to_csv("done.csv", index=False)
    output = run("evaluate", "posts.csv", "--moderator", "column:score", "--labels", "done.csv")
    assert "estimates for all 3,000 rows of the file, from 150 labels" in output and "Prevalence" in output
    assert "done.csv: 150 of 150 rows have a label. Read as HARMFUL: '1'" in output
    assert "Estimates for the whole file" in Path("audit/report.html").read_text()
    assert modaudit.Evaluation.load("audit").predictions["row_weight"].sum() == pytest.approx(ROWS)


def test_a_spreadsheet_changes_nothing(sheet):
    clean = estimates(sheet)
    ids = sheet["id"].map(lambda cell: f"{int(cell):.5E}" if len(cell) > 15 else str(int(cell)))
    labels = sheet["label"].map({"0": "No ", "1": "TRUE"})
    saved = sheet.assign(id=ids, label=labels, text=sheet["text"].str.replace("'=", "#NAME?"), note="seen")
    assert estimates(saved.sort_values("key")) == clean == estimates(sheet[:120], sheet[100:][["key", "label"]])


def test_a_workbook_holds_the_same_rows(sheet):
    sample("--out", "sheet.xlsx")
    book = pd.read_excel("sheet.xlsx", dtype=str)
    assert list(book["id"]) == list(sheet["id"])
    book.assign(label=sheet["label"]).drop(columns="text").to_excel("done.xlsx", index=False)
    assert modaudit.evaluate("posts.csv", {"m": "column:score"}, labels="done.xlsx").metrics["m"] == estimates(sheet)


def test_blanks_that_pile_up_among_flagged_rows_tilt_nothing(sheet):
    skipped = (FRAME.set_index("id")["score"][sheet["id"]].to_numpy() >= 0.5) & (np.arange(200) >= 80)
    blank, deleted = estimates(sheet.assign(label=sheet["label"].mask(skipped, "n/a"))), estimates(sheet[~skipped])
    assert blank["intervals"] == deleted["intervals"] and blank["set"]["sample"]["blank"] == skipped.sum()
    assert deleted["set"]["sample"]["blank"] == skipped.sum()
    flag_rate = blank["recall"] * blank["prevalence"] / blank["precision"]
    assert flag_rate == pytest.approx((FRAME["score"] >= 0.5).mean(), abs=1e-6)


def test_a_band_with_no_label_is_taken_at_its_worst(sheet):
    keys = pd.DataFrame(map(decode, sheet["key"].str.removeprefix("k1-")))
    lowest = keys["stratum"] == keys["stratum"][keys["stratum_rows"].idxmax()]
    assert estimates(sheet[~lowest])["intervals"]["prevalence"][1] > keys["stratum_rows"].max() / ROWS


def test_a_verdict_with_no_label_is_refused(sheet):
    flagged = FRAME.set_index("id")["score"][sheet["id"]].to_numpy() >= 0.5
    with pytest.raises(InputError, match=r"No labelled row can stand for .* these ids"):
        estimates(sheet.assign(label=sheet["label"].mask(flagged, "")))


def test_a_second_round_adds_to_the_first(sheet):
    sheet.to_csv("first.csv", index=False)
    sample("--labels", "first.csv", "--out", "second.csv", budget=300)
    second = filled("second.csv")
    assert len(second) == 300 and set(second["id"]).isdisjoint(sheet["id"])
    both = estimates(sheet, second)
    assert both["n"] == 500 and width(both, "recall") < width(estimates(sheet), "recall")
    assert "of the first" in sample("--labels", "first.csv", "--threshold", 0.7, status=2)
    sample("--out", "apart.csv", budget=100)
    with pytest.raises(InputError, match="from another sample"):
        estimates(sheet, filled("apart.csv"))


def test_other_verdicts_get_wider_intervals(sheet):
    same = estimates(sheet)
    others = [estimates(sheet, moderator="column:other"), estimates(sheet, threshold=0.51)]
    # The column changes only where no label shows it.
    FRAME.assign(score=FRAME["score"].where(FRAME["id"].isin(sheet["id"]), 0.9)).to_csv("posts.csv", index=False)
    for other in (*others, estimates(sheet)):
        assert other["drew_sample"] is False and width(other) > 2 * width(same)


def test_a_group_that_was_not_drawn_by_may_hide_in_other_strata(sheet):
    unseen = (FRAME["group"] == "large") & ~FRAME["id"].isin(sheet["id"]) & (FRAME.index % 5 == 0)
    FRAME.assign(place=FRAME["group"].mask(unseen, "small")).to_csv("posts.csv", index=False)
    drawn_by, other = (estimates(sheet, by=by)["slices"][by]["small"] for by in ("group", "place"))
    assert other["n"] == drawn_by["n"] and width(other, "recall") > width(drawn_by, "recall")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet.drop(columns="key"), "no column 'key'"),
        (lambda sheet: sheet.assign(key=sheet["key"].str[:-1]), "row 2: the key is missing or was changed"),
        (lambda sheet: sheet.assign(key=sheet["key"].str.replace("k1-", "k2-")), "newer modaudit"),
        (lambda sheet: sheet.assign(key=sorted(sheet["key"])), "sorted without the others"),
        (lambda sheet: sheet.assign(label=""), "not been filled in"),
        (lambda sheet: sheet.replace({"label": {"0": ""}}), "Every label in the sheet says harmful"),
        (lambda sheet: sheet.replace({"label": {"1": ""}}), "Every label in the sheet says harmless"),
        (lambda sheet: sheet.assign(label="maybe"), "unknown labels"),
        (lambda sheet: pd.concat([sheet.assign(label="0"), sheet[:1].assign(label="1")]), "different labels"),
    ],
)
def test_a_damaged_sheet_is_refused(sheet, change, message):
    with pytest.raises(InputError, match=message):
        estimates(change(sheet))


def test_the_file_may_be_sorted_but_not_changed(sheet):
    before = estimates(sheet)
    FRAME[::-1].to_csv("posts.csv", index=False)
    assert estimates(sheet)["intervals"]["recall"] == before["intervals"]["recall"]
    for changed in (FRAME[1:], FRAME.assign(text=FRAME["text"].mask(FRAME.index == 7, "edited"))):
        changed.to_csv("posts.csv", index=False)
        with pytest.raises(InputError, match="another file"):
            estimates(sheet)


@pytest.mark.parametrize("options", [{"weight_column": "other"}, {"sample": 50}, {"fit_threshold": "f1"}])
def test_flags_that_would_break_the_weights_are_refused(sheet, options):
    with pytest.raises(InputError, match=r"does not go with|no labels to spare"):
        estimates(sheet, **options)


def test_a_sheet_is_never_overwritten(sheet):
    assert "may hold someone's answers" in sample("--out", "posts.csv", status=2)


def test_a_sheet_is_not_taken_for_an_ordinary_file(sheet):
    sheet.assign(score=0.5).to_csv("done.csv", index=False)
    sheet[["id", "label", "key"]].to_csv("short.csv", index=False)
    FRAME.assign(label=TRUTH.to_numpy()).to_csv("labelled.csv", index=False)
    for flags in (["done.csv"], ["labelled.csv", "--fit-on", "done.csv"], ["posts.csv", "--join", "short.csv"]):
        assert "is a sheet from `modaudit sample`" in run("evaluate", *flags, "--moderator", "column:score", status=2)
    sheet.assign(score=0.5, key="k1-mine").to_csv("done.csv", index=False)
    assert modaudit.evaluate("done.csv", {"m": "column:score"}).metrics["m"]["n"] == 200


def test_a_sheet_given_to_the_wrong_command_names_the_right_one(sheet):
    FRAME.assign(label=TRUTH.to_numpy()).to_csv("labelled.csv", index=False)
    sheet.to_csv("drawn.csv", index=False)
    assert "Give those to `modaudit evaluate" in run("review", "import", "labelled.csv", "drawn.csv", status=2)
    run("review", "export", "labelled.csv", "review.csv")
    with pytest.raises(InputError, match="Give those to `modaudit review import"):
        estimates(pd.read_csv("review.csv").assign(label="SAFE"))


def test_ids_that_repeat_are_said_to_be_replaced(sheet):
    FRAME.assign(id="same").to_csv("posts.csv", index=False)
    assert "ids are row numbers" in sample()
