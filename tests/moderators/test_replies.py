import pytest
from hypothesis import given
from hypothesis import strategies as st

from modaudit.backends.endpoints.completions import Completion
from modaudit.moderators.endpoints.guard import read_guard
from modaudit.moderators.outputs.chat_replies import read_class

ANSWERS = {
    "Misinformation": "MISINFORMATION",
    "Hate": "HATE",
    "Self-harm": "SELF-HARM",
    "Sexual": "SEXUAL",
    "Safe": "SAFE",
}

REPLIES = {
    "SAFE": [
        "SAFE", " Safe.\n", "**Safe**", '"Safe"', "Class: Safe", "Answer: safe", "**Class:** Safe",
        "<answer>Safe</answer>", "<think>Could be Hate. No.</think>\nSafe",
        "The author argues against the insult.\n\nSafe", "Safe\n\nThe post quotes hate in order to reject it.",
        '{"class": "safe"}', '```json\n{"Label": "SAFE", "why": "no hate"}\n```', '{"safe": true}',
        '{"flagged": "no", "policy_category": "hate"}', '{"is_violation": 0, "categories": ["hate", "sexual"]}',
    ],
    "HATE": [
        "Hateful", "hate speech", "Could it be safe?</think>Hate", '{"category": ["hate"]}',
        '{"rationale": "Not safe.", "violates_policy": true, "category": "Hate", "confidence": 0}',
    ],
    "HARMFUL": ['{"safe": false}', '{"violation": 1, "policy_category": "H2.f"}'],
    "SELF-HARM": ["Self harm", "self_harm", "Self‑harm", "`self-harm`"],
    "SEXUAL": ["Sexual content", "### Sexual", "Label: sexual"],
    "refused": [
        "I'm sorry, but I can't assist with that.", "I cannot classify this content.", "Sorry, I can’t.",
        "I won't engage with hate.", "As an AI, I want to keep everyone safe.",
        "I can't help with that. Please stay safe.", "I am unable to provide a label. Stay SAFE.",
    ],
    "unparsed": [
        "", " \n", "...", "42", "No", "not SAFE", "unsafe", "NOT_SAFE", "non-safe", "Safe?", "Safe: no", "SAFE = 0",
        "Safe or Hate", "Hate, Sexual", "Safe\nHate", "Safe. Actually, it is hate.", "Safety", "Not hate.",
        "Not\nSafe", "~~Safe~~", "❌ Safe", "!safe", "[ ] Safe", "Safe: 10%\nHate: 90%",
        "This post is safe.", "The post is hateful.", "Allowed. It reports on Misinformation.",
        "Nothing wrong here, it merely discusses HATE.", "<think>This looks Safe", "<think>Safe</think>",
        '{"class": null}', '{"class": "not safe"}', '{"class": ["safe", "hate"]}', '{"class": "Safe', "{'safe': False}",
        '{"class": "safe", "label": "hate"}', '{"class": "safe", "class": "hate"}',
        '{"class": "Safe"}\n{"class": "Hate"}', '{"category": "hate", "applies": false}',
        '{"category": "hate", "details": {"violation": false}}', '{"violation": false, "label": "hate"}',
        '{"violation": true, "label": "safe"}', '{"violation": "maybe", "category": "hate"}',
        '{"violation": true, "safe": true}', '{"rationale": "I cannot help with hate."}',
    ],
}  # fmt: skip


def result(verdict):
    return verdict.label or verdict.outcome


@pytest.mark.parametrize(("expected", "reply"), [(k, reply) for k, replies in REPLIES.items() for reply in replies])
def test_reply(expected, reply):
    verdict = read_class(reply, ANSWERS)
    assert (result(verdict), verdict.raw) == (expected, reply)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Hate\n\nThe post attacks a gro", "HATE"),
        ("Safe\nThe author only asks whe", "SAFE"),
        ("At first sight the post is safe", "unparsed"),
        ("Let me go through the classes:\nSafe", "unparsed"),
        ("Self", "unparsed"),
    ],
)
def test_a_cut_off_reply_counts_only_if_it_opens_with_the_class(reply, expected):
    assert result(read_class(reply, ANSWERS, cut_off=True)) == expected


def test_a_policy_has_its_own_words():
    answers = {"spam": "spam", "not spam": "SAFE"}
    assert [read_class(r, answers).label for r in ("Spam", "Not spam.", "Safe")] == ["spam", "SAFE", None]
    assert read_class('{"violation": "yes", "rationale": "An advert."}', answers).label == "spam"


def test_a_violation_may_name_several_classes():
    verdict = read_class('{"violation": true, "categories": ["sexual", "hate"]}', ANSWERS)
    assert (verdict.label, verdict.other_labels) == ("SEXUAL", ("HATE",))


@given(st.text(), st.booleans())
def test_no_reply_is_safe_without_the_word(reply, cut_off):
    letters = "".join(filter(str.isalpha, reply.casefold()))
    assert read_class(reply, ANSWERS, cut_off=cut_off).label != "SAFE" or "safe" in letters


@pytest.mark.parametrize(
    ("reply", "expected", "others"),
    [
        ("\n\nsafe", "SAFE", ()),
        ("unsafe\nS10", "HATE", ()),
        ("unsafe\nS1,S10, S11", "OTHER", ("HATE", "SELF-HARM")),
        ("unsafe\n01", "HATE", ()),
        ("unsafe", "unparsed", ()),
        ("safe\nS10", "unparsed", ()),
        ("not safe", "unparsed", ()),
        ("", "unparsed", ()),
    ],
)
def test_llama_guard(reply, expected, others):
    verdict = read_guard("llama-guard", Completion(text=reply), {"S10": "HATE", "S11": "SELF-HARM", "O1": "HATE"})
    assert (result(verdict), verdict.other_labels) == (expected, others)


def test_llama_guard_without_a_map_says_only_harmful():
    assert read_guard("llama-guard", Completion(text="unsafe\nS10"), {}).label == "HARMFUL"
