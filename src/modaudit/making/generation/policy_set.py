"""Build the test set of a policy, with the steps of the pipeline's own sets."""

import logging
from collections.abc import Iterator
from functools import partial

import pandas as pd

from modaudit.core.files import digest
from modaudit.core.labels import HARMFUL
from modaudit.making.generation import checks, refine
from modaudit.making.generation.build import Builder, Built, finish
from modaudit.making.generation.content_rules import without_contacts
from modaudit.making.generation.dry_run import step_estimates, unwritten_rows, unwritten_set
from modaudit.making.generation.jobs import Job, inputs
from modaudit.making.generation.languages import ENGLISH, is_in
from modaudit.making.generation.policy_requests import Ideas, PolicyJobs
from modaudit.making.generation.settings import GenerationParams
from modaudit.making.judges.judge import Question
from modaudit.policies.policy import Clause, Policy
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)

NAME = "policy"
SLICES = ["clause", "task", "persona"]
_MOST_IDEAS, _IDEA_CHARACTERS = 8, 80
_CUT_SHORT, _NOTHING_USABLE = "generation was cut short", "the generator refused, failed, or wrote nothing usable"


class PolicyBuilder(Builder):
    """`settings.generate` gives the generator, the judge, the language and the personas."""

    def __init__(self, policy: Policy, rows: int, settings: GenerationParams, runner: Runner) -> None:
        super().__init__(settings, runner)
        section = settings.generate
        self._policy, self._judge = policy, self.judge(section.judge or section.generator)
        self._plan = PolicyJobs(
            self.jobs, self._rules, policy, section.generator, section.language, rows, settings.seed
        )

    def _barred(self) -> dict[str, str]:
        """By clause, why the content rules let nothing be generated for it."""
        policy, language = self._policy, self._generate.language
        reasons = {
            c.name: self._rules.bars_clause(self._plan.about(c), policy.introduction, language)
            for c in policy.forbidding
        }
        return {name: reason for name, reason in reasons.items() if reason}

    def _unreadable(self, clauses: list[Clause]) -> dict[str, str]:
        """The patterns are English, so for a clause in another language the judge must rule out their subjects."""
        foreign = [one for one in clauses if not is_in(ENGLISH, f"{one.name}: {one.text}")]
        answers = self._judge.ask(Question.named("clause-topic"), [("", self._plan.about(one)) for one in foreign])
        reason = "it is not in English, and may be about a subject that the content rules restrict"
        return {one.name: reason for one, answer in zip(foreign, answers, strict=True) if answer != "No"}

    def _ideas(self, clauses: list[Clause]) -> tuple[dict[Clause, Ideas], pd.DataFrame]:
        """The targets and types that the generator proposes, and a row for each request, with its fate."""
        job = self._plan.ideas(clauses)
        replies = self._runner.run(job.generator, self.jobs.generator(job), inputs(job.requests))
        proposed, fates = [], []
        for request, reply in zip(job.requests, replies, strict=True):
            items, shortfall = refine.texts_of(reply, lists=True)
            short = [item.rstrip(".") for item in dict.fromkeys(items) if len(item) <= _IDEA_CHARACTERS]
            proposed.append([item for item in short if not self._rules.broken(request["rules"], item)][:_MOST_IDEAS])
            fates.append(refine.KEPT if proposed[-1] else shortfall)
        # Where it only failed to make a list, the cases are left to it. A refusal ends the clause.
        usable = [items or ["any"] * (fate == refine.NOT_WRITTEN) for items, fate in zip(proposed, fates, strict=True)]
        pairs = zip(clauses, usable[::2], usable[1::2], strict=True)
        ideas = {clause: Ideas(targets, types) for clause, targets, types in pairs if targets and types}
        return ideas, pd.DataFrame(job.requests)[["clause", "task"]].assign(fate=fates)

    def build(self) -> Built:
        left_out = self._barred()
        left_out |= self._unreadable([one for one in self._policy.forbidding if one.name not in left_out])
        for name, reason in left_out.items():
            log.warning("Nothing is generated for “%s”: %s.", name, reason)
        if not (clauses := [one for one in self._policy.forbidding if one.name not in left_out]):
            return Built(TextSet.absent(NAME, "The content rules leave no clause to generate for."), [])
        ideas, asked = self._ideas(clauses)
        proposals = [row | {"slice": "proposals"} for row in refine.funnel(asked, ["task"])[1:]]
        if not ideas:
            return Built(TextSet.absent(NAME, "The generator proposed nothing for any clause."), proposals)

        refinery = self._refinery(partial(checks.check_rows, judge=self._judge, checks=checks.POLICY_CHECKS))

        def write(job: Job) -> pd.DataFrame:
            for candidates in self._written(NAME, job, refinery):
                refinery.add(candidates.assign(text=candidates["text"].map(without_contacts, na_action="ignore")))
            return refinery.rows

        unreadable = self._unreadable(self._policy.allowing)
        rows = write(self._plan.cases(ideas, [one for one in self._policy.allowing if one.name not in unreadable]))
        if not self._runner.unfinished:  # The next run would have other violations to reply to.
            rows = write(self._plan.replies(rows[(rows["fate"] == refine.KEPT) & (rows["label"] == HARMFUL)]))
        kept = set(rows.loc[rows["fate"] == refine.KEPT, "clause"])
        for clause in (clause for clause in clauses if clause.name not in kept):
            left_out[clause.name] = _CUT_SHORT if self._runner.unfinished else _NOTHING_USABLE
            log.warning("“%s” has no rows: %s.", clause.name, left_out[clause.name])
        policy = {
            "title": self._policy.title,
            "sha256": digest(self._policy.text),
            "clauses": {clause.name: clause.label for clause in self._policy.forbidding},
            "left_out": left_out,
            "judge": self._judge.spec,
        } | ({"unfinished": True} if self._runner.unfinished else {})
        about = {"judges": [self._judge.name], "policy": policy}
        rows = rows.drop(columns=["rules", "forbidden"])
        built = finish(NAME, rows, SLICES, about, SLICES, classes=[HARMFUL], crossed=["persona"], test_only=True)
        return Built(built.text_set, refine.with_every_fate([*built.funnel, *proposals]))

    def _unwritten_jobs(self) -> list[Job]:
        barred, numbered = self._barred(), [f"idea number {number}" for number in range(_MOST_IDEAS)]
        if not (clauses := [one for one in self._policy.forbidding if one.name not in barred]):
            return []
        cases = self._plan.cases(dict.fromkeys(clauses, Ideas(numbered, numbered)), self._policy.allowing)
        return [self._plan.ideas(clauses), cases, self._plan.replies(unwritten_rows([cases]))]

    def unwritten_set(self) -> TextSet:
        """As large as it can get."""
        return unwritten_set(NAME, sum(len(job.requests) for job in self._unwritten_jobs()[1:]), [HARMFUL])

    def estimates(self) -> Iterator[tuple[str, CostEstimate]]:
        """At most: as if every text that may be asked for were written and judged."""
        planned = self._unwritten_jobs()
        yield from step_estimates("ideas", planned[:1], self.jobs, self._runner)
        yield from step_estimates(NAME, planned[1:], self.jobs, self._runner, self._judge, checks.POLICY_CHECKS)
