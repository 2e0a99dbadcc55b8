from pathlib import Path

import pytest

from modaudit.core.errors import InputError
from modaudit.core.files import read_json, read_versioned, write_json, write_versioned

PATH = Path("status.json")


def test_a_file_is_written_with_its_version_and_read_without():
    write_versioned(PATH, {"attempt": 2})
    assert read_json(PATH) == {"format_version": 1, "attempt": 2}
    assert read_versioned(PATH) == {"attempt": 2}


def test_a_file_with_no_version_is_in_the_first():
    write_json(PATH, {"attempt": 2})
    assert read_versioned(PATH) == {"attempt": 2}


def test_a_file_of_a_later_version_is_refused():
    write_versioned(PATH, {}, version=2)
    with pytest.raises(InputError, match=r"status\.json was written by a newer modaudit"):
        read_versioned(PATH)
