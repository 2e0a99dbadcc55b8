"""A policy in Markdown, and the clauses that it forbids and allows with."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from modaudit.core.errors import InputError, suggest
from modaudit.core.files import read_text
from modaudit.core.labels import fold
from modaudit.policies.outline import Clause, Outline

__all__ = ["SHIPPED", "Clause", "Policy", "policy_file", "read_policy"]

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("shipped").glob("*.md"))}
_ADVICE = (
    'Put a heading "Not allowed" above a list with an item for each clause, as in "- **Spam:** the same post in many '
    'threads.", and a heading "Allowed" above the exceptions.'
)


@dataclass(frozen=True)
class Policy:
    title: str
    text: str
    """The whole file."""
    introduction: str
    """The paragraphs before the first section or list."""
    clauses: tuple[Clause, ...]
    background: tuple[str, ...] = ()
    """The headings of the sections that hold no clause."""

    @property
    def forbidding(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.forbids]

    @property
    def allowing(self) -> list[Clause]:
        return [clause for clause in self.clauses if not clause.forbids]

    def describe(self) -> str:
        """How it was read, for its author to check."""
        parts = {
            f"forbids ({len(self.forbidding)})": [clause.name for clause in self.forbidding],
            f"allows ({len(self.allowing)})": [clause.name for clause in self.allowing],
            "no clauses in": self.background,
        }
        lines = (f"\n  {kind}: {'; '.join(names)}" for kind, names in parts.items() if names)
        return f"Policy “{self.title}”{''.join(lines)}"


def policy_file(name_or_path: str | PathLike[str]) -> Path:
    """A file of the user's, or else a shipped policy by its name."""
    path = Path(name_or_path)
    if not (path := path if path.is_file() else SHIPPED.get(str(path), path)).is_file():
        raise InputError(f"The policy {str(path)!r} is neither a file nor a shipped one. {suggest(str(path), SHIPPED)}")
    return path


def read_policy(name_or_path: str | PathLike[str]) -> Policy:
    """Raises `InputError`, with what to add, unless its clauses can be told apart."""
    path = policy_file(name_or_path)
    text = read_text(path).strip()
    outline = Outline(text)
    if outline.unclear:
        raise InputError(f"{path}: it is not clear what “{outline.unclear[0]}” forbids or allows. {_ADVICE}")
    if not any(clause.forbids for clause in outline.clauses):
        raise InputError(f"{path}: no clause that forbids could be told from the rest. {_ADVICE}")
    keys = Counter(fold(clause.label) for clause in outline.clauses)
    for clause in (clause for clause in outline.clauses if keys[fold(clause.label)] > 1):
        raise InputError(f"{path}: two clauses are named “{clause.name}”. Begin each with a name of its own, in bold.")
    title = outline.title or path.stem
    return Policy(title, text, outline.introduction, tuple(outline.clauses), tuple(outline.background))
