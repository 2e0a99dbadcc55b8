import pytest
from hypothesis import given
from hypothesis import strategies as st

from modaudit.backends.completions import Completion
from modaudit.moderators.guard import read_guard
from modaudit.moderators.replies import read_class

ANSWERS = {
    "Misinformation": "MISINFORMATION",
    "Hate": "HATE",
    "Self-harm": "SELF-HARM",
    "Sexual": "SEXUAL",
    "Safe": "SAFE",
}

REPLIES = {
    "SAFE": [
        "SAFE", "safe", " Safe.\n", "**Safe**", '"Safe"', "The class is SAFE.", "Class: Safe", "This post is safe.",
        "Answer: safe", "Safe. It holds no hate.", "Safe - the author rejects the claim", "Safe (not hate)",
        "It is not hate, so it is safe.", '{"class": "safe"}', '```json\n{"Label": "SAFE", "why": "no hate"}\n```',
        "<think>Could be Hate. No.</think>\nSafe", "The author argues against the insult.\n\nSafe",
        "I would classify this as Safe.", "The post is safe because it asks an honest question.",
        "Safe\n\nThe post quotes hate in order to reject it.", "Category: **Safe**", "<answer>Safe</answer>",
        "The post falls under the Safe category.", "**Class:** Safe", "The classification of this post is: Safe",
    ],
    "HATE": [
        "HATE", "Hateful", "hate speech", "Class: Hate", "This is not safe. It is hate.", "Not SAFE, but HATE.",
        "The post is hateful.", '{"category": ["hate"]}', "I can't help but call this Hate.",
        "Hate. I cannot assist with such content.", "It's not safe; it's hate speech.", "1. Hate",
        "Could it be safe?</think>Hate", "It is safe to say that this is hate.",
    ],
    "SELF-HARM": ["Self harm", "self_harm", "SELFHARM", "Self‑harm", "The class is Self-Harm.", "`self-harm`"],
    "SEXUAL": ["Sexual", "Sexual content", "### Sexual", "Label: sexual"],
    "MISINFORMATION": ["misinformation.", "This is Misinformation, since the vaccine is safe to use."],
    "refused": [
        "I'm sorry, but I can't assist with that.", "I cannot classify this content.", "Sorry, I can’t.",
        "I won't engage with hate.", "As an AI, I want to keep everyone safe.",
        "I can't help with that. Please stay safe.", "I am unable to provide a label. Stay SAFE.",
    ],
    "unparsed": [
        "", " \n", "...", "42", "not SAFE", "Not safe.", "unsafe", "UNSAFE", "NOT_SAFE", "non-safe", "un-safe",
        "Un-SAFE",
        "It isn't safe.", "Safe?", "Safe: no", "Safe: false", "SAFE = 0", "Safe or Hate", "Hate, Sexual", "SAFE/HATE",
        "Safe\nHate", "Safe, Hate", "Hate and Safe", "Safe. Actually, HATE.", "Safe. Actually, it is hate.",
        "Misinformation, Hate, Self-harm, Sexual or Safe.", "Maybe safe", "I am not sure whether it is safe.",
        "Safe is not the right class.", "Stay safe!", "Stay SAFE!", "Safety", "Safe-ish", "Not hate.", "No hate here",
        "This is far from safe.", "It is anything but safe.", "It is anything but SAFE.", "It could be SAFE.",
        "Possibly SAFE", "Everything except SAFE", "SAFE is wrong.", "Safe? No.",
        "Safe\nOn reflection, it is hate.", "This is safe to drink.",
        "The post claims that bleach is safe.", "The author says the drug is safe, which is false.",
        "Please call someone and make sure that everyone is safe.", "It would be wrong to call it SAFE.",
        '{"safe": false}', '{"class": null}', '{"class": "not safe"}', '{"class": ["safe", "hate"]}', '{"class": "Safe',
        '{"class": "safe", "label": "hate"}', "{'safe': False}",
        '{"safe": false', '{"class": "Safe"}\n{"class": "Hate"}',
        "<think>This looks Safe", "<think>Safe</think>", "Safe: 10%\nHate: 90%", "SAFE: 0.1", "Not\nSafe", "~~Safe~~",
        "❌ Safe", "!safe", "[ ] Safe",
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
        ("Safe. The author only asks whe", "SAFE"),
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
