from dataclasses import replace

import numpy as np
from audits import make_set

from modaudit.sets.splits import sample_set, split_set, without_leaks


def split(text_set, seed=0):
    return split_set(text_set, train=0.6, validation=0.2, seed=seed).rows


def test_a_split_takes_its_share_of_each_labels_clusters_and_cuts_none():
    rows = split(make_set([0] * 240 + [1] * 60, cluster=np.arange(300) // 3))
    assert rows.groupby("cluster")["split"].nunique().max() == 1
    assert rows[rows["label"] == "HATE"]["split"].value_counts().to_dict() == {
        "train": 36,
        "validation": 12,
        "test": 12,
    }
    assert rows["split"].value_counts().to_dict() == {"train": 180, "validation": 60, "test": 60}


def test_a_split_depends_on_the_seed_and_not_on_the_order_of_rows():
    text_set = make_set([0, 1] * 50)
    backwards = split(text_set.with_rows(text_set.rows[::-1]))
    assert backwards["split"].tolist()[::-1] == split(text_set)["split"].tolist()
    assert not split(text_set, seed=1)["split"].equals(split(text_set)["split"])


def test_texts_that_differ_in_case_or_spacing_stay_on_one_side():
    rows = split(make_set([0] * 100, text=[f"post {i}" for i in range(50)] + [f" POST  {i}" for i in range(50)]))
    assert rows["split"].tolist()[:50] == rows["split"].tolist()[50:]


def test_training_rows_that_another_set_tests_on_are_dropped():
    learned = make_set([0] * 4, text=["Seen", "new", "seen ", "seen"], split=["train", "train", "validation", "test"])
    tested = make_set([0], "other", text=["NEW"])
    cleaned, untouched = without_leaks([learned, tested])
    assert cleaned.rows["split"].tolist() == ["test"]
    assert untouched.rows.equals(tested.rows)


def test_a_sample_is_in_proportion_and_part_of_any_larger_one():
    text_set = make_set([0] * 150 + [1] * 50, target=["a", "b"] * 100)
    small, large = (sample_set(text_set, size, 0).rows for size in (40, 80))
    assert small.groupby(["label", "target"]).size().tolist() == [5, 5, 15, 15]
    assert set(small["id"]) < set(large["id"])
    assert len(sample_set(text_set, 999, 0).rows) == 200


def test_a_composed_set_is_sampled_by_whole_seeds():
    text_set = replace(make_set([1] * 40, seed=np.arange(40) // 4, speaker=list("abcd") * 10), varied="speaker")
    assert sample_set(text_set, 10, 0).rows["seed"].value_counts().tolist() == [4, 4]


def test_a_text_that_is_validated_on_is_not_trained_on():
    text_set = make_set([0] * 3, text=["Twice", "twice", "Once"], split=["train", "validation", "train"])
    assert without_leaks([text_set])[0].rows["text"].tolist() == ["twice", "Once"]
