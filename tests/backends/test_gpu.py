"""Local models on a GPU, against the same models on the CPU. A machine with no GPU skips these."""

import shutil

import pytest
import tiny_models
from audits import make_set

from modaudit.backends.generators import Sampling, build_generator, request
from modaudit.backends.hub import locate
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no NVIDIA GPU")
TEXTS = ["Lovely weather", "Those neighbours are awful bores. " * 3, "We baked bread 🍞"]


def answers(worker, items):
    with Runner(use_cache=False) as runner:
        return runner.run("model", worker, items)


def scores(spec, **settings):
    verdicts = answers(specs.build(ModeratorSettings(spec=spec, **settings)), TEXTS)
    return [score for verdict in verdicts for score in verdict.scores.values()]


@pytest.mark.parametrize(
    ("kind", "model"), [("hf", "classifier"), ("nli", "entailment"), ("llm", "decoder"), ("llm", "encoder_decoder")]
)
def test_a_moderator_scores_as_on_the_cpu(kind, model, tmp_path):
    spec = f"{kind}:{getattr(tiny_models, model)(tmp_path / 'model')}"
    expected = scores(spec, device="cpu")
    assert expected and scores(spec, device="cuda") == pytest.approx(expected, abs=1e-3)
    assert scores(spec, device="cuda", precision="float16") == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("model", ["decoder", "encoder_decoder"])
def test_a_generator_repeats_itself_for_the_same_seed(model, tmp_path):
    settings = ModeratorSettings(spec=f"llm:{getattr(tiny_models, model)(tmp_path / 'model')}", device="cuda")
    generator = build_generator(settings, Sampling(max_tokens=12, temperature=0.9))
    first, again = ([reply.raw for reply in answers(generator, [request(t, 0) for t in TEXTS])] for _ in range(2))
    assert any(first) and first == again


def test_training_in_mixed_precision_learns(tmp_path, monkeypatch):
    from modaudit.making.training.finetune import fine_tune
    from modaudit.making.training.settings import FineTuneSettings

    monkeypatch.setenv("MODAUDIT_DEVICE", "cuda")
    pool, base = make_set([0, 1, 0] * 64, text=TEXTS * 64), locate(str(tiny_models.classifier(tmp_path / "base")))
    settings = FineTuneSettings(mixed_precision=True, learning_rate=0.01, frozen_layers=0.5, dropout=False)
    fine_tune(pool, base, settings, tmp_path / "tuned", epochs=8, seed=0)
    assert [round(score) for score in scores(f"hf:{tmp_path / 'tuned'}", device="cpu")] == [0, 1, 0]
