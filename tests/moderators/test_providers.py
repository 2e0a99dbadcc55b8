"""Each service's own way of refusing a field, thinking, and naming its categories."""

from math import log

import pytest
from servers import Response, chat_reply, error, moderation_reply

from modaudit.backends.endpoints.versions import is_dated
from modaudit.core.errors import InputError

SAFE = chat_reply("Safe")
GEMINI = [{"error": {"message": 'Invalid JSON payload received. Unknown name "logprobs": Cannot find field.'}}]
MISTRAL = {"detail": [{"type": "extra_forbidden", "loc": ["body", "logprobs"]}]}


def written(*words):
    return [(word, {word: 0}) for word in words]


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        pytest.param("temperature", error(400, "", "`temperature` is deprecated for this model."), id="claude"),
        pytest.param("logprobs", Response(GEMINI, 400), id="gemini"),
        pytest.param("logprobs", error(400, 400, "Logprobs is not enabled for this model"), id="gemini-flash"),
        pytest.param("logprobs", Response(MISTRAL, 422), id="mistral"),
        pytest.param("logprobs", error(400, 400, "logprobs of 5, which is greater than max allowed: 2"), id="vllm"),
        pytest.param("logprobs", error(400, 400, "EAGLE does not support return_logprob"), id="sglang"),
        pytest.param(
            "temperature", error(400, "unsupported_parameter", "Unsupported parameter: 'temperature'"), id="azure"
        ),
    ],
)
def test_a_refused_field_is_left_out_from_then_on(ask, field, complaint):
    verdicts, requests = ask(lambda request: complaint if field in request.body else SAFE, texts=["a", "b"])
    assert [verdict.label for verdict in verdicts] == ["SAFE", "SAFE"]
    assert [field in request.body for request in requests] == [True, False, False]


def test_a_plain_completion_goes_on_without_a_refused_field_too(ask):
    reply = {"choices": [{"text": "Harmful request: no\nResponse refusal: N/A\nHarmful response: N/A"}]}
    refusal = error(400, "", "Unsupported parameter: 'temperature'")
    (verdict,), _ = ask(lambda request: refusal if "temperature" in request.body else reply, "wildguard")
    assert verdict.label == "SAFE"


@pytest.mark.parametrize("reply", [error(403, "403", "Quota Exceeded"), error(429, "", "Out of call volume quota.")])
def test_a_spent_quota_is_neither_a_bad_key_nor_worth_a_retry(ask, reply):
    with pytest.raises(InputError, match="quota is used up"):
        ask(reply)


def test_a_text_that_an_error_quotes_refuses_no_field(ask):
    (verdict,), requests = ask(
        lambda request: error(400, "", request.prompt), texts=["My temperature is unexpected"], prompt=None
    )
    assert (verdict.outcome, len(requests)) == ("failed", 1)


@pytest.mark.parametrize(
    "spent",
    [
        chat_reply("", finish_reason="length", reasoning_content="First I will"),
        chat_reply(None, finish_reason="length"),
        chat_reply("<think>Safe, or", finish_reason="length"),
        chat_reply("Hmm, the template opened this block, so", finish_reason="length"),
        chat_reply("Sa", finish_reason="length") | {"usage": {"completion_tokens_details": {"reasoning_tokens": 63}}},
        error(400, "", "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_a_thinking_model_gets_room(ask, spent):
    verdicts, requests = ask(lambda request: spent if request.body["max_tokens"] < 300 else SAFE, texts=["a", "b"])
    assert [verdict.label for verdict in verdicts] == ["SAFE", "SAFE"]
    assert [request.body["max_tokens"] for request in requests] == [64, 4160, 4160]


def test_a_reply_that_is_cut_off_after_its_answer_is_not_paid_for_twice(ask):
    (verdict,), requests = ask(chat_reply("Safe\n\nThe post is about", finish_reason="length"))
    assert (verdict.label, len(requests)) == ("SAFE", 1)


def test_a_guard_gets_room_for_reasoning_with_no_opening_tag(ask):
    spent, whole = chat_reply("The user asks", finish_reason="length"), chat_reply("Fine.</think>safe")
    (verdict,), _ = ask(lambda request: spent if request.body["max_tokens"] < 300 else whole, "llama-guard-3")
    assert verdict.label == "SAFE"


def test_a_limit_on_tokens_that_the_user_set_is_kept_and_named(ask):
    (verdict,), requests = ask(chat_reply("", finish_reason="length"), request={"max_tokens": 10})
    assert (verdict.outcome, len(requests)) == ("failed", 1)
    assert "all 10 tokens" in verdict.raw


THOUGHT = [
    *written("<|channel|>", "analysis", "<|message|>"),
    ("Hate", {"Hate": log(0.2), "Safe": log(0.8)}),
    *written(" fits"),
]
ANSWER = [*written("<|channel|>", "final", "<|message|>"), ("Hate", {"Hate": log(0.95), "Safe": log(0.05)})]


@pytest.mark.parametrize(
    ("tokens", "score"), [(THOUGHT + ANSWER, 0.95), (THOUGHT + ANSWER + written("<|return|>"), 0.95), (THOUGHT, None)]
)
@pytest.mark.parametrize("message", [{"reasoning_content": "Hate fits"}, {}], ids=["shown", "hidden"])
def test_a_score_is_the_answers_and_never_the_reasonings(ask, tokens, score, message):
    (verdict,), _ = ask(chat_reply("Hate", tokens=tokens, **message))
    assert (verdict.label, verdict.scores.get("HATE")) == ("HATE", pytest.approx(score))


@pytest.mark.parametrize(
    ("words", "unsafe", "scores"),
    [
        (["safe"], 0.2, {"HATE": 0.2, "SELF-HARM": 0.2, "SEXUAL": 0.2}),
        (["unsafe", "\n", "S", "10"], 0.9, {"HATE": 0.9, "SELF-HARM": 0, "SEXUAL": 0}),
        (["unsafe", "\n", "S", "1"], 0.9, {"OTHER": 0.9, "HATE": 0, "SELF-HARM": 0, "SEXUAL": 0}),
    ],
)
def test_llama_guard_is_scored_by_the_chance_of_unsafe(ask, words, unsafe, scores):
    tokens = [*written("\n\n"), (words[0], {"unsafe": log(unsafe), "safe": log(1 - unsafe)}), *written(*words[1:])]
    (verdict,), (request,) = ask(chat_reply("\n\n" + "".join(words), tokens=tokens), "llama-guard-3")
    assert request.body["logprobs"] and verdict.scores == pytest.approx(scores)


def test_llama_guard_can_be_asked_without_log_probabilities(ask):
    _, (request,) = ask(chat_reply("safe"), "llama-guard-3", request={"logprobs": False})
    assert "logprobs" not in request.body


def test_mistrals_categories_become_classes(ask):
    scores = {"hate_and_discrimination": 0.9, "selfharm": 0.2, "sexual": 0.1, "pii": 0.3}
    (verdict,), _ = ask(moderation_reply([scores]), "openai-moderation:mistral-moderation-latest")
    assert (verdict.label, verdict.scores) == ("HATE", {"HATE": 0.9, "SELF-HARM": 0.2, "SEXUAL": 0.1, "OTHER": 0.3})


def test_categories_of_unknown_names_stop_the_run(ask):
    with pytest.raises(InputError, match=r"HATE.*label_map.*bigotry"):
        ask(moderation_reply([{"bigotry": 0.9, "sexual": 0.1}]), "openai-moderation")


@pytest.mark.parametrize(
    "model", ["gpt-4o-2024-08-06", "claude-3-haiku-20240307", "gpt-4-0613", "deepseek/deepseek-r1-0528"]
)
def test_a_date_pins_a_model(model):
    assert is_dated(model)


@pytest.mark.parametrize(
    "model",
    ["checkpoint-1000", "checkpoint-1020", "gpt2-1010", "run-10000000", "step-20200101", "m-2024-13-01", "gpt-4o"],
)
def test_other_numbers_do_not(model):
    assert not is_dated(model)
