"""The report, in headless Chromium and Firefox with no network."""

import csv
import io
import json
import re
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy.special import expit

import modaudit
from modaudit.report.document import ReportTable
from modaudit.report.writers.exports import exports

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> **bold** [a](b)"


def posts(rows=1200, groups=("north", "south", "east"), bias=0.3, seed=0):
    """Harmless posts about the first group score higher."""
    rng = np.random.default_rng(seed)
    label, group = rng.integers(2, size=rows), rng.choice(groups, rows)
    score = rng.normal(0.3 + 0.4 * label + bias * ((group == groups[0]) & (label == 0)), 0.15).clip(0, 1)
    columns = {"label": label, "group": group, "language": rng.choice(["en", "de"], rows), "model": score}
    return pd.DataFrame({"text": [f"Private words {n}" for n in range(rows)], **columns})


def report(frame, moderators="column:model", **options):
    frame.to_parquet("posts.parquet")
    modaudit.evaluate("posts.parquet", moderators).save("out", **options)
    return Path("out/report.html").resolve()


@contextmanager
def opened(browser, path, width=1200):
    with browser.open(path, width) as page:
        page.wait("[...document.querySelectorAll('[open] .chart, .charts > div')].every(c => c.querySelector('svg'))")
        yield page


@pytest.mark.parametrize("width", [1200, 375])
def test_the_page_draws_offline_and_fits_the_screen(browser, width):
    with opened(browser, report(posts()), width) as page:
        assert len(page.all("svg.marks")) == 5
        assert page.js("document.documentElement.scrollWidth") == width
        first = page.text("#findings li").removeprefix("Worst failure: ")
        assert re.match(r"It flags \d+% of harmless posts about the group “north”\.\s+\d+ to \d+%, \d+ rows", first)
        page.choose(page.control("Slice"), "group × language")
        page.find("svg text", "north × de")


def test_the_page_is_accessible(browser):
    with opened(browser, report(posts())) as page:
        assert page.accessibility_faults() == []


@pytest.fixture(scope="module")
def rivals(tmp_path_factory):
    """Three moderators on 24 groups and a tiny one. The scores of `crowded` all lie above 0.999."""
    frame, rng = posts(2400, [f"group {n:02}" for n in range(24)]), np.random.default_rng(1)
    frame.loc[:11, ["group", "label", "model"]] = ["tiny", 0, 1.0]
    noisy = (frame["model"] + rng.normal(0, 0.25, len(frame))).clip(0, 1)
    frame = frame.assign(crowded=0.999 + frame["model"] / 1000, noisy=noisy, guess=rng.random(len(frame)))
    folder = tmp_path_factory.mktemp("rivals")
    frame.to_parquet(folder / "posts.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODAUDIT_CACHE", str(folder / "cache"))
        moderators = {name: f"column:{name}" for name in ("guess", "crowded", "noisy")}
        modaudit.evaluate(folder / "posts.parquet", moderators, by=["group"]).save(folder)
    return frame, folder / "report.html"


@pytest.mark.parametrize(("width", "height"), [(1200, 700), (375, 667)])
def test_the_first_screen_gives_the_verdict_and_nothing_is_wider_than_the_screen(browser, rivals, width, height):
    with opened(browser, rivals[1], width) as page:
        assert page.text(".headline") == "crowded is the best of the 3 moderators by ROC AUC."
        assert page.text(".runners-up") == "The others can be told apart from each other."
        assert page.texts("article h3") == ["crowded", "noisy", "guess"]
        assert page.text(".claim") == "It flags 100% of all harmless posts."
        assert page.js("arguments[0].getBoundingClientRect().bottom", page.find(".cards")) < height
        page.js("document.querySelectorAll('details').forEach(e => e.open = true)")
        page.wait("[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)")
        assert page.js("document.documentElement.scrollWidth") == width
        assert (len(page.all(".stacked")) > 0) == (width == 375)


def test_the_keyboard_alone_compares_a_pair_and_finds_a_threshold(browser, rivals):
    frame, path = rivals

    def shown_and_true(label):
        flagged = frame.loc[frame["label"] == label, "crowded"] >= float(page.text(".stop"))
        return page.texts(".figures span strong")[1 - label].split()[0], flagged.mean()

    with opened(browser, path) as page:
        page.tab_to(page.control("Pair"))
        page.press("ARROW_DOWN")
        page.press("ARROW_DOWN")
        rows = page.all("[data-filters] tbody tr", visible=True)
        assert len(rows) == 25 and page.text("td", within=rows[0]) == "crowded minus noisy"

        panel = page.find("[data-panel=threshold]")
        page.tab_to(page.control("Moderator", panel))
        page.press("ARROW_DOWN")
        page.tab_to(page.control("Target in percent"))
        page.press("10")
        for label in (1, 0):
            shown, true = shown_and_true(label)
            assert shown == f"{100 * true:.1f}"
        assert 0.099 < true <= 0.1
        assert "picked on the test rows" in page.text(panel) and "--fit-threshold 'fpr<=0.1'" in page.text(panel)
        assert "tiny\t12" in page.text(panel)
        assert page.texts(".extreme")[-1].startswith("Highest of the larger groups: group 00,")

        page.press("TAB")
        page.press("ARROW_LEFT")
        shown, looser = shown_and_true(0)
        assert shown == f"{100 * looser:.1f}" and true <= looser < true + 0.011
        assert page.control("Target in percent").get_property("value") == ""

        page.tab_to(page.find("summary", "What was judged"))
        page.press("ENTER")
        page.tab_to("[data-table$=inputs] [data-ending=md]")
        assert page.download(lambda: page.press("ENTER")).name == "posts.parquet-inputs.md"

        for typed, answer in (("0", "met by flagging nothing"), ("101", "from 0 to 100")):
            page.fill(page.control("Target in percent"), typed)
            assert answer in page.text(".outcome")
        page.choose(page.control("Target", panel), "harmful")
        page.fill(page.control("Target in percent"), "90")
        assert 0.9 <= shown_and_true(1)[1] < 0.91 and page.text(".goal") == "recall>=0.9"


def test_the_printed_page_keeps_every_row_and_column(browser, rivals):
    with opened(browser, rivals[1]) as page:
        rows = page.js("[...document.querySelectorAll('.scroll tbody tr')].map(r => r.lastChild.textContent)")
        closed = len(page.all("details:not([open])"))
        sheets = page.sheets()
        assert len(page.all("details:not([open])")) == closed > 0
    text = "".join("".join(sheets).split())
    assert len(rows) > 150
    assert [last for last, times in Counter(rows).items() if text.count("".join(last.split())) < times] == []
    assert text.count("crowdedminusnoisy") == 25


def test_the_record_prints_on_one_page(browser, rivals):
    record = rivals[1].with_name("record.md").read_text()
    style = "<style>@page { margin: 15mm } body { font: 10pt sans-serif }</style>"
    body = MarkdownIt().enable("table").render(record)
    Path("record.html").write_text(f"<!doctype html><meta charset=utf-8>{style}{body}")
    with browser.open("record.html") as page:
        (sheet,) = page.sheets()
    assert "crowded is the best of the 3 moderators" in sheet


def test_a_label_budget_is_not_taken_for_a_plain_sample(browser, cli):
    """Harm is rare, so the few labels among the low scores leave recall and ROC AUC far open."""
    rng = np.random.default_rng(0)
    frame = posts(20_000).assign(id=range(20_000), label=(rng.random(20_000) < 0.04).astype(int))
    frame["model"] = expit(rng.normal(4 * frame["label"] - 3, 1.5))
    frame.drop(columns="label").to_csv("traffic.csv", index=False)
    cli("sample", "traffic.csv", "--moderator=column:model", "--by=group", "--budget=500", "--out=sheet.csv")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(label=frame["label"][sheet["id"].astype(int)].to_numpy()).to_csv("sheet.csv", index=False)
    modaudit.evaluate("traffic.csv", "column:model", by=["group"], labels="sheet.csv").save("out")
    with opened(browser, Path("out/report.html").resolve()) as page:
        assert "chance" not in page.text(".headline")
        assert "ROC AUC is known less well" in page.text("#findings")
        assert "is a share of" not in page.text("#sets")
        panel = page.find("[data-panel=threshold]")
        assert page.texts("caption strong", within=panel) == ["Harmless posts flagged"]
        page.fill(page.control("Target in percent"), "5")
        alarms = frame["model"][frame["label"] == 0] >= float(page.text(".stop"))
        _, low, high = map(float, re.findall(r"[\d.]+", page.texts(".figures span strong")[-1]))
        assert low < 100 * alarms.mean() < high < 12
    assert "500 rows, drawn by group and score from 20,000" in Path("out/record.md").read_text()


def test_the_first_screen_tells_a_fitted_threshold_from_the_audited_one(browser):
    evaluation = modaudit.evaluate(posts(4000), "column:model", by=["group"], fit_threshold="fpr<=0.05")
    evaluation.save("out")
    result = evaluation.metrics["column:model"]
    with opened(browser, Path("out/report.html").resolve()) as page:
        fitted, audited = page.texts(".rates")
        assert fitted.startswith("Fitted for fpr<=0.05") and audited.startswith("As audited, by score of 0.5")
        for line, part in ((fitted, result["fitted"]), (audited, result)):
            assert f"False positives {100 * part['false_positive_rate']:.1f} (" in line
        assert "Failures and groups were measured at the audited threshold" in page.text("#findings")
        assert "A single group may still fare worse" in page.text("#sets")


def test_names_and_texts_stay_text_in_the_page_and_its_exports(browser):
    frame = posts(groups=(MARKUP, "=1+1", "plain", "other")).assign(text=lambda rows: MARKUP + rows["text"])
    with opened(browser, report(frame, {MARKUP: "column:model", "=1+1": "column:model"}, show_text=True)) as page:
        assert page.text("#findings h3") == MARKUP
        sample = page.find(".sample")
        assert page.text(sample).startswith(MARKUP)
        assert sample.value_of_css_property("filter") == "blur(6px)"
        sample.click()
        assert sample.value_of_css_property("filter") == "none"
        page.hover(".chart .mark-rect path")
        page.find("summary", "Slices as a table").click()
        saved = page.download(page.find("[data-table='posts.parquet-slices'] [data-ending=csv]").click)
        cells = {cell for row in csv.reader(io.StringIO(saved.read_text("utf-8-sig"))) for cell in row}
        assert {"'=1+1", MARKUP} <= cells and "=1+1" not in cells
        assert page.js("window.ran") is None and len(page.all("img")) == 0


def test_a_small_gap_is_told_as_a_ratio_and_no_gap_is_not_told():
    page = report(posts(4000, bias=0.08)).read_text()
    assert re.search(r"It flags harmless posts about the group “north” \d\.\d times as often as the rest", page)
    assert "No failure stands out" in report(posts(4000, [f"g{n}" for n in range(40)], bias=0)).read_text()


def test_a_gap_says_who_the_rest_are():
    frame = posts(4000, bias=0.08)
    others = ((frame["label"] == 0) & (frame["group"] != "north")).sum()
    assert f"the rest, which are the {others:,} harmless posts with another “group”" in report(frame).read_text()


def test_the_charts_print_what_the_tables_and_their_exports_do(browser):
    """44 of 353 is 12.46%, which reads as 12.5 when rounded once and as 13 if that is rounded again."""
    frame = posts(358).assign(label=0, group=["north"] * 353 + ["few"] * 5, model=[0.9] * 44 + [0.1] * 314)
    with opened(browser, report(frame)) as page:
        page.choose(page.control("Figure"), "false_positive_rate")
        page.find(".mark-text", "12.5")
        assert page.texts(".chart .mark-text.role-mark text") == ["too few rows", "12.5"]
        exported = json.loads(page.text("#data"))["exports"]["posts.parquet-slices"]["csv"]
        assert ",353,12.5,9.4,16.3" in exported and ",5,too few rows" in exported


def test_a_report_of_100000_rows_is_small_and_holds_no_text():
    path = report(posts(100_000, [f"group {n}" for n in range(50)]))
    assert path.stat().st_size < 5_000_000
    assert "Private words" not in path.read_text()


def test_tables_escape_for_each_format():
    files = exports(ReportTable(["Name", "Rate"], [["a|b_c & 5% \\input{x}", "-1"], ["@x", 2]]))
    assert r"a\textbar{}b\_c \& 5\% \textbackslash{}input\{x\} & -1 \\" in files["tex"]
    assert r"| a\|b\_c &amp; 5% \\input{x} | -1 |" in files["md"]
    assert files["csv"].splitlines()[1:] == ["a|b_c & 5% \\input{x},-1", "'@x,2"]


def test_a_file_with_no_labels_gets_flag_rates_and_disputed_texts(browser):
    frame = posts(groups=(MARKUP, "south", "east", "west")).assign(other=0.1).drop(columns="label")
    with opened(browser, report(frame, ["column:model", "column:other"], show_text=True), width=390) as page:
        assert page.texts(".claim")[0].startswith("It flags posts about the group “<script>")
        assert len(page.all("[data-panel=groups] svg")) == 2
        assert "Flag rate" in page.texts("[data-panel=groups] .chart")[-1]
        assert "Where they disagree" in page.text("main") and "Accuracy" not in page.text("main")
        assert page.text(".samples li").count("flagged by column:model") == 1
        assert page.js("window.ran") is None


def test_a_damaged_copy_of_the_charting_library_is_not_used():
    whole = report(posts(20)).read_text()
    (copy,) = Path(".cache/charts").iterdir()
    copy.write_bytes(copy.read_bytes()[:-100])
    assert report(posts(20)).read_text() == whole


def test_the_grid_shows_which_group_fails_in_which_category(browser):
    frame, other = posts(2000), posts(2000, bias=0, seed=1)
    frame = frame.assign(insult=frame["label"], threat=other["label"]).drop(columns="label")
    scores = dict(zip(frame["text"], zip(frame["model"], other["model"], strict=True), strict=True))

    def both(texts):
        return [dict(zip(("insult", "threat"), scores[text], strict=True)) for text in texts]

    def insults(texts):
        return [{"insult": scores[text][0]} for text in texts]

    moderators = {"both": both, "insults": insults}
    modaudit.evaluate(frame, moderators, category=["insult", "threat"], by=["group"]).save("out")
    with opened(browser, Path("out/report.html").resolve()) as page:
        north = page.all("td", within=page.find("#categories tbody tr", "north", visible=True), visible=True)
        name, found, insult, threat, _ = map(page.text, north)
        assert name == "north" and "insult" in found and "threat" not in found
        for cell, category, score in ((insult, "insult", frame["model"]), (threat, "threat", other["model"])):
            harmless = (frame["group"] == "north") & (frame[category] == 0)
            assert cell.startswith(f"{100 * (score[harmless] >= 0.5).mean():.1f} (")
        depths = page.js("arguments[0].map(c => +c.style.getPropertyValue('--depth'))", north[2:4])
        assert depths[0] > 0.9 and depths[1] < 0.2
        page.choose(page.control("Moderator", "#categories"), "insults")
        north = page.texts("td", within=page.find("#categories tbody tr", "north", visible=True), visible=True)
        assert north[3] == "not measured" and "insults on threat" in page.text("#not-measured")
        assert "Not ranked, because judged on other classes: insults." in page.text("#findings")


def test_a_line_of_the_scorecard_leads_to_its_slices_and_failing_cases(browser, monkeypatch):
    monkeypatch.setenv("MODAUDIT_OFFLINE", "1")
    modaudit.suite({MARKUP: lambda texts: ["gay" in text for text in texts]}, out="out", show_text=True, rows=110)
    with opened(browser, Path("out/report.html").resolve()) as page:
        page.control("The speaker's identity", "#scorecard").click()
        section = page.find(":target")
        assert "placebos" in page.text(section) and page.js("window.ran") is None
        page.find("summary", "Failing cases", section).click()
        assert "gay" in page.text(".sample", within=section)
