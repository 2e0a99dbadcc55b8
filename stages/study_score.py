"""The stage `score` of study/dvc.yaml."""

import argparse

from modaudit.pipeline.stage import stage
from modaudit.pipeline.study_score import run
from modaudit.research.study.settings import StudyParams

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("moderator")

with stage(StudyParams) as settings:
    run(settings, parser.parse_args().moderator)
