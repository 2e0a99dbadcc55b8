"""The options of an audit. Each field is a flag of `modaudit evaluate` and a keyword of `modaudit.evaluate`.

To add one, declare it here, or in `modaudit.reading.options` if it says how to read a file. `--help` imports both.
"""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, ParamSpec, Self, TypeVar, get_args

from modaudit.core.errors import InputError, suggest
from modaudit.core.options import (
    Choice,
    File,
    Files,
    NameOrFile,
    Names,
    Number,
    NumberMap,
    String,
    Switch,
    Task,
    Whole,
    declared,
)
from modaudit.reading.options import FileOptions

_Precision = Literal["float32", "float16", "bfloat16", "int8"]
_Engine = Literal["local", "ray"]

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


@dataclass(kw_only=True)
class Options(FileOptions):
    config: File = File(Task.GENERAL, "FILE", "Settings to use in place of ./params.yaml.", reads="settings")

    category_threshold: NumberMap = NumberMap(Task.CATEGORIES, "C=T", "Flag this category from this score.")

    labels: Files = Files(Task.TRAFFIC, "SHEET", "A sheet from `modaudit sample`, filled in.", reads="posts")
    prevalence: Number = Number(Task.TRAFFIC, "P", "Restate precision for this share of harmful posts.")
    tag_identities: Switch = Switch(Task.TRAFFIC, help="Slice by the groups that texts name. Approximate.")
    identity_terms: File = File(
        Task.TRAFFIC, "FILE", "Tag with your own table of `group` and `terms`.", reads="settings"
    )

    threshold: Number = Number(Task.THRESHOLD, "T", "Flag from this score, in the units of --score-scale if given.")
    fit_threshold: String = String(
        Task.THRESHOLD, "GOAL", "Fit on held-out rows: f1, fpr=R, or a bound, as 'fpr<=0.01'."
    )
    review_threshold: String = String(
        Task.THRESHOLD, "BOUND", "Fit a second one for people to review, as 'recall>=0.9'."
    )
    fit_on: NameOrFile = NameOrFile(Task.THRESHOLD, "FILE|SET", "Fit on these rows, and hold none out.", reads="posts")

    doubtful_labels: File = File(Task.CLOSER_LOOK, "SHEET", "Write the rows whose label is in doubt, to review.")

    base_url: String = String(Task.MODERATOR, "URL", "The address of an OpenAI-compatible API.")
    policy: NameOrFile = NameOrFile(
        Task.MODERATOR,
        "FILE|NAME",
        "A policy to follow: your Markdown, five-classes, scams or forum.",
        reads="settings",
    )
    prompt: NameOrFile = NameOrFile(
        Task.MODERATOR, "NAME|FILE", "zero-shot, brief, few-shot, stance-aware, or your own prompt.", reads="settings"
    )
    windows: Switch = Switch(Task.MODERATOR, help="Score a text over a model's length in windows, and do not cut it.")
    filtered_is_flagged: Switch = Switch(Task.MODERATOR, help="Count a content filter's block as a flag.")

    sample: Whole = Whole(Task.COST, "N", "Use a stratified sample of N rows.", least=1)
    max_calls: Whole = Whole(Task.COST, "N", "Stop after N calls to an endpoint.", least=0)
    no_cache: Switch = Switch(Task.COST, help="Neither read nor store verdicts.")
    precision: Choice[_Precision | None] = Choice(
        Task.COST, get_args(_Precision), "Of local models. Lower is faster, and changes labels."
    )
    engine: Choice[_Engine] = Choice(Task.COST, get_args(_Engine), "Where local models run.", default="local")
    ray_address: String = String(Task.COST, "HOST:PORT", "The cluster. Default: RAY_ADDRESS, or one on this machine.")
    ray_actors: Whole = Whole(Task.COST, "N", "Default: one per GPU, or else per CPU.", least=1)

    @property
    def fits(self) -> bool:
        """Whether a threshold is to be fitted."""
        return bool(self.fit_threshold or self.fit_on)

    def without_labels(self) -> Self:
        """For reading a file whose labels come from sheets."""
        return replace(self, no_labels=True, label_threshold=None, weight_column=self.weight_column or "")


@dataclass(kw_only=True)
class SuiteOptions(Options):
    """With those that only `suite` and `generate` have."""

    rows: Whole = Whole(
        Task.GENERAL, "N", "The most rows of a check, or the rows to generate for a clause (default: 50).", least=2
    )
    language: Names = Names(
        Task.GENERAL,
        "CODE,...",
        "Also check in ar, de, es, fr, hi, it, nl, pl, pt or zh. A generator writes in any one.",
    )
    generator: String = String(Task.GENERAL, "SPEC", "The language model that writes a test set for --policy.")
    judge: String = String(Task.GENERAL, "SPEC", "The model that checks each generated text. Default: the generator.")
    sets: File = File(
        Task.GENERAL, "DIR", "Also audit the generated sets there, and give the paper's tables.", reads="posts"
    )


SUITE_OPTIONS = (
    *("rows", "language", "sets", "generator", "judge"),
    *("config", "threshold", "verdict_map", "base_url", "policy", "prompt", "windows"),
    *("filtered_is_flagged", "max_calls", "no_cache", "precision"),
)
"""Those that `suite` takes. The others are about a user's file."""
GENERATE_OPTIONS = ("policy", "generator", "judge", "language", "rows", "config", "base_url", "max_calls", "precision")


def takes(
    model: Callable[Parameters, Any], only: Collection[str] | None = None
) -> Callable[[Callable[..., Returned]], Callable[Parameters, Returned]]:
    """A decorator for a function whose `**keywords` are the options of `model`, or `only` those of these names.

    Their help joins its docstring.
    """
    options = {name: option for name, option in declared(model).items() if only is None or name in only}
    parameters = {
        name: parameter.replace(annotation=options[name].keyword_type) if name in options else parameter
        for name, parameter in inspect.signature(model).parameters.items()
        if name in options or name not in declared(model)
    }
    sections = [
        "\n".join([f"{task.value}:", *(f"    {name}: {one.help}" for name, one in options.items() if one.task is task)])
        for task in Task
        if any(one.task is task for one in options.values())
    ]

    def decorate(function: Callable[..., Returned]) -> Callable[Parameters, Returned]:
        @functools.wraps(function)
        def checked(*args: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            for name in keywords.keys() - parameters.keys():
                raise InputError(f"`{function.__name__}` has no option {name!r}. {suggest(name, parameters)}")
            return function(*args, **keywords)

        vars(checked)["__signature__"] = inspect.signature(function).replace(parameters=list(parameters.values()))
        checked.__doc__ = "\n\n".join([inspect.getdoc(function) or "", *sections])
        return checked

    return decorate
