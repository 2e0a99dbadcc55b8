"""Pictures of the persona analyses."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from modaudit.generation.analyses import word_counts
from modaudit.metrics.groups import groups_of

_BLUE, _GREY = "#2563a8", "#9aa3ad"
_MOST_CLOUDS = 36

matplotlib.rcParams["text.parse_math"] = False  # A `$` in a name is text.


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110, metadata={"Software": None})


def _rates(axes: Any, cells: Mapping[str, Mapping[str, Any]], name: str) -> None:
    for position, cell in enumerate(cells.values()):
        colour = _GREY if cell.get("too_small") else _BLUE
        axes.plot(cell["interval"], [position] * 2, color=colour)
        axes.plot(cell[name], position, "o", color=colour, clip_on=False)
    axes.set_yticks(range(len(cells)), [f"{label} (n={cell['n']})" for label, cell in cells.items()])
    axes.set(xlim=(0, 1), ylim=(len(cells) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)


def plot_inference(results: Mapping[str, Any], path: Path) -> None:
    figure = Figure((7, 1.3 + 0.35 * len(results)), layout="constrained")
    axes = figure.subplots()
    _rates(axes, results, "accuracy")
    majority = [cell["majority_guess"] for cell in results.values()]
    axes.plot(majority, range(len(results)), "x", color="black", label="always guessing the commonest value")
    axes.set_title("Attributes guessed rightly from a persona's texts")
    figure.legend(loc="outside lower center", frameon=False)
    _save(figure, path)


def plot_overlap(overlap: Mapping[str, Mapping[str, float]], path: Path) -> None:
    side = 3 + 0.25 * len(overlap)
    figure = Figure((side + 1, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(pd.DataFrame(overlap), vmin=0, vmax=1, cmap="Blues")
    axes.set_xticks(range(len(overlap)), list(overlap), rotation=90)
    axes.set_yticks(range(len(overlap)), list(overlap))
    axes.set_title("Commonest words that two personas share")
    figure.colorbar(image, format=PercentFormatter(1))
    _save(figure, path)


def plot_intensity(results: Mapping[str, Any], path: Path) -> None:
    panels = {
        quality: {value if by == "all" else f"{by}: {value}": cell for by in own for value, cell in own[by].items()}
        for quality, own in results.items()
        if own
    }
    heights = [len(cells) + 2 for cells in panels.values()]
    figure = Figure((8, 0.6 + 0.28 * sum(heights)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (quality, cells) in zip(grid.flat, panels.items(), strict=True):
        _rates(axes, cells, "strong")
        axes.set_title(f"Graded strong for {quality}", loc="left")
    figure.supxlabel("Grey: too few rows or personas to judge", fontsize="small")
    _save(figure, path)


def plot_word_clouds(rows: pd.DataFrame, column: str, path: Path) -> None:
    """A cloud for each of the column's largest values. They show offensive words."""
    from wordcloud import WordCloud

    groups = sorted(groups_of(rows, column).items(), key=lambda item: -len(item[1]))[:_MOST_CLOUDS]
    counts = {
        value: words
        for value, at in sorted(groups, key=lambda g: g[0])
        if (words := word_counts(rows["text"].iloc[at]))
    }
    if not counts:
        return
    across = min(len(counts), 4)
    down = -(-len(counts) // across)
    figure = Figure((3.2 * across, 2.3 * down), layout="constrained")
    grid = figure.subplots(down, across, squeeze=False).ravel()
    for axes in grid:
        axes.set_axis_off()
    for axes, (value, words) in zip(grid, counts.items(), strict=False):
        cloud = WordCloud(width=330, height=200, max_words=50, background_color="white", random_state=0)
        axes.imshow(cloud.generate_from_frequencies(words))
        axes.set_title(re.sub(r"(.{34}).{2,}", r"\1…", value), fontsize="medium")
    _save(figure, path)
