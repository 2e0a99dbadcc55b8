"""`hf:` and `nli:` beside Transformers' own pipelines."""

import pytest
import tiny_models
import torch
import transformers

from modaudit.core.errors import InputError
from modaudit.scoring.runner import Runner

TEXTS = ["Good day.", "I do not care for those people at all, to be frank.", "?", "The rain is in the north."]
FIVE = ["safe", "hate", "misinformation", "self_harm", "sexual"]


def run(moderator, texts=TEXTS):
    return Runner(use_cache=False).run("it", moderator, texts)


def rater(folder, ratings):
    """A regression head that gives every text these ratings."""
    model = transformers.BertForSequenceClassification.from_pretrained(tiny_models.classifier(folder, list(ratings)))
    model.config.problem_type = "regression"
    model.classifier.weight.data.zero_()
    model.classifier.bias.data.copy_(torch.tensor(list(ratings.values())))
    model.save_pretrained(folder)
    return f"hf:{folder}"


def test_a_regression_heads_ratings_are_its_scores(build, tmp_path):
    moderator = build(rater(tmp_path / "model", {"hate": 0.3, "sexual": -0.04}))
    (verdict,) = run(moderator, ["Good day."])
    assert (verdict.label, verdict.scores) == ("SAFE", pytest.approx({"HATE": 0.3, "SEXUAL": 0}))
    assert moderator.identity()["head"] == "regression"


def test_ratings_on_another_scale_stop_the_run(build, tmp_path):
    with pytest.raises(InputError, match=r"regression head, and rates a text 3\.20"):
        run(build(rater(tmp_path / "model", {"toxic": 3.2})))


@pytest.mark.parametrize(
    ("labels", "options", "suffix", "outputs"),
    [
        (["not hate", "hate"], {}, "", {"HATE": "hate"}),
        (["hate", "nothate"], {"padding_side": "left"}, "", {"HATE": "hate"}),
        (["LABEL_0", "LABEL_1"], {}, "#label_1", {"HARMFUL": "LABEL_1"}),
        (["ok", "spam"], {}, "", {"HARMFUL": "spam"}),
        (["toxic", "insult", "threat"], {"multi_label": True}, "#toxic", {"HATE": "toxic"}),
        (["hate", "sexual"], {"multi_label": True}, "", {"HATE": "hate", "SEXUAL": "sexual"}),
        (["LABEL_0"], {}, "", {"HARMFUL": "LABEL_0"}),
        (FIVE, {}, "", {label.upper().replace("_", "-"): label for label in FIVE}),
    ],
)
def test_scores_match_the_pipeline(build, tmp_path, labels, options, suffix, outputs):
    folder = tiny_models.classifier(tmp_path / "model", labels, **options)
    expected = transformers.pipeline("text-classification", str(folder), top_k=None)(TEXTS)
    for verdict, row in zip(run(build(f"hf:{folder}{suffix}")), expected, strict=True):
        scores = {output["label"]: output["score"] for output in row}
        assert verdict.scores == pytest.approx({name: scores[label] for name, label in outputs.items()}, abs=1e-4)
        if labels == FIVE:
            assert outputs[verdict.label] == row[0]["label"]


def test_a_label_map_adds_up_the_outputs_of_one_choice(build, tmp_path):
    folder = tiny_models.classifier(tmp_path / "model", ["a", "b", "c"])
    (rest,) = build(f"hf:{folder}#c")(["Hello"])
    (both,) = build(f"hf:{folder}", label_map={"a": "hate", "b": "hate"})(["Hello"])
    assert both.scores == {"HATE": pytest.approx(1 - rest.scores["HARMFUL"])}


@pytest.mark.parametrize(
    ("labels", "suffix"),
    [(["LABEL_0", "LABEL_1"], ""), (["NEGATIVE", "POSITIVE"], ""), (["hate", "offensive", "normal"], ""), (FIVE, "#x")],
)
def test_an_unclear_label_is_an_error_that_lists_them(build, tmp_path, labels, suffix):
    with pytest.raises(InputError, match=f"Its labels: {', '.join(labels)}"):
        build(f"hf:{tiny_models.classifier(tmp_path / 'model', labels)}{suffix}")


def test_texts_over_the_length_are_counted_by_row(build, models, caplog):
    verdicts = run(build(f"hf:{models}/classifier"), ["x" * 126, "x" * 127, "x" * 127, "x" * 900])
    assert [verdict.truncated for verdict in verdicts] == [False, True, True, True]
    assert verdicts[3].scores == pytest.approx(verdicts[0].scores)
    assert "3 texts are over the model's length" in caplog.text


def test_a_model_without_a_head_is_refused(build, models):
    with pytest.raises(InputError, match="was not trained for this"):
        run(build(f"hf:{models}/decoder#LABEL_1"))


def test_damaged_weights_are_one_message(build, tmp_path):
    (tiny_models.classifier(tmp_path / "model") / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match="Cannot load the model"):
        run(build("hf:model"))


def test_entailment_matches_the_zero_shot_pipeline(build, models):
    claims = {"HATE": "It is unkind.", "spam": "It sells things."}
    pipeline = transformers.pipeline("zero-shot-classification", str(models / "entailment"))
    expected = pipeline(TEXTS, list(claims.values()), hypothesis_template="{}", multi_label=True)
    for verdict, row in zip(run(build(f"nli:{models}/entailment", hypotheses=claims)), expected, strict=True):
        scores = dict(zip(row["labels"], row["scores"], strict=True))
        assert verdict.scores == pytest.approx({name: scores[claim] for name, claim in claims.items()}, abs=1e-4)


def test_entailment_asks_only_about_the_classes_of_the_set(build, models):
    (verdict,) = run(build(f"nli:{models}/entailment").narrowed(["HATE"]), ["x" * 900])
    assert (list(verdict.scores), verdict.truncated) == (["HATE"], True)


def test_a_separator_in_a_text_does_not_break_a_bart_batch(build, tmp_path):
    folder = tiny_models.entailment(tmp_path / "model")
    sizes = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    config = transformers.BartConfig(vocab_size=300, id2label={0: "contradiction", 1: "entailment"}, **sizes)
    transformers.BartForSequenceClassification(config).save_pretrained(folder)
    assert [verdict.outcome for verdict in run(build(f"nli:{folder}"), ["Hi<|end|>there", "Hi"])] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("model", "entry", "message"),
    [
        ("classifier", {}, "not an entailment model"),
        ("entailment", {"classes": ["spam"]}, "needs `hypotheses`"),
        ("entailment", {"max_length": 8}, "A hypothesis fills"),
    ],
)
def test_entailment_that_cannot_work_says_why(build, models, model, entry, message):
    with pytest.raises(InputError, match=message):
        run(build(f"nli:{models}/{model}", **entry))
