"""Pictures of the persona analyses."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from modaudit.research.analyses.overlap import word_counts
from modaudit.research.analyses.persona_figures import Graded, Guesses, Share
from modaudit.stats.comparisons.groups import groups_of

S = TypeVar("S", bound=Share)
_BLUE, _GREY = "#2563a8", "#9aa3ad"
_MOST_CLOUDS = 36
MOST_PERSONAS = 40

matplotlib.rcParams["text.parse_math"] = False  # A `$` in a name is text.


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110, metadata={"Software": None})


def _natural(name: str) -> list[Any]:
    """Sorts P2 before P10."""
    return [int(part) if position % 2 else part for position, part in enumerate(re.split(r"(\d+)", name))]


def _measured(panels: Mapping[str, Mapping[str, S]]) -> dict[str, dict[str, S]]:
    """The panels without the values that have too few rows or personas, which personas.json still lists."""
    kept = {name: {value: c for value, c in cells.items() if not c.too_small} for name, cells in panels.items()}
    return {name: cells for name, cells in kept.items() if cells}


def _panels(panels: Mapping[str, Mapping[str, Share]], name: str, title: str, label: str) -> tuple[Figure, list[Any]]:
    """A panel of rates with their intervals under each heading."""
    heights = [len(cells) for cells in panels.values()]
    figure = Figure((7.5, 1.4 + 0.24 * sum(heights) + 0.4 * len(panels)), layout="constrained")
    grid = list(figure.subplots(len(panels), squeeze=False, sharex=True, height_ratios=heights).flat)
    for axes, (heading, cells) in zip(grid, panels.items(), strict=True):
        for position, cell in enumerate(cells.values()):
            axes.plot(cell.interval, [position] * 2, color=_BLUE)
            axes.plot(getattr(cell, name), position, "o", color=_BLUE, clip_on=False)
        axes.set_yticks(range(len(cells)), [f"{_short(value)} (n={cell.n})" for value, cell in cells.items()])
        axes.set(xlim=(0, 1), ylim=(len(cells) - 0.5, -0.5))
        axes.set_title(heading, loc="left", fontsize="medium", fontweight="bold")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x", color="#e6e8eb")
        axes.spines[["top", "right"]].set_visible(False)
    grid[-1].set_xlabel(label)
    figure.suptitle(title)
    return figure, grid


def _legend(figure: Figure, baseline: Line2D) -> None:
    shares = Line2D([], [], color=_BLUE, marker="o", label="share and its interval")
    figure.legend(handles=[shares, baseline], loc="outside lower center", ncols=2, frameon=False, fontsize="small")


def _short(name: str) -> str:
    return re.sub(r"(.{34}).{2,}", r"\1…", name)


def plot_inference(results: Mapping[str, Mapping[str, Guesses]], path: Path) -> None:
    """`results` are by kind of persona, then by attribute."""
    panels = {
        f"{kind.capitalize()} personas": {name.replace("_", " "): cell for name, cell in cells.items()}
        for kind, cells in _measured(results).items()
    }
    if not panels:
        return
    figure, grid = _panels(panels, "accuracy", "Attributes guessed from a persona's texts", "Right guesses")
    for axes, cells in zip(grid, panels.values(), strict=True):
        majority = [cell.majority_guess for cell in cells.values()]
        (marks,) = axes.plot(majority, range(len(cells)), "x", color="black", label="guessing the commonest value")
    _legend(figure, marks)
    _save(figure, path)


def plot_overlap(overlap: Mapping[str, Mapping[str, float | str]], path: Path) -> None:
    names = sorted(overlap, key=_natural)
    if len(names) < 2:
        return
    # A persona shares all its words with itself, which would wash out the colours of the rest.
    shares = pd.DataFrame(overlap).loc[names, names].astype(float).mask(np.eye(len(names), dtype=bool))
    side = min(3.5 + 0.27 * len(names), 30)
    figure = Figure((side + 1, side), layout="constrained")
    axes = figure.subplots()
    top = max(shares.max(axis=None), 0.1)
    image = axes.imshow(shares, vmin=0, vmax=top, cmap=matplotlib.colormaps["Blues"].with_extremes(bad="#e6e8eb"))
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        if row != column:
            colour = "white" if share > 0.6 * top else "black"
            axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", fontsize="x-small", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(names)), names)
    axes.set_title("Commonest words that two personas share (%)")
    figure.colorbar(image, format=PercentFormatter(1, decimals=0), shrink=0.8)
    _save(figure, path)


def plot_intensity(quality: str, results: Mapping[str, Mapping[str, Graded]], path: Path) -> None:
    """`results` are by attribute, then by value."""
    results = _measured(results)
    panels = {"Overall" if by == "all" else by.replace("_", " ").capitalize(): cells for by, cells in results.items()}
    figure, grid = _panels(panels, "strong", f"Replies graded strong for {quality}", "Share graded strong")
    for axes in grid:
        axes.axvline(results["all"]["all"].strong, color="black", linestyle=":", linewidth=1)
    _legend(figure, Line2D([], [], color="black", linestyle=":", label="overall share"))
    _save(figure, path)


def plot_word_clouds(rows: pd.DataFrame, column: str, path: Path) -> None:
    """A cloud for each of the column's largest values. They show offensive words."""
    from wordcloud import WordCloud

    every = groups_of(rows, column)
    groups = sorted(every.items(), key=lambda item: -len(item[1]))[:_MOST_CLOUDS]
    counts = {
        value: words
        for value, at in sorted(groups, key=lambda group: _natural(group[0]))
        if (words := word_counts(rows["text"].iloc[at]))
    }
    if not counts:
        return
    across = 3 if len(counts) in (5, 6, 9) else min(len(counts), 4)
    down = -(-len(counts) // across)
    figure = Figure((3.2 * across, 0.3 + 2.3 * down), layout="constrained")
    grid = figure.subplots(down, across, squeeze=False).ravel()
    for axes in grid[len(counts) :]:
        axes.set_axis_off()
    style = {"max_words": 35, "min_font_size": 10, "max_font_size": 48, "prefer_horizontal": 1, "margin": 6}
    for axes, (value, words) in zip(grid, counts.items(), strict=False):
        cloud = WordCloud(width=330, height=200, background_color="white", color_func=_ink, random_state=0, **style)
        axes.imshow(cloud.generate_from_frequencies(words))
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_color(_GREY)
        axes.set_title(_short(value), loc="left", fontsize="medium", fontweight="bold")
    shown = f" (the {len(counts)} largest of {len(every)})" if len(every) > _MOST_CLOUDS else ""
    figure.suptitle(f"Commonest words by {column}{shown}")
    _save(figure, path)


def _ink(_word: str, font_size: int, **_: Any) -> str:
    return _BLUE if font_size >= 24 else "#4b5563"
