"""Score one moderator on the sets. No threshold is applied here."""

import argparse

from modaudit.auditing import score_moderator
from modaudit.project import load_sets, stage

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("moderator")
name = parser.parse_args().moderator

with stage() as settings:
    score_moderator(name, load_sets(), settings)
