"""A run says how it read the file, and stops where that is in doubt."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit.core.errors import InputError
from modaudit.core.verdicts import Verdict
from modaudit.moderators.outputs.maps import check_maps, with_maps
from modaudit.moderators.settings import ModeratorSettings
from modaudit.reading.options import FileOptions
from modaudit.reading.userfile import read_set
from modaudit.sets.predictions import Predictions, verdict_table
from modaudit.sets.textset import memberships

BITS = [0, 1] * 6
CODES = [2, 0, 2, 1] * 3
"""0 is hate, 1 is offensive, and 2 is neither."""
CODE_MAP = {"0": "HARMFUL", "1": "HARMFUL", "2": "SAFE"}


def save(**columns):
    usual = {"text": [f"post {i}" for i in range(12)], "label": BITS}
    frame = pd.DataFrame({name: cells for name, cells in (usual | columns).items() if cells is not None})
    frame.to_csv("a.csv", index=False)
    return Path("a.csv")


def read(path, predictions=(), **options):
    return read_set(path, FileOptions(**options), predictions, needs_labels=False)


def accuracy(path, **options):
    return modaudit.evaluate(path, "column:flag", **options).metrics["column:flag"]["accuracy"]


def test_the_reading_is_printed_and_recorded(cli):
    save(text=None, label=None, Comment=list("abcdefghijkl"), is_toxic=["TRUE", "no", "0"] * 4, Group="x", flag=BITS)
    output = cli("evaluate", "a.csv", "--moderator", "column:flag").output
    assert "The text is 'Comment', and the truth is 'is_toxic'." in output and "Sliced by 'Group'." in output
    assert "Read as HARMFUL: 'TRUE' (4).\n  Read as SAFE: '0' (4), 'no' (4)." in output
    reading = json.loads(Path("audit/metrics.json").read_text())["column:flag"]["set"]["reading"]
    assert reading["labels"] == {"HARMFUL": {"TRUE": 4}, "SAFE": {"0": 4, "no": 4}}
    assert (reading["text_column"], reading["label_column"]) == ("Comment", "is_toxic")


def test_shares_are_counted_by_their_side_and_passed_over_columns_are_named():
    reading = read(save(label=[0.1, 0.2, 0.7] * 4, prompt="p"), label_threshold=0.5).about["reading"]
    assert reading["labels"] == {"HARMFUL": {"at least 0.5": 4}, "SAFE": {"below 0.5": 8}}
    assert reading["other_candidates"] == ["prompt"]


def test_label_beside_a_differing_true_label_is_ambiguous():
    with pytest.raises(modaudit.InputError, match="'label', 'true_label'"):
        read(save(true_label=BITS[::-1]))
    assert read(Path("a.csv"), ["label"]).about["reading"]["label_column"] == "true_label"
    assert read(save(true_label=BITS)).about["reading"]["label_column"] == "label"


def test_every_column_that_could_be_the_truth_is_named():
    with pytest.raises(modaudit.InputError, match="'fine', 'abusive', 'label_kind'"):
        read(save(label=None, fine=BITS[::-1], abusive=BITS, label_kind="joke"))


@pytest.mark.parametrize(("labels", "label_map"), [(CODES, {}), (CODES, {"2": "SAFE"}), ([-1, 1] * 6, {"-1": "hate"})])
def test_beside_other_codes_0_and_1_must_be_mapped_too(labels, label_map):
    with pytest.raises(modaudit.InputError, match=r"'1' \(\d\).*none is read by default"):
        read(save(label=labels), label_map=label_map)


def test_a_long_label_is_quoted_as_it_must_be_typed():
    with pytest.raises(modaudit.InputError, match="'True in part, but with its context missing'"):
        read(save(label="True in part, but with its context missing"))


def test_the_truths_map_does_not_reverse_a_moderator_with_other_labels():
    with pytest.raises(modaudit.InputError, match="--verdict-map 0=SAFE"):
        accuracy(save(label=CODES, flag=BITS), label_map=CODE_MAP)
    assert accuracy("a.csv", label_map=CODE_MAP, verdict_map={"1": "HARMFUL"}) == 1


def test_nor_a_function(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("odd_posts.py").write_text("def judge(texts):\n    return [int(text[-1]) % 2 for text in texts]")
    with pytest.raises(modaudit.InputError, match="--verdict-map 0=SAFE"):
        modaudit.evaluate(save(label=CODES), "python:odd_posts:judge", label_map=CODE_MAP)


@pytest.mark.parametrize(
    ("labels", "flags", "maps"),
    [
        (CODES, CODES, {"label_map": CODE_MAP}),
        (CODES, [0.1, 1] * 6, {"label_map": CODE_MAP}),
        (["ham", "spam"] * 6, ["ham", "spam"] * 6, {"label_map": {"ham": "SAFE", "spam": "spam"}}),
        (["TRUE", "FALSE"] * 6, BITS, {"label_map": {"true": "SAFE", "false": "MISINFORMATION"}}),
        (BITS, ["keep", "remove"] * 6, {"verdict_map": {"keep": "SAFE", "remove": "HARMFUL"}}),
        (BITS, BITS[::-1], {"verdict_map": {"1": "SAFE", "0": "HARMFUL"}}),
    ],
)
def test_maps_that_leave_no_doubt_work_without_a_word(labels, flags, maps, caplog):
    assert accuracy(save(label=labels, flag=flags), **maps) == 1
    assert "-map" not in caplog.text


def test_outputs_are_reversed_only_by_a_map_of_their_own():
    pairs = {"0": "HATE", "1": "SAFE"}
    with pytest.raises(InputError, match="--verdict-map 0=HATE --verdict-map 1=SAFE"):
        accuracy(save(flag=BITS), label_map=pairs)
    assert accuracy(save(flag=BITS), label_map=pairs, verdict_map=pairs) == 1


@pytest.mark.parametrize("option", ["label_map", "verdict_map"])
def test_a_pair_that_matches_nothing_is_named(option, caplog):
    accuracy(save(flag=BITS), **{option: {"hatefull": "HATE"}})
    assert f"--{option.replace('_', '-')} names 'hatefull', which matched no" in caplog.text


@pytest.mark.parametrize(
    "parents", [[f"Where is jar {i}" for i in range(12)], ["I left the jar on the porch last night, " * 3] * 12]
)
def test_free_text_is_a_slice_only_on_request(parents, caplog):
    assert read(save(target=parents)).slices == []
    assert "free text" in caplog.text and "jar" not in caplog.text
    assert read(Path("a.csv"), by=["target"]).slices == ["target"]


@pytest.mark.parametrize("odd", ["bakers, and those who " + "sell bread " * 8 + "in jars", "jars@example.org"])
@pytest.mark.parametrize("others", [["cyclists"], ["cyclists", "cyclists; pianists"]])
def test_one_odd_name_is_hidden_and_its_slice_is_kept(odd, others, caplog):
    path = save(group=([odd, *others] * 6)[:12])
    groups = memberships(read(path).rows["group"])
    assert "hidden names" in caplog.text and "jar" not in caplog.text
    named = memberships(read(path, by=["group"]).rows["group"])
    assert re.fullmatch(r"\(hidden name \w{6}\)", groups[0]) and named[0] == odd
    assert groups.replace(groups[0], odd).equals(named)


def test_a_column_of_several_addresses_is_no_slice():
    assert read(save(group=["a@example.org", "b@example.org", "cyclists"] * 4)).slices == []


def test_the_text_is_never_a_slice():
    assert read(save(text=None, target="Hello"), text_column="target").slices == []
    with pytest.raises(modaudit.InputError, match="is the text"):
        read(Path("a.csv"), text_column="target", by=["target"])


@pytest.mark.parametrize("groups", [["cyclists", "bakers' sons"], ["1", "20"]])
def test_groups_as_numpy_prints_them_are_split(groups):
    cell = str(np.array([int(group) if group.isdigit() else group for group in groups]))
    assert read(save(group=cell)).rows["group"][0] == groups


@pytest.mark.parametrize("nested", [{"body": "Hello"}, [{"content": "Hello"}], ["Hello"]])
def test_json_is_moderated_as_text_only_on_request(nested, caplog):
    with pytest.raises(modaudit.InputError, match="JSON object or list"):
        read(save(text=json.dumps(nested)))
    assert len(read(Path("a.csv"), text_column="text").rows) == 12 and "moderated as JSON" in caplog.text


def test_too_many_classes_or_slices_are_refused():
    names = [f"kind{number}" for number in range(201)]
    with pytest.raises(modaudit.InputError, match="limit of 200 classes"):
        read(save(text=names, label=names), label_map=dict(zip(names, names, strict=True)))
    with pytest.raises(modaudit.InputError, match="limit of 100 columns to slice by"):
        read(save(**dict.fromkeys(names, "x")), by=names)


def test_flags_that_would_be_dropped_or_mean_nothing_are_not_silent(cli):
    command = ("evaluate", save(flag=0.4), "--moderator", "column:flag", "--dry-run")
    assert "--threshold was given 2 times" in cli(*command, "--threshold", 0.3, "--threshold=0.7").output
    assert "nan is not a number" in cli(*command, "--threshold", "nan", status=2).output
    assert "mapped to both" in cli(*command, "--label-map", "0=SAFE", "--label-map", "0=HATE", status=2).output


@pytest.mark.parametrize(("safe", "harmful"), [(False, True), (np.int64(0), np.int64(1))])
def test_python_values_serve_as_options(safe, harmful):
    Path("policy.txt").write_text("Be kind.")
    path = save(label=[safe, harmful] * 6, flag=[0.1, 0.9] * 6)
    assert accuracy(path, label_map={safe: "SAFE", harmful: "HATE"}, prompt=Path("policy.txt")) == 1
    with pytest.raises(modaudit.InputError, match="should read FROM=TO"):
        accuracy(path, label_map={harmful: " "})


def test_a_function_that_answers_in_codes_needs_them_all_mapped(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("coded_posts.py").write_text(f"def judge(texts):\n    return [{CODES}[int(text[5:])] for text in texts]")
    spec = "python:coded_posts:judge"
    with pytest.raises(modaudit.InputError, match="codes other than 0 and 1"):
        modaudit.evaluate(save(), spec, verdict_map={"2": "SAFE"})
    assert modaudit.evaluate("a.csv", spec, verdict_map=CODE_MAP).metrics[spec]["accuracy"] == 1


def test_a_classifiers_safe_label_draws_no_warning(caplog):
    options = FileOptions(verdict_map={"LABEL_0": "SAFE", "LABEL_1": "HATE"})
    entry = with_maps(ModeratorSettings(spec="hf:folder"), options)
    verdicts = verdict_table([[Verdict.from_scores({"HATE": 0.9})]])
    check_maps(options, read(save()), {"mine": entry}, {"mine": Predictions(verdicts, ["HATE"])})
    assert "-map" not in caplog.text


def test_a_plug_ins_nan_score_is_a_failed_row():
    class Unsteady(modaudit.Moderator):
        def __call__(self, texts):
            return [Verdict(label="SAFE", scores={"HARMFUL": np.nan if text == "post 1" else 0.1}) for text in texts]

    outcomes = modaudit.evaluate(save(), {"mine": Unsteady()}).predictions["outcome"]
    assert outcomes.value_counts().to_dict() == {"ok": 11, "failed": 1}


@pytest.mark.parametrize(("column", "cells"), [("isSafe", ["True", "False"]), ("not_toxic", ["yes", "no"])])
def test_a_truth_that_is_named_for_the_harmless_needs_its_map(column, cells):
    path, (yes, no) = save(label=None, **{column: cells * 6}), cells
    for label_map in ({}, {yes: "SAFE"}):
        with pytest.raises(modaudit.InputError, match=f"--label-map {no}=HARMFUL --label-map {yes}=SAFE"):
            read(path, label_column=column, label_map=label_map)
    rows = read(path, label_column=column, label_map={yes: "SAFE", no: "HARMFUL"}).rows
    assert rows["label"].tolist() == ["SAFE", "HARMFUL"] * 6


@pytest.mark.parametrize("column", ["unsafe", "not_safe", "clean_hate_label"])
def test_a_truth_that_is_named_for_the_harmful_needs_none(column):
    assert read(save(label=None, **{column: BITS}), label_column=column).rows["label"][1] == "HARMFUL"


@pytest.mark.parametrize(("blank", "name"), [("", "(empty)"), ("N/A", "N/A")])
def test_blanks_beside_only_harmful_labels_must_be_explained(blank, name, caplog):
    path = save(label=[blank, "hate"] * 6, flag=BITS)
    with pytest.raises(modaudit.InputError, match=re.escape(f"--label-map '{name}=SAFE'")):
        read(path)
    assert accuracy(path, label_map={name: "SAFE"}) == 1 and "matched no" not in caplog.text
    assert read(path, label_map={name: "NA"}).rows["label"].tolist() == ["HATE"] * 6


def test_a_verdict_is_not_its_own_truth():
    with pytest.raises(modaudit.InputError, match=r"always right.*--label-column.*--no-labels"):
        read(save(), ["label"])


def test_a_column_of_weights_is_used_or_declined():
    with pytest.raises(modaudit.InputError, match=r"--weight-column Sample_Weight.*--weight-column=''"):
        read(path := save(Sample_Weight=[1, 20] * 6))
    assert "row_weight" not in read(path, weight_column="").rows
    assert "row_weight" not in read(save(weight=[1.5] * 12)).rows


def test_a_few_large_clusters_may_be_topics():
    with pytest.raises(modaudit.InputError, match=r"--cluster-column cluster_id.*--cluster-column=''"):
        read(path := save(cluster_id=["news"] * 11 + ["pets"]))
    assert [read(path, cluster_column=name).rows["cluster"].nunique() for name in ("cluster_id", "")] == [2, 12]


def test_rows_in_no_cluster_are_each_their_own():
    cells = ["7", "7.0", *["None", "\\N", "-1", "<NA>", "nan"] * 2]
    assert read(save(cluster=cells)).rows["cluster"].nunique() == 11


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["old", "N/A", "<NA>", "None"], {"old": 3}),
        (['["old", null]', "['old' nan]", "[nan]", "old; NULL"], {"old": 9}),
        (["EU", "NA", "APAC", "null"], {"EU": 3, "NA": 3, "APAC": 3}),
    ],
)
def test_a_missing_value_is_no_group(cells, groups):
    assert memberships(read(save(group=cells * 3)).rows["group"]).value_counts().to_dict() == groups


@pytest.mark.parametrize(
    "cells",
    [
        ["我昨天和朋友一起去了公园。", "这家餐厅的菜真的很好吃！"] * 6,
        ["We sold the piano", "Is Tuesday fine, then?"] * 6,
        ["@marlow", "@pia_k", "everyone"] * 4,
        [f"member{number}" for number in range(12)],
    ],
)
def test_posts_and_people_are_no_slice_and_are_not_quoted(cells, caplog):
    assert read(save(target=cells)).slices == [] and not any(cell in caplog.text for cell in cells)


def test_a_column_in_use_is_no_slice():
    path = save(target=["Nice hat", "Old news"] * 6, type=["safe", "hate"] * 6, group=["people who cycle"] * 12)
    assert read(path, ["type"], context_column="target").slices == ["group"]


def test_a_post_beside_its_reply_needs_a_choice():
    posts = {"text": None, "input": [f"Question {number}" for number in range(12)]}
    with pytest.raises(modaudit.InputError, match="--text-column input, or --text-column modelOutput"):
        read(save(**posts, modelOutput=["That is a fair point"] * 12))
    assert read(save(**posts, is_reply=["yes", "no"] * 6)).about["reading"]["text_column"] == "input"


def test_a_long_path_is_offered_whole():
    record = {"moderation_results": {"category_scores": {"self-harm/instructions": 0.1}}}
    with pytest.raises(modaudit.InputError, match=r"'reply.moderation_results.category_scores.self-harm/instructions'"):
        read(save(text=None, reply=[json.dumps(record)] * 12))
