"""A join gives each post its own cells, and accounts for the rest."""

from pathlib import Path

import pytest

from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.sets.lookup import open_set
from modaudit.sets.userfile import read_set
from modaudit.settings import Settings

POSTS = "id,text,label\n001,a,1\n002,b,0\n010,c,0\n"


def join(second, first=POSTS, predictions=("score",), **options):
    Path("a.csv").write_text(first)
    Path("b.csv").write_text(second)
    return read_set(Path("a.csv"), Options.named({"join": Path("b.csv")} | options), predictions)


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
