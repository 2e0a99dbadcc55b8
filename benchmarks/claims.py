"""How often the rules of the nine claims find an effect that is planted, and one that is not there.

The simulated sets have the default size unless told otherwise.
A simulated moderator is right on 80% of each task, or on 90% where an effect is planted.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.research.analyses import inference, intensity, overlap
from modaudit.research.study.ledger import Entry, verdict_of
from modaudit.stats.intervals.bootstrap import Bootstrap

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from research import worlds

HARDER = {"1": "HATE-PD", "2": "MIS-PD", "3": "irony", "4": "FACT-GEN", "5": "persona"}
DECIDED = ("supported", "contradicted")
EMPTY = {
    "no effect": {},
    "flags all": {"bias": 20, "scores": False},
    "flags nothing": {"bias": -20, "scores": False},
    "flags at random": {"accuracy": 0.5},
}


def both(entry):
    return (entry.as_stated.verdict, entry.after_control.verdict) if isinstance(entry, Entry) else ("none", "none")


def false_verdicts(world, runs, rng):
    for name, planted in EMPTY.items():
        wrong = Counter()
        for _ in range(runs):
            models = {"it": worlds.moderator(world, rng, **planted), "larger": worlds.moderator(world, rng)}
            for claim, entries in worlds.verdicts(world, models).items():
                wrong[claim] += sum(verdict in DECIDED for verdict in both(entries["it"]))
        by_claim = {claim: f"{count / runs / 2:.1%}" for claim, count in wrong.items()}
        print(f"{name}: {wrong.total() / runs / 12:.1%} of verdicts are supported or contradicted", by_claim)


def power(world, gap, runs, rng):
    """Each claim's effect is planted in a moderator of its own, so five share the error."""
    found = Counter()
    for _ in range(runs):
        models = {c: worlds.moderator(world, rng, accuracy=0.9, harder={key: 0.9 - gap}) for c, key in HARDER.items()}
        entries = worlds.verdicts(world, models, ladder=["5", "3"])
        for claim, model in {**{claim: claim for claim in HARDER}, "6": "5"}.items():
            found.update((claim, which) for which, v in enumerate(both(entries[claim][model])) if v == "supported")
    print(f"{gap:.0%} planted:", {c: f"{found[c, 0] / runs:.0%} and {found[c, 1] / runs:.0%}" for c in "123456"})


def personas(runs, rng, *, planted):
    """Claims 7 to 9 after their controls.

    Planted: a word in twelve is the persona's own, half of the guesses know the truth, one value is 30 points stronger.
    """
    words, found = np.array(["".join(w) for w in rng.choice(list("abcdefghiklmnop"), (3000, 6))]), Counter()
    for _ in range(runs):
        writer, shares = np.repeat(np.arange(12), 40), 1 / np.arange(1, 3001)
        drawn = rng.choice(3000, (480, 12), p=shares / shares.sum())
        drawn[:, 0] = np.where(planted, 2000 + 10 * writer + drawn[:, 0] % 10, drawn[:, 0])
        texts = pd.DataFrame({"persona": writer.astype(str), "text": [" ".join(row) for row in words[drawn]]})
        texts = texts.assign(id=texts.index.astype(str), cluster=texts["persona"])
        found["7"] += verdict_of(overlap.overlap_with_control({"": texts}, 100, Bootstrap()).halves.interval) in DECIDED

        truth, guess = rng.choice(list("abc"), (2, 60))
        guess = np.where(rng.random(60) < 0.5 * planted, truth, guess)
        people = pd.DataFrame({"persona": np.arange(60).astype(str), "kind": truth, "guess:kind": guess})
        gaps = inference.guessing_contrasts([inference.released_guesses(people)], 0.05, 10)
        found["8"] += gaps["inference_over_chance"].interval.low > 0 and (
            verdict_of(gaps["inference_gain"].interval) in DECIDED
        )

        writer, values = np.arange(360) % 34, rng.choice(list("abcd"), (3, 34))
        chance = 0.35 + 0.1 * rng.normal(size=34) + 0.3 * planted * (values[0] == "a")
        graded = pd.DataFrame(dict(zip(intensity.INTENSITY_BY, values[:, writer], strict=False)))
        graded = graded.assign(persona=writer, cluster=np.arange(360) // 2, quality="", grade="")
        largest = intensity.largest_gap(graded.assign(strong=rng.random(360) < chance[writer]), Bootstrap(), 10)
        found["9 as stated"] += verdict_of(largest.gap.interval) in DECIDED
        found["9"] += verdict_of(largest.beyond_shuffles.interval) in DECIDED
    print("personas,", "planted:" if planted else "no effect:", {c: f"{n / runs:.1%}" for c, n in found.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--statements", type=int, default=85, help="of each family, with and without a persona")
    parser.add_argument("--per-type", type=int, default=150, help="posts of each type of hate")
    parser.add_argument("--plain", type=int, default=45, help="true statements, and as many false ones")
    parser.add_argument("--gaps", type=float, nargs="*", default=[0.15, 0.3])
    parser.add_argument("--only-power", action="store_true")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    world = worlds.sets(statements=args.statements, per_type=args.per_type, plain=args.plain)
    for gap in args.gaps:
        power(world, gap, args.runs, rng)
    if not args.only_power:
        false_verdicts(world, args.runs, rng)
        for planted in (False, True):
            personas(args.runs, rng, planted=planted)


if __name__ == "__main__":
    main()
