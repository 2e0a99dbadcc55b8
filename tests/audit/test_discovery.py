import json

import numpy as np
import pandas as pd
import pytest
from traffic import discovered, in_crossing, scored, traffic

import modaudit
from modaudit.audit.steps.discovery.run import split_in_halves
from modaudit.audit.steps.discovery.traits import text_traits
from modaudit.core.errors import InputError


def evaluate(posts, folder, moderators="column:score", **options):
    posts.to_csv(folder / "posts.csv", index=False)
    return modaudit.evaluate(folder / "posts.csv", {"it": moderators}, discover=True, **options)


def test_a_crossing_is_reported_once_with_the_figures_of_the_confirming_rows():
    posts = traffic(0, 3000).assign(text=lambda posts: "post " + posts.index.astype("str"))
    posts = scored(posts.assign(channel=posts["surface"].str.upper()), np.where(in_crossing(posts), 0.7, 0.05))
    posts.loc[0, "channel"] = "CHAT"
    (found,) = discovered(posts).discovered
    names = [found.conditions, *found.same_rows_as]
    assert sorted(sorted(c.value for c in name) for name in names) == [["CHAT", "north"], ["chat", "north"]]

    rows = posts.assign(label=np.where(posts["label"], "HARMFUL", "SAFE"), cluster=posts["cluster"].astype("str"))
    confirming = posts[~split_in_halves(rows, [], 0)[1] & (posts["label"] == 0)]
    flagged, inside = confirming["score"] > 0.5, in_crossing(confirming)
    assert (found.posts, found.n, found.n_rest) == ("harmless", inside.sum(), (~inside).sum())
    assert (found.rate, found.rest) == pytest.approx((flagged[inside].mean(), flagged[~inside].mean()))
    assert flagged[inside][list(map(int, found.examples))].all()


def test_a_slice_that_only_has_more_of_the_harder_label_is_no_discovery():
    posts = traffic(1, 2000)
    posts["label"] = np.maximum(posts["label"], (posts["surface"] == "chat") & (posts.index % 2 == 0))
    assert discovered(scored(posts, np.where(posts["label"], 0.5, 0.02))).discovered == []


def test_rates_are_weighted():
    posts = traffic(2, 2000).assign(weight=lambda posts: 1 + 2 * (posts.index % 2))
    chat = (posts["surface"] == "chat") & (posts["label"] == 0)
    found = discovered(scored(posts, np.where(chat, np.where(posts["weight"] == 3, 0.999, 0.001), 0.05))).discovered
    assert [(one.description, one.rate) for one in found] == [("surface: chat", pytest.approx(0.75, abs=0.1))]


def test_clusters_and_repeated_texts_stay_on_one_side_and_a_giant_is_searched():
    texts = ["Same  post" if n % 50 == 0 else "same post" if n % 50 == 1 else f"post {n // 2 * 2}" for n in range(1000)]
    rows = pd.DataFrame(
        {
            "text": texts,
            "label": "SAFE",
            "cluster": [str((n + 1) // 2 % 9999 if n % 10 < 4 else -n) for n in range(1000)],
        }
    )
    _, searched = split_in_halves(rows, [], 0)
    for key in (rows["cluster"], rows["text"].str.lower().str.split().str.join(" ")):
        assert (pd.Series(searched).groupby(key).nunique() == 1).all()
    assert searched[::50].all() and 400 < searched.sum() < 650


def test_columns_that_give_the_answer_away_are_left_out(tmp_path):
    posts, rng = scored(traffic(3, 1500), 0.15), np.random.default_rng(0)
    score = posts["score"] + rng.uniform(-0.19, 0.19, len(posts))
    wrong = (score > 0.5) != posts["label"]
    hidden = {
        "second_opinion": np.where(rng.random(len(posts)) < 0.9, posts["label"], 1 - posts["label"]),
        "queue": np.where(score > 0.5, "held", "live"),
        "risk": pd.cut(score, [0, 0.2, 0.7, 1], labels=["low", "middle", "high"]),
        "percent": (100 * score).round(),
        "fine": ~wrong,
        "cell": [f"{a}{b}" for a, b in zip(wrong, posts["label"], strict=True)],
        "rival": rng.random(len(posts)),
        "serial": posts.index + 7,
        "authorId": rng.choice(["u1", "u2"], len(posts)),
        "remark": [f"remark number {n}" for n in posts.index],
    }
    evaluation = evaluate(posts.assign(score=score, **hidden), tmp_path)
    result = evaluation.metrics["it"]
    assert result["discovered"] == []
    assert set(result["search"]["columns_left_out"]) == set(hidden)
    assert result["search"]["columns"] == ["surface", "region", "device", "account_days"]
    assert not any("remark" in column for column in evaluation.predictions)


def test_words_and_free_text_are_named_only_in_a_report_with_texts(tmp_path, caplog):
    posts = traffic(4, 1500)
    word, phrase = (posts.index % 7 == 0) & (posts["label"] == 0), posts.index % 5 == 0
    posts["text"] += np.where(word, " Zebra!", "")
    posts["seen"] = np.where(phrase, "well, the quokka was here first", "a thing that was said")
    evaluation = evaluate(scored(posts, np.where(word | (phrase & (posts["label"] == 1)), 0.8, 0.03)), tmp_path)
    assert {one["description"] for one in evaluation.metrics["it"]["discovered"]} == {
        "word: (hidden)",
        "seen: (hidden)",
    }
    for show_text in (False, True):
        evaluation.save(tmp_path / "out", show_text=show_text)
        page = (tmp_path / "out/report.html").read_text()
        stored = (tmp_path / "out/metrics.json").read_text() + caplog.text + json.dumps(evaluation.metrics)
        assert [name in page for name in ("zebra", "quokka")] == [show_text] * 2
        assert "zebra" not in stored and "quokka" not in stored


def test_rows_with_no_verdict_are_no_errors_to_discover(tmp_path):
    posts = traffic(5, 600)
    posts = scored(posts, 0.02).assign(score=lambda scores: scores["score"].where(posts["surface"] != "chat"))
    assert evaluate(posts, tmp_path).metrics["it"]["discovered"] == []


def test_a_small_file_is_said_not_to_be_searched_and_one_with_no_labels_is_refused(tmp_path):
    posts = scored(traffic(6, 12), 0.3)
    result = evaluate(posts, tmp_path).metrics["it"]
    assert (result["discovered"], result["search"]["too_few_rows"]) == ([], ["harmless", "harmful"])
    with pytest.raises(InputError, match="no labels, which --discover"):
        evaluate(posts.drop(columns="label"), tmp_path)


def test_traits():
    texts = {
        "She said “go home” to me": {"quotation: yes"},
        "they wrote 'go home' twice": {"quotation: yes"},
        "> go home": {"quotation: yes"},
        "It isn’t the dogs' bowl, it's mine": {"negation: yes"},
        "a knot, at www.a.example?": {"link: yes", "question: yes"},
        "ПРИВЕТ 🙂": {"script: Cyrillic", "script: emoji", "letters: all capitals"},
    }
    found = [set() for _ in texts]
    for trait, rows in text_traits(pd.Series(list(texts))):
        for row in rows if trait.name != "length" and trait.value != "no" else ():
            found[row].add(trait.described())
    assert found == list(texts.values())


@pytest.mark.parametrize(
    ("column", "value", "other"),
    [("Screen name", "marlow", "pia"), ("via", "10.0.0.7", "web"), ("under", "Selling our piano", "Lost a glove")],
)
def test_people_and_posts_in_a_column_are_not_quoted(tmp_path, column, value, other):
    posts = traffic(3, 2000)
    chat = posts.pop("surface") == "chat"
    posts = scored(posts.assign(**{column: np.where(chat, value, other)}), np.where(chat, 0.6, 0.05))
    result = evaluate(posts, tmp_path, weight_column="").metrics["it"]
    assert column in json.dumps(result["discovered"]) and value not in json.dumps(result)


def test_an_id_that_is_the_text_is_not_among_the_stored_examples(tmp_path):
    posts = traffic(0, 3000)
    posts = scored(posts.assign(id=posts["text"]), np.where(in_crossing(posts), 0.7, 0.05))
    examples = evaluate(posts, tmp_path).metrics["it"]["discovered"][0]["examples"]
    assert examples and all(example.startswith("(row ") for example in examples)
