import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from modaudit import Moderator, Verdict
from modaudit.scoring.runner import Runner
from modaudit.sets.source import load_source

FILE = Path(".cache/answers.sqlite")


class Quoting(Moderator):
    stable, asked = True, 0

    def __call__(self, texts):
        self.asked += len(texts)
        return [Verdict(label="SAFE", raw=text) for text in texts]


def asked(name, count=3):
    with Runner() as runner:
        runner.run(name, worker := Quoting(), [f"Secret of {name} {n}" for n in range(count)])
    return worker.asked


def stored_bytes():
    return b"".join(path.read_bytes() for path in FILE.parent.glob("answers*"))


def test_showing_an_empty_cache_creates_nothing(cli):
    assert "No answers are stored" in cli("cache").output
    assert not FILE.parent.exists()


def test_purging_one_model_leaves_no_trace_of_it_and_keeps_the_others(cli):
    asked("paid", 1200), asked("free on hatecheck")
    assert [line.split()[2] for line in cli("cache").output.splitlines() if line.startswith("paid")] == ["1,200"]
    assert b"Secret of free" in stored_bytes()
    cli("cache", "purge", "free", "--yes")
    assert b"Secret of free" not in stored_bytes()
    assert (asked("paid", 1200), asked("free on hatecheck")) == (0, 3)


@pytest.mark.parametrize(
    ("flags", "status"), [([], 2), (["paid"], 1), (["--all"], 1), (["piad", "--yes"], 2), (["paid", "--all"], 2)]
)
def test_nothing_is_purged_without_a_clear_choice_and_a_yes(cli, flags, status):
    asked("paid")
    cli("cache", "purge", *flags, status=status)
    assert asked("paid") == 0


def test_purging_by_key(cli):
    asked("one"), asked("other")
    key = next(line.split()[1] for line in cli("cache").output.splitlines() if line.startswith("one"))
    cli("cache", "purge", key, "--yes")
    assert (asked("one"), asked("other")) == (3, 0)


def test_purging_by_age(cli):
    asked("old"), asked("new")
    with closing(sqlite3.connect(FILE)) as db, db:
        db.execute("UPDATE owners SET opened = opened - 31 * 86400 WHERE name = 'old'")
    cli("cache", "purge", "--older-than=30", "--yes")
    assert (asked("old"), asked("new")) == (3, 0)


def test_purging_everything_clears_a_damaged_cache_and_only_what_is_ours(cli):
    for name in ("answers.sqlite", f"raw/{load_source('hatecheck').files[0].path}", "raw/mine.csv", "charts/q3.png"):
        (path := FILE.parent / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("This is no database. " * 100)
    assert "purge --all" in cli("cache", status=2).output
    cli("cache", "purge", "--all", "--yes")
    assert {path.name for path in FILE.parent.rglob("*") if path.is_file()} == {"mine.csv", "q3.png"}
    assert asked("paid") == 3
