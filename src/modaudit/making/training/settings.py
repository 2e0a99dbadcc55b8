"""The section `train` of params.yaml."""

from pydantic import PositiveFloat, PositiveInt

from modaudit.core.schema import Limit, Name, Params, Schema, Share


class TfidfSettings(Schema):
    word_ngrams: tuple[PositiveInt, PositiveInt] = (1, 2)
    character_ngrams: tuple[PositiveInt, PositiveInt] = (2, 5)
    max_features: PositiveInt = 100_000
    inverse_regularization: PositiveFloat = 4


class FineTuneSettings(Schema):
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str | None = None
    rows: Limit = None
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-4
    weight_decay: Share = 0.01
    warmup: Share = 0.1
    max_length: PositiveInt = 128
    freeze_word_embeddings: bool = True
    frozen_layers: Share = 0
    """The share of the layers, from the lowest, that are not trained."""
    dropout: bool = True
    mixed_precision: bool = False
    """Multiply in bfloat16 where the processor can. The weights stay in float32."""


class TrainSettings(Schema):
    harmful_class: str = "HATE"
    fallback_set: Name = "starter"
    """Trained on only when no other set has training rows."""
    only_hardened: list[Name] = ["measuring-hate-speech", "edos"]
    """Sets whose training rows the plain moderators do not get."""
    tfidf: TfidfSettings = TfidfSettings()
    minilm: FineTuneSettings = FineTuneSettings()


class TrainParams(Params):
    train: TrainSettings = TrainSettings()
