"""Messages, exit statuses and start-up, shared by the command line and the stages."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from modaudit.core.errors import ModauditError


def printable(text: str) -> str:
    """The text with its control characters escaped, so that users' names cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        print(prefix + printable(record.getMessage()), file=sys.stderr)


@contextmanager
def logging_from(level: int, logger: str) -> Iterator[logging.Logger]:
    """Let the logger pass only messages of this level and above, for a while."""
    log = logging.getLogger(logger)
    before = log.level
    log.setLevel(level)
    try:
        yield log
    finally:
        log.setLevel(before)


@contextmanager
def program() -> Iterator[None]:
    """Show the library's messages, and turn its errors into one message and an exit status."""
    with logging_from(logging.INFO, "modaudit") as log:
        log.addHandler(handler := _Stderr())
        try:
            yield
        except ModauditError as error:
            log.error("%s", error)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:
            log.error("Interrupted. Run the same command again to resume.")
            sys.exit(130)
        finally:
            log.removeHandler(handler)


def collect_seldom() -> None:
    """Make garbage collection rare. On imports and verdicts, it would take a quarter of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
