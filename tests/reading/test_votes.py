"""Several annotators: the label, their agreement, and the figures on unanimous and on disputed posts."""

from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.reading.userfile import read_set


def read(votes, **options):
    frame = pd.DataFrame(votes).add_prefix("a")
    frame.assign(text=[f"post {i}" for i in frame.index]).to_csv("a.csv", index=False)
    return read_set(Path("a.csv"), Options(**{"vote_columns": list(frame)} | options))


def labels(text_set):
    return dict(zip(text_set.rows["row"] - 2, text_set.rows["label"], strict=True))


def test_a_tie_has_no_label_unless_a_threshold_settles_it():
    votes = [[1, 0, ""], [1, 1, 0], [0, 0, "NA"], [1, 0, 0], [1, "", ""], ["", "", ""]]
    text_set = read(votes)
    assert labels(text_set) == {1: "HARMFUL", 2: "SAFE", 3: "SAFE", 4: "HARMFUL"}
    assert text_set.rows["annotators"].tolist() == ["disputed", "unanimous", "disputed", "one vote"]
    (agreement,) = text_set.about["agreement"].values()
    assert {"posts": 5, "votes": 11, "unanimous": 1, "disputed": 3, "tied": 1}.items() <= agreement.items()
    assert agreement["pairwise_agreement"] == pytest.approx((0 + 1 / 3 + 1 + 1 / 3) / 4)
    assert labels(read(votes, label_threshold=0.5))[0] == "HARMFUL"
    assert labels(read(votes, label_threshold=0.51))[0] == "SAFE"


def test_harmful_votes_do_not_lose_by_naming_different_classes():
    votes = [["hate", "hate", "sexual", "safe", "safe"], ["hate", "sexual", "safe", "", ""]]
    assert labels(read(votes)) == {0: "HATE"}


def test_alpha_equals_the_reference_in_either_layout():
    random = np.random.default_rng(0)
    codes = np.where(random.random((60, 4)) < 0.6, random.integers(3, size=(60, 1)), random.integers(4, size=(60, 4)))
    words = np.array(["safe", "hate", "sexual", ""])[codes]
    expected = krippendorff.alpha(np.where(codes == 3, np.nan, codes).T, level_of_measurement="nominal")
    wide = read(words)
    long = pd.read_csv("a.csv").melt("text", var_name="annotator", value_name="label")
    long.to_csv("b.csv", index=False)
    tall = read_set(Path("b.csv"), Options(vote_rows="text"))
    assert labels(wide) == labels(tall)
    for text_set in (wide, tall):
        assert next(iter(text_set.about["agreement"].values()))["krippendorff_alpha"] == pytest.approx(expected)


def test_figures_on_unanimous_and_on_disputed_posts(cli):
    frame = pd.DataFrame({"text": range(24), "a": 1, "b": 1, "c": [1, 0] * 12, "score": [0.9, 0.9, 0.9, 0.1] * 6})
    frame.to_csv("a.csv", index=False)
    parts = modaudit.evaluate("a.csv", "column:score", vote_columns="a,b,c").metrics["column:score"]["slices"]
    assert {name: part["accuracy"] for name, part in parts["annotators"].items()} == {"disputed": 0.5, "unanimous": 1}
    output = cli("evaluate", "a.csv", "--moderator", "column:score", "--vote-columns", "a,b,c").output
    for shown in (" ".join(output.split()), Path("audit/report.html").read_text()):
        assert "agreement: disputed, 50.0" in shown and "alpha is -0.18" in shown


def test_columns_that_differ_between_votes(caplog):
    rows = {"post": [1, 1, 1, 2, 2], "rater": list("abbab"), "text": ["x", "", "x", "y", "y"], "label": [1, 1, 0, 0, 0]}
    pd.DataFrame(rows | {"type": list("pqppp"), "old": [1, 0, 0, 1, 0]}).to_csv("a.csv", index=False)
    text_set = read_set(Path("a.csv"), Options(vote_rows="post", group_columns=["old"]))
    assert text_set.rows[["id", "text", "label"]].to_numpy().tolist() == [["1", "x", "HARMFUL"], ["2", "y", "SAFE"]]
    assert text_set.slices == ["group", "annotators"] and text_set.rows["group"].fillna("").tolist() == ["", "old"]
    assert "row 4: 1 rows change the vote that their 'rater' gave the post before" in caplog.text


def read_rows(**columns):
    pd.DataFrame(columns).to_csv("a.csv", index=False)
    return read_set(Path("a.csv"), Options(vote_rows="post" if "post" in columns else "text"))


def test_a_vote_that_was_exported_twice_counts_once(caplog):
    text_set = read_rows(post=1, text="x", rater=list("aaabc"), label=[1, 1, 1, 0, 0])
    assert text_set.rows["label"].tolist() == ["SAFE"] and text_set.about["agreement"]["label"]["votes"] == 3
    assert "row 3: 2 rows repeat" in caplog.text
    assert read_rows(post=1, text="x", rater="NA", label=[1, 1, 0]).rows["label"].tolist() == ["HARMFUL"]


def test_a_posts_id_may_be_spelt_in_several_ways():
    assert read_rows(post=["7", "7.0", "007"], text="x", label=[0, 1, 1]).rows["label"].tolist() == ["HARMFUL"]
    assert len(read_rows(post=["7", "7", "07", "07"], text=list("xxyy"), label=1).rows) == 2


def test_a_text_that_stands_for_its_post_does_not_become_an_id():
    assert read_rows(text=list("xxyy"), label=1).rows["id"].tolist() == ["2", "4"]


def test_a_vote_can_be_mapped_to_none():
    text_set = read([["unsure", "unsure", 0], [1, 1, "Unsure"]], label_map={"unsure": "NA"})
    assert labels(text_set) == {0: "SAFE", 1: "HARMFUL"}


def test_each_kind_of_tie_gets_the_advice_that_settles_it(caplog):
    votes = [["hate", "offensive", "safe"], ["hate", "hate", "hate"]]
    assert labels(read(votes)) == {1: "HATE"}
    assert "--label-map" in caplog.text and "--label-threshold" not in caplog.text
    assert labels(read(votes, label_map={"offensive": "HATE"})) == {0: "HATE", 1: "HATE"}


def test_a_threshold_that_two_of_three_just_miss_is_refused():
    votes = [[1, 1, 0], [1, 1, 1]]
    with pytest.raises(InputError, match=r"2 of 3 votes .* Pass 0.66 .* or 0.68"):
        read(votes, label_threshold=0.67)
    assert [labels(read(votes, label_threshold=share))[0] for share in (0.66, 0.68)] == ["HARMFUL", "SAFE"]


@pytest.mark.parametrize("names", [("toxic", "toxic.1", "toxic.2"), ("Label", "second label", "label_c")])
def test_one_of_several_votes_is_the_truth_only_if_it_is_their_majority(names):
    def save(first):
        columns = dict(zip(names, (first, [1, 0, 1], [1, 0, 0]), strict=True))
        pd.DataFrame({"text": list("abc")} | columns).to_csv("a.csv", index=False)
        return Path("a.csv")

    assert read_set(save([1, 0, 1]), Options()).rows["label"].tolist() == ["HARMFUL", "SAFE", "HARMFUL"]
    with pytest.raises(InputError, match=f"in 1 rows.*--vote-columns '{','.join(names)}'.*--label-column"):
        read_set(save([0, 0, 1]), Options())


def test_a_finer_label_is_no_vote():
    Path("a.csv").write_text("text,label,label_2\na,hate,dehumanising\nb,safe,other\nc,hate,slur\n")
    assert read_set(Path("a.csv"), Options()).rows["label"].tolist() == ["HATE", "SAFE", "HATE"]


def test_votes_in_lists_of_any_length():
    votes = [["normal"], ["hatespeech", "normal", "normal"], ["normal", "hatespeech", "hatespeech", "hatespeech"]]
    posts = [{"text": f"post {i}", "annotators": [{"says": [v]} for v in cast]} for i, cast in enumerate(votes)]
    pd.DataFrame(posts).to_json("a.jsonl", orient="records", lines=True)
    with pytest.raises(InputError, match=r"--vote-columns 'annotators\[\*\].says\[0\]'"):
        read_set(Path("a.jsonl"), Options(), needs_labels=False)
    text_set = read_set(Path("a.jsonl"), Options(vote_columns=["annotators[*].says[0]"]))
    assert text_set.rows["label"].tolist() == ["SAFE", "SAFE", "HATE"]
    assert text_set.rows["annotators"].tolist() == ["one vote", "disputed", "disputed"]


def test_a_tie_beside_only_harmful_posts_is_left_out():
    assert labels(read([[1, 1], [1, 0]])) == {0: "HARMFUL"}
