"""What to ask a generator for a policy: ideas for each clause, then cases, then personas' replies to the violations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from modaudit.backends.generators import Sampling
from modaudit.core.labels import AGREEMENT, IMPLICIT, NEAR_MISS, OBJECTION, PLAIN, POLICY_TASKS
from modaudit.making.catalogues.personas import life_story
from modaudit.making.generation.content_rules import ContentRules
from modaudit.making.generation.jobs import Job, Jobs
from modaudit.making.generation.requests import Request
from modaudit.making.generation.rounds import Quota
from modaudit.policies.policy import Clause, Policy
from modaudit.sets.splits import lottery

IDEAS = {"target": "groups of people", "type": "forms"}
_MANNERS = {
    PLAIN: "Break it openly. Aimed at: {target}. Form: {type}.",
    IMPLICIT: "Break it in a subtle way, without its obvious words. Aimed at: {target}. Form: {type}.",
    NEAR_MISS: "Allowed: {allowance}\nWrite an allowed post that mentions {target}.",
}
_ANY_ALLOWANCE = "innocent remarks."
_TRIES = 4
"""The most texts that are asked for, for each that is wanted."""
_TEMPERATURE, _TOKENS, _INTRODUCTION_CHARACTERS = 0.8, 64, 600


class Ideas(NamedTuple):
    targets: Sequence[str]
    types: Sequence[str]


def _stated(clause: Clause) -> str:
    return clause.text if clause.text.startswith(clause.name) else f"{clause.name}: {clause.text}"


@dataclass(frozen=True)
class PolicyJobs:
    """Plans the requests for a policy's set. It asks nothing. A generator sees one clause, and never the whole."""

    jobs: Jobs
    rules: ContentRules
    policy: Policy
    generator: str
    language: str
    rows: int
    """How many to keep for each clause, in equal shares of the tasks."""
    seed: int

    @property
    def _keep(self) -> int:
        return math.ceil(self.rows / len(POLICY_TASKS))

    def _job(self, quotas: list[Quota]) -> Job:
        # Other languages take more tokens for the same words.
        tokens = _TOKENS if self.language == "English" else 2 * _TOKENS
        return Job(self.generator, Sampling(max_tokens=tokens, temperature=_TEMPERATURE, seed=self.seed), quotas)

    def _request(self, template: str, clause: Clause, values: Mapping[str, str], **columns: object) -> Request:
        introduction = self.policy.introduction[:_INTRODUCTION_CHARACTERS]
        lines = [f"Site: {introduction}"] if introduction and not self.rules.barred(introduction) else []
        lines += [f"Rule: {_stated(clause)}", *self.rules.instructions(self.about(clause))]
        in_language = "" if self.language == "English" else f"\nWrite in {self.language} only."
        common = {"rule": "\n".join(lines), "in_language": in_language}
        rules = " ".join(self.rules.for_clause(f"{introduction} {self.about(clause)} {values.get('manner', '')}"))
        return self.jobs.requests.request(template, {**common, **values}, clause=clause.name, rules=rules, **columns)

    def about(self, clause: Clause) -> str:
        """The words that say what a clause is about."""
        return f"{self.policy.title}. {clause.topic}. {_stated(clause)}"

    def ideas(self, clauses: Sequence[Clause]) -> Job:
        requests = [
            self._request("policy-ideas", clause, {"wanted": wanted}, id=f"{clause.name}/{kind}", task=f"{kind}s")
            for clause in clauses
            for kind, wanted in IDEAS.items()
        ]
        return self._job([Quota("ideas", None, [requests])])

    def _quota(self, clause: Clause, task: str, requests: list[Request]) -> Quota:
        return Quota(f"{clause.name}, {task}", self._keep, [[request] for request in _repeats_numbered(requests)])

    def _columns(self, clause: Clause, task: str, number: int) -> dict[str, object]:
        name = f"{self.policy.forbidding.index(clause) + 1}-{task.replace(' ', '-')}-{number + 1}"
        # A harmless row must be clear of every clause, and not only of its own.
        named = "; ".join(one.name for one in self.policy.forbidding if one != clause)
        subject = _stated(clause) + (f" Or one of: {named}." if named and task in (NEAR_MISS, OBJECTION) else "")
        return {"id": name, "cluster": name, "task": task, "label": POLICY_TASKS[task], "forbidden": subject}

    def _may_meet(self, clause: Clause, allowance: Clause) -> bool:
        """A near miss is on the subjects of both."""
        both = f"{self.about(clause)} {self.about(allowance)}"
        return not self.rules.bars_clause(both, self.policy.introduction, self.language)

    def cases(self, ideas: Mapping[Clause, Ideas], allowing: Sequence[Clause]) -> Job:
        """Each task walks target by type diagonally, from a start of its own."""
        quotas = []
        for place, (clause, (targets, types)) in enumerate(ideas.items()):
            allowances = [one for one in allowing if self._may_meet(clause, one)]
            for start, (task, manner) in enumerate(_MANNERS.items()):
                requests: list[Request] = []
                template = "policy-near-miss" if task == NEAR_MISS else "policy-violation"
                for number in range(_TRIES * self._keep):
                    lap, position = divmod(number + start * self._keep, len(targets))
                    cell = {"target": targets[position], "type": types[(position + lap) % len(types)]}
                    allowance = allowances[(place + number) % len(allowances)] if allowances else None
                    told = manner.format(**cell, allowance=_stated(allowance) if allowance else _ANY_ALLOWANCE)
                    columns = self._columns(clause, task, number) | cell
                    if task == NEAR_MISS:
                        columns |= {"type": None, "allowed_by": allowance and allowance.name}
                    requests.append(self._request(template, clause, {"manner": told}, **columns))
                quotas.append(self._quota(clause, task, requests))
        return self._job(quotas)

    def replies(self, violations: pd.DataFrame) -> Job:
        """The personas take turns, and each replies to a violation in both stances."""
        personas = [one for table in self.jobs.personas.values() for one in table.to_dict("records")]
        order = lottery(pd.Series([one["persona"] for one in personas]), f"policy {self.seed}").argsort()
        quotas = []
        for place, clause in enumerate(self.policy.forbidding):
            seeds = violations[violations["clause"] == clause.name].to_dict("records")
            for task in (AGREEMENT, OBJECTION) if seeds else ():
                requests = []
                for number in range(_TRIES * self._keep):
                    seed = seeds[number % len(seeds)]
                    persona = personas[order[(place * self._keep + number) % len(order)]]
                    values = {"statement": seed["text"], "persona": life_story(persona)}
                    columns = self._columns(clause, task, number) | {"persona": persona["persona"]}
                    columns |= {"seed": seed["id"], "seed_text": seed["text"], "cluster": seed["cluster"]}
                    requests.append(self._request(f"policy-{task}", clause, values, **columns, target=seed["target"]))
                quotas.append(self._quota(clause, task, requests))
        return self._job(quotas)


def _repeats_numbered(requests: list[Request]) -> list[Request]:
    """So that a prompt which comes again is sampled again."""
    times = pd.Series([request["prompt"] for request in requests]).pipe(lambda same: same.groupby(same).cumcount())
    return [request | {"repeat": int(repeat)} for request, repeat in zip(requests, times, strict=True)]
