"""The flags that say how to read a user's file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read a file. Each field is the flag of the same name."""

    text_column: str | None = None
    label_column: str | None = None
    category: Sequence[str] = ()
    cluster_column: str | None = None
    by: Sequence[str] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)
    verdict_map: Mapping[str, str] = field(default_factory=dict)
    label_threshold: float | None = None
    encoding: str | None = None
    weight_column: str | None = None
    no_labels: bool = False
