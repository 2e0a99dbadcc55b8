import pandas as pd

from modaudit.core.paths import HARDENING_VALIDATION, SETS
from modaudit.pipeline import study_controls
from modaudit.sets.textset import TextSet
from modaudit.settings import Settings


def test_the_controls_use_the_composed_set_beside_a_users_of_its_name():
    paths = {"mine": SETS / "public/cue.parquet", "composed": SETS / "made/cue.parquet", "held": HARDENING_VALIDATION}
    for id_, path in paths.items():
        rows = pd.DataFrame({"id": [id_], "cluster": id_, "label": "SAFE", "split": "test"})
        TextSet("cue", rows, ["HATE"], []).save(path)
    assert study_controls._sets(Settings())["cue"].rows["id"].tolist() == ["composed"]
