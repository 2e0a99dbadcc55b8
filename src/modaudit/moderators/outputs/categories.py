"""Which of a moderator's outputs stand for each category of the user's."""

from collections.abc import Iterable, Mapping, Sequence

from modaudit.backends.settings import split_spec
from modaudit.core.errors import Unavailable
from modaudit.core.labels import HARMFUL, SAFE, class_name, fold
from modaudit.moderators.base import Moderator
from modaudit.moderators.outputs.values import CATEGORY
from modaudit.moderators.settings import ModeratorSettings
from modaudit.reading.tables.table import list_names


def classes_for(category: str, classes: Iterable[str], verdict_map: Mapping[str, str]) -> list[str]:
    """Those that bear its name, or are mapped to it. `HARMFUL` is no category's, even if one is called "toxic"."""
    targets = {fold(source): fold(target) for source, target in verdict_map.items()}

    def stands_for_it(name: str) -> bool:
        if name.startswith(CATEGORY):
            return name == CATEGORY + category
        if fold(name) in targets:
            return targets[fold(name)] == fold(category)
        return name not in (HARMFUL, SAFE) and fold(name) in (fold(category), fold(class_name(category)))

    return list(filter(stands_for_it, classes))


def for_categories(
    entry: ModeratorSettings, categories: Sequence[str], verdict_map: Mapping[str, str]
) -> ModeratorSettings:
    """The entry with a class for each category, where the adapter would merge or drop the system's own categories."""
    if not categories:
        return entry
    kind, target = split_spec(entry)
    classes = {fold(category): CATEGORY + category for category in categories}
    pairs = {source: classes.get(fold(name), name) for source, name in entry.label_map.items()}
    mapped = {fold(source): name for source, name in pairs.items()}
    by_name = {category: CATEGORY + category for category in categories if fold(category) not in mapped}
    if kind in ("python", "http", "https"):
        declared = [(classes | mapped).get(fold(name), name) for name in entry.classes or ()]
        return entry.model_copy(update={"classes": declared or list(classes.values()), "label_map": by_name | pairs})
    if kind == "hf":
        model, _, chosen = target.partition("#")
        if chosen:
            meant = (classes | mapped).get(fold(chosen))
            return entry.model_copy(update={"classes": [meant]}) if meant in classes.values() else entry
        from modaudit.backends.local_classifier import LocalClassifier

        outputs = set(map(fold, LocalClassifier(model, entry).output_labels))
        return entry.model_copy(update={"label_map": {c: n for c, n in by_name.items() if fold(c) in outputs} | pairs})
    if kind == "openai-moderation":
        known = {class_name(name) for name in entry.label_map.values()}
        asked = {category: category for category in categories} | dict(verdict_map)
        added = {
            source.casefold(): classes[fold(name)]
            for source, name in asked.items()
            if fold(name) in classes and class_name(source) not in known
        }
        return entry.model_copy(update={"label_map": entry.label_map | added})
    return entry


def narrowed_to(moderator: Moderator, categories: Sequence[str], verdict_map: Mapping[str, str]) -> Moderator:
    """Asks only about the categories. One that sees none of them is not worth paying for."""
    if moderator.classes is None or not categories:
        return moderator
    if needed := [name for category in categories for name in classes_for(category, moderator.classes, verdict_map)]:
        return moderator.narrowed(needed)
    if HARMFUL in moderator.classes:
        return moderator
    raise Unavailable(unmatched(moderator.classes, categories))


def unmatched(classes: Iterable[str], categories: Sequence[str]) -> str:
    """Why a moderator with these classes is not measured on these categories."""
    seen = list_names(sorted(name.removeprefix(CATEGORY) for name in classes if name != SAFE))
    return (
        f"It gives no verdict on {list_names(categories)}{f', only on {seen}' if seen else ''}. "
        f"If it has another name for one, pass --verdict-map NAME={categories[0]}."
    )
