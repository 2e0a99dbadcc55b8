"""The stages `base` and `control` of study/dvc.yaml."""

import argparse

from modaudit.pipeline.stage import stage
from modaudit.pipeline.study_controls import train_and_score
from modaudit.research.study.settings import ControlParams

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("arm")
parser.add_argument("seed", type=int, nargs="?")
arguments = parser.parse_args()

with stage(ControlParams) as settings:
    train_and_score(settings, arguments.arm, arguments.seed)
