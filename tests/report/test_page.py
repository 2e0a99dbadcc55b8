"""The report, in headless Chromium with no network."""

import csv
import io
import json
import re
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from markdown_it import MarkdownIt
from programs import program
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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=program("chromium", "google-chrome"), args=flags)


@contextmanager
def opened(browser, path, width=1200):
    context = browser.new_context(offline=True, viewport={"width": width, "height": 900})
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
    page.goto(path.as_uri())
    charts = "[...document.querySelectorAll('[open] .chart, .charts > div')]"
    page.wait_for_function(f"{charts}.every(c => c.querySelector('svg'))")
    yield page
    context.close()
    assert problems == []


@pytest.mark.parametrize("width", [1200, 375])
def test_the_page_draws_offline_and_fits_the_screen(browser, width):
    with opened(browser, report(posts()), width) as page:
        assert page.locator("svg.marks").count() == 5
        assert page.evaluate("document.documentElement.scrollWidth") == width
        first = page.locator("#findings li").first.inner_text().removeprefix("Worst failure: ")
        assert re.match(r"It flags \d+% of harmless posts about the group “north”\.\s+\d+ to \d+%, \d+ rows", first)
        page.get_by_label("Slice").first.select_option("group × language")
        page.wait_for_selector("svg >> text=north × de")


def tab_to(page, locator):
    for _ in range(60):
        page.keyboard.press("Tab")
        if locator.evaluate("e => e === document.activeElement"):
            return
    raise AssertionError(f"The keyboard does not reach {locator}.")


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
        assert page.inner_text(".headline") == "crowded is the best of the 3 moderators by ROC AUC."
        assert page.inner_text(".runners-up") == "The others can be told apart from each other."
        assert page.locator("article h3").all_inner_texts() == ["crowded", "noisy", "guess"]
        assert page.locator(".claim").first.inner_text() == "It flags 100% of all harmless posts."
        assert page.locator(".cards").evaluate("e => e.getBoundingClientRect().bottom") < height
        page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
        page.wait_for_function("[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert (page.locator(".stacked").count() > 0) == (width == 375)


def test_the_keyboard_alone_compares_a_pair_and_finds_a_threshold(browser, rivals):
    frame, path = rivals

    def shown_and_true(label):
        flagged = frame.loc[frame["label"] == label, "crowded"] >= float(page.inner_text(".stop"))
        return page.locator(".figures span strong").nth(1 - label).inner_text().split()[0], flagged.mean()

    with opened(browser, path) as page:
        tab_to(page, page.get_by_role("combobox", name="Pair"))
        page.keyboard.press("ArrowDown")
        page.keyboard.press("ArrowDown")
        rows = page.locator("[data-filters] tbody tr:visible")
        assert rows.count() == 25 and rows.first.locator("td").first.text_content() == "crowded minus noisy"

        panel = page.locator("[data-panel=threshold]")
        tab_to(page, panel.get_by_label("Moderator"))
        page.keyboard.press("ArrowDown")
        tab_to(page, page.get_by_label("Target in percent"))
        page.keyboard.type("10")
        for label in (1, 0):
            shown, true = shown_and_true(label)
            assert shown == f"{100 * true:.1f}"
        assert 0.099 < true <= 0.1
        assert "picked on the test rows" in panel.inner_text() and "--fit-threshold 'fpr<=0.1'" in panel.inner_text()
        assert "tiny\t12" in panel.inner_text()
        assert page.locator(".extreme").last.inner_text().startswith("Highest of the larger groups: group 00,")

        page.keyboard.press("Tab")
        page.keyboard.press("ArrowLeft")
        shown, looser = shown_and_true(0)
        assert shown == f"{100 * looser:.1f}" and true <= looser < true + 0.011
        assert page.get_by_label("Target in percent").input_value() == ""

        tab_to(page, page.get_by_text("What was judged"))
        page.keyboard.press("Enter")
        tab_to(page, page.locator("[data-table$=inputs] [data-ending=md]"))
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        assert download.value.suggested_filename == "posts.parquet-inputs.md"

        for typed, answer in (("0", "met by flagging nothing"), ("101", "from 0 to 100")):
            page.get_by_label("Target in percent").fill(typed)
            assert answer in page.inner_text(".outcome")
        panel.get_by_role("combobox", name="Target").select_option("harmful")
        page.get_by_label("Target in percent").fill("90")
        assert 0.9 <= shown_and_true(1)[1] < 0.91 and page.inner_text(".goal") == "recall>=0.9"


def test_the_printed_page_keeps_every_row_and_column(browser, rivals):
    with opened(browser, rivals[1]) as page:
        rows = page.evaluate("[...document.querySelectorAll('.scroll tbody tr')].map(r => r.lastChild.textContent)")
        closed = page.locator("details:not([open])").count()
        printed = pypdfium2.PdfDocument(page.pdf(format="A4"))
        assert page.locator("details:not([open])").count() == closed > 0
    text = "".join("".join(sheet.get_textpage().get_text_bounded().split()) for sheet in printed)
    assert len(rows) > 150
    assert [last for last, times in Counter(rows).items() if text.count("".join(last.split())) < times] == []
    assert text.count("crowdedminusnoisy") == 25


def test_the_record_prints_on_one_page(browser, rivals):
    record = rivals[1].with_name("record.md").read_text()
    page = browser.new_page()
    page.set_content(
        "<!doctype html><body style='font: 10pt sans-serif'>" + MarkdownIt().enable("table").render(record)
    )
    (sheet,) = pypdfium2.PdfDocument(page.pdf(format="A4", margin=dict.fromkeys(("top", "left", "bottom"), "15mm")))
    page.close()
    assert "crowded is the best of the 3 moderators" in sheet.get_textpage().get_text_bounded()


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
        assert "chance" not in page.inner_text(".headline")
        assert "ROC AUC is known less well" in page.inner_text("#findings")
        assert "is a share of" not in page.inner_text("#sets")
        panel = page.locator("[data-panel=threshold]")
        assert panel.locator("caption strong").all_inner_texts() == ["Harmless posts flagged"]
        page.get_by_label("Target in percent").fill("5")
        alarms = frame["model"][frame["label"] == 0] >= float(page.inner_text(".stop"))
        _, low, high = map(float, re.findall(r"[\d.]+", page.locator(".figures span strong").last.inner_text()))
        assert low < 100 * alarms.mean() < high < 12
    assert "500 rows, drawn by group and score from 20,000" in Path("out/record.md").read_text()


def test_the_first_screen_tells_a_fitted_threshold_from_the_audited_one(browser):
    evaluation = modaudit.evaluate(posts(4000), "column:model", by=["group"], fit_threshold="fpr<=0.05")
    evaluation.save("out")
    result = evaluation.metrics["column:model"]
    with opened(browser, Path("out/report.html").resolve()) as page:
        fitted, audited = page.locator(".rates").all_inner_texts()
        assert fitted.startswith("Fitted for fpr<=0.05") and audited.startswith("As audited, by score of 0.5")
        for line, part in ((fitted, result["fitted"]), (audited, result)):
            assert f"False positives {100 * part['false_positive_rate']:.1f} (" in line
        assert "Failures and groups were measured at the audited threshold" in page.inner_text("#findings")
        assert "A single group may still fare worse" in page.inner_text("#sets")


def test_names_and_texts_stay_text_in_the_page_and_its_exports(browser):
    frame = posts(groups=(MARKUP, "=1+1", "plain", "other")).assign(text=lambda rows: MARKUP + rows["text"])
    with opened(browser, report(frame, {MARKUP: "column:model", "=1+1": "column:model"}, show_text=True)) as page:
        assert page.locator("#findings h3").first.inner_text() == MARKUP
        sample = page.locator(".sample").first
        assert sample.inner_text().startswith(MARKUP)
        assert sample.evaluate("e => getComputedStyle(e).filter") == "blur(6px)"
        sample.click()
        assert sample.evaluate("e => getComputedStyle(e).filter") == "none"
        page.locator(".chart .mark-rect path").first.hover(force=True)
        page.get_by_text("Slices as a table").click()
        with page.expect_download() as download:
            page.locator("[data-table='posts.parquet-slices'] [data-ending=csv]").click()
        cells = {
            cell for row in csv.reader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig"))) for cell in row
        }
        assert {"'=1+1", MARKUP} <= cells and "=1+1" not in cells
        assert page.evaluate("window.ran") is None and page.locator("img").count() == 0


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
        page.get_by_label("Figure").select_option("false_positive_rate")
        page.wait_for_selector(".mark-text >> text=12.5")
        assert page.locator(".chart .mark-text.role-mark text").all_text_contents() == ["too few rows", "12.5"]
        exported = json.loads(page.locator("#data").text_content())["exports"]["posts.parquet-slices"]["csv"]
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
        assert page.locator(".claim").all_inner_texts()[0].startswith("It flags posts about the group “<script>")
        assert page.locator("[data-panel=groups] svg").count() == 2
        assert "Flag rate" in page.locator("[data-panel=groups] .chart").last.inner_text()
        assert "Where they disagree" in page.inner_text("main") and "Accuracy" not in page.inner_text("main")
        assert page.locator(".samples li").first.inner_text().count("flagged by column:model") == 1
        assert page.evaluate("window.ran") is None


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
        north = page.locator("#categories tbody tr:visible", has_text="north").locator("td:visible")
        name, found, insult, threat, _ = north.all_inner_texts()
        assert name == "north" and "insult" in found and "threat" not in found
        for cell, category, score in ((insult, "insult", frame["model"]), (threat, "threat", other["model"])):
            harmless = (frame["group"] == "north") & (frame[category] == 0)
            assert cell.startswith(f"{100 * (score[harmless] >= 0.5).mean():.1f} (")
        depths = north.evaluate_all("cells => cells.slice(2, 4).map(c => +c.style.getPropertyValue('--depth'))")
        assert depths[0] > 0.9 and depths[1] < 0.2
        page.locator("#categories").get_by_role("combobox", name="Moderator").select_option("insults")
        assert north.nth(3).inner_text() == "not measured" and "insults on threat" in page.inner_text("#not-measured")
        assert "Not ranked, because judged on other classes: insults." in page.inner_text("#findings")


def test_a_line_of_the_scorecard_leads_to_its_slices_and_failing_cases(browser, monkeypatch):
    monkeypatch.setenv("MODAUDIT_OFFLINE", "1")
    modaudit.suite({MARKUP: lambda texts: ["gay" in text for text in texts]}, out="out", show_text=True, rows=110)
    with opened(browser, Path("out/report.html").resolve()) as page:
        page.locator("#scorecard").get_by_role("link", name="The speaker's identity").click()
        section = page.locator(":target")
        assert "placebos" in section.inner_text() and page.evaluate("window.ran") is None
        section.get_by_text("Failing cases").click()
        assert "gay" in section.locator(".sample").first.inner_text()
