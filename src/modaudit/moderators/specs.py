"""From a SPEC or a name to a moderator."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from modaudit.backends.endpoints.keys import host_of, same_server
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError, Unavailable, suggest
from modaudit.core.files import read_yaml
from modaudit.moderators.base import Moderator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.policies.policy import read_policy

log = logging.getLogger(__name__)

ENTRY_POINTS = "modaudit.moderators"
DEFAULT_MODERATOR = "zero-shot"
LOCAL = ("hf", "nli", "llm")
"""The adapters that load a Transformers model."""
_ENDPOINTS = ("chat", "openai-moderation", "azure-content-safety", "http", "https")
_ADAPTERS = {
    "column": "column:ColumnModerator",
    "hf": "local.classifier:ClassifierModerator",
    "tfidf": "local.tfidf:TfidfModerator",
    "python": "function:FunctionModerator",
    "nli": "local.entailment:EntailmentModerator",
    "llm": "language_model:LanguageModelModerator",
    "chat": "endpoints.chat:ChatModerator",
    "openai-moderation": "endpoints.openai_moderation:OpenAIModerator",
    "azure-content-safety": "endpoints.azure_content_safety:AzureContentSafetyModerator",
    "http": "endpoints.service:ServiceModerator",
    "https": "endpoints.service:ServiceModerator",
}
"""For each kind of SPEC, the MODULE:CLASS in this package. The class takes the rest of the SPEC, and the entry."""
_WITH_POLICY = {"chat": "endpoints.policy_chat:PolicyChatModerator", "llm": "language_model:PolicyModelModerator"}
_BY_REPLY_FORMAT = {
    "granite-guardian": "endpoints.guard:GraniteModerator",
    "gpt-oss-safeguard": _WITH_POLICY["chat"],
    "cope": "endpoints.policy_chat:YesNoModerator",
    "shieldgemma": "endpoints.policy_chat:YesNoModerator",
}


@cache
def presets() -> dict[str, dict[str, Any]]:
    return read_yaml(Path(__file__).with_name("presets.yaml"))


def resolve(spec: str, entries: Mapping[str, ModeratorSettings]) -> ModeratorSettings:
    """The settings behind a SPEC: its entry, if it has one, over the preset that it names."""
    entry = entries.get(spec, ModeratorSettings())
    target = entry.spec or spec
    kind, colon, _ = target.partition(":")
    preset = presets().get(kind, {})
    if not colon and not preset and kind not in entry_points(group=ENTRY_POINTS).names:
        raise InputError(f"No moderator is named {target!r}. {suggest(target, [*entries, *presets()])}")
    if colon and not preset and presets().get(spec, {}).get("spec", "").startswith(f"{kind}:"):
        # The preset's way of asking, with another model. What it says of the published system no longer holds.
        preset = {key: value for key, value in presets()[spec].items() if key not in ("published_as", "retired")}
    stated = entry.model_dump(exclude_unset=True, exclude={"spec"})
    merged = {key: preset[key] | stated[key] for key in ("limits", "request") if key in preset and key in stated}
    return ModeratorSettings.parse(
        {"spec": target} | preset | stated | merged | ({"spec": target} if colon else {}), spec
    )


def at_address(spec: str, entries: Mapping[str, ModeratorSettings], base_url: str | None) -> ModeratorSettings:
    """As `resolve`, with the address of --base-url. An entry's key stays with the entry's address."""
    settings, entry = resolve(spec, entries), entries.get(spec, ModeratorSettings())
    if not base_url:
        return settings
    if entry.base_url and (settings.api_key_env or entry.api_version) and not same_server(entry.base_url, base_url):
        if entry.api_version or entry.api_key_env == "OPENAI_API_KEY":
            raise InputError(f"--base-url would take the key of {spec} to another host. Change its `base_url` instead.")
        log.warning(
            "%s: %s belongs to %s, and is not sent to --base-url.", spec, settings.api_key_env, host_of(entry.base_url)
        )
        settings = settings.model_copy(update={"api_key_env": None})
    return settings.model_copy(update={"base_url": base_url})


def announce_entry(spec: str, entries: Mapping[str, ModeratorSettings], file: Path) -> None:
    """Name a file that says where texts or a key go. The user may not know that it is read."""
    entry = entries.get(spec)
    if entry and (entry.base_url or entry.api_key_env or split_spec(entry)[0] in _ENDPOINTS):
        log.info("%s: using its entry in %s.", spec, file)


def announce_policies(policies: Mapping[str, str | None], entries: Mapping[str, ModeratorSettings]) -> None:
    """Say how each policy was read, and which moderators cannot be given theirs. Both mappings are by moderator."""
    for description in dict.fromkeys(read_policy(policy).describe() for policy in policies.values() if policy):
        log.info("%s", description)
    for name, policy in policies.items():
        if policy and not (name in entries and entries[name].takes_policy):
            log.warning("%s cannot be given a policy, and is audited as it is.", name)


def _place(kind: str, settings: ModeratorSettings) -> str:
    if kind == "chat" and settings.reply_format != "class-name":
        return _BY_REPLY_FORMAT.get(settings.reply_format, "endpoints.guard:GuardModerator")
    return (_WITH_POLICY if settings.follows_policy else _ADAPTERS)[kind]


def build(settings: ModeratorSettings, categories: Sequence[str] = ()) -> Moderator:
    """The moderator that an entry describes. Its adapter is imported only now."""
    if settings.retired:
        raise Unavailable(settings.retired)
    kind, target = split_spec(settings)
    if kind == "column":
        from modaudit.moderators.column import CategoryColumns, category_columns

        if categories and (columns := category_columns(target, categories)):
            return CategoryColumns(columns, settings)
    if kind in _ADAPTERS:
        if not target:
            raise InputError(f"The SPEC {settings.spec!r} needs something after `{kind}:`.")
        module, _, name = _place(kind, settings).partition(":")
        adapter = getattr(import_module(f"modaudit.moderators.{module}"), name)
    else:
        plugins = entry_points(group=ENTRY_POINTS)
        if kind not in plugins.names:
            raise InputError(f"No adapter is named {kind!r}. {suggest(kind, [*_ADAPTERS, *plugins.names])}")
        try:
            adapter = plugins[kind].load()
        except (ImportError, AttributeError) as error:
            raise InputError(f"Cannot load the adapter {kind!r} from {plugins[kind].value}: {error}") from error
    moderator = adapter(target, settings)
    moderator.resize_batches(rows=settings.batch_rows, tokens=settings.batch_tokens)
    moderator.price = settings.price or moderator.price
    moderator.uses_windows, moderator.context_is_withheld = settings.windows, not settings.context
    return moderator
