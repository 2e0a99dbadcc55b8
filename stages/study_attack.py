"""The stage `attack` of study/dvc.yaml."""

import argparse

from modaudit.pipeline.stage import stage
from modaudit.pipeline.study_attacks import attack
from modaudit.research.study.settings import AttackStudyParams

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("moderator")

with stage(AttackStudyParams) as settings:
    attack(settings, parser.parse_args().moderator)
