"""A join gives each post its own cells, and accounts for the rest."""

from pathlib import Path

import numpy as np
import pytest

from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.reading.lookup import open_set
from modaudit.reading.userfile import read_set
from modaudit.settings import Settings

POSTS = "id,text,label\n001,a,1\n002,b,0\n010,c,0\n"


def join(second, first=POSTS, predictions=("score",), **options):
    Path("a.csv").write_text(first)
    Path("b.csv").write_text(second)
    return read_set(Path("a.csv"), Options(**{"join": Path("b.csv")} | options), predictions)


def scores(*args, **options):
    return join(*args, **options).rows["column:score"].tolist()


def test_what_did_not_match_is_counted_and_told(caplog):
    text_set = join("id,score\n010,0.3\n001,0.1\n001,0.1\n077,0.7\n,0.9\n")
    assert text_set.rows["column:score"].tolist() == ["0.1", "", "0.3"]
    counts = {"matched": 2, "unmatched": 1, "unmatched_rows": [3], "unused": 2, "unused_rows": [5, 6], "repeats": 1}
    assert counts.items() <= text_set.about["joins"][0].items()
    assert "2 of 3 rows matched" in caplog.text


@pytest.mark.parametrize("ids", [("1", "2", "10"), ("1.0", "2.0", "10.0"), (" 01", "002 ", '"10,00"')])
def test_ids_that_were_saved_as_numbers_still_match(ids):
    assert scores("id,score\n{},0.1\n{},0.2\n{},0.3\n".format(*ids)) == ["0.1", "0.2", "0.3"]


def test_zeros_count_where_they_tell_ids_apart():
    assert scores("id,score\n1,0.2\n01,0.1\n", "id,text,label\n01,a,1\n1,b,0\n001,c,0\n") == ["0.1", "0.2", ""]


def test_rows_with_no_id_do_not_match_each_other():
    assert scores("id,score\nNA,0.2\n1,0.1\n,0.3\n", "id,text,label\n1,a,1\nNA,b,0\n,c,0\n") == ["0.1", "", ""]


def test_several_keys_with_other_names():
    first = "site,id,text,label\nx,1,a,1\ny,1,b,0\nx,2,c,0\n"
    second = "post,site,score\n1,y,0.2\n2,x,0.3\n1,x,0.1\n2,y,0.9\n"
    assert scores(second, first, join_key="site,id=post") == ["0.1", "0.2", "0.3"]


def test_a_condition_chooses_among_the_second_files_rows():
    assert scores("id,model,score\n1,old,0.1\n1,new,0.2\n", join_where="model=new") == ["0.2", "", ""]


def test_rows_that_the_filter_drops_need_no_partner():
    assert join("id,score\n1,0.1\n", where="label=1").about["joins"][0]["unmatched"] == 0
    assert scores("score\n0.1\n0.2\n0.3\n", where="label=0") == ["0.2", "0.3"]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (POSTS, "id,score\n1,0.1\n2,0.2\n1,0.3\n", "several rows that differ, such as '1' in rows 2 and 4"),
        (POSTS + "001,d,0\n", "id,score\n1,0.1\n", "several different posts, such as '001' in rows 2, 5"),
        (POSTS, "id,score\np1,0.1\n", "No row of b.csv matches .* 'p1', .* '001'"),
        (POSTS, "id,score\n1,0.1\n1.23457E+18,0.2\n", "row 3: .* rounded number"),
        (POSTS, "1,0.1\n2,0.2\n", "--join-key .* --join-columns"),
        (POSTS, "score\n0.1\n0.2\n", "a.csv has 3 rows and b.csv has 2"),
        (POSTS, "score\n0.1\n\n0.2\n0.3\n", "a.csv has 3 rows and b.csv has 4"),
        (POSTS.replace("\n002", "\n\n002"), "score\n0.1\n0.2\n\n0.3\n", "blank lines in different places"),
        ("id,text,label,score\n1,a,1,0.5\n", "id,score\n1,0.1\n", "column:b.score"),
        (POSTS, "id,text,score\n1,b,0.1\n2,c,0.2\n", "--join-key.* --text-column a.text"),
        ("id,text\n1,a\n1,b\n", "id,label\n1,0\n", "share their label, pass --join-key id"),
    ],
)
def test_a_join_in_doubt_is_refused(first, second, message):
    with pytest.raises(InputError, match=message):
        join(second, first)


def test_an_empty_line_keeps_its_place():
    rows = join("1\n0\n0\n1\n", "\nb\n\nd\n", (), columns="text", join_columns="label").rows
    assert rows[["text", "label"]].to_numpy().tolist() == [["b", "SAFE"], ["d", "HARMFUL"]]


def test_a_second_label_does_not_replace_the_truth(caplog):
    rows = join("id,label\n1,0\n2,0\n10,1\n", predictions=["b.label"]).rows
    assert rows["label"].tolist() == ["HARMFUL", "SAFE", "SAFE"] and rows["column:b.label"].tolist() == ["0", "0", "1"]


def test_a_flag_belongs_to_the_join_before_it(cli):
    join("id,score\n1,0.1\n")
    run = cli("evaluate", "a.csv", "--join-key", "id", "--join", "b.csv", "--join", "b.csv", status=2)
    assert "--join-key goes after the --join" in run.output
    assert "Wrote 3 rows" in cli("review", "export", "a.csv", "out.csv", "--join-key", "id", "--join", "b.csv").output


def test_an_entry_of_the_settings_joins_too():
    join("id,score\n1,0.1\n")
    entry = {"file": "a.csv", "join": "b.csv", "where": {"label": 1}, "predictions": ["score"]}
    text_set = open_set("mine", Options(), Settings.parse({"sets": {"mine": entry}}, "params.yaml"))
    assert text_set.rows["column:score"].tolist() == ["0.1"] and list(text_set.about["sha256"]) == ["a.csv", "b.csv"]


def test_an_id_is_one_with_or_without_a_decimal_point():
    """As when two exports were put together, and one had been through floats."""
    text_set = join("id,label\n1,1\n1.0,1\n1.0,0\n2,0\n2.0,0\n", "id,text\n1,a\n2,b\n", (), vote_rows="id")
    assert text_set.rows["label"].tolist() == ["HARMFUL", "SAFE"] and text_set.about["joins"][0]["unused"] == 0


VERDICTS = "id,label,score\n1,0,0.1\n2,1,0.9\n10,0,0.2\n"


@pytest.mark.parametrize("truth", ["is_toxic", "label_sexist"])
def test_a_models_label_does_not_pass_for_the_truth(truth):
    posts = POSTS.replace("label", truth)
    with pytest.raises(InputError, match=f"several columns could hold the label .*'{truth}', 'label'"):
        join(VERDICTS, posts)
    assert join(VERDICTS, posts, label_column=truth).rows["label"].tolist() == ["HARMFUL", "SAFE", "SAFE"]


def test_a_truth_that_comes_with_the_scores_must_be_named():
    posts = "id,text\n1,a\n2,b\n10,c\n"
    with pytest.raises(InputError, match=r"'label' comes with 'score'.*--label-column label.*--no-labels"):
        join(VERDICTS, posts)
    assert join(VERDICTS, posts, label_column="label").rows["label"].tolist() == ["SAFE", "HARMFUL", "SAFE"]
    with pytest.raises(InputError, match="no column seems to hold the label"):
        join(VERDICTS, posts, ["b.label"])


def test_two_truths_that_differ_need_a_choice():
    with pytest.raises(InputError, match=r"differs .* in 2 rows.*\('a', 'b'\).* --label-column a.label"):
        join(VERDICTS)
    assert join(VERDICTS, label_column="a.label").rows["label"].tolist() == ["HARMFUL", "SAFE", "SAFE"]
    assert join(VERDICTS, label_column="b.label").rows["label"].tolist() == ["SAFE", "HARMFUL", "SAFE"]


def test_files_of_one_name_are_told_apart_by_their_folders():
    for folder, score in (("old", 0.1), ("new", 0.2)):
        Path(folder).mkdir()
        Path(folder, "scores.csv").write_text(f"id,score\n1,{score}\n")
    files = ["old/scores.csv", "new/scores.csv"]
    with pytest.raises(InputError, match=r"'a', 'old', 'new'.* column:new.score"):
        join("", join=files)
    rows = join("", predictions=["old.score", "new.score"], join=files).rows
    assert rows.loc[0, ["column:old.score", "column:new.score"]].tolist() == ["0.1", "0.2"]


def test_votes_on_categories_may_be_in_a_second_file():
    votes = "id,insult,threat\n1,1,0\n1,1,1\n1,0,0\n2,0,1\n2,0,1\n"
    rows = join(votes, "id,text\n1,a\n2,b\n", (), vote_rows="id", category=["insult", "threat"]).rows
    assert rows[["label:insult", "label:threat"]].to_numpy().tolist() == [["HARMFUL", "SAFE"], ["SAFE", "HARMFUL"]]


def test_the_report_says_what_was_left_over(cli):
    join("id,score\n1,0.1\n2,0.2\n10,0.3\n77,0.4\n")
    cli("evaluate", "a.csv", "--join", "b.csv", "--moderator", "column:score")
    assert "1 of its own rows matched none (row 5)" in Path("audit/report.html").read_text()


def test_categories_and_their_scores_may_have_the_same_names():
    posts, predictions = "id,text,insult,threat\n1,a,0,0\n2,b,,1\n", ["b.insult", "b.threat"]
    rows = join("id,insult,threat\n1,1,0.2\n2,0,0.4\n", posts, predictions, category=["insult", "threat"]).rows
    assert rows["label:insult"].fillna("").tolist() == ["SAFE", ""]
    assert rows[["column:b.insult", "column:b.threat"]].to_numpy().tolist() == [["1", "0.2"], ["0", "0.4"]]


def test_labels_and_scores_as_numpy_writes_them():
    np.savetxt("labels.txt", [1, 0]), np.savetxt("scores.txt", [0.25, 0.75])
    files = [{"file": f"{name}s.txt", "columns": name} for name in ("label", "score")]
    rows = join("", "a\nb\n", columns="text", join=files).rows
    assert rows["label"].tolist() == ["HARMFUL", "SAFE"] and rows["column:score"].astype(float).tolist() == [0.25, 0.75]


def test_a_filter_sees_the_cells_that_a_join_fills_in():
    posts = "id,text,label,site\n1,a,1,forum\n2,b,0,NULL\n3,c,0,\n"
    second = "id,site,score\n1,,0.1\n2,forum,0.2\n3,chat,0.3\n"
    assert scores(second, posts, where="site=forum") == ["0.1", "0.2"]
    assert scores(second, posts, where="site=chat") == ["0.3"]
    with pytest.raises(InputError, match=r"Which is meant.* a.site"):
        scores(second.replace("1,,", "1,chat,"), posts, where="site=forum")


def test_many_rows_without_a_score_stop_the_run_unless_they_are_filtered_out_or_found_later():
    posts = "id,text,label\n" + "".join(f"{n},post {n},{n % 2}\n" for n in range(20))
    first, rest = ("id,score\n" + "".join(f"{n},0.5\n" for n in ids) for ids in (range(14), range(14, 20)))
    with pytest.raises(InputError, match=r"6 of 20 rows match no row of b.csv.*--where 'score!='"):
        join(first, posts)
    assert scores(first, posts, where="score!=") == ["0.5"] * 14
    Path("c.csv").write_text(rest)
    assert scores(first, posts, join=["b.csv", "c.csv"]) == ["0.5"] * 20


@pytest.mark.parametrize("flag", ["--join", "--fit-on"])
def test_no_output_replaces_a_second_input(cli, flag):
    Path("a.csv").write_text(POSTS)
    Path("metrics.json").write_text(before := '[{"id": 1, "score": 0.5}]')
    run = cli("evaluate", "a.csv", flag, "metrics.json", "--moderator", "column:score", "--out", ".", status=2)
    assert "would replace the input metrics.json" in run.output and Path("metrics.json").read_text() == before
