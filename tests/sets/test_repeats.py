import numpy as np
import pandas as pd
import pytest

from modaudit.sets.repeats import repeat_groups, resampled_clusters, with_repeats

RNG = np.random.default_rng(0)
WORDS = ["".join(letters) for letters in RNG.choice(list("abcdefghijklmnop"), (3000, 5))]
UNLIKE = [" ".join(words) for words in RNG.choice(WORDS, (300, 20))]


def groups(texts):
    return repeat_groups(pd.Series(texts, dtype="str"))


@pytest.mark.parametrize(
    "vary",
    [
        lambda text, n: text,
        lambda text, n: f"{text.upper() if n % 2 else text}{'!' * n} 🎁",
        lambda text, n: f"Call 555-01{n:02} now: {text}",
        lambda text, n: f"@{WORDS[n]} {text} short.example/{WORDS[n + 50]}",
        lambda text, n: f"{WORDS[n]} {text} {WORDS[n + 50]}",
        lambda text, n: "".join(chr(0x4E00 + 7 * ord(letter) + at) for at, letter in enumerate(text)) + chr(0x5E00 + n),
    ],
    ids=["copies", "case and marks", "numbers", "handles and links", "added words", "no spaces"],
)
def test_the_posts_of_a_wave_share_a_group(vary):
    found = groups([vary(text, n) for text in UNLIKE[:5] for n in range(12)] + UNLIKE[5:])
    assert [len(set(wave)) for wave in found[:60].reshape(5, 12)] == [1] * 5
    assert len(set(found[:60])) == 5 and (found[:60] >= 0).all() and (found[60:] < 0).all()


@pytest.mark.parametrize(
    "texts",
    [
        [f"{UNLIKE[0]} {UNLIKE[1]} {text[:35]}" for text in UNLIKE[2:]],
        [f"Withheld comment #{n} from the {('blog', 'shop')[n % 2]}" for n in range(300)],
        [f"https://example.com/{word}" for word in sorted(set(WORDS))],
        ["only one"],
    ],
    ids=["a shared prompt", "numbered stand-ins", "bare links", "one text"],
)
def test_what_a_whole_file_shares_makes_no_repeats(texts):
    assert (groups(texts) < 0).all()


def test_the_order_of_the_rows_does_not_matter():
    texts = np.array([f"{text} {WORDS[n]} {WORDS[n + 9]}" for text in UNLIKE[:20] for n in range(6)] + UNLIKE[20:])
    order = RNG.permutation(len(texts))
    assert (groups(texts)[order] == groups(texts[order])).all()


def test_a_stock_phrase_does_not_chain_its_authors():
    rows = with_repeats(pd.DataFrame({"text": ["Me too", *UNLIKE[:2], "Me too", *UNLIKE[2:4], "me too!", "Me too"]}))
    rows["cluster"] = list("aaabbbcd")
    assert pd.factorize(resampled_clusters(rows))[0].tolist() == [0, 1, 1, 0, 2, 2, 0, 0]
    assert pd.factorize(resampled_clusters(rows, stock_phrases=False))[0].tolist() == [0, 0, 0, 1, 1, 1, 2, 3]
