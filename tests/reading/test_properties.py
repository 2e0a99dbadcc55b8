"""How a table is laid out and saved changes no figure, and every row of it is accounted for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import modaudit
from modaudit.reading.options import FileOptions
from modaudit.reading.userfile import read_set

SAVE = {
    "a.csv": lambda frame, name: frame.to_csv(name, index=False),
    "indexed.csv": lambda frame, name: frame.to_csv(name),
    "european.csv": lambda frame, name: frame.to_csv(name, index=False, sep=";", decimal=",", encoding="utf-8-sig"),
    "a.tsv": lambda frame, name: frame.to_csv(name, index=False, sep="\t", encoding="utf-16"),
    "a.json": lambda frame, name: frame.to_json(name),
    "a.jsonl.gz": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "a.xlsx": lambda frame, name: frame.to_excel(name, index=False),
    "a.parquet": lambda frame, name: frame.to_parquet(name),
}
TEXTS = ["Nice café", 'They said "go"; we\nstayed', "NA", "a, b\tc", "", " "]


def figures(frame, name):
    SAVE[name](frame, name)
    result = modaudit.evaluate(name, "column:score", config="quick.yaml").metrics["column:score"]
    return result | {"set": result["set"]["input"]}


@pytest.mark.parametrize("seed", range(2))
def test_column_order_and_file_format_change_no_figure(seed):
    Path("quick.yaml").write_text("measure: {draws: 200}")
    random = np.random.default_rng(seed)
    columns = {
        "text": TEXTS,
        "language": ["en", "fr"],
        "label": [0, 1, 0, 1, np.nan],
        "score": [0, 0.25, 0.5, 0.7, 1, np.nan],
        "group": ["bakers", "cyclists", "bakers; cyclists", ""],
    }
    frame = pd.DataFrame({name: random.choice(values, 60) for name, values in columns.items()})
    clean = figures(frame, "a.csv")
    assert sum(clean["outcomes"].values()) + clean["set"]["empty_texts"] + clean["set"]["unlabelled"] == 60
    for name in SAVE:
        assert figures(frame[random.permutation(list(columns))], name) == clean, name


@settings(derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.sampled_from(TEXTS), st.sampled_from(["0", "hate", "", " "]), st.integers(0, 2)), max_size=9),
    st.sampled_from(sorted(SAVE)),
)
def test_rows_read_are_rows_kept_plus_rows_accounted_for(rows, name):
    frame = pd.DataFrame([("Hello", "0", 1), *rows], columns=["text", "label", "weight"])
    SAVE[name](frame, name)
    text_set = read_set(Path(name), FileOptions(weight_column="weight"))
    counts, labels = text_set.about["input"], text_set.about["reading"]["labels"]
    usable = [text for text, label, weight in frame.to_numpy() if text.strip() and label.strip() and weight]
    assert text_set.rows["text"].tolist() == usable
    left_out = counts["empty_texts"] + counts["unlabelled"] + counts["zero_weights"]
    assert len(frame) == counts["rows"] == len(usable) + left_out
    assert sum(sum(values.values()) for values in labels.values()) == len(usable)
