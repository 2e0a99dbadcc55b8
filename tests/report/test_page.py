"""The report, in headless Chromium with no network."""

import csv
import io
import json
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from programs import program

import modaudit
from modaudit.report.exports import ReportTable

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
    page.wait_for_function("[...document.querySelectorAll('.chart, .charts > div')].every(c => c.querySelector('svg'))")
    yield page
    context.close()
    assert problems == []


@pytest.mark.parametrize("width", [1200, 375])
def test_the_page_draws_offline_and_fits_the_screen(browser, width):
    with opened(browser, report(posts()), width) as page:
        assert page.locator("svg.marks").count() == 7
        assert page.evaluate("document.documentElement.scrollWidth") == width
        first = page.locator("#findings li").first.inner_text()
        assert re.match(r"It flags \d+% of harmless posts about the group “north”\.\s+\d+ to \d+%, \d+ rows", first)
        page.get_by_label("Slice").first.select_option("group × language")
        page.wait_for_selector("svg >> text=north × de")


def test_the_slider_shows_what_each_group_loses(browser):
    with opened(browser, report(posts())) as page:
        page.get_by_label("Threshold").fill("0")
        page.wait_for_function(
            "document.querySelectorAll('[data-panel=threshold] path[fill=\"#d9730d\"]').length === 3"
        )
        assert page.locator("output").inner_text() == "0.00"


def test_names_and_texts_stay_text_in_the_page_and_its_exports(browser):
    frame = posts(groups=(MARKUP, "=1+1", "plain")).assign(text=lambda rows: MARKUP + rows["text"])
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
            page.locator("[data-table$=slices] [data-ending=csv]").click()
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
    exports = ReportTable("t", ["Name", "Rate"], [["a|b_c & 5% \\input{x}", "-1"], ["@x", 2]]).exports()
    assert r"a\textbar{}b\_c \& 5\% \textbackslash{}input\{x\} & -1 \\" in exports["tex"]
    assert r"| a\|b\_c &amp; 5% \\input{x} | -1 |" in exports["md"]
    assert exports["csv"].splitlines()[1:] == ["a|b_c & 5% \\input{x},-1", "'@x,2"]


def test_a_file_with_no_labels_gets_flag_rates_and_disputed_texts(browser):
    frame = posts(groups=(MARKUP, "south", "east")).assign(other=0.1).drop(columns="label")
    with opened(browser, report(frame, ["column:model", "column:other"], show_text=True), width=390) as page:
        assert page.locator(".claim").all_inner_texts()[0].startswith("It flags posts about the group “<script>")
        assert page.locator("[data-panel=groups] svg").count() == 2
        assert "Flag rate" in page.locator("[data-panel=groups] .chart").last.inner_text()
        assert "Where they disagree" in page.inner_text("main") and "Accuracy" not in page.inner_text("main")
        assert page.locator(".errors li").first.inner_text().count("flagged by column:model") == 1
        assert page.evaluate("window.ran") is None


def test_a_damaged_copy_of_the_charting_library_is_not_used():
    whole = report(posts(20)).read_text()
    (copy,) = Path(".cache/charts").iterdir()
    copy.write_bytes(copy.read_bytes()[:-100])
    assert report(posts(20)).read_text() == whole
