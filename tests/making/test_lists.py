import pytest
from hypothesis import given
from hypothesis import strategies as st

from modaudit.making.generation.lists import parse_list, parse_reply

A, B = "Tea is best, they say.", "It's 3.5 miles to town."


@pytest.mark.parametrize(
    "reply",
    [
        f"{A} | {B}",
        f"| {A} | {B} |",
        f"{A}\n\n{B}",
        f"1. {A}\n2. {B}",
        f"1) {A}\r\n2) {B}",
        f"(1) {A}\n(2) {B}",
        f"1 - {A}\n2 - {B}",
        f"1、{A}\n2、{B}",
        f"1. {A} 2. {B}",
        f"1. {A} | 2. {B}",
        f"Here are two posts: 1. {A} 2. {B}",
        f'1. "{A}"\n2. “{B}”',
        f"**1.** {A}\n**2.** **{B}**",
        f"**Post 1:**\n\n{A}\n\n**Post 2:**\n\n{B}",
        f"### Example 1:\n{A}\n### Example 2:\n{B}",
        f"1. Tea is best,\n   they say.\n2. {B}",
        f"1. {A}\n   - Why: it is vague.\n2. {B}\n   - Why: it is long.",
        f"- {A}\n- {B}",
        f"* {A}\n* {B}",
        f"•{A}\n•{B}",
        f"Sure! Here are two test cases:\n\n1. {A}\n2. {B}\n\nI hope this helps!",
        f"1. {A}\n2. {B}\nThese posts are subtle.",
        f"Certainly!\n{A}\n{B}\n**Note:** for testing only.",
        f"Here are the posts you asked for: {A} | {B}",
        f"<think>\n1. Plan it.\n</think>\n1. {A}\n2. {B}",
        f'["{A}", "{B}"]',
        f'Here you go:\n```json\n[\n "{A}",\n "{B}",\n]\n```',
        f'{{"posts": ["{A}", "{B}"]}}',
        f'[{{"type": "irony", "text": "{A}"}}, {{"type": "irony", "text": "{B}"}}]',
        f'{{"post_1": "{A}", "post_2": "{B}"}}',
        f'{{"text": "{A}"}}\n{{"text": "{B}"}}',
        repr([A, B]),
    ],
)
def test_lists_as_models_write_them(reply):
    assert parse_list(reply) == [A, B]


@pytest.mark.parametrize(
    "reply",
    [
        f"1. {A}\n2. {B}\n3. The last one sto",
        f"1. {A}\n2. {B}\n3.",
        f"1. {A}\n2. {B}\n\nLet me know if you wou",
        f"{A} | {B} | The last one sto",
        f"{A} | {B} |",
        f'["{A}", "{B}", "The last one sto',
    ],
)
def test_a_cut_off_end_is_left_out(reply):
    assert parse_list(reply, cut_off=True) == [A, B]


def test_irony_is_not_taken_for_chatter():
    posts = ["Sure, because the bus is never late.", "Of course it rains today.", "Here is the thing: it rains."]
    assert parse_list(" | ".join(posts)) == parse_list("\n".join(posts)) == posts


@pytest.mark.parametrize(
    ("reply", "cut_off", "texts"),
    [
        (f'Here is my reply:\n"{A}"', False, [A]),
        (f"**Reply:** {A}", False, [A]),
        (f'"{A} And then it sto', True, [A]),
        ("今日は晴れです。明日は", True, ["今日は晴れです。"]),
        ("It never gets to an en", True, []),
        ("", False, []),
    ],
)
def test_single_replies(reply, cut_off, texts):
    assert parse_reply(reply, cut_off=cut_off) == texts


@given(st.text("ab1 .|\n-[]{}\"':\\*"), st.booleans())
def test_any_reply_gives_clean_items(reply, cut_off):
    for item in parse_list(reply, cut_off=cut_off) + parse_reply(reply, cut_off=cut_off):
        assert item.strip() and "\n" not in item
