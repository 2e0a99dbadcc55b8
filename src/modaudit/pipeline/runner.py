"""The runner of the stages that score with moderators."""

from pathlib import Path

from modaudit.core.files import digest, file_digest
from modaudit.scoring.runner import Runner

_SCORING_CODE = ("moderators/**/*.py", "scoring/**/*.py", "backends/**/*.py", "core/verdicts.py")


def pipeline_runner() -> Runner:
    """Changed scoring code must show in the metrics, so it may not reuse a local model's cached verdicts."""
    files = sorted(path for pattern in _SCORING_CODE for path in Path(__file__).parents[1].glob(pattern))
    return Runner(local_salt=digest([file_digest(path) for path in files]))
