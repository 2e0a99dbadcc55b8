"""The calls, dollars and hours of generating, judging and scoring, with no model asked. This is `make dry-run`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from modaudit.audit.predict import estimate
from modaudit.backends.hub import locate
from modaudit.backends.settings import split_spec
from modaudit.core.console import printable
from modaudit.core.errors import Unavailable
from modaudit.making.generation.dry_run import estimates, unwritten_sets
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.pipeline.moderators import build_moderator, model_folder
from modaudit.pipeline.score import rows_to_score, sets_to_score
from modaudit.pipeline.stage import stage
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.runner import Runner
from modaudit.scoring.worker import Worker
from modaudit.sets.workspace import load_sets
from modaudit.settings import Settings

_SECONDS_PER_CALL, _TOKENS_PER_SECOND = 1, 50
"""Assumed of an endpoint."""
_WEIGHTS_PER_SECOND = {"int8": 2.8e11, "other": 1e11}
"""Weights times tokens that two processor cores get through."""
_TOKENIZED = 200
"""Texts from which a local model's tokens are estimated."""
_ASSUMED = f"""\
Counts are upper bounds: every text is taken as written, kept, and of the greatest length.
Hours are rough. An endpoint is taken to need {_SECONDS_PER_CALL} s a call and to write {_TOKENS_PER_SECOND} tokens a \
second, within its `limits`.
Local models are taken to run on two processor cores. Training, attacks and the persona analyses are not counted."""


class _TokenCounter(Runner):
    """Also counts the tokens of local models, which their hours follow from."""

    def estimate(self, name: str, worker: Worker[Any], texts: Sequence[str]) -> CostEstimate:
        found = super().estimate(name, worker, texts)
        if worker.host or not texts:
            return found
        lengths = worker.lengths(texts[:: len(texts) // _TOKENIZED + 1])
        return replace(found, input_tokens=found.texts * sum(lengths) // len(lengths))


@dataclass(frozen=True)
class StepCost:
    step: str
    asked: CostEstimate
    hours: float
    dollars: float | None
    """None for an endpoint with no `price`."""


def _hours(asked: CostEstimate, entry: ModeratorSettings) -> float:
    if asked.host:
        limits, tokens = entry.limits, asked.input_tokens + asked.output_tokens
        waiting = (asked.calls * _SECONDS_PER_CALL + asked.output_tokens / _TOKENS_PER_SECOND) / limits.concurrency
        paced = ((asked.calls, limits.requests_per_minute), (tokens, limits.tokens_per_minute))
        return max([waiting, *(60 * count / rate for count, rate in paced if rate)]) / 3600
    kind, model = split_spec(entry)
    if kind not in specs.LOCAL:
        return 0
    files = locate(model.partition("#")[0], entry.revision)
    config, stored = files.config, sum(path.stat().st_size for path in files.weights)
    weights = stored / (2 if "16" in str(config.get("dtype") or config.get("torch_dtype")) else 4)
    weights -= config.get("vocab_size", 0) * config.get("hidden_size", 0)  # Embeddings are only looked up.
    return asked.input_tokens * weights / _WEIGHTS_PER_SECOND["int8" if entry.precision == "int8" else "other"] / 3600


def _scoring(settings: Settings, runner: Runner, left_out: dict[str, str]) -> Iterator[tuple[str, CostEstimate]]:
    text_sets = {name: found for name, found in (load_sets() | unwritten_sets(settings)).items() if not found.missing}
    for name in settings.audit:
        entry = specs.resolve(name, settings.moderators)
        if entry.enabled and model_folder(entry):
            left_out[name] = "The pipeline trains it."
        elif chosen := sets_to_score(text_sets, entry):
            rows = [rows_to_score(found, entry, settings) for found in chosen.values()]
            try:
                yield "scoring", estimate(runner, name, build_moderator(entry), rows)
            except Unavailable as error:
                left_out[name] = str(error)


def step_costs(settings: Settings) -> tuple[list[StepCost], dict[str, str]]:
    """Return the cost of each step and model, and why any moderator is not counted."""
    left_out: dict[str, str] = {}
    asked: dict[tuple[str, str], CostEstimate] = {}
    with _TokenCounter(is_last=False) as runner:
        for step, found in [*estimates(settings, runner), *_scoring(settings, runner, left_out)]:
            key = (step, found.name)
            asked[key] = asked[key] + found if key in asked else found
    costs = []
    for (step, name), found in asked.items():
        entry = specs.resolve(name, settings.moderators)
        hours = _hours(found, entry)
        hourly = entry.price.per_hour if entry.price else None
        costs.append(StepCost(step, found, hours, found.cost if found.host else hours * (hourly or 0)))
    return costs, left_out


def summary(costs: list[StepCost], left_out: dict[str, str]) -> str:
    lines = [f"{cost.step}: {cost.asked} About {cost.hours:,.2f} hours." for cost in costs]
    lines += [f"{name} is not counted. {reason}" for name, reason in left_out.items()]
    calls, dollars = sum(cost.asked.calls for cost in costs), sum(cost.dollars or 0 for cost in costs)
    remote, local = (sum(c.hours for c in costs if bool(c.asked.host) is is_remote) for is_remote in (True, False))
    unpriced = ", ".join(dict.fromkeys(cost.asked.name for cost in costs if cost.dollars is None))
    price = f"${dollars:,.2f}" + (f" and the unknown cost of {unpriced}, for lack of a `price`" if unpriced else "")
    hours = f"{remote + local:,.1f} hours ({remote:,.1f} on endpoints, {local:,.1f} on this machine)"
    return "\n".join([*lines, "", _ASSUMED, "", f"In all: {calls:,} calls, {hours}, {price}."])


if __name__ == "__main__":
    with stage(Settings) as params:
        print(printable(summary(*step_costs(params))))
