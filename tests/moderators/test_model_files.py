"""The layouts in which models are published."""

from pathlib import Path

import pytest
import tiny_models

import modaudit

POSTS = "text,label\nGood morning to you.,SAFE\nThose people are all awful.,HATE\n"


def scores(spec):
    Path("posts.csv").write_text(POSTS)
    predictions = modaudit.evaluate("posts.csv", spec).predictions
    assert set(predictions["outcome"]) == {"ok"}
    return predictions["score"].tolist()


def test_sharded_weights_give_the_scores_of_whole_ones(caplog):
    from transformers import AutoModelForSequenceClassification

    whole, sharded = (tiny_models.classifier(Path(name)) for name in ("whole", "sharded"))
    (sharded / "model.safetensors").unlink()
    AutoModelForSequenceClassification.from_pretrained(whole).save_pretrained(sharded, max_shard_size="10KB")
    assert len(list(sharded.glob("*.safetensors"))) > 1
    assert scores("hf:sharded") == pytest.approx(scores("hf:whole"), abs=1e-6)
    assert "runs on PyTorch" not in caplog.text


def test_a_tokenizer_that_is_only_a_sentencepiece_model_loads():
    first, second = scores(f"hf:{tiny_models.sentencepiece_classifier(Path('model'))}")
    assert first != second


def test_weights_that_a_layer_would_not_use_stop_the_run_and_a_spare_head_does_not():
    import torch
    from safetensors.torch import load_file, save_file

    def with_weight(folder, name):
        path = tiny_models.classifier(Path(folder)) / "model.safetensors"
        weights = {key: value.clone() for key, value in load_file(path).items()}
        save_file(weights | {name: torch.ones(4, 4)}, path, {"format": "pt"})
        return f"hf:{folder}"

    assert len(scores(with_weight("head", "cls.predictions.transform.dense.weight"))) == 2
    with pytest.raises(modaudit.InputError, match=r"without some of its weights, such as .*adapter"):
        scores(with_weight("layer", "bert.encoder.layer.1.output.adapter.weight"))
