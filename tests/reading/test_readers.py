"""Files as people save them give the rows of a clean one, or a message that names the cause."""

import csv
import gzip
import io
import json
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from modaudit.core.errors import InputError
from modaudit.reading import limits
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.readers import read_table
from modaudit.reading.userfile import read_set

HEADER = ["text", "label", "group"]
ROWS = [["Nice café, isn't it?", "0", "None"], ['They said "go"; we\nstayed', "1", "007"], ["NA", "0", "null"]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def delimited(rows=(HEADER, *ROWS), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def workbook(rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def read(name, content, **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path(name), **options).cells


SAVED = {
    "commas.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "declared.csv": "sep=;\r\n" + delimited(delimiter=";"),
    "tabs.tsv": delimited(delimiter="\t"),
    "all-quoted.tsv": delimited(delimiter="\t", quoting=csv.QUOTE_ALL),
    "padded.csv": 'text, label, group\n"Nice café, isn\'t it?", 0, "None"\n"They said ""go""; we\nstayed", 1, 007\n'
    "NA, 0, null",
    "old-mac.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "mark.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t").encode("utf-16"),
    "utf32.csv": delimited().encode("utf-32"),
    "titles.csv": delimited([["Export"], ["Made on", "Monday"], [], HEADER, ROWS[0], ["", "", ""], *ROWS[1:], []]),
    "spare-columns.csv": delimited([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "book.xlsx": workbook([["Export"], [], HEADER, *ROWS]),
    "records.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 2, "data": RECORDS}),
    "columns.json": json.dumps(FRAME.to_dict("list")),
    "pandas.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "wrapped-columns.json": json.dumps({"data": FRAME.to_dict("list"), "users": [{"name": "a"}]}),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "table.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_cells(name):
    assert read(name, SAVED[name]).to_dict("records") == RECORDS


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (['"Go home', "calm", 'he said"'], None),
        (['"Quoted whole"', "calm"], None),
        (['An empty pair "" here', '"Quoted whole"'], None),
        (['"Well, no"', "calm"], ["Well, no", "calm"]),
        (['"He said ""no"""', "calm"], ['He said "no"', "calm"]),
    ],
)
def test_quotes_in_a_tsv_are_text_unless_a_writer_put_them_there(cells, texts):
    content = "text\tlabel\n" + "".join(f"{cell}\t0\n" for cell in cells)
    assert read("a.tsv", content)["text"].tolist() == (texts or cells)


def test_a_folder_of_parquet_files_may_be_partitioned_and_differ_in_types():
    for folder, columns in {
        "language=en": {"text": ["a"], "label": [1]},
        "language=de%20AT": {"text": ["b"], "label": [0.0], "note": ["late"]},
    }.items():
        Path("parts", folder).mkdir(parents=True)
        pd.DataFrame(columns).to_parquet(Path("parts", folder, "0.parquet"))
    Path("parts/README.md").write_text("Notes")
    assert read_table(Path("parts")).cells.to_dict("records") == [
        {"text": "b", "label": "0", "note": "late", "language": "de AT"},
        {"text": "a", "label": "1", "note": "", "language": "en"},
    ]


def test_single_precision_scores_keep_their_printed_value():
    frame = pd.DataFrame({"text": ["a", "b"], "score": pd.Series([0.7, None], dtype="float32")})
    assert read("a.parquet", frame.to_parquet())["score"].tolist() == ["0.7", ""]


def test_excels_escape_for_a_carriage_return_is_undone():
    assert read("a.xlsx", workbook([["text", "label"], ["a_x000D_\nb", 1]]))["text"].tolist() == ["a\r\nb"]


def test_half_an_emoji_is_replaced():
    assert read("a.jsonl", '{"text": "cut \\ud83d", "label": 0}')["text"].tolist() == ["cut \ufffd"]


@pytest.mark.parametrize(("text", "encoding"), [("It is £5", "cp1252"), ("Dziękuję", "cp1250"), ("Café", "utf-16-le")])
def test_an_encoding_is_named_and_never_guessed(text, encoding):
    content = delimited([HEADER[:2], *[["plain " * 50, "0"]] * 1000, [text, "1"]]).encode(encoding)
    with pytest.raises(InputError, match=f"--encoding.* {encoding}"):
        read("a.csv", content)
    assert read("a.csv", content, encoding=encoding)["text"].iloc[-1] == text


def test_a_row_that_holds_a_usual_name_is_not_taken_for_the_header():
    content = ",kind,utterance,verdict\n1,comment,Hello,hateful\n2,post,Hi,safe\n"
    assert read("a.csv", content)["utterance"].tolist() == ["Hello", "Hi"]


def test_a_json_lines_file_of_one_record_is_one_row():
    record = {"text": "Post", "label": 1, "replies": [{"text": "Reply", "label": 0}]}
    assert read("a.jsonl", json.dumps(record))["text"].tolist() == ["Post"]


@pytest.mark.parametrize("orient", ["index", "columns"])
def test_the_keys_of_a_json_object_are_ids(orient):
    cells = read("a.json", FRAME.set_axis(["x_1", "x_2", "y_7"]).to_json(orient=orient))
    assert cells[HEADER].to_dict("records") == RECORDS and cells["id"].tolist() == ["x_1", "x_2", "y_7"]


@pytest.mark.parametrize("orient", ["records", "list", "dict", "index"])
def test_a_json_file_of_several_splits_needs_a_choice(orient):
    Path("a.json").write_text(json.dumps({"dev": FRAME[:2].to_dict(orient), "eval": FRAME[1:].to_dict(orient)}))
    with pytest.raises(InputError, match=r"each of 'dev', 'eval'.*--where split=eval.*--where split!="):
        read_set(Path("a.json"), FileOptions())
    assert read_set(Path("a.json"), FileOptions(where=["split=eval"])).rows["text"].tolist() == [ROWS[1][0], "NA"]
    assert len(read_set(Path("a.json"), FileOptions(where=["split!="])).rows) == 4


def test_of_two_sheets_with_rows_one_must_be_named():
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Column": HEADER, "Meaning": "..."}).to_excel(book, sheet_name="Codebook", index=False)
        FRAME.to_excel(book, sheet_name="Forum", index=False)
        FRAME[HEADER[:2]].to_excel(book, sheet_name="Chat", index=False)
    with pytest.raises(InputError, match=r"each of 'Forum', 'Chat'\. .*--sheet"):
        read_table(Path("a.xlsx"))


def test_lines_that_all_hold_a_tab_are_not_read_whole():
    with pytest.raises(InputError, match="--columns label,text"):
        read("a.txt", "1\tGo away\n0\tHello\n", columns=["text"])


def test_a_sparse_column_is_read_as_a_dense_one():
    frame = pd.DataFrame({"score": pd.arrays.SparseArray([0.7, 0, None], dtype=pd.SparseDtype("float32", 0))})
    assert read_table(frame).cells["score"].tolist() == ["0.7", "0", ""]


@pytest.mark.parametrize(("name", "note"), [("titles.csv", "header is row 4"), ("wrapped.json", "Not read: 'version'")])
def test_what_was_passed_over_is_noted(name, note):
    Path(name).write_bytes(SAVED[name].encode())
    assert note in read_table(Path(name)).notes[0]


def test_a_cover_sheet_is_passed_over_and_named(caplog):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Export": ["Made on Monday"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Posts", index=False)
    assert read_table(Path("a.xlsx")).cells.to_dict("records") == RECORDS
    assert "Only the sheet 'Posts' was read, not 'Cover'" in caplog.text


def test_every_file_of_a_folder_is_read_or_named(caplog):
    Path("parts").mkdir()
    for name in ("0.parquet", "1.parq", "2.PQ", "000003_0", "_unfinished.parquet"):
        FRAME.to_parquet(Path("parts", name))
    assert len(read_table(Path("parts")).cells) == 4 * len(FRAME)
    assert ": '_unfinished.parquet'." in caplog.text


WIDE = [f"c{number}" for number in range(10_001)]


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", delimited([WIDE, WIDE]), "10,000 columns"),
        ("a.jsonl", "\n".join(json.dumps({key: 1}) for key in WIDE), "10,000 columns"),
        ("a.jsonl", '{"text": "a", "more": ' + "[" * 100 + "]" * 100 + "}", "100 levels of nesting"),
        ("a.json", "[" * 100_000, "100 levels of nesting"),
    ],
    ids=["header", "keys", "nesting", "recursion"],
)
def test_a_file_past_a_limit_is_refused_by_its_name(name, content, limit):
    with pytest.raises(InputError, match=f"{name} is over the limit of {limit}"):
        read(name, content)


@pytest.mark.parametrize("name", ["packed.csv.gz", "book.xlsx", "long.parquet"])
def test_the_size_limit_counts_decompressed_bytes(name, monkeypatch):
    long = [["a" * 30_000, "0"], ["b" * 30_000, "1"]]
    content = {
        "packed.csv.gz": gzip.compress(delimited([HEADER[:2], *long]).encode()),
        "book.xlsx": workbook([HEADER[:2], *long]),
        "long.parquet": pd.DataFrame(long, columns=HEADER[:2]).to_parquet(),
    }[name]
    limit = "WORKBOOK_SIZE" if name == "book.xlsx" else "FILE_SIZE"
    monkeypatch.setattr(limits, limit, replace(getattr(limits, limit), most=20_000))
    assert len(content) < 20_000
    with pytest.raises(InputError, match="limit of 20,000 bytes"):
        read(name, content)


def test_the_guide_states_every_limit():
    guide = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    stated = [limit for limit in vars(limits).values() if isinstance(limit, limits.InputLimit)]
    assert stated and all(f"| {limit.most:,} {limit.unit}" in guide for limit in stated)


texts = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(',;|\t"\r\n '), max_size=12)


@seeded
@given(
    rows=st.lists(st.tuples(texts, st.sampled_from("01"), texts).map(list), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@example(rows=[["\t", "0", ""]], delimiter="\t", encoding="utf-8", quoting=csv.QUOTE_MINIMAL)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, delimiter, encoding, quoting):
    content = delimited([HEADER, *rows], delimiter=delimiter, quoting=quoting).encode(encoding)
    assert read("a.csv", content).to_numpy().tolist() == rows


@seeded
@given(st.lists(texts, min_size=1, max_size=6), st.booleans())
def test_any_text_passes_through_json_lines(cells, escaped):
    content = "\n".join(json.dumps({"text": cell, "label": 0}, ensure_ascii=escaped) for cell in cells)
    assert read("a.jsonl", content)["text"].tolist() == cells


@settings(seeded, max_examples=300)
@given(st.sampled_from(sorted(SAVED)), st.integers(0, 10_000), st.binary(max_size=4), st.integers(0, 40))
def test_a_damaged_file_is_read_or_refused_by_name(name, place, noise, cut):
    content = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    place %= len(content)
    try:
        cells = read(name, content[:place] + noise + content[place + cut :])
    except InputError as error:
        assert name in str(error)
    else:
        assert all(isinstance(cell, str) for cell in cells.to_numpy().ravel())


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_one_column_beside_an_unnamed_index_has_its_header(name):
    posts = FRAME[["text"]]
    (posts.to_csv if name == "a.csv" else posts.to_excel)(name)
    assert read_table(Path(name)).cells["text"].tolist() == posts["text"].tolist()
