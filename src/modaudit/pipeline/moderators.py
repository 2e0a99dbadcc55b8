"""Build the moderators of params.yaml, and the runner that scores with them."""

from collections.abc import Sequence
from pathlib import Path

from modaudit.backends.settings import split_spec
from modaudit.core.errors import Unavailable
from modaudit.core.files import digest, file_digest, read_versioned
from modaudit.core.paths import MODELS, NOT_BUILT, TRAINED
from modaudit.moderators import specs
from modaudit.moderators.base import Moderator
from modaudit.moderators.outputs.categories import for_categories
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner

_SCORING_CODE = ("moderators/**/*.py", "scoring/**/*.py", "backends/**/*.py", "core/verdicts.py")


def model_folder(entry: ModeratorSettings) -> Path | None:
    """Return the folder of a moderator that the pipeline trains, or None for any other."""
    folder = Path(split_spec(entry)[1].partition("#")[0])
    return folder if folder.parent == MODELS and folder.name in TRAINED else None


def build_moderator(entry: ModeratorSettings, categories: Sequence[str] = ()) -> Moderator:
    """Return the entry's moderator. Raise `Unavailable` for a model that its stage did not train."""
    if (folder := model_folder(entry)) and (folder / NOT_BUILT).is_file():
        raise Unavailable(read_versioned(folder / NOT_BUILT)["reason"])
    return specs.build(for_categories(entry, categories, {}), categories)


def pipeline_runner() -> Runner:
    """Return a runner whose cache keys for local models include the scoring code, so that an edit of it is run."""
    files = sorted(path for pattern in _SCORING_CODE for path in Path(__file__).parents[1].glob(pattern))
    return Runner(local_salt=digest([file_digest(path) for path in files]))
