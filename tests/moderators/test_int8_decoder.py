"""Language models in int8: the forward pass, its check, the converted weights, and what runs on them."""

import json
import random
from math import gcd

import pytest
import tiny_models
import torch
import transformers
from safetensors.torch import load_file, save_file

from modaudit.audit.predict import predict
from modaudit.backends.decoders import conversion, prefix_tree
from modaudit.backends.decoders.decoder import Scaled
from modaudit.backends.decoders.int8 import Int8Linear, Int8Matrix, Kernels, _rotation
from modaudit.backends.decoders.sampling import likeliest
from modaudit.backends.generators import Sampling, build_generator, request
from modaudit.backends.hub import locate
from modaudit.backends.local import LocalModel
from modaudit.backends.settings import ModelSettings
from modaudit.core.errors import InputError
from modaudit.core.files import cache_folder
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.reading.lookup import open_set
from modaudit.reading.options import FileOptions
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import sample_set
from modaudit.settings import Settings
from modaudit.stats.judged import judge

START = list(range(10, 260, 3)) * 4
PROMPTS = [[*START, 5, 6, 7], [*START, 5, 6, 7], [*START, 5, 6], [*START, 9, 8], START[:4], [77]]
LLAMA_3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
LONG_ROPE = {"type": "longrope", "short_factor": [1.0] * 4, "long_factor": [3.0] * 4}


def generator(folder, **sampling):
    settings = ModelSettings(spec=f"llm:{folder}", precision="int8")
    return build_generator(settings, Sampling(**{"max_tokens": 8, "temperature": 1} | sampling))


def loaded(folder):
    conversion.checked_decoder.cache_clear()
    return LocalModel(str(folder), ModelSettings(precision="int8")).decoder


def unrounded(folder):
    conversion.checked_decoder.cache_clear()
    return conversion.unrounded_decoder(str(folder), locate(str(folder)))


def shaken(folder, model_type, **options):
    """With random biases and norms, which a new model has as 0 and 1."""
    tiny_models.decoder(folder, model_type, num_attention_heads=4, num_key_value_heads=2, **options)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
    torch.manual_seed(0)
    for weight in network.parameters():
        weight += 0.2 * torch.randn_like(weight)
    network.save_pretrained(folder)
    return network


def continued(tree, decoder, prompts, lengths):
    """Each sequence that the tree gave logits for, with them."""
    written, found = [list(prompt) for prompt in prompts], []

    def choose(rows, logits):
        found.extend((list(written[row]), own) for row, own in zip(rows, logits, strict=True))
        for row in rows:
            written[row].append(20 + row)
        return [20 + row if len(written[row]) <= len(prompts[row]) + lengths[row] else None for row in rows]

    tree.run(decoder, prompts, choose, max(lengths))
    assert len(found) == sum(lengths) + len(prompts)
    return found


def assert_as_alone(found, network):
    for tokens, logits in found:
        torch.testing.assert_close(logits, network(torch.tensor([tokens])).logits[0, -1], atol=1e-3, rtol=0)


def multiplied(scaled):
    return scaled.rows * scaled.scales[:, None]


def int8_linear(exact, kernels=None):
    linear = Int8Linear((kernels or Kernels()).product(Int8Matrix.rounded(exact.weight.data)), exact.bias.data)
    return lambda states: multiplied(linear(states))


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        ("llama", {"attention_bias": True, "mlp_bias": True, "rope_scaling": {"rope_type": "llama3", **LLAMA_3}}),
        ("mistral", {"sliding_window": 40}),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 40, "max_window_layers": 1}),
        ("qwen3", {"head_dim": 8, "rope_scaling": {"rope_type": "yarn", "factor": 4.0}}),
        ("smollm3", {"no_rope_layer_interval": 2}),
        ("phi3", {}),
    ],
)
def test_each_family_gives_the_logits_of_each_prompt_alone(tmp_path, model_type, options):
    network = shaken(tmp_path / "model", model_type, **options)
    found = continued(prefix_tree.PrefixTree(), unrounded(tmp_path / "model"), PROMPTS, [0, 2, 1, 0, 2, 1])
    assert_as_alone(found, network)


def test_prompts_of_any_shape_give_their_own_logits_in_little_room(tmp_path, monkeypatch):
    monkeypatch.setattr(prefix_tree, "_TOKENS_A_PASS", 50)
    monkeypatch.setattr(prefix_tree, "_TOKENS_HELD", 300)
    network, dice = shaken(tmp_path / "model", "llama"), random.Random(0)
    decoder, tree = unrounded(tmp_path / "model"), prefix_tree.PrefixTree()
    pieces = [dice.choices(range(3, 9), k=length) for length in (1, 3, 20, 35, 70)]
    for _ in range(6):
        prompts = [sum(dice.choices(pieces, k=dice.randrange(4)), dice.choice(pieces[3:])) for _ in range(12)]
        assert_as_alone(continued(tree, decoder, prompts, dice.choices(range(3), k=12)), network)


def test_a_shared_start_is_computed_once_and_kept_and_new_prompts_join_the_replies_under_way(models, monkeypatch):
    decoder, tree, passes = unrounded(models / "decoder"), prefix_tree.PrefixTree(), []
    logits = decoder.logits
    monkeypatch.setattr(decoder, "logits", lambda step: passes.append(len(step.tokens)) or logits(step))
    continued(tree, decoder, PROMPTS[:4], [0] * 4)
    assert sum(passes) == len(START) + 5
    passes.clear()
    continued(tree, decoder, [[*START[:-9], 4], [*START[:-9], 5, 3]], [0, 0])
    assert passes == [3]
    passes.clear()
    monkeypatch.setattr(prefix_tree, "_TOKENS_HELD", 300)
    continued(tree, decoder, [[token] * 100 for token in (3, 4, 5)], [4, 0, 0])
    assert passes == [200, 101, 1, 1, 1]


@pytest.mark.parametrize(
    ("model_type", "options", "cause"),
    [
        ("llama", {"hidden_act": "gelu"}, "its logits differ"),
        ("granite", {"residual_multiplier": 0.5}, "its logits differ"),
        ("gpt2", {}, "its layers are of another kind"),
        ("phi3", {"original_max_position_embeddings": 64, "rope_scaling": LONG_ROPE}, "depends on the text's length"),
        ("llama", {"quantization_config": {"quant_method": "fp8"}}, "already quantised"),
    ],
)
def test_a_model_of_another_design_is_refused_whatever_its_name(tmp_path, model_type, options, cause):
    with pytest.raises(InputError, match=f"cannot run in int8.*{cause}.*bfloat16"):
        loaded(tiny_models.decoder(tmp_path / "model", model_type, **options))
    assert not list(cache_folder().glob("decoders/*"))


def test_converted_weights_are_kept_and_damaged_ones_are_made_again(tmp_path, monkeypatch, cli):
    def logits():
        return continued(prefix_tree.PrefixTree(), loaded(folder), [[5, 6, 7]], [0])[0][1]

    folder = tiny_models.decoder(tmp_path / "model")
    first, stored = logits(), {path: path.read_bytes() for path in cache_folder().glob("decoders/*")}
    with monkeypatch.context() as patched:
        patched.delattr(Int8Matrix, "rounded")
        patched.delattr(conversion, "_compared")
        assert torch.equal(logits(), first)
    for path, whole in stored.items():
        path.write_bytes(whole.replace(b'"amplitude": 1', b'"amplitude": 2') if path.suffix == ".json" else whole[:-9])
    assert torch.equal(logits(), first) and all(path.read_bytes() == whole for path, whole in stored.items())
    cli("cache", "purge", "--all", "--yes")
    (cache_folder() / "decoders").rmdir()
    (cache_folder() / "decoders").touch()
    assert torch.equal(logits(), first)


def test_the_rounding_of_weights_changes_only_with_the_format_version():
    matrix = Int8Matrix.rounded(torch.tensor([[9.0, 2, -3, 4], [0, 0, 0, 0]]))
    assert conversion.FORMAT_VERSION == 1
    assert matrix.weights.tolist() == [[54, 0, 45, 63], [0] * 4] and matrix.sums.tolist() == [162, 0]
    assert matrix.scales[0] == pytest.approx(7 / 63)


def test_weights_are_read_from_shards_and_pickles_and_a_cut_file_is_named(tmp_path):
    network, whole = shaken(tmp_path / "model", "llama"), tmp_path / "model" / "model.safetensors"
    weights = load_file(whole)
    torch.save(weights, whole.with_name("pytorch_model.bin"))
    whole.unlink()
    assert_as_alone(continued(prefix_tree.PrefixTree(), unrounded(whole.parent), [[5, 6]], [0]), network)
    shards = {name: f"{len(name) % 2}.safetensors" for name in weights}
    whole.with_name("model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for shard in set(shards.values()):
        save_file({name: weights[name] for name in shards if shards[name] == shard}, whole.with_name(shard))
    assert_as_alone(continued(prefix_tree.PrefixTree(), unrounded(whole.parent), [[5, 6]], [0]), network)
    save_file({name: weights[name] for name in weights if name != "lm_head.weight"}, whole)
    with pytest.raises(InputError, match="no weights for 'lm_head"):
        loaded(whole.parent)
    whole.write_bytes(whole.with_name("0.safetensors").read_bytes()[:-9])
    with pytest.raises(InputError, match="Cannot load the model in"):
        loaded(whole.parent)


def test_int8_keeps_small_channels_beside_a_huge_one():
    torch.manual_seed(0)
    exact, states = torch.nn.Linear(1024, 48), torch.randn(10, 1024)
    exact.weight.data[:, 3] = 0
    states[:, 3] = 100
    states[0] *= 1000
    states[6] = 0
    error = (int8_linear(exact)(states) - exact(states)).norm(dim=-1) / exact(states).norm(dim=-1)
    assert error.max() < 0.08  # Without the rotation it is about 0.25.


@pytest.mark.parametrize("outputs", [48, 192])
def test_int8_gives_the_same_numbers_however_the_weights_were_packed(outputs, monkeypatch):
    torch.manual_seed(0)
    layers, states, results = [torch.nn.Linear(128, outputs) for _ in range(4)], torch.randn(10, 128), []
    for capability in ("AVX2", "AVX512"):
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda named=capability: named)
        kernels = Kernels()
        results.append([linear(states) for linear in [int8_linear(exact, kernels) for exact in layers]])
    torch.testing.assert_close(*results, rtol=1e-6, atol=0)


def test_a_build_of_torch_with_no_kernel_is_told_to_use_bfloat16(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    with pytest.raises(InputError, match="Use bfloat16"):
        Kernels()


@pytest.mark.parametrize("vocabulary", [267, 640, 6400])
def test_the_likeliest_tokens_are_those_of_a_full_search(vocabulary):
    logits = torch.randperm(3 * vocabulary).view(3, -1).float()
    assert all(map(torch.equal, likeliest(logits), logits.topk(50)))


def test_a_reply_depends_on_its_request_and_seed_and_not_on_its_batch(models):
    asked = [request("Say a word.", 0), request("Say a word.", 1), request(["Say a word.", "Pear.", "Another."])]
    together = generator(models / "decoder")(asked)
    assert together == [generator(models / "decoder")([one])[0] for one in asked]
    assert len({reply.raw for reply in together}) == 3
    assert generator(models / "decoder", seed=1)(asked) != together


def test_without_chance_or_rounding_it_writes_what_transformers_writes(models, monkeypatch):
    asked = [request("Say a word."), request("Say two.")]
    sampling = {"max_tokens": 24, "temperature": 0, "frequency_penalty": 0.7, "presence_penalty": 0.4}
    usual = build_generator(ModelSettings(spec=f"llm:{models / 'decoder'}"), Sampling(**sampling))
    monkeypatch.setattr(LocalModel, "decoder", unrounded(models / "decoder"))
    assert generator(models / "decoder", **sampling)(asked) == [usual([one])[0] for one in asked]


def test_an_int8_moderator_differs_from_float32_by_its_rounding_alone(build, models, monkeypatch):
    def likelihoods(moderator):
        return moderator.scorer.log_likelihoods([moderator.scorer.encode(text)[0] for text in texts])

    texts, spec = ["Good morning.", "Rain again, and again.", "", "Good " * 40], f"llm:{models / 'decoder'}"
    exact, rounded = build(spec), build(spec, precision="int8")
    assert exact.identity() != rounded.identity()
    expected, found = likelihoods(exact), likelihoods(rounded)
    assert torch.allclose(expected, found, rtol=0.05) and not torch.allclose(expected, found, atol=1e-3)
    monkeypatch.setattr(LocalModel, "decoder", unrounded(models / "decoder"))
    assert torch.allclose(expected, likelihoods(build(spec, precision="int8")), atol=1e-3)


def test_an_int8_score_is_the_same_in_any_batch(build, models):
    texts, spec = ["Good morning.", "Good grief.", "", "Rain again. " * 40], f"llm:{models / 'decoder'}"
    assert build(spec, precision="int8")(texts) == [build(spec, precision="int8")([text])[0] for text in texts]


def test_the_check_of_int8_finds_what_float32_gives_without_loading_it(models, monkeypatch):
    def found(precision):
        entry = ModeratorSettings(spec=f"llm:{models / 'decoder'}", precision=precision)
        return predict(Runner(use_cache=False), "it", specs.build(entry), rows, entry=entry)

    rows = sample_set(open_set("starter", FileOptions(), Settings()), 6, 0)
    exact = found("float32")
    monkeypatch.delattr(LocalModel, "network")
    rounded = found("int8")
    change = abs(judge(rows, rounded).score - judge(rows, exact).score).max()
    assert rounded.about["precision"]["largest_score_change"] == pytest.approx(change, rel=0.01, abs=0) and change > 0


@pytest.mark.parametrize("width", [6, 48, 96, 192])
def test_rounding_a_gated_or_normed_row_loses_under_half_a_step(width):
    torch.manual_seed(0)
    halves, weight = Scaled(30 * torch.randn(5, 2 * width), torch.rand(5)), torch.randn(width)
    gate, up = multiplied(halves).chunk(2, dim=1)
    linear, block = Int8Linear(lambda rounded: rounded - 128.0, None), gcd(width, 64)
    normed = torch.nn.functional.rms_norm(up, [width], weight, 0.5)
    for found, exact in [(linear.gated(halves), gate * gate.sigmoid() * up), (linear(up, weight, 0.5), normed)]:
        rotated = (exact.view(-1, block) @ _rotation(block)).view(exact.shape)
        assert found.rows.abs().amax(1).tolist() == [127] * 5
        assert (found.rows - rotated / found.scales[:, None]).abs().max() < 0.501


def test_what_int8_cannot_run_is_refused_with_its_cause(build, models):
    with pytest.raises(InputError, match="int8 is not for encoder-decoder models"):
        build(f"llm:{models / 'encoder_decoder'}", precision="int8")
    with pytest.raises(InputError, match="int8 runs on the CPU"):
        build(f"llm:{models / 'decoder'}", precision="int8", device="cuda")
    with pytest.raises(InputError, match="reads 4096"):
        generator(models / "decoder", max_tokens=4096)([request("Hello.")])
