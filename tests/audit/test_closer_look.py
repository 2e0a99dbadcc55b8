"""`--discover`, `--adjust-for` and `--doubtful-labels` together with the rest of `evaluate`."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from traffic import scored, traffic, with_hard_surface

import modaudit
from modaudit.cli import main
from modaudit.core.errors import InputError


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_category_has_its_own_discoveries_and_adjusted_gaps(tmp_path):
    posts = traffic(0, 900).assign(group=lambda posts: np.where(posts.index % 2, "a", "b"))
    hate = scored(posts, np.where((posts["surface"] == "chat") & (posts["label"] == 0), 0.7, 0.03))
    spam = posts.index % 5 == 0
    hate = hate.rename(columns={"label": "hate", "score": "hate_score"})
    hate.assign(spam=1 * spam, spam_score=0.1 + 0.8 * spam).to_csv("posts.csv", index=False)
    flags = ["--category=hate", "--category=spam", "--discover", "--adjust-for=region"]
    output = CliRunner().invoke(main, ["evaluate", "posts.csv", "--moderator=column:{category}_score", *flags]).output
    assert re.search(r"Discovered slices, in the category hate\n.*\n.*\n1\. surface: chat ", output)

    loaded = modaudit.Evaluation.load("audit")
    (result,) = loaded.metrics.values()
    found = {name: [one["description"] for one in part["discovered"]] for name, part in result["categories"].items()}
    assert found == {"hate": ["surface: chat"], "spam": []}
    assert all(part["adjusted"]["columns"] == ["region"] for part in result["categories"].values())
    assert not [column for column in loaded.predictions if "device" in column]
    loaded.save("again")
    page = (tmp_path / "again/report.html").read_text()
    tables = re.findall(r'data-table="([^"]*)"', page)
    assert len(tables) == len(set(tables)) and sum(name.endswith("-adjusted") for name in tables) == 3
    for text in (page, (tmp_path / "again/record.md").read_text()):
        assert "Discovered in “hate”: of 1,000 harmless" in text and "No group was shown" not in text


def test_a_frame_with_two_moderators_gives_what_its_file_does(tmp_path):
    posts = with_hard_surface(0, 2000).assign(exact=lambda posts: posts["label"])
    posts.to_csv("posts.csv", index=False)
    moderators, options = {"it": "column:score", "exact": "column:exact"}, {"discover": True, "adjust_for": "surface"}
    frame, file = (modaudit.evaluate(data, moderators, **options) for data in (posts, "posts.csv"))
    for key in ("discovered", "search", "adjusted"):
        assert [part[key] for part in frame.metrics.values()] == [part[key] for part in file.metrics.values()]
    assert {one["description"] for one in frame.metrics["it"]["discovered"]} == {"surface: chat"}
    assert frame.metrics["exact"]["discovered"] == [] == frame.metrics["it"]["findings"]
    assert not [column for column in frame.rows(moderator="it") if "device" in column]
    frame.save("out")
    assert "Gaps that stood out only before adjusting" in (tmp_path / "out/record.md").read_text()


def test_words_from_the_texts_are_in_no_output_but_a_report_with_texts(tmp_path):
    posts = traffic(4, 1500)
    word, matched = (posts.index % 7 == 0) & (posts["label"] == 0), posts.index % 5 == 0
    posts["text"] += np.where(word, " Zebra!", "")
    # The plural keeps the word from explaining the same errors as the column.
    posts["text"] += np.where(matched, " quokkas" + posts.index.astype("str"), "")
    posts["rule"] = np.where(matched, "quokka", "")
    scored(posts, np.where(word | (matched & (posts["label"] == 1)), 0.8, 0.03)).to_csv("posts.csv", index=False)
    command = ["evaluate", "posts.csv", "--moderator=column:score", "--discover", "--show-text", "--track=tracked"]
    terminal = CliRunner().invoke(main, command).output
    page = (tmp_path / "audit/report.html").read_text()
    assert "word: “zebra”" in page and "rule: “quokka”" in page

    loaded = modaudit.Evaluation.load("audit")
    loaded.save("plain")
    files = [tmp_path / "audit/metrics.json", tmp_path / "audit/record.md", tmp_path / "plain/report.html"]
    outputs = [terminal, loaded._repr_html_(), *(file.read_text() for file in files)]
    assert all("rule: (hidden)" in text and "word: (hidden)" in text for text in outputs[:3])
    outputs += [json.dumps(loaded.metrics), *(file.read_text() for file in tmp_path.glob("tracked/**/*.json"))]
    assert not [text for text in outputs if re.search("(?i)zebra|quokka", text)]


@pytest.mark.parametrize("asked", [{"discover": True}, {"adjust_for": "surface"}, {"doubtful_labels": "doubts.csv"}])
def test_labels_from_a_sample_are_refused(asked):
    with pytest.raises(InputError, match="does not go with labels from `modaudit sample`"):
        modaudit.evaluate("posts.csv", "column:score", labels=["sheet.csv"], **asked)


@pytest.mark.parametrize(
    ("given", "cause"), [({"category": ["label"]}, "one label a row"), ({"context_column": "region"}, "text alone")]
)
def test_a_review_sheet_that_could_not_be_read_back_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        modaudit.evaluate(scored(traffic(0, 40), 0.1), "column:score", doubtful_labels="doubts.csv", **given)


def test_a_class_that_the_file_lacks_casts_doubt_as_harm():
    posts = traffic(0, 100).assign(label=lambda posts: 1 * (posts.index < 30))
    harmful = set(posts["text"][:33])

    def say(texts):
        return ["HATE" if text in harmful else "SAFE" for text in texts]

    done = modaudit.evaluate(posts, {"one": say, "two": say}, doubtful_labels="doubts.csv")
    doubts = done.metrics["one"]["doubtful"]
    assert (doubts["labelled_harmless"], doubts["if_wrong"]["n"], doubts["if_wrong"]["accuracy"]) == (3, 100, 1)
    done.save("out")
    assert modaudit.Evaluation.load("out")._repr_html_().count("confidently against 3 harmless") == 2


@pytest.mark.parametrize("written", ["{:,}", "{:,.2f}"])
@pytest.mark.parametrize("marks", [",.", ".,", " ,"])
def test_numbers_with_marks_between_thousands_are_never_read_as_decimals(written, marks, caplog):
    posts = with_hard_surface(0, 200)
    posts["account_days"] = [written.format(10 * n).translate(str.maketrans(",.", marks)) for n in posts.index]
    with pytest.raises(InputError, match="no mark between thousands"):
        modaudit.evaluate(posts, "column:score", adjust_for="account_days")
    if marks == ",.":
        (result,) = modaudit.evaluate(posts, "column:score", discover=True).metrics.values()
        assert "account_days" not in result["search"]["columns"] and "The column was not searched" in caplog.text
