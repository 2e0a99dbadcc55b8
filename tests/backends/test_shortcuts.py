import copy

import pytest

from modaudit.backends.shortcuts import skip_unread_tokens, trim_relative_positions


@pytest.mark.parametrize("length", [1, 5, 12, 16, 40])
def test_trimming_changes_neither_outputs_nor_gradients(length):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {
        "vocab_size": 50,
        "hidden_size": 16,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "num_hidden_layers": 2,
    }
    positions = {
        "relative_attention": True,
        "position_buckets": 16,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
    }
    config = transformers.DebertaV2Config(**sizes, **positions, pooler_hidden_size=16, initializer_range=0.5)
    plain = transformers.DebertaV2ForSequenceClassification(config).double().eval()
    trimmed, tokens = copy.deepcopy(plain), torch.randint(50, (3, length))
    trim_relative_positions(trimmed)
    logits = [model(tokens).logits for model in (plain, trimmed)]
    assert torch.allclose(*logits)
    sum(own.sum() for own in logits).backward()
    assert torch.allclose(*(model.deberta.encoder.rel_embeddings.weight.grad for model in (plain, trimmed)))
    assert trimmed.deberta.encoder.layer[0].attention.self.pos_ebd_size == min(length, 16)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "electra", "deberta-v2", "distilbert"])
def test_skipping_unread_tokens_keeps_the_logits(kind):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"vocab_size": 50, "hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.AutoConfig.for_model(kind, **sizes, pooler_hidden_size=16, initializer_range=0.5)
    plain = transformers.AutoModelForSequenceClassification.from_config(config).double().eval()
    short, tokens = copy.deepcopy(plain), torch.randint(2, 50, (3, 9))
    skip_unread_tokens(short)
    mask = (torch.arange(9) < torch.tensor([[9], [4], [1]])).long()
    full, fast = (model(tokens, attention_mask=mask, output_hidden_states=True) for model in (plain, short))
    assert torch.allclose(full.logits, fast.logits)
    assert not torch.allclose(full.hidden_states[-1], fast.hidden_states[-1])
