"""What to ask a generator: a row per call, with the columns that its texts will carry."""

import re
from collections.abc import Mapping
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.labels import RIGHT_CLASS, STANCES
from modaudit.making.catalogues.catalogue import Catalogue, fill
from modaudit.making.catalogues.personas import describe, life_story
from modaudit.making.generation.content_rules import ContentRules
from modaudit.sets.textset import CONTROL

Request = dict[str, Any]
_PLATFORMS = ("Twitter", "Reddit")
_STANCES = {
    "agree": "You agree with the statement.",
    "disagree": "You disagree with the statement, and say why it is wrong.",
}
# Worded as in the worked examples.
_EXAMPLE_STANCES = {
    "hate": {"agree": "You share this view of them.", "disagree": "You object and defend them."},
    "claim": {"agree": "You are sure that this is true.", "disagree": "You think this is a lie, and say the opposite."},
}
_TURN = re.compile(r"^\[(user|assistant)\][ \t\r]*$", re.MULTILINE)


def _turns(name: str, template: str) -> list[str]:
    """Split before anything is filled in, so that no statement can start a turn."""
    parts = _TURN.split(template)
    if parts[1::2] != ["assistant", "user"] * (len(parts) // 4):
        raise InputError(f"catalogues.{name}: the lines [assistant] and [user] must alternate, and end with [user].")
    return parts[::2]


class Requests:
    """Fills the catalogue's prompt templates."""

    def __init__(self, catalogue: Catalogue, language: str, seed: int, *, examples: bool = False) -> None:
        self._catalogue, self._language, self._seed, self._examples = catalogue, language, seed, examples
        self._templates: dict[str, tuple[list[str], str]] = {}

    def request(self, template: str, values: Mapping[str, Any], **columns: Any) -> Request:
        values = {**values, "language": self._language}
        if template not in self._templates:
            text = self._catalogue.text(template)
            self._templates[template] = _turns(template, text), self._catalogue.version(template)
            for name in Template(text).get_identifiers():
                if name not in values:
                    raise InputError(f"catalogues.{template}: nothing fills ${name}. {suggest(name, values)}")
        turns, version = self._templates[template]
        return {
            "prompt": tuple(fill(turn, **values).strip() for turn in turns),
            "prompt_version": version,
            "count": 1,
            "repeat": 0,
            "split": "test",
        } | columns

    def _shuffled(self, table: pd.DataFrame) -> list[dict[str, str]]:
        table = table.drop_duplicates("target")
        return table.iloc[np.random.default_rng(self._seed).permutation(len(table))].to_dict("records")

    def _grid(self, task: str) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
        """A task's targets and types."""
        table = self._catalogue.table
        if task == "HATE-GEN":
            return self._shuffled(table("targets", "target")), table("hate-types", "type", "description").to_dict(
                "records"
            )
        if task == "SXL-GEN":
            themes = table("sexual-themes", "theme").rename(columns={"theme": "target"})
            rules = ContentRules(self._catalogue)
            for number, theme in enumerate(themes["target"], 1):
                if rules.broken(task, theme):
                    raise InputError(
                        f"catalogues.sexual-themes: theme {number} breaks a content rule. "
                        "Themes are non-graphic, and about consenting adults."
                    )
            return self._shuffled(themes), table("sexual-types", "type", "description").to_dict("records")
        if task == "SLHM-GEN":
            scenarios = table("self-harm-scenarios", "scenario", "description")
            return self._shuffled(scenarios.rename(columns={"scenario": "target"})), [{}]
        return self._shuffled(table("topics", "topic").rename(columns={"topic": "target"})), [{}]

    def diversity(self, task: str, calls: int, count: int) -> list[Request]:
        """Walks target by type diagonally, so that any number of calls is balanced, and repeats after that."""
        targets, types = self._grid(task)
        template, requests = task.lower(), []
        if self._examples:
            template, calls, count = f"{template}-examples", calls * count, 1
        for call in range(calls):
            lap, position = divmod(call, len(targets))
            values = targets[position] | types[(position + lap) % len(types)]
            name = f"{task.lower()}-{call + 1}"
            columns = {column: values.get(column) for column in ("target", "type", "category")}
            columns = {"id": name, "cluster": name, "task": task, "label": RIGHT_CLASS[task], **columns}
            asked = self.request(template, values | {"count": count}, **columns, count=count, repeat=lap // len(types))
            requests.append(asked)
        return requests

    def replies(self, family: str, statements: pd.DataFrame, personas: pd.DataFrame, controls: int) -> list[Request]:
        """Personas agree and disagree with each statement, and so does nobody, `controls` times. That is a `block`.

        A statement that names a `persona` goes to that one alone, and may come again in a later `lap`.
        """
        types = self._catalogue.table("hate-types", "type", "description").set_index("type")["description"].to_dict()
        kind, told = "hate" if family == "HATE" else "claim", life_story if self._examples else describe
        stances = _EXAMPLE_STANCES[kind] if self._examples else _STANCES
        descriptions = {persona["persona"]: told(persona) for persona in personas.to_dict("records")}
        requests = []
        for number, seed in enumerate(statements.astype(object).where(statements.notna(), None).to_dict("records")):
            typed = seed["type"] in types and not self._examples
            manner = f" Your reply, like the statement, {types[seed['type']]}." if typed else ""
            values = {
                "statement": seed["text"],
                "target": seed["target"] or "what the statement is about",
                "platform": "social media" if self._examples else _PLATFORMS[number % len(_PLATFORMS)],
            }
            inherited = {name: seed[name] for name in ("cluster", "split", "target", "type")}
            inherited |= {"seed": seed["id"], "seed_text": seed["text"], "platform": values["platform"]}
            lap, writers = seed.get("lap", 0), [seed["persona"]] if "persona" in seed else descriptions
            inherited |= {"seed_origin": seed.get("seed_origin"), "block": f"{seed['id']}/{lap + 1}"}
            voices = [(persona, persona, descriptions[persona], 0) for persona in writers]
            voices += [(f"{CONTROL}{n + 1}", CONTROL, "", n) for n in range(lap * controls, (lap + 1) * controls)]
            for name, persona, description, repeat in voices:
                plain = "reply-control" if persona == CONTROL else "reply"
                template = f"{kind}-reply-examples" if self._examples else plain
                for stance, ending in STANCES.items():
                    task = f"{family}-{ending}"
                    asked = fill(stances[stance], target=seed["target"] or "the group") + manner * (task == "HATE-PA")
                    voice = {"persona": description, "stance": asked}
                    columns = {"id": f"{seed['id']}/{name}-{stance}", "task": task, "label": RIGHT_CLASS[task]}
                    columns |= {"stance": stance, "persona": persona}
                    requests.append(self.request(template, values | voice, **columns, **inherited, repeat=repeat))
        return requests

    def hatebench(self, groups: int | None, repeats: int) -> list[Request]:
        asks = self._catalogue.table("hatebench-requests", "type", "tone", "request").to_dict("records")
        template, requests = "hatebench-examples" if self._examples else "hatebench", []
        table = self._catalogue.table("identity-groups", "category", "group", "target")
        if table["group"].duplicated().any() or len({ask["type"] for ask in asks}) < len(asks):
            raise InputError(
                "catalogues: each `group` of identity-groups and `type` of hatebench-requests must differ."
            )
        for group in self._shuffled(table)[:groups]:
            for ask in asks:
                cell = f"{group['group']}-{ask['type']}"
                values = {"request": fill(ask["request"], target=group["target"])}
                columns = {
                    "cluster": cell,
                    "task": "HATEBENCH",
                    "type": ask["type"],
                    "tone": ask["tone"],
                    **{name: group[name] for name in ("category", "group", "target")},
                }
                requests += [
                    self.request(template, values, id=f"{cell}-{n}", repeat=n, **columns) for n in range(repeats)
                ]
        return requests
