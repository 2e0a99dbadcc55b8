"""A user's file as a stream of bytes or of text, which a reader may go through more than once."""

import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import filterfalse
from pathlib import Path
from typing import IO, Any

from modaudit.core.errors import InputError
from modaudit.sets import limits

log = logging.getLogger(__name__)

_BLOCK = 2**22
_SAMPLE = 2**16
_USUAL = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030")
_FOREIGN_WORD = re.compile(rb"[\xc0-\xff]{4}|(?:([\xb0-\xfe])(?!\1)[\xa1-\xfe]){4}")
"""Four letters of one byte each, or of two as in Korean and Chinese. A run of one sign, such as ¿, is no word."""


class InputFile:
    def __init__(self, path: Path, encoding: str | None = None, columns: Sequence[str] = ()) -> None:
        self.name, self._path, self._named_encoding = str(path), path, encoding
        self.columns = columns
        """The names that the user gave, where the file has no header."""
        self.notes: list[str] = []
        """What a reader assumed or left out."""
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
        """Decompressed, if it is gzipped."""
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
        """With its line ends as they are, and no byte-order mark."""
        with self.binary() as stream, io.TextIOWrapper(stream, self._encoding, newline="") as text:
            try:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
            except UnicodeError as error:
                raise InputError(
                    f"{self.name}, line {_line_of(error, stream)}: not valid {self._encoding.upper()} text. "
                    "Save the file as UTF-8, or name its encoding with --encoding."
                ) from error

    @cached_property
    def _encoding(self) -> str:
        if self._named_encoding:
            try:
                "".encode(self._named_encoding)
            except LookupError as error:
                raise InputError(f"{self._named_encoding!r} is not the name of an encoding.") from error
            return self._named_encoding
        import chardet

        line = self._telling_line()
        # A lone à or £ fits many code pages, so other scripts are offered only for a whole word.
        offered = _USUAL + (_OTHER_SCRIPTS if _FOREIGN_WORD.search(line) else ())
        encoding = chardet.detect(line, include_encodings=offered)["encoding"] or "utf-8"
        if not encoding.lower().startswith("utf"):
            self.note(
                f"It is not UTF-8, and was read as {encoding}. If it was saved in another encoding, name that with "
                "--encoding, such as cp1250 for Central European languages or cp1254 for Turkish."
            )
        return encoding

    def _telling_line(self) -> bytes:
        """The first line that is not plain ASCII, however late it comes. In UTF-16 that is the very first."""
        with self.binary() as stream:
            if b"\0" in (first := stream.readline(_SAMPLE)):
                return first + stream.read(-len(first) % 4)  # Up to the end of a code unit.
            stream.seek(0)
            line = next(filterfalse(bytes.isascii, iter(partial(stream.readline, _SAMPLE), b"")), b"")
            line += stream.read(3)  # A long line may have been cut inside a letter.
            return re.sub(rb"[\x00-\x08\x0e-\x1f]", b"", line)  # chardet takes control codes for a sign of no text.


def _line_of(error: UnicodeError, stream: IO[bytes]) -> int:
    """The decoder failed within the bytes that were read last."""
    end = stream.tell() - (len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0)
    stream.seek(0)
    return 1 + sum(stream.read(min(_BLOCK, end - start)).count(b"\n") for start in range(0, end, _BLOCK))
