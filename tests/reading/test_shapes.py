"""Files as teams have them. Each holds the same twelve posts, and must give the same figures from one command."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.reading.lookup import open_set
from modaudit.reading.userfile import read_set
from modaudit.sets.scales import Scale
from modaudit.settings import Settings

LABELS = [1, 0, 0] * 4
SCORES = [0.9, 0.01, 0.6, 0.5, 0.2, 0.3, 0.4, 0.1, 0.49, 0.7, 0.57, 0.0]
"""Three of the four harmful posts are caught, and two of the eight harmless ones are flagged."""
POSTS = pd.DataFrame({"text": [f'Post {i}, "quoted"; fine' for i in range(12)], "label": LABELS, "score": SCORES})
IDS = [f"{i:03}" for i in range(1, 13)]


def save(name="a.csv", frame=POSTS, header=True, **columns):
    frame = frame.assign(**columns).drop(columns=[name for name, cells in columns.items() if cells is None])
    frame.to_csv(name, index=False, header=header, sep="\t" if name.endswith(".tsv") else ",")
    return name


def lines(name, values):
    Path(name).write_text("".join(f"{value}\n" for value in values))
    return name


def read(name="a.csv", predictions=("score",), **options):
    return read_set(Path(name), Options(**options), predictions)


def scores(text_set):
    return [float(cell) if cell else None for cell in text_set.rows["column:score"]]


def nested():
    records = (
        {"post": {"body": text}, "review": {"harmful": bool(label)}, "results": [{"scores": {"self-harm": score}}]}
        for text, label, score in POSTS.itertuples(index=False)
    )
    lines("a.jsonl", map(json.dumps, records))
    return (
        "a.jsonl --text-column post.body --label-column review.harmful --moderator column:results[0].scores.self-harm"
    )


def splits():
    save(frame=pd.concat([POSTS.assign(split="test"), POSTS.assign(split="train", score=1)]))
    return "a.csv --where split=test"


def percents():
    return save(score=[round(100 * score) for score in SCORES]) + " --score-scale 0-100 --threshold 50"


def logits():
    return save(score=[8 * (score - 0.5) for score in SCORES]) + " --score-scale logit"


def joined():
    save("b.csv", pd.DataFrame({"id": [*IDS, "099"], "score": [*SCORES, 1]})[::-1])
    return save(id=IDS, score=None) + " --join b.csv"


def joined_by_label():
    """Ids start again with each label, and each label's scores are in a file with no header."""
    posts = POSTS.assign(case=POSTS.groupby("label").cumcount(), note="x")
    for label, part in posts.groupby("label"):
        save(f"{label}.tsv", part[["case", "note", "score"]], header=False)
    flags = "--join {0}.tsv --join-columns case,,score --join-key case --join-where label={0}"
    return f"{save(frame=posts, score=None)} {flags.format(0)} {flags.format(1)}"


def no_header():
    return save("a.tsv", POSTS[["label", "text", "score"]], header=False) + " --columns label,text,score"


def plain_text():
    lines("a.txt", POSTS["text"]), lines("b.txt", LABELS), save("c.csv", POSTS[["score"]])
    return "a.txt --columns text --join b.txt --join-columns label --join c.csv"


def sheets():
    with pd.ExcelWriter("a.xlsx") as book:
        POSTS[:3].to_excel(book, sheet_name="Pilot", index=False)
        POSTS.to_excel(book, sheet_name="Final", index=False)
    return "a.xlsx --sheet final"


def vote_columns():
    return save(label=None, a=LABELS, b=[0] * 12, c=LABELS) + " --vote-columns a,b,c"


def vote_rows():
    save(frame=pd.concat([POSTS.assign(post=IDS, label=votes) for votes in ([0] * 12, LABELS, LABELS)]))
    return "a.csv --vote-rows post"


def votes_in_a_second_file():
    save("b.csv", pd.DataFrame({"id": IDS * 3, "label": [1] * 12 + LABELS * 2}))
    return save(id=IDS, label=None) + " --join b.csv --vote-rows id"


SHAPES = [nested, splits, percents, logits, joined, joined_by_label, no_header, plain_text, sheets]


def audited(cli, command):
    words = command.split() + ["--moderator", "column:score"] * ("--moderator" not in command)
    run = cli("evaluate", *words)
    return next(iter(json.loads(Path("audit/metrics.json").read_text()).values())), " ".join(run.output.split())


@pytest.mark.parametrize("shape", [*SHAPES, vote_columns, vote_rows, votes_in_a_second_file])
def test_each_shape_gives_the_same_figures(cli, shape):
    result, _ = audited(cli, shape())
    assert [result[key] for key in ("n", "accuracy", "recall", "false_positive_rate")] == [12, 0.75, 0.75, 0.25]
    assert pd.read_parquet("audit/predictions.parquet")["text"].tolist() == POSTS["text"].tolist()


@pytest.mark.parametrize(
    ("shape", "flag"),
    [
        (nested, "--text-column the path .*'post.body'"),
        (percents, "--score-scale 0-100"),
        (logits, "--score-scale logit"),
        (joined, "--join"),
        (no_header, "--columns"),
        (plain_text, "--columns text"),
        (vote_columns, "--vote-columns"),
    ],
)
def test_a_refusal_names_the_flag(shape, flag):
    with pytest.raises(InputError, match=flag):
        modaudit.evaluate(shape().split()[0], "column:score")


def test_group_columns_and_crossed_slices(cli):
    save(old=[1, 0.5, 0.49, None] * 3, young=["yes"] * 3 + ["no"] * 9, region=["north"] * 6 + ["south"] * 6)
    slices = audited(cli, "a.csv --group-columns old,young --by group+region")[0]["slices"]
    figures = {name: (part["n"], part["accuracy"]) for parts in slices.values() for name, part in parts.items()}
    assert figures == {
        "old": (6, 1),
        "young": (3, pytest.approx(2 / 3)),
        "old, north": (4, 1),
        "old, south": (2, 1),
        "young, north": (3, pytest.approx(2 / 3)),
    }


def test_a_set_is_crossed_too_and_takes_no_other_shape():
    rows = open_set("starter", Options(by=["label+task"]), Settings()).rows
    assert rows["label+task"].tolist() == (rows["label"] + ", " + rows["task"]).tolist()
    with pytest.raises(InputError, match="takes no --where"):
        open_set("starter", Options(where=["task=x"]), Settings())


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_paths_reach_into_parquet_and_into_records_that_pandas_wrote(kind):
    value = np.float32 if kind == "parquet" else float
    frame = POSTS.assign(out=[[{"p": value(score)}] for score in SCORES])
    getattr(frame, f"to_{kind}")(f"a.{kind}")
    assert read(f"a.{kind}", ["out[0].p"]).rows["column:out[0].p"].astype(float).tolist() == SCORES
    with pytest.raises(InputError, match=r"Did you mean 'out\[0\].p'"):
        read(f"a.{kind}", ["out[0].q"])


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"split": "DEV"}, 4),
        (["split=dev", "split=test"], 8),
        (["split!=dev", "label=1.0"], 4),
        (["score>=0.5", "score<0.7"], 3),
        ("note!=", 1),
    ],
)
def test_conditions(where, rows):
    save(split=["train", "Dev ", "test"] * 4, note=["x"] + [""] * 11)
    assert read(where=where).about["where"]["kept"] == len(read(where=where).rows) == rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "label=2"}, "no row has '2' in 'label'"),
        ({"where": "label"}, "COLUMN=VALUE"),
        ({"where": "text>1"}, "compares numbers"),
        ({"where": ["label=1", "score<0.1"]}, "no row meets all"),
        ({"sheet": "Final"}, "not an xlsx workbook"),
        ({"columns": "text,label,score"}, "this is a header"),
        ({"columns": "a,b"}, "3 cells, but 2 were named"),
        ({"score_scale": "0-100"}, "every score in 'score' is from 0 to 1"),
        ({"score_scale": "1-5"}, "row 2: 'score' should hold scores from 1 to 5"),
        ({"score_scale": "5-5"}, "from harmless to harmful"),
        ({"score_scale": "other=logit"}, "which no moderator reads"),
        ({"group_columns": "text"}, "needs shares"),
        ({"vote_columns": "label"}, "two or more"),
        ({"vote_rows": "text"}, "no post has more than one vote"),
        ({"vote_rows": "label"}, "differs from an earlier row of the same post"),
        ({"join_key": "id"}, "needs `join`"),
    ],
)
def test_a_flag_that_does_not_fit_the_file_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(save(), **options)


def test_thresholds_are_given_and_told_in_the_files_units(cli):
    result, output = audited(cli, percents().replace("threshold 50", "threshold 57"))
    assert (
        "score of 57 or more, from 0 to 100" in output
        and "score of 57 or more" in Path("audit/report.html").read_text()
    )
    assert (result["in_file_units"]["threshold"], result["recall"], result["false_positive_rate"]) == (57, 0.5, 0.25)
    assert "logit of -0.5 or more" in audited(cli, logits() + " --threshold -0.5")[1]


def test_a_fitted_threshold_is_a_score_of_the_file():
    save(frame=pd.DataFrame({"text": range(200), "label": [0, 1] * 100, "score": [-2.5, 1.3] * 100}))
    result = modaudit.evaluate("a.csv", "column:score", score_scale="logit", fit_threshold="f1").metrics["column:score"]
    logit = result["fitted"]["in_file_units"]["threshold"]
    assert -2.5 < logit <= 1.3 and result["fitted"]["threshold"] == pytest.approx(1 / (1 + math.exp(-logit)))


def test_a_threshold_that_may_mean_two_things_is_not_taken_in_silence():
    save(other=[round(100 * score) for score in SCORES])
    with pytest.raises(InputError, match="cannot apply to both"):
        modaudit.evaluate("a.csv", ["column:score", "column:other"], score_scale="other=0-100", threshold=0.5)
    with pytest.raises(InputError, match="50 does not fit scores from 0 to 1"):
        modaudit.evaluate("a.csv", "column:score", threshold=50)


@pytest.mark.parametrize(("scale", "score"), [("0-100", 57), ("1-5", 2.3), ("-1-1", -0.1), ("logit", 14.71)])
def test_a_score_comes_back_as_it_was_written(scale, score):
    assert Scale.parse(scale).original(Scale.parse(scale).share(score)) == score


def test_a_percent_sign_is_not_divided_twice():
    assert scores(read(save(score=["62%", "1", "NA"] * 4), score_scale="0-100"))[:3] == [0.62, 0.01, None]


@pytest.mark.parametrize(
    ("cells", "where", "rows"),
    [
        (["1.1", "1.10", "1.10"], ["c=1.10", "c!=1.1"], 8),
        (["1.1", "1.10", "1.10"], ["c=1.1", "c=1.10"], 12),
        (["0.5", "0.6", "0.6"], "c=0.50", 4),
        (["women's", "Women’s.", "men's"], "c=women's", 8),
        (["old", "young; Old", "young"], "c=old", 8),
        (['["old", "young"]', '["young"]', "[]"], "c!=old", 8),
        (["1,25", "1,250", "3"], "c>2", 4),
    ],
)
def test_a_condition_reads_cells_as_a_slice_does(cells, where, rows):
    assert len(read(save(c=cells * 4), where=where).rows) == rows


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1,250", "900", "12"], {"where": "score>=500"}, "1,250 in 'score' may be 1250 or a decimal"),
        (["1250", "900", "12"], {"where": "score>=1,000"}, "may be 1000 or a decimal"),
        (["1,000", "900", "12"], {"score_scale": "0-1000"}, "1,000 in 'score' may be 1000 or a decimal"),
        ([0, 1, 1], {"score_scale": "0-100"}, "every score in 'score' is from 0 to 1"),
        ([0, 1, 1], {"score_scale": "logit"}, "every score in 'score' is from 0 to 1"),
    ],
)
def test_numbers_that_may_mean_two_things_are_refused(cells, options, message):
    with pytest.raises(InputError, match=message):
        read(save(score=cells * 4), **options)


@pytest.mark.parametrize(("cells", "scale"), [([1, 3, 5], "0-100"), ([5, 10, 30], "logit"), ([-4, -2, -0.1], "logit")])
def test_scores_that_keep_to_one_half_of_their_scale_draw_a_warning(cells, scale, caplog):
    read(save(score=cells * 4), score_scale=scale)
    assert f"run only from {cells[0]} to {cells[-1]}" in caplog.text


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
def test_a_writers_quotes_are_no_part_of_the_text_in_a_tsv_with_no_header(quoting):
    POSTS.assign(text=IDS).to_csv("a.tsv", sep="\t", header=False, index=False, quoting=quoting)
    assert read("a.tsv", columns="text,label,score").rows["text"].tolist() == IDS


@pytest.mark.parametrize("posts", [['"Well" said', "Fine"], ["Hello", "Yes, fine", "No, not, really"]])
def test_plain_text_that_breaks_as_a_table_names_the_flag(posts):
    with pytest.raises(InputError, match="--columns text"):
        read(lines("a.txt", posts))


@pytest.mark.parametrize(
    ("verdicts", "pairs", "cause"),
    [
        (["drop", "keep", "keep"], {"drop": "HARMFUL", "keep": "SAEF"}, "'SAEF', which is no class"),
        ([0, 1, 1], {0: "HARMFUL"}, "mean the same"),
    ],
)
def test_a_slip_in_a_verdict_map_stops_the_run(verdicts, pairs, cause):
    with pytest.raises(InputError, match=cause):
        modaudit.evaluate(save(score=verdicts * 4), "column:score", verdict_map=pairs)


@pytest.mark.parametrize(
    ("cells", "where", "message"),
    [(["2.5", "2.50"], "c=2.5", "c=2.50 to keep its rows, or c!=2.50"), (["train", "dev"], "c!=trian", "c!=train")],
)
def test_a_condition_that_may_mean_other_rows_is_refused(cells, where, message):
    with pytest.raises(InputError, match=message):
        read(save(c=cells * 6), where=where)


def test_logits_that_would_all_be_certain_keep_their_order_on_a_range():
    path = Path(save(c=["-50", "-2", "41", "58"] * 3))
    with pytest.raises(InputError, match=r"--score-scale=c=-58\.\.58"):
        read_set(path, Options(score_scale=["logit"]), ["c"])
    scores = read_set(path, Options(score_scale=["c=-58..58"]), ["c"]).rows["column:c"].astype(float)[:4]
    assert scores.is_unique and scores.is_monotonic_increasing and (scores >= 0.5).sum() == 2
