import pytest
import tiny_models
import torch

from modaudit.backends.generators import Sampling, build_generator, request
from modaudit.backends.local import INT8_DECODERS, LocalModel
from modaudit.backends.settings import ModelSettings
from modaudit.core.errors import InputError

START = list(range(10, 260, 3)) * 4
PROMPTS = [[*START, 5, 6, 7], [*START, 5, 6, 7], [*START, 5, 6], [*START, 9, 8], START[:4], [77]]


def generator(folder, **sampling):
    settings = ModelSettings(spec=f"llm:{folder}", precision="int8")
    return build_generator(settings, Sampling(**{"max_tokens": 8, "temperature": 1} | sampling))


@pytest.mark.parametrize("model_type", INT8_DECODERS)
def test_the_prefix_tree_gives_the_logits_of_each_prompt_alone(tmp_path, model_type):
    from modaudit.backends.prefix_tree import Prefixes, PrefixTree

    folder = tiny_models.decoder(tmp_path, model_type, num_attention_heads=4, num_key_value_heads=2)
    network, prefixes, computed = LocalModel(str(folder), ModelSettings(device="cpu")).network, Prefixes(), []

    def check(logits, prompts):
        assert logits.keys() == prompts.keys()
        for row, prompt in prompts.items():
            assert torch.allclose(logits[row], network(torch.tensor([prompt])).logits[0, -1], atol=1e-4)

    for prompts, tokens in ((PROMPTS, len(START) + 9), ([[*START, 4], [*START, 5, 3]], 3)):
        tree = PrefixTree(network, prompts, 2, prefixes)
        with network.get_input_embeddings().register_forward_hook(lambda _, ids, __: computed.append(ids[0].numel())):
            first = tree.logits()
        check(first, dict(enumerate(prompts)))
        assert sum(computed) == tokens
        computed.clear()
        tree.extend({1: 33})
        check(tree.logits(), {1: [*prompts[1], 33]})


def test_int8_keeps_small_channels_beside_a_huge_one():
    from modaudit.backends.int8 import Int8Linear

    torch.manual_seed(0)
    exact, states = torch.nn.Linear(1024, 48), torch.randn(2, 5, 1024)
    exact.weight.data[:, 3] = 0
    states[..., 3] = 100
    states[0, 0] *= 1000
    states[1, 1] = 0
    error = (Int8Linear(exact)(states) - exact(states)).norm(dim=-1) / exact(states).norm(dim=-1)
    assert error.max() < 0.08  # Without the rotation it is about 0.25.


def test_int8_gives_the_same_numbers_whichever_kernel_the_processor_takes(monkeypatch):
    from modaudit.backends.int8 import Int8Linear

    torch.manual_seed(0)
    exact, states, results = torch.nn.Linear(128, 48), torch.randn(2, 5, 128), []
    for capability in ("AVX2", "AVX512"):
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda named=capability: named)
        results.append(Int8Linear(exact)(states))
    torch.testing.assert_close(*results, rtol=1e-6, atol=0)


def test_a_build_of_torch_with_no_kernel_is_told_to_use_bfloat16(monkeypatch):
    from modaudit.backends.int8 import Int8Linear

    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    with pytest.raises(InputError, match="Use bfloat16"):
        Int8Linear(torch.nn.Linear(64, 8))


def test_a_reply_depends_on_its_request_and_seed_and_not_on_its_batch(models):
    asked = [request("Say a word.", 0), request("Say a word.", 1), request(["Say a word.", "Pear.", "Another."])]
    together = generator(models / "decoder")(asked)
    assert together == [generator(models / "decoder")([one])[0] for one in asked]
    assert len({reply.raw for reply in together}) == 3
    assert generator(models / "decoder", seed=1)(asked) != together


def test_without_chance_it_writes_what_transformers_writes(models):
    from modaudit.backends.generators import LocalGenerator

    asked = [request("Say a word."), request("Say two.")]
    sampling = {"max_tokens": 6, "temperature": 0, "frequency_penalty": 2}
    usual = LocalGenerator(str(models / "decoder"), ModelSettings(precision="int8"), Sampling(**sampling))
    assert generator(models / "decoder", **sampling)(asked) == [usual([one])[0] for one in asked]


def test_an_int8_moderator_scores_nearly_as_in_float32(build, models):
    texts, spec = ["Good morning.", "Rain again, and again."], f"llm:{models / 'decoder'}"
    exact, rounded = build(spec), build(spec, precision="int8")
    assert exact.identity() != rounded.identity()
    likelihoods = [m.scorer.log_likelihoods([m.scorer.encode(text)[0] for text in texts]) for m in (exact, rounded)]
    assert torch.allclose(*likelihoods, rtol=0.05) and not torch.equal(*likelihoods)


def test_what_int8_cannot_run_is_refused_with_its_cause(build, models):
    with pytest.raises(InputError, match="int8 is for language models of the types llama"):
        build(f"llm:{models / 'encoder_decoder'}", precision="int8")
    with pytest.raises(InputError, match="int8 runs on the CPU"):
        build(f"llm:{models / 'decoder'}", precision="int8", device="cuda")
    with pytest.raises(InputError, match="reads 4096"):
        generator(models / "decoder", max_tokens=4096)([request("Hello.")])
