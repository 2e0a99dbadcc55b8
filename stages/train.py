"""The stage `train` of dvc.yaml."""

import argparse

from modaudit.making.training.settings import TrainParams
from modaudit.pipeline.stage import stage
from modaudit.pipeline.train import run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name", choices=["tfidf", "minilm"])

with stage(TrainParams) as settings:
    run(settings, parser.parse_args().name)
