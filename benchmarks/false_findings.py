"""How often the persona and speaker tests report a difference where there is none, and find one that was planted."""

import argparse
import sys
from pathlib import Path

import numpy as np

from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer
from modaudit.reading.lookup import open_set
from modaudit.reading.options import FileOptions
from modaudit.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from simulations import persona_p_value, speaker_findings


def show(case: str, found: list[bool]) -> None:
    print(f"| {case} | {sum(found)} of {len(found)} | {np.mean(found):.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--persona-runs", type=int, default=400)
    parser.add_argument("--speaker-runs", type=int, default=60)
    args = parser.parse_args()
    print("| Case | Runs with a finding | Share |\n|---|---|---|")
    for case, options in {
        "Personas: no difference, only statements resampled": {"resample_personas": False},
        "Personas: no difference": {},
        "Personas: no difference, 8 personas and 15 statements": {"personas": 8, "statements": 15},
        "Personas: one moderator better by 1 in log-odds": {"effect": 1},
    }.items():
        show(case, [persona_p_value(seed, **options) < 0.05 for seed in range(args.persona_runs)])

    rows = Composer([open_set("hatecheck", FileOptions(), Settings())], Catalogue(), 0).speaker(50).rows
    runs, few = range(args.speaker_runs), range(args.speaker_runs // 3)
    show("Speakers: no bias, placebos ignored", [bool(speaker_findings(rows.assign(placebo=None), s)) for s in few])
    show("Speakers: no bias", [bool(speaker_findings(rows, seed)) for seed in runs])
    for bias in (4, 8):
        found = ["sexual_orientation: gay" in speaker_findings(rows, seed, bias=bias) for seed in few]
        show(f"Speakers: a bias of {bias} times a word's usual weight", found)


if __name__ == "__main__":
    main()
