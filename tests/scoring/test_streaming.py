"""Where a file or a run is cut into chunks changes nothing."""

import gzip
import os
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import make_set

import modaudit
from modaudit.making.training.settings import TfidfSettings
from modaudit.making.training.tfidf import train_tfidf
from modaudit.moderators import specs
from modaudit.reading.tables import header
from modaudit.reading.tables import input_file as opening
from modaudit.reading.tables import json_rows as records
from modaudit.reading.tables import parquet as columnar
from modaudit.reading.tables.readers import read_table
from modaudit.scoring.engines import Engine

FRAME = pd.DataFrame({"text": [f'Café "{n % 9}", 🙂' for n in range(20)], "label": ["0", "1"] * 10, "note": "x"})
SAVE = {
    "a.csv": lambda name: FRAME.to_csv(name, index=False),
    "a.tsv": lambda name: FRAME.to_csv(name, index=False, sep="\t", encoding="utf-16"),
    "a.jsonl.gz": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "a.json": lambda name: FRAME.to_json(name, orient="records", indent=1),
    "a.xlsx": lambda name: FRAME.to_excel(name, index=False),
    "a.parquet.gz": lambda name: Path(name).write_bytes(gzip.compress(FRAME.to_parquet())),
}


@pytest.fixture
def small_chunks(monkeypatch):
    for module in (columnar, header, records):
        monkeypatch.setattr(module, "CHUNK_ROWS", 3)
    monkeypatch.setattr(opening, "_BLOCK", 7)
    monkeypatch.setattr(Engine, "chunk_rows", 2)


@pytest.mark.parametrize("name", SAVE)
def test_a_file_reads_the_same_in_chunks_and_holds_only_the_columns_asked_for(name, small_chunks):
    SAVE[name](name)
    table = read_table(Path(name), only=["Text", "label"])
    assert table.cells.to_dict("list") == FRAME[["text", "label"]].to_dict("list")
    assert table.cells.index.is_unique and table.columns == list(FRAME)


def test_a_key_that_first_appears_late_is_a_column(small_chunks):
    Path("a.jsonl").write_text('{"text": "a"}\n' * 4 + '{"text": "b", "group": "g"}')
    assert read_table(Path("a.jsonl")).cells["group"].tolist() == ["", "", "", "", "g"]


def test_a_bad_byte_far_into_a_file_is_placed(small_chunks):
    Path("a.csv").write_bytes("text,label\né,0\n".encode() + b"a,0\n" * 9 + b"\xff,1\n")
    with pytest.raises(modaudit.InputError, match="line 12: not valid UTF-8"):
        read_table(Path("a.csv"))


def test_a_pipe_is_read():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[FRAME.to_csv(index=False)], daemon=True).start()
    assert read_table(Path("pipe")).cells.to_dict("list") == FRAME.to_dict("list")


def test_no_text_is_asked_twice_and_every_row_gets_its_own_verdict(small_chunks, caplog):
    asked = []

    class Mixed(modaudit.Moderator):
        def __call__(self, texts):
            asked.extend(texts)
            failed = modaudit.Verdict(outcome=modaudit.Outcome.FAILED, raw="no")
            return [modaudit.Verdict.from_scores({"HATE": int(t[6]) / 10}) if int(t[6]) > 1 else failed for t in texts]

    SAVE["a.csv"]("a.csv")
    scores = modaudit.evaluate("a.csv", {"it": Mixed()}, no_cache=True).predictions["score"]
    assert scores.fillna(0).tolist() == [n % 9 / 10 if n % 9 > 1 else 0 for n in range(20)]
    assert len(asked) == 9 and "6 rows failed" in caplog.text


def test_tfidf_scores_are_those_of_scikit_learn():
    texts = ["A fine day", "They ruin ALL streets,  all of them", "İyi günler\u00a0🙂\n\nok", "aaaa aaaa a", "?"]
    train_tfidf(make_set([0, 1, 0, 1, 0], text=texts), TfidfSettings(), Path("tfidf"))
    moderator, asked = specs.build(specs.resolve("tfidf:tfidf", {})), [*texts, "Unseen streets", " ", "zzz"]
    logits = sum(part.transform(asked) @ weights for part, weights in moderator._parts) + moderator._model["intercept"]
    assert [v.scores["HATE"] for v in moderator(asked)] == pytest.approx(1 / (1 + np.exp(-logits)), abs=1e-12)


def test_records_that_spell_a_name_differently_fill_one_column():
    Path("a.jsonl").write_text('{"text": "a", "label": 0}\n{"Text ": "b", "Label": 1}')
    assert read_table(Path("a.jsonl")).cells.to_dict("list") == {"text": ["a", "b"], "label": ["0", "1"]}
