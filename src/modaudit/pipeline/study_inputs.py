"""The sets that the study's stages read."""

from modaudit.core.paths import SETS, STUDY_GENERATED
from modaudit.core.schema import at_size
from modaudit.research.study.evidence import EvidenceSource, evidence_sets
from modaudit.research.study.settings import StudyParams
from modaudit.sets.textset import TextSet

_FILES = (
    *(SETS / "public" / f"{name}.parquet" for name in ("hatecheck", "toxigen", "covid-fake-news", "starter")),
    SETS / "made" / "stance.parquet",
    STUDY_GENERATED / "diversity.parquet",
    STUDY_GENERATED / "persona.parquet",
)


def evidence_for(settings: StudyParams, name: str) -> dict[tuple[EvidenceSource, str], TextSet]:
    """What one moderator of the ladder is scored on."""
    sets, rung = {path.stem: TextSet.load(path) for path in _FILES if path.is_file()}, settings.study.rungs[name]
    rows, supporting_rows = at_size(rung.rows, settings.size), at_size(rung.supporting_rows, settings.size)
    return evidence_sets(sets, rows=rows, supporting_rows=supporting_rows, seed=settings.seed)
