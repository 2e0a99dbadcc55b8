"""A user's file as a stream of bytes or of text, which a reader may go through more than once."""

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from modaudit.core.errors import InputError
from modaudit.reading import limits

log = logging.getLogger(__name__)

_BLOCK = 2**22


class InputFile:
    def __init__(self, path: Path, encoding: str | None = None, columns: Sequence[str] = ()) -> None:
        self.name, self._path, self._named_encoding = str(path), path, encoding
        self.columns = columns
        """The names that the user gave, where the file has no header."""
        self.notes: list[str] = []
        """What a reader assumed or left out."""
        self.parts: list[str] = []
        """The keys under which a JSON file holds a table each."""
        self._piped: bytes | None = None

    def note(self, sentence: str, level: int = logging.WARNING) -> None:
        self.notes.append(sentence)
        log.log(level, "%s: %s", self.name, sentence)

    @property
    def plain_text_hint(self) -> str:
        """For a message about a table that may be none."""
        may_be_plain = self.name.lower().removesuffix(".gz").endswith(".txt") and not self.columns
        return " If each line is one post, pass `--columns text`." if may_be_plain else ""

    def checked_start(self) -> bytes:
        """The first bytes, which tell the format, once the whole is known to be within the limit."""
        with self.binary() as stream:
            start = stream.read(16)
            while stream.read(_BLOCK):
                limits.FILE_SIZE.check(stream.tell(), self.name)
        return start

    @contextmanager
    def binary(self) -> Iterator[Any]:
        """Yield the file's bytes as a stream, decompressed if it is gzipped."""
        try:
            if self._piped is None and not self._path.is_file():
                with self._path.open("rb") as pipe:  # It can be read only once.
                    self._piped = pipe.read(limits.FILE_SIZE.most + 1)
            with self._path.open("rb") if self._piped is None else io.BytesIO(self._piped) as file:
                zipped = file.read(2) == b"\x1f\x8b"
                file.seek(0)
                yield gzip.GzipFile(fileobj=file) if zipped else file
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}.") from error

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Yield the file as text, with its line ends as they are and no byte-order mark."""
        with self.binary() as stream, io.TextIOWrapper(stream, self._encoding, newline="") as text:
            try:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
            except UnicodeError as error:
                raise InputError(
                    f"{self.name}, line {_line_of(error, stream)}: not valid {self._encoding.upper()} text. "
                    "Save the file as UTF-8, or name its encoding with --encoding: cp1252 for a Western European "
                    "file from Excel, cp1250 for a Central European one, cp1251 for Cyrillic."
                ) from error

    @cached_property
    def _encoding(self) -> str:
        """The one that was named, or that a byte-order mark states, or else UTF-8. None is guessed."""
        if self._named_encoding:
            try:
                "".encode(self._named_encoding)
            except LookupError as error:
                raise InputError(f"{self._named_encoding!r} is not the name of an encoding.") from error
            return self._named_encoding
        with self.binary() as stream:
            start = stream.read(4)
        if start in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
            return "utf-32"
        if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "utf-16"
        if b"\0" in start:
            raise InputError(f"{self.name} is not UTF-8 text. Name its encoding, as in --encoding utf-16-le.")
        return "utf-8"


def _line_of(error: UnicodeError, stream: IO[bytes]) -> int:
    """The line on which decoding failed, which is within the bytes that were read last."""
    end = stream.tell() - (len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0)
    stream.seek(0)
    return 1 + sum(stream.read(min(_BLOCK, end - start)).count(b"\n") for start in range(0, end, _BLOCK))
