"""The options of an audit. Each field is a flag of `modaudit evaluate` and a keyword of `modaudit.evaluate`.

To add one, declare it here, or in `modaudit.reading.options` if it says how to read a file. `--help` imports both.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from modaudit.core.options import Choice, File, Files, NameOrFile, Number, NumberMap, String, Switch, Task, Whole
from modaudit.reading.options import FileOptions

_Precision = Literal["float32", "float16", "bfloat16", "int8"]
_Engine = Literal["local", "ray"]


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
    prompt: NameOrFile = NameOrFile(
        Task.MODERATOR, "NAME|FILE", "zero-shot, few-shot, stance-aware, or your own policy.", reads="settings"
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
