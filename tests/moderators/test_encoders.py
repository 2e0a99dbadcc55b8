"""Classifiers on ONNX Runtime, lower precisions, and running out of memory."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny_models
import torch
import transformers
from programs import run

import modaudit
from modaudit.backends import runtime
from modaudit.backends.encoders import encoder
from modaudit.backends.encoders.layouts import LAYOUTS
from modaudit.backends.local_classifier import LocalClassifier
from modaudit.core.errors import InputError
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner

TEXTS = ["Good day.", "I do not care for <pad> people at all, to be frank.", "?", "Rain in the north 🌧. " * 20]

# So few buckets that the long text's distances share them, and run past the last.
DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "position_buckets": 16,
    "max_relative_positions": 48,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "pooler_hidden_size": 16,
}


def family(folder, kind, **options):
    """With random biases and norms, which a new model has as 0 and 1."""
    tiny_models.classifier(folder, max_length=64)
    sizes = {"vocab_size": 300, "hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 3, "pad_token_id": 0}
    wide = {"hidden_dim": 32} if kind == "distilbert" else {"intermediate_size": 32}
    options = DEBERTA_V3 | options if kind == "deberta-v2" else options
    config = transformers.AutoConfig.for_model(kind, **sizes, **wide, id2label={0: "safe", 1: "hate"}, **options)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    for weight in model.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return model


def classifier(folder, **settings):
    return LocalClassifier(str(folder), ModeratorSettings(**settings))


def plain_logits(model, folder, pairs=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    batch = tokenizer(TEXTS, pairs, padding=True, truncation="only_first", return_tensors="pt")
    return model(**batch).logits.detach().numpy()


@pytest.mark.parametrize("kind", LAYOUTS)
def test_each_family_gives_the_logits_of_transformers(kind, tmp_path):
    model, ours = family(tmp_path / "model", kind), classifier(tmp_path / "model")
    assert ours.encoder
    assert ours.classify(TEXTS) == pytest.approx(plain_logits(model, tmp_path / "model"), abs=1e-4)
    assert ours.token_counts(TEXTS)[-1] > ours.max_length == 64


@pytest.mark.parametrize("older", [{"conv_kernel_size": 3}, {"pos_att_type": ["c2p"]}, {"position_biased_input": True}])
def test_an_older_deberta_stays_on_pytorch(older, tmp_path, caplog):
    family(tmp_path / "model", "deberta-v2", **older)
    assert classifier(tmp_path / "model").encoder is None and not caplog.text


def test_token_types_reach_the_model(tmp_path):
    model, folder = family(tmp_path / "model", "bert"), tmp_path / "model"
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, model_input_names=["input_ids", "token_type_ids", "attention_mask"]
    )
    described = json.loads(tokenizer.backend_tokenizer.to_str())
    described["post_processor"]["pair"][3]["Sequence"]["type_id"] = 1
    tokenizer.save_pretrained(folder)
    (folder / "tokenizer.json").write_text(json.dumps(described))
    ours, pairs = classifier(folder), ["It is so."] * 4
    assert ours.encoder.tokenizing.gives_types
    keep = [0, 2, 3]  # In a pair, a special token that the text spells is defused.
    assert ours.classify(TEXTS, pairs)[keep] == pytest.approx(plain_logits(model, folder, pairs)[keep], abs=1e-4)


@pytest.mark.parametrize("fault", ["unknown activation", "wrong graph", "failing graph"])
def test_pytorch_serves_where_the_graph_cannot(fault, tmp_path, monkeypatch, caplog):
    model = family(tmp_path / "model", "bert", hidden_act="relu" if fault == "unknown activation" else "gelu")
    read = encoder.read_weights
    faults = {
        "wrong graph": lambda folder: read(folder) | {"classifier.bias": np.ones(2, "f")},
        "failing graph": lambda _: {},
    }
    monkeypatch.setattr(encoder, "read_weights", faults.get(fault, read))
    ours = classifier(tmp_path / "model")
    assert ours.classify(TEXTS) == pytest.approx(plain_logits(model, tmp_path / "model"), abs=1e-4)
    assert ours.encoder is None and ("runs on PyTorch" in caplog.text) == (fault in faults)
    with pytest.raises(InputError, match="cannot run in int8"):
        classifier(tmp_path / "model", precision="int8").classify(TEXTS)


def test_once_checked_a_model_needs_no_torch_and_a_damaged_check_is_made_again(tmp_path, cli):
    family(tmp_path / "model", "distilbert").bfloat16().save_pretrained(tmp_path / "model")
    pd.DataFrame({"text": TEXTS, "label": [0, 1, 0, 1]}).to_csv("posts.csv", index=False)
    command = ("evaluate", "posts.csv", "--moderator=hf:model", "--no-cache")
    cli(*command, "--out=first")
    (check,) = encoder.checks_folder().iterdir()
    whole = check.read_text()
    check.write_text(whole.replace('"max_length": 64', '"max_length": 9'))
    cli(*command)
    assert check.read_text() == whole
    imports = run(sys.executable, "-X", "importtime", "-m", "modaudit", *command, cwd=tmp_path)
    names = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "onnxruntime" in names and not names & {"torch", "transformers"}
    last, first = (json.loads(Path(out, "metrics.json").read_text())["hf:model"] for out in ("audit", "first"))
    assert last.pop("latency")["calls"] == first.pop("latency")["calls"] and last == first


@pytest.mark.parametrize("kind", ["distilbert", "deberta-v2"])
def test_packed_bfloat16_weights_give_the_logits_of_transformers_in_bfloat16(kind, tmp_path):
    family(tmp_path / "model", kind)
    ours = classifier(tmp_path / "model", precision="bfloat16", device="cpu")
    plain = runtime.read_model(ours.files.folder, ours.kind, "cpu", "bfloat16")
    assert ours.classify(TEXTS) == pytest.approx(ours._through_torch(plain, TEXTS, None, 64), abs=0.03)


def test_an_int8_score_does_not_depend_on_the_rest_of_the_batch(tmp_path):
    family(tmp_path / "model", "bert")
    ours = classifier(tmp_path / "model", precision="int8")
    assert ours.classify(TEXTS[:1]) == pytest.approx(ours.classify(TEXTS)[:1], abs=1e-4)
    assert 1e-5 < np.abs(ours.classify(TEXTS) - classifier(tmp_path / "model").classify(TEXTS)).max() < 0.5


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_lower_precision_has_its_own_cache_and_counts_the_labels_that_it_changed(precision, tmp_path, cli):
    tiny_models.classifier(tmp_path / "model")
    pd.DataFrame({"text": [f"Post {n**3}" for n in range(150)], "label": [0, 1] * 75}).to_csv("posts.csv", index=False)
    exact = modaudit.evaluate("posts.csv", "hf:model")
    assert "precision" not in exact.metrics["hf:model"]["moderator"]
    threshold = exact.predictions["score"].median()
    output = cli("evaluate", "posts.csv", "--moderator=hf:model", "--precision", precision, "--threshold", threshold)
    lower, full = pd.read_parquet("audit/predictions.parquet")["score"], exact.predictions["score"]
    changed = int(((lower >= threshold) != (full >= threshold)).sum())
    assert changed and json.loads(Path("audit/metrics.json").read_text())["hf:model"]["moderator"]["precision"] == {
        "name": precision,
        "rows": 150,
        "labels_changed": changed,
        "largest_score_change": pytest.approx((lower - full).abs().max(), abs=1e-7),
    }
    for told in (output.output, Path("audit/report.html").read_text()):
        assert f"{precision} changed {changed} of 150 sampled labels" in told


def test_onnx_runtime_running_out_of_memory_is_told_as_such(tmp_path):
    class Full:
        def run(self, *_):
            raise Exception("[ONNXRuntimeError] : 1 : FAIL : Failed to allocate memory for requested buffer of size 9")

    ours = classifier(tiny_models.classifier(tmp_path / "model"))
    ours.encoder._session = Full()
    with pytest.raises(MemoryError):
        ours.classify(TEXTS)


class Cramped(modaudit.Moderator):
    def __init__(self, room, error):
        self.room, self.error, self.failures = room, error, 0

    def __call__(self, texts):
        if len(texts) > self.room:
            self.failures += 1
            raise self.error
        return [modaudit.Verdict(label="SAFE", raw=text) for text in texts]


def test_a_batch_that_runs_out_of_memory_is_halved_and_later_ones_start_small():
    texts, error = list(map(str, range(300))), torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")
    worker, runner = Cramped(20, error), Runner(use_cache=False)
    assert [verdict.raw for verdict in runner.run("it", worker, texts)] == texts
    assert worker.failures == 2
    with pytest.raises(InputError, match="One text alone runs out of memory"):
        runner.run("it", Cramped(0, error), texts)
    with pytest.raises(RuntimeError, match="shapes"):
        runner.run("it", Cramped(20, RuntimeError("shapes differ")), texts)
