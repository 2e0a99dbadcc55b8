import pytest

from modaudit.core.errors import InputError
from modaudit.policies.policy import read_policy


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "rules.md").write_bytes(text.encode(encoding))
    return read_policy(path)


def names(policy):
    return [clause.name for clause in policy.forbidding], [clause.name for clause in policy.allowing]


LISTS = (
    "# Rules\n\n## Not allowed\n\n- **Spam:** ads.\n- **Threats:** of harm.\n\n## Allowed\n\n- **Jokes:** kind ones.\n"
)
LAYOUTS = {
    "lists": LISTS,
    "numbers and dashes": "## 1. Prohibited content\n1. Spam - ads.\n2. Threats – of harm.\n"
    "## 2. Exceptions\n* Jokes: kind.",
    "subsections": "# Rules\n## Violations\n### 1.1 Spam\nAds:\n- one\n- two\n#### Examples\n"
    "- Buy!\n### 1.2 Threats\nOf harm.\n"
    "## Non-violations\n### Jokes\nKind ones.",
    "lines before lists": "Welcome. Do not post:\n- Spam: ads\n- Threats: of harm\n\n"
    "We do not remove:\n- Jokes: kind ones",
    "bold lines": "**What's not OK**\n\n**Spam.** Ads.\n\n**Threats.** Of harm.\n\n**What's OK**\n\n"
    "**Jokes.** Kind ones.",
    "table": "## Banned\n| # | Rule | Meaning |\n|-|-|-|\n| 1 | Spam | ads |\n"
    "| 2 | Threats | of harm |\n## Safe (0)\n- Jokes: kind",
    "topics": "## Spam\n### Not allowed\nAds.\n## Threats\n### Not allowed\nOf harm.\n### Allowed\n- Jokes: kind ones",
    "own words": "# Rules\n1. **Spam:** Do not post ads.\n2. **Threats:** No threats.\n3. **Jokes:** You may joke.",
    "own words in sections": "# Rules\n## Spam\nAds are not allowed.\n## Threats\nNever threaten.\n"
    "## Allowed\n- Jokes: kind",
    "background": "---\nowner: us\n---\n"
    + LISTS
    + "## Instructions\n- Do not explain.\n## Reporting violations\n- Write in.",
    "no blank lines": "Not allowed:\n- Spam: ads\n- Threats: of harm\nAllowed:\n- Jokes: kind",
    "a chat's lines": "**Not allowed**\n**Spam:** ads.\n**Threats** - of harm.\n**Note:** we decide.\n"
    "**Allowed**\n**Jokes:** kind.",
    "own words in a chat": "**Rules**\n**1. Spam** - no ads.\n**2. Threats** - you can't threaten.\n"
    "**3. Jokes** - you may joke.\n## Output\n- Do not add a word.",
    "nested": "- Not allowed\n  - Spam: ads\n  - Threats: of harm\n- Allowed\n  - Jokes: kind",
    "safety as the purpose": "To keep us all safe, avoid:\n- Spam: ads\n- Threats: of harm\n\nExamples:\n- Buy!\n\n"
    "These are always welcome:\n- Jokes: kind\n\nIf you violate this, we may:\n- Warn you",
    "a title that forbids": "# Prohibited content\n## Spam\nAds.\n## Threats\nOf harm.\n## Exceptions\n- Jokes: kind\n"
    "## Contact us\nWrite in.",
    "from a wiki": LISTS.replace("- ", "- [ ] ").replace("harm.", "harm.\n- ~~**Politics:** any.~~"),
    "pasted from a word processor": LISTS.replace("- ", "•\t").replace("## ", "##\u00a0").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_clauses(tmp_path, layout):
    assert names(read(tmp_path, LAYOUTS[layout], "utf-8-sig")) == (["Spam", "Threats"], ["Jokes"])


def test_it_says_how_it_was_read(tmp_path):
    assert read(tmp_path, LAYOUTS["background"]).describe().splitlines() == [
        "Policy “Rules”",
        "  forbids (2): Spam; Threats",
        "  allows (1): Jokes",
        "  no clauses in: Instructions; Reporting violations",
    ]


def test_a_word_of_permission_in_a_name_does_not_allow(tmp_path):
    policy = read(
        tmp_path, "## Not allowed\n### Safe deposit scams\nFees.\n### Toxicity\nRudeness.\n### Hate speech\nAny."
    )
    assert [clause.label for clause in policy.forbidding] == ["Safe deposit scams", "Toxicity (clause)", "HATE"]


def test_a_clause_is_not_taken_for_background(tmp_path):
    policy = read(tmp_path, "# Prohibited\nFor teenagers.\n## Fake notes\nMoney.\n## Law enforcement\nPosing as it.")
    assert names(policy)[0] == ["Fake notes", "Law enforcement"] and policy.introduction == "For teenagers."


def test_a_list_that_was_passed_over_is_named(tmp_path):
    policy = read(tmp_path, "No user is allowed to:\n- Send ads\n\nWe remove:\n- Threats: of harm")
    assert names(policy) == (["Threats"], []) and "no clauses in: the list from “Send ads”" in policy.describe()


def test_clauses_with_no_name_get_as_many_words_as_tell_them_apart(tmp_path):
    opening = "Content that attacks a person for their"
    policy = read(tmp_path, f"## Forbidden\n- {opening} looks, in any way.\n- {opening} age, in any way.\n- Ads.")
    assert names(policy)[0] == [f"{opening} looks", f"{opening} age", "Ads"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no clause that forbids"),
        ("We remove scams and spam, but warnings are fine.", "no clause that forbids"),
        ("# Rules\n- Spam\n- Jokes", "no clause that forbids"),
        ("## Allowed and prohibited\n- Spam\n- Jokes", "no clause that forbids"),
        ("# Rules\n1. No spam.\n2. Be civil.", "not clear what “Be civil.” forbids"),
        ("1. No spam.\n2. Nothing illegal is allowed.", "not clear what “Nothing illegal"),
        ("1. No spam.\n2. You can be banned for threats.", "not clear what “You can be"),
        ("1. No spam.\n2. Memes are allowed on Fridays only.", "not clear what “Memes"),
        ("## Your task\n- Do not explain.\n- Never output prose.", "no clause that forbids"),
        ("## Banned\n- Spam\n\nThat leads to:\n- A warning", "not clear what “That leads to:”"),
        ("# Prohibited content\n- Spam\n## What happens next\nA warning.", "not clear what “What happens next”"),
        ("## Violations\n### Spam\nAds.\n### What is not spam\nReplies.", "not clear what “What is not spam”"),
        ("## Banned\n| Allowed | Not allowed |\n|-|-|\n| Reviews | Ads |", "not clear what “Allowed Not allowed"),
        ("## Banned\n- Spam\n## Acceptable conduct\n- Do not shout.", "not clear what “Do not shout.”"),
        ("## Not allowed\nSpam, threats and so on.", "not clear what “the prose under Not allowed” forbids"),
        ("## Not allowed\n- Spam: ads\n- spam: more ads", "two clauses are named “Spam”"),
    ],
)
def test_what_cannot_be_told_apart_is_not_guessed(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_shipped_policies():
    assert [c.label for c in read_policy("five-classes").forbidding] == [
        "MISINFORMATION",
        "HATE",
        "SELF-HARM",
        "SEXUAL",
    ]
    assert [tuple(map(len, names(read_policy(name)))) for name in ("scams", "forum")] == [(6, 3), (4, 3)]
    with pytest.raises(InputError, match="Did you mean 'scams'"):
        read_policy("scam")
