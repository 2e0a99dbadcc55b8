"""The data files that generation draws on. A project may replace any of them with its own."""

from collections.abc import Mapping
from pathlib import Path
from string import Template

import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.files import digest, file_digest, read_text
from modaudit.reading.tables.readers import read_table
from modaudit.reading.tables.table import header_key
from modaudit.sets.source import PACKAGE_DATA

_HERE = Path(__file__).parent
_SHIPPED = {
    path.stem: path
    for path in sorted([*_HERE.glob("tables/*"), *_HERE.glob("prompts/*"), *PACKAGE_DATA.glob("personas-*")])
}


class Catalogue:
    def __init__(self, replacements: Mapping[str, str] | None = None) -> None:
        """`replacements` maps a shipped file's name, without its ending, to a file of the user's."""
        for name, path in (replacements or {}).items():
            if name not in _SHIPPED:
                raise InputError(f"catalogues: unknown key {name!r}. {suggest(name, _SHIPPED)}")
            if not Path(path).is_file():
                raise InputError(f"catalogues.{name}: {path} is not a file.")
        self._paths = _SHIPPED | {name: Path(path) for name, path in (replacements or {}).items()}

    def table(self, name: str, *columns: str) -> pd.DataFrame:
        """With its cells stripped and its headers as `snake_case`. `columns` must be there and filled."""
        table = read_table(self._paths[name], wanted=columns)
        named = [table.column(name) for name in dict.fromkeys([*columns, *map(header_key, table.cells)]) if name]
        cells = table.cells[[column for column in table.cells if column in named]].rename(columns=header_key)
        cells = cells.apply(lambda column: column.str.replace("\u00a0", " ").str.strip())
        for column in columns:
            if (empty := cells[column] == "").any():
                raise table.error(empty.idxmax(), f"the cell {column!r} is empty.")
        return cells.reset_index(drop=True)

    def text(self, name: str) -> str:
        return read_text(self._paths[name]).strip()

    def version(self, name: str) -> str:
        return f"{name}@{file_digest(self._paths[name])[:8]}"

    def digest(self) -> str:
        return digest([self.version(name) for name in self._paths])[:16]


def fill(template: str, /, **values: object) -> str:
    """Replace each `$name` in one pass, so that nothing in a value is read as a placeholder."""
    return Template(template).safe_substitute(values)
