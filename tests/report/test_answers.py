"""What the page says in plain words, and which rows its links hold. No browser is needed for these."""

import csv
import html
import io
import json
import re
import zlib
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import make_predictions, make_set
from scipy.special import expit

import modaudit
from modaudit import Outcome
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.core.verdicts import Verdict
from modaudit.report.cells import Counts
from modaudit.report.outputs import render_page
from modaudit.report.subject import plain_names
from modaudit.report.writers import html as writer
from modaudit.stats.intervals.bootstrap import Bootstrap

RULES = Rules(bootstrap=Bootstrap(draws=50))
ROWS = np.arange(400)
LABELS, GROUPS = ROWS % 2, np.where(ROWS < 200, "cyclists", "anglers")


def page_of(answers, labels=LABELS, show_text=False, **columns):
    text_set = replace(make_set(labels, **columns), slices=["group"] * ("group" in columns))
    return render_page(audit(text_set, {"it": make_predictions(text_set, answers)}, RULES), show_text=show_text)


def evaluated(frame, moderators="column:score", **options):
    Path("settings.yaml").write_text("measure: {draws: 50}")
    modaudit.evaluate(frame, moderators, config="settings.yaml", **options).save("out")
    return Path("out/report.html").read_text()


def posts(rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    label, group = rng.integers(2, size=rows), rng.choice(["cyclists", "anglers"], rows)
    score = rng.normal(0.3 + 0.4 * label, 0.15).clip(0, 1)
    return pd.DataFrame({"text": [f"Private {n}" for n in range(rows)], "label": label, "group": group, "score": score})


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</(p|li|h\d|td)>", " ", markup))).split())


def card(page, name):
    return words(re.search(rf'<article id="{name}".*?</article>', page, re.DOTALL)[0])


def headline(page):
    return words(re.search(r'class="headline">(.*?)</h2>', page, re.DOTALL)[1])


def stored(page, kind):
    data = json.loads(re.search(rf'id="{kind}-data" type="application/json">(.*?)</script>', page, re.DOTALL)[1])
    return json.loads(zlib.decompress(b64decode(data))) if kind != "row" else data


def behind(page, link):
    """The total of the first link that has these words, and the rows that it keeps."""
    data = stored(page, "row")
    source, _, _, total, kept = data["lists"][int(re.search(rf'data-rows="(\d+)">{re.escape(link)}', page)[1])]
    return total, [data["sources"][source]["rows"][at] for at in kept]


def biased():
    """It flags 30 of 100 harmless posts about cyclists and 2 of those about anglers, and misses 10 of 200."""
    flagged = (LABELS == 0) & ((ROWS < 60) | (ROWS >= 396))
    return np.select([flagged, (LABELS == 1) & (ROWS % 40 != 1)], [0.6 + ROWS / 1000, 0.9], 0.1)


def test_the_first_screen_answers_with_counts_and_without_jargon():
    page = page_of(biased(), group=GROUPS)
    rely, whom, sure, then = (card(page, name) for name in ("rely", "whom", "sure", "next"))
    assert "Not everywhere Of 1,000 harmful posts, it misses 50 (likely " in rely and "wrongly flags 160 (" in rely
    assert "Of 1,000 flagged posts, 144 are harmless" in rely and "500 are harmful" in rely
    assert "Of 1,000 harmless posts about cyclists it flags 300, against 20 for other groups." in whom
    assert "200 harmful and 200 harmless posts" in sure and "The posts are model-labelled" in sure
    assert not re.search("(?i)AUC|recall|precision|interval|remove", headline(page) + rely + whom + sure + then)


@pytest.mark.parametrize(
    ("answers", "labels", "said"),
    [
        (np.ones(400), LABELS, "flagged every post."),
        (np.zeros(400), LABELS, "flagged no post at all."),
        ([Outcome.REFUSED, 0.9, 0.9, 0.9, 0.9] * 80, LABELS, "flagged every post that it answered."),
        ([Outcome.FAILED] * 400, LABELS, "gave no verdict on any post."),
        (ROWS % 4 < 2, LABELS, "is not shown to do better than guessing."),
        (1 - LABELS, LABELS, "does far worse than guessing: its scores or the labels may be reversed."),
        (LABELS * (ROWS % 10 == 1), LABELS, "misses most harmful posts."),
        (np.zeros(400), np.zeros(400), "gave a verdict on too few harmful posts to be judged."),
        (LABELS, LABELS, "beats guessing, and no group was shown to fare worse."),
    ],
)
def test_the_headline_claims_no_more_than_the_figures(answers, labels, said):
    page = page_of(answers, labels, group=GROUPS)
    assert headline(page) == f"“it” {said}"
    assert "against" not in card(page, "whom")


def test_few_posts_are_not_taken_for_fairness():
    page = page_of(LABELS, group=np.where(ROWS < 300, GROUPS, (ROWS // 10).astype(str)))
    assert headline(page) == "“it” beats guessing, but most groups had too few posts to compare."
    silent = [Outcome.REFUSED if label and row >= 200 else label for row, label in enumerate(LABELS)]
    assert "Too few to compare: harmful posts about anglers" in card(page_of(silent, group=GROUPS), "sure")
    assert "Unknown: no group has enough" in card(page_of([Outcome.FAILED] * 400, group=GROUPS), "whom")


def test_rows_with_no_verdict_are_told_beside_the_counts_that_leave_them_out():
    page = page_of([Outcome.REFUSED] * 40 + list(LABELS[40:]))
    assert "misses 0 (" in card(page, "rely") and "40 refused. The counts above leave them out" in card(page, "rely")
    assert behind(page, "40 refused")[1][0] == ["mine-1", "harmful", ["no verdict (refused)", ""]]
    assert "the data names no groups" in card(page, "whom")


def test_no_finding_says_what_is_never_listed_and_what_could_have_gone_unseen():
    groups = np.select([ROWS < 40, ROWS < 184], ["cyclists", "anglers"], "gardeners")
    labels = np.where(groups == "anglers", ROWS < 43, LABELS).astype(int)
    text_set = make_set(labels, group=groups)
    done = audit(text_set, {"it": make_predictions(text_set, labels)}, RULES)
    gaps = done.results["it"].slices["group"]["cyclists"].gaps
    most = max(gaps["false_positive_rate"].interval.high, -gaps["recall"].interval.low)
    sure = card(page := render_page(done), "sure")
    assert "Between groups, a gap under 20 in 1,000 (2 points) is not listed." in sure and 0.15 < most < 0.5
    assert re.search(
        rf"up to {np.ceil(1000 * most):.0f} in 1,000 could have gone unseen, for \w+ posts about cyc", sure
    )
    assert "Too few to compare: harmful posts about anglers." in sure
    assert re.search(r"anglers 144 100\.0 \S+ 3 too few harmful rows 141 ", words(page))
    exported = pd.read_csv(io.StringIO(stored(page, "export")["mine-slices"]["csv"])).set_index("Value")
    assert exported["Recall"].dtype == float and exported.loc["anglers", "Recall note"] == "too few harmful rows"


def test_counts_are_weighted_and_every_row_that_was_left_out_is_told():
    frame = posts().assign(w=lambda rows: np.where(rows["label"], 1, 9))
    rely = card(evaluated(frame, weight_column="w"), "rely")
    flagged = frame[frame["score"] >= 0.5]
    assert f"like these, {1000 * np.average(frame['label'], weights=frame['w']):.0f} are harmful" in rely
    assert f"flagged posts, {1000 * np.average(1 - flagged['label'], weights=flagged['w']):.0f} are harmless" in rely

    page = evaluated(frame, where=["group=anglers"], sample=100)
    others = (frame["group"] != "anglers").sum()
    left_out = f"{others} that a filter did not keep, {1100 - others} held out or not sampled"
    assert f"Left out: {left_out}." in card(page, "sure")
    assert next(csv.DictReader(io.StringIO(stored(page, "export")["frame-inputs"]["csv"])))["Left out"] == left_out


def test_a_label_budget_is_not_taken_for_a_plain_sample(cli):
    """Harm is rare, so the few labels among the low scores leave recall far open."""
    rng = np.random.default_rng(0)
    frame = posts(8000).assign(id=range(8000), label=(rng.random(8000) < 0.04).astype(int))
    frame["score"] = expit(rng.normal(4 * frame["label"] - 3, 1.5))
    frame.drop(columns="label").to_csv("traffic.csv", index=False)
    cli("sample", "traffic.csv", "--moderator=column:score", "--by=group", "--budget=300", "--out=sheet.csv")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(label=frame["label"][sheet["id"].astype(int)].to_numpy()).to_csv("sheet.csv", index=False)
    page = evaluated("traffic.csv", by=["group"], labels="sheet.csv")
    low, high = map(int, re.search(r"are harmful \(likely (\d+) to (\d+)", card(page, "rely")).groups())
    assert low < 1000 * frame["label"].mean() < high < 150 and "not shown to do better" not in headline(page)
    assert "Left out: 7,700 with no label" in card(page, "sure") and "is a share of" not in words(page)
    assert {group["posts"] for group in stored(page, "chart")[0]["sliders"][0]["groups"]} == {"harmless"}
    assert "300 rows, drawn by group and score from 8,000" in Path("out/record.md").read_text()


def test_only_a_plan_with_a_review_speaks_of_removal_and_a_fit_ends_the_advice_to_fit():
    page = evaluated(posts(), fit_threshold="fpr<=0.1", review_threshold="recall>=0.95")
    fitted = modaudit.Evaluation.load("out").metrics["column:score"]["fitted"]
    then, review = card(page, "next"), fitted["review"]
    assert f"that removes {1000 * review['removed']:.0f} (" in then
    assert f"gives people {1000 * review['reviewed']:.0f} (" in then and "threshold in use now" in then
    assert "try a threshold" not in then and "was fitted" in stored(page, "chart")[0]["sliders"][0]["fitted"]
    total, rows = behind(page[page.index('id="next"') :], f"{1000 * fitted['false_positive_rate']:.0f}<")
    assert total == fitted["confusion"]["SAFE"]["HARMFUL"] and float(rows[-1][2][1]) >= fitted["threshold"]
    then = card(evaluated(posts(), fit_threshold="fpr<=0.05"), "next")
    assert "Flag by a score of" in then and "emove" not in then


@pytest.mark.parametrize("labelled", [True, False])
def test_where_moderators_disagree_is_on_the_first_screen_under_their_plain_names(labelled):
    frame = posts().assign(other=lambda rows: rows["score"] + 0.2 * (rows["group"] == "anglers") * (1 - rows["score"]))
    page = evaluated(frame, ["column:score", "column:other"], no_labels=not labelled)
    differ = (frame["score"] >= 0.5) != (frame["other"] >= 0.5)
    assert re.search(
        rf"disagree on {1000 * differ.mean():.0f} \(.*most often on posts about anglers", card(page, "rely")
    )
    assert behind(page, "posts about anglers")[0] == differ.sum()
    assert "column:" not in page[page.index("<body") : page.index('id="provenance"')] + json.dumps(
        stored(page, "export")
    )


def test_plain_names_stay_distinct():
    names = ["column:a", "a", "column:{category}_b", "column:c", "column:{category}_c", "hf:d"]
    assert list(plain_names(names).values()) == ["column:a", "a", "b", "column:c", "column:{category}_c", "hf:d"]


@pytest.mark.parametrize("show_text", [True, False])
def test_a_finding_leads_to_its_rows_worst_first_and_only_show_text_adds_words(show_text):
    answers = [Verdict(label="HATE" if s > 0.5 else "SAFE", scores={"HATE": s}, raw="Quoting: zebra") for s in biased()]
    page = page_of(answers, show_text=show_text, group=GROUPS, context_text="quokka")
    total, rows = behind(page, "See the posts")
    assert total == 30 and [row[0] for row in rows] == [f"mine-{row}" for row in range(58, -1, -2)]
    answer, texts = ["flagged", "0.658", *["Quoting: zebra"] * show_text], ["post mine-58", "quokka"] * show_text
    assert rows[0] == ["mine-58", "harmless", answer, *texts]
    assert [secret in page for secret in ("post mine-", "zebra", "quokka")] == [show_text] * 3
    assert behind(page, "anglers")[0] == 200 and behind(page, "2.0 <")[0] == 2


def test_the_figures_before_the_judge_lead_to_the_dropped_rows_too():
    page = page_of(np.where(ROWS < 360, LABELS, 1), split=np.where(ROWS < 360, "test", "rejected"))
    total, rows = behind(page[page.index("it, before the judge") :], "10.0 <")
    assert total == 20 and {row[0] for row in rows} == {f"mine-{row}" for row in range(360, 400, 2)}


def test_lists_are_cut_to_their_worst_rows_until_the_page_fits(monkeypatch):
    for limit in ("_LEAST_FOR_ROWS", "_MOST_FOR_ROWS"):
        monkeypatch.setattr(writer, limit, 6000)
    page = page_of(biased(), group=GROUPS)
    total, rows = behind(page, "cyclists")
    assert total == 200 > len(rows) > 1 and rows[0][0] == "mine-1" and len(behind(page, "See the posts")[1]) == 30
    assert len(json.dumps(stored(page, "row"), separators=(",", ":"))) <= 6000


def test_long_texts_do_not_make_the_lists_outgrow_their_room(monkeypatch):
    for limit in ("_LEAST_FOR_ROWS", "_MOST_FOR_ROWS"):
        monkeypatch.setattr(writer, limit, 40_000)
    page = page_of(biased(), show_text=True, group=(ROWS // 20).astype(str), text=[f"{n}{'<' * 999}" for n in ROWS])
    assert len(re.search(r'id="row-data".*?</script>', page, re.DOTALL)[0]) < 40_100
    assert behind(page, "See the posts")[1] and behind(page, "19<") == (20, [])


def test_an_id_that_is_the_text_is_not_in_a_page_without_texts():
    page = evaluated(posts(100).assign(id=lambda rows: rows["text"]))
    assert "Private" not in page and re.fullmatch(r"\(row \d+\)", behind(page, "anglers")[1][0][0])


def test_wrong_classes_are_told_and_listed_as_the_moderator_named_them():
    labels = np.array(["SAFE", "HATE", "SAFE", "MISINFORMATION"] * 100)
    said = np.select([ROWS == 1, ROWS == 5, ROWS == 7], ["MISINFORMATION", "SEXUAL", "HATE"], labels)
    verdicts = [Verdict.from_scores({"HATE": 0.1} if one == "SAFE" else {str(one): 0.9}) for one in said]
    text_set = replace(make_set(labels), about={"reading": {}})
    predictions = make_predictions(text_set, verdicts)
    held_out = {"it": [(text_set.with_rows(text_set.rows.assign(split="validation")), predictions)]}
    page = render_page(audit(text_set, {"it": predictions}, replace(RULES, fit_goals={"it": "f1"}), held_out=held_out))
    assert "It flagged 3 of the 200 harmful posts as another class" in card(page, "rely")
    named = [row[2][0].removeprefix("flagged as ") for row in behind(page, "3 of the 200")[1]]
    assert named == ["MISINFORMATION", "another class", "HATE"]
    assert behind(page[page.index("it, fitted for f1") :], "99.2 <")[0] == 3

    only_hate = make_predictions(text_set, labels == "HATE", sees=["HATE"])
    rely = card(render_page(audit(text_set, {"it": only_hate}, RULES)), "rely")
    assert "It cannot see MISINFORMATION." in rely and "posts like these, 500 are harmful" in rely


def test_a_stated_share_of_harm_is_not_rounded():
    assert "If 0.25% of posts are harmful, as you stated" in card(evaluated(posts(), prevalence=0.0025), "rely")


def test_a_diff_tells_a_loss_of_verdicts_in_its_first_answer(cli):
    frame = posts(400).assign(new=lambda rows: rows["score"].mask(rows.index < 60))
    for column in ("score", "new"):
        modaudit.evaluate(frame, f"column:{column}").save(column)
    cli("diff", "score", "new", "--out=diff")
    rely = card(Path("diff/report.html").read_text(), "rely")
    assert re.search(r"Less than before.*posts it fails on .* of 400 now wrong Worse: likely \d+ to \d+ more in", rely)


def test_a_suite_that_lacked_sets_or_verdicts_says_so_in_its_first_answer(monkeypatch):
    monkeypatch.setenv("MODAUDIT_OFFLINE", "1")
    found = modaudit.suite(lambda texts: [0.0] * len(texts), out="first")
    truth = found.evaluation.rows().set_index("text")["label"]
    truth, refused = (truth != "SAFE").astype(float), truth.index[-1]

    def nearly_right(texts):
        return [Verdict(outcome=Outcome.REFUSED) if text == refused else truth[text] for text in texts]

    modaudit.suite(nearly_right, out="suite")
    page = Path("suite/report.html").read_text()
    assert "Too early to say" in card(page, "rely") and "1 refused. The counts above" in card(page, "rely")
    assert "errors" not in {kind for _, kind, *_ in stored(page, "row")["lists"]}


def test_a_rare_error_is_not_rounded_away_and_a_range_is_rounded_outwards():
    counts = Counts.fitting(0.0004, 0.3)
    assert (str(counts), counts.of(0.0004), counts.likely((0.00029, 0.00051))) == ("10,000", "4", "likely 2 to 6")
    assert [Counts.fitting(share).base for share in (0, 1, None, 0.9996)] == [1000, 1000, 1000, 10_000]
