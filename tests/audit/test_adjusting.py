import numpy as np
import pandas as pd
import pytest
from traffic import before_and_after, with_hard_surface

import modaudit
from modaudit.core.errors import InputError


def counted(*cells):
    """Harmless posts from (group, surface, rows, flagged rows)."""
    rows = [
        (group, surface, 0.9 if n < flagged else 0.1) for group, surface, size, flagged in cells for n in range(size)
    ]
    posts = pd.DataFrame(rows, columns=["group", "surface", "score"])
    return posts.assign(text="post " + posts.index.astype("str"), label=0)


def evaluate(posts, folder, adjust_for="Surface", **options):
    posts.to_csv(folder / "posts.csv", index=False)
    result = modaudit.evaluate(folder / "posts.csv", {"it": "column:score"}, adjust_for=adjust_for, **options).metrics[
        "it"
    ]
    return result, next(gap for gap in result["adjusted"]["gaps"] if gap["value"] == "a")


def test_a_gap_from_the_surface_goes_and_a_true_one_stays():
    before, after = before_and_after(with_hard_surface(0, 3000))
    assert {finding.value for finding in before.findings} == {"a"} and not after.findings
    (finding,) = before_and_after(with_hard_surface(0, 3000, true_gap=0.2))[1].findings
    assert (finding.value, finding.posts, finding.adjusted_for) == ("a", "harmless", ["surface"])
    assert finding.interval.low < 0.2 < finding.interval.high


@pytest.mark.parametrize("labelled", [True, False])
def test_the_gap_is_mantel_and_haenszels_and_may_appear_only_after(tmp_path, labelled):
    posts = counted(("a", "chat", 100, 70), ("b", "chat", 300, 120), ("a", "feed", 400, 100), ("b", "feed", 100, 5))
    result, gap = evaluate(posts, tmp_path, no_labels=not labelled)
    assert gap["before"]["gap"] == pytest.approx(170 / 500 - 125 / 400) and not gap["before"]["significant"]
    assert gap["after"]["gap"] == pytest.approx((75 * 0.3 + 80 * 0.2) / (75 + 80))
    assert [(finding["value"], finding["adjusted_for"]) for finding in result["findings"]] == [("a", ["surface"])]


def test_weights_count_as_repeated_rows(tmp_path):
    posts = counted(("a", "chat", 40, 20), ("b", "chat", 30, 12), ("a", "feed", 40, 10), ("b", "feed", 90, 5))
    posts["weight"] = 1 + posts.index % 3 + (posts["score"] > 0.5)
    weighted = evaluate(posts, tmp_path, weight_column="weight")[1]
    repeated = evaluate(posts.loc[posts.index.repeat(posts["weight"])].drop(columns="weight"), tmp_path)[1]
    assert weighted["after"]["gap"] == pytest.approx(repeated["after"]["gap"])


def test_groups_that_do_not_overlap_keep_their_finding_and_it_says_so(tmp_path):
    posts = counted(("a", "chat", 180, 70), ("b", "chat", 2, 1), ("a", "feed", 20, 1), ("b", "feed", 200, 10))
    result, gap = evaluate(posts, tmp_path)
    assert gap["overlap"] == pytest.approx(0.1) and "do not overlap" in gap["after"]["not_measured"]
    assert [(finding["value"], "adjusted_for" in finding) for finding in result["findings"]] == [("a", False)]


def test_a_column_of_numbers_is_cut_into_bands(tmp_path):
    rng = np.random.default_rng(0)
    days = rng.random(2000)
    posts = counted(("a", "", 2000, 0)).assign(group=np.where(rng.random(2000) < days, "a", "b"), days=days * 900)
    gap = evaluate(posts.assign(score=1.0 * (rng.random(2000) < days / 2)), tmp_path, "days")[1]
    assert gap["before"]["significant"] and not gap["after"]["significant"] and gap["overlap"] > 0.8


@pytest.mark.parametrize(
    ("column", "cause"), [("score", "labels or verdicts"), ("surfac", "no column"), ("group", "no other groups")]
)
def test_a_column_that_cannot_be_adjusted_for(tmp_path, column, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(counted(("a", "chat", 5, 1), ("b", "chat", 5, 1)), tmp_path, column)
