"""The report, in headless Chromium and Firefox with no network."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import modaudit
from modaudit.cli import main

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> **bold** [a](b)"
LONG = "a-moderator-whose-name-is-longer-than-any-legend-has-room-for"
OPEN_ALL = "document.querySelectorAll('details').forEach((e) => (e.open = true))"


def _posts():
    """`model` scores harmless posts about the first group higher, and `noisy` is much worse."""
    rng, rows = np.random.default_rng(0), 600
    label, group = rng.integers(2, size=rows), rng.choice(["north", "south", "=1+1", MARKUP], rows)
    model = rng.normal(0.3 + 0.4 * label + 0.2 * ((group == "north") & (label == 0)), 0.12).clip(0, 1)
    frame = pd.DataFrame({"id": [f"p{n}" for n in range(rows)], "label": label, "group": group, "model": model})
    frame["noisy"] = (model + rng.normal(0, 0.3, rows)).clip(0, 1)
    return frame.assign(
        text=[f"Private words {n} {MARKUP}" for n in range(rows)], language=rng.choice(["en", "de"], rows)
    )


POSTS = _posts()


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """A folder with a report of each kind, each in a folder of its own."""
    folder = tmp_path_factory.mktemp("pages")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MODAUDIT_CACHE", str(folder / "cache"))
        patch.setenv("MODAUDIT_OFFLINE", "1")
        Path("params.yaml").write_text("measure: {draws: 50}")
        modaudit.evaluate(POSTS, "column:model").save("one", show_text=True)
        modaudit.evaluate(POSTS, "column:noisy", fit_threshold="fpr=0.1").save("fitted")
        modaudit.evaluate(POSTS, {"model": "column:model", LONG: "column:noisy", MARKUP: "column:noisy"}).save("rivals")
        harms = POSTS.rename(columns={"label": "insult", "model": "insult_a", "noisy": "insult_b"})
        moderators = ["column:{category}_a", "column:{category}_b"]
        modaudit.evaluate(harms, moderators, category=["insult"], by=["group"]).save("categories")
        modaudit.suite({MARKUP: lambda texts: ["gay" in text for text in texts]}, out="suite", show_text=True, rows=110)
        assert CliRunner().invoke(main, ["diff", "one", "fitted", "--out=diff"]).exit_code == 0
    return {kind.name: kind / "report.html" for kind in folder.iterdir()}


def test_the_four_answers_fit_the_first_screen_and_nothing_is_wider_than_a_phone(browser, pages):
    with browser.open(pages["one"], 1280, 720) as page:
        questions = ["Can I rely on it?", "Whom does it fail?", "How sure is that?", "What do I do next?"]
        assert page.texts(".card h3") == questions
        assert page.js("document.querySelector('.cards').getBoundingClientRect().bottom") < 720
    with browser.open(pages["rivals"], 375, 667) as page:
        assert page.text(".headline").startswith("model is the best of the 3 moderators at scoring harmful posts above")
        page.js(OPEN_ALL)
        page.find("#curves svg")
        page.wait("[...document.querySelectorAll('.scroll, .legend')].every((e) => e.scrollWidth <= e.clientWidth)")
        assert page.js("document.documentElement.scrollWidth") == 375
        assert page.texts(".legend span") == ["model", LONG, MARKUP] and page.js("window.ran") is None
        page.find("#groups .stacked th .term", "Recall", visible=True).click()
        assert page.text("#meaning").startswith("Of the harmful posts")
        assert page.js("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize(("kind", "width"), [("one", 1200), ("diff", 375), ("suite", 1200)])
def test_axe_finds_no_fault_in_the_page_or_in_a_list_of_posts(browser, pages, kind, width):
    with browser.open(pages[kind], width) as page:
        page.js(OPEN_ALL)
        assert page.accessibility_faults() == []
        page.find("#whom [data-rows]").click()
        assert page.all("#rows li", visible=True) and page.js("window.ran") is None
        if kind == "one":
            assert page.accessibility_faults() == []


def test_the_keyboard_alone_explains_a_term_and_goes_from_a_finding_to_its_posts(browser, pages):
    wrong = POSTS.query("group == 'north' and label == 0 and model >= 0.5").sort_values("model", ascending=False)
    with browser.open(pages["one"]) as page:
        page.tab_to(page.find("#rely .term", "likely"))
        page.press("ENTER")
        assert "confidence interval" in page.text("#meaning")
        page.press("ESCAPE")
        assert page.text("#meaning") == ""

        page.tab_to(link := page.find("#whom [data-rows]"))
        page.press("ENTER")
        assert page.texts("#rows li code") == wrong["id"].tolist()
        assert f"flagged, score {wrong['model'].iloc[0]:.6g}" in page.text("#rows li")
        sample = page.find("#rows .sample")
        assert page.text(sample) == wrong["text"].iloc[0] and sample.value_of_css_property("filter") == "blur(6px)"
        page.press("WORDS 1", "TAB", "SPACE", "TAB", "ENTER")
        matching = wrong["id"][wrong["text"].str.contains("words 1")].tolist()
        assert page.texts("#rows li code") == page.find("#rows textarea").get_property("value").split() == matching
        assert page.find("#rows .sample").value_of_css_property("filter") == "none"
        page.press("ESCAPE")
        assert page.js("document.activeElement === arguments[0]", link) and not page.all("img")


def test_a_threshold_can_be_typed_and_shows_precision_and_counts(browser, pages):
    def assert_shows(threshold):
        flagged = POSTS["label"][POSTS["model"] >= threshold]
        caught, alarms, precision = page.texts(".figures > div")
        assert f"Flags {flagged.sum()} of the {POSTS['label'].sum()} harmful posts" in caught
        assert f"Flags {(flagged == 0).sum()} of the" in alarms
        assert f"{100 * flagged.mean():.1f} (" in precision and f"{flagged.sum()} of the {len(flagged)} f" in precision
        return (flagged == 0).sum() / (POSTS["label"] == 0).sum()

    with browser.open(pages["one"]) as page:
        field = page.find("input.stop")
        page.fill(field, "0.63")
        assert assert_shows(0.63) > 0 and page.text(".outcome") == ""
        page.fill(field, "0.7777777")
        assert_shows(float(re.fullmatch(r"0.7777777 was not measured.*: (.*)\.", page.text(".outcome"))[1]))
        page.fill(page.control("Target in percent", "#threshold"), "10")
        assert 0.09 < (rate := assert_shows(float(field.get_property("value")))) <= 0.1
        assert "--fit-threshold 'fpr<=0.1'" in page.text("#threshold")
        assert page.texts(".extreme")[-1].startswith("Highest of the larger groups: north,")
        page.tab_to("[type=range]")
        page.press("ARROW_LEFT")
        assert rate <= assert_shows(float(field.get_property("value"))) < rate + 0.02
        page.find(".sides table:last-child a", "north").click()
        harmless = POSTS.query("group == 'north' and label == 0").sort_values("model", ascending=False, kind="stable")
        assert page.texts("#rows li code") == harmless["id"].tolist()
    with browser.open(pages["fitted"]) as page:
        assert "--fit-threshold" not in page.text("main") and "was fitted on other posts" in page.text("#threshold")


def test_paper_has_every_row_of_a_table_and_a_list_of_posts_as_it_was_searched(browser, pages):
    def printed():
        return "".join("".join(page.sheets()).split())

    with browser.open(pages["one"]) as page:
        assert page.all("#groups tr[hidden]")
        last = page.js("[...document.querySelectorAll('.scroll tbody tr')].map((row) => row.lastChild.textContent)")
        text = printed()
        assert [cell for cell, times in Counter(last).items() if text.count("".join(cell.split())) < times] == []
        assert "Scoresagainstthetruth" in text and not page.all("#curves[open]")

        page.find("#groups td a", "south").click()
        page.press("words 2")
        texts = POSTS["text"][(POSTS["group"] == "south") & POSTS["text"].str.contains("words 2")]
        text = printed()
        # A blurred text would be printed as a picture, and not be found.
        assert f"Onlythe{len(texts)}thatmatch" in text and text.count("Privatewords2") == len(texts) > 20
        assert "CanIrely" not in text


def test_the_record_prints_on_one_page(browser, pages):
    record = MarkdownIt().enable("table").render(pages["rivals"].with_name("record.md").read_text())
    Path("record.html").write_text(f"<!doctype html><meta charset=utf-8><body style='font: 10pt sans-serif'>{record}")
    with browser.open("record.html") as page:
        (sheet,) = page.sheets()
    assert "model is the best of the 3 moderators" in sheet


def test_the_grid_of_categories_has_one_scale_and_a_table_is_saved_with_no_formula(browser, pages):
    with browser.open(pages["categories"]) as page:
        cells = page.js(
            """[...document.querySelectorAll('#categories tr')]
            .filter((row) => row.cells[2].textContent == 'False positives')
            .flatMap((row) => [...row.querySelectorAll('[style]')].map((cell) => [row.cells[0].textContent,
              parseFloat(cell.textContent), getComputedStyle(cell).backgroundColor.match(/[\\d.]+/g)[3]]))"""
        )
        depths = [float(depth) for _, _, depth in sorted(cells, key=lambda cell: cell[1])]
        assert {name for name, *_ in cells} == {"a", "b"} and depths == sorted(depths) and depths[-1] > 2 * depths[0]
        saved = page.download(page.find("#categories [data-ending=csv]").click)
        values = {cell for row in csv.reader(io.StringIO(saved.read_text("utf-8-sig"))) for cell in row}
        assert saved.name == "category-grid.csv" and {"'=1+1", MARKUP} <= values and "=1+1" not in values


def test_a_check_of_the_suite_and_a_loss_in_a_diff_lead_to_their_posts(browser, pages):
    with browser.open(pages["suite"]) as page:
        page.find("#scorecard td a", "The speaker's identity").click()
        assert "placebos" in page.text(":target")
        page.find(":target [data-rows]").click()
        assert all("gay" in text for text in page.texts("#rows p:not(.note) .sample"))
        ids = page.texts("#rows li code")
        assert ids and set(ids) <= set(pd.read_parquet(pages["suite"].with_name("predictions.parquet"))["id"])
    with browser.open(pages["diff"]) as page:
        assert "“noisy” is worse in some ways" in page.text(".headline")
        page.find("#next [data-rows]").click()
        flipped = pd.read_csv(pages["diff"].with_name("flipped.csv")).query("change == 'broken'")
        assert sorted(page.texts("#rows li code")) == sorted(flipped["id"])
        assert "--show-text adds them" in page.text("#rows") and "Private" not in pages["diff"].read_text()
