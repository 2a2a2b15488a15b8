"""The report's figures, in one style. Each drawer takes a DataFrame and returns its axes.

    show.figure(plots.lines(curve, "accuracy (%)", percent=True, logx=True), "More data helps.")

    left, right = plots.panels("Loss", "Penalty")
    plots.lines(losses, "$-\\log L$", ax=left)
    plots.lines(penalties, "$R$", ax=right)
    show.figure(left, "Both settle.")

A frame's index and columns are plain text. Axis labels and titles may hold `$maths$`, so pass
treebank text in them through `text`. Cells are numbers, or Estimates, whose intervals are drawn.
`percent=True` multiplies by 100; say "(%)" in the label. The axes are Matplotlib's, for any last
touches. Panels share one legend, so give their columns in the same order.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from hw4.report import wording
from hw4.scores import Calibration, Estimate
from hw4.system.arrays import Floats

Data: TypeAlias = "pd.DataFrame | pd.Series[Any]"

matplotlib.style.use(Path(__file__).parent / "templates" / "house.mplstyle")
COLOURS: list[str] = matplotlib.rcParams["axes.prop_cycle"].by_key()["color"]
GREY = "#5d6875"
PAGE_WIDTH, FIGURE_WIDTH = 6.1, 4.9  # inches
_MARKERS = "os^Dv<>"
_DASHES = ["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)), (0, (8, 2))]


def text(value: object) -> str:
    """A Matplotlib label that reads exactly as `value` does."""
    return wording.printable(value).replace("$", r"\$")


def panels(
    *titles: str, columns: int = 2, height: float | None = None, sharey: bool = False
) -> list[Axes]:
    """The axes of a new figure, one for each title (which may be ""). `height` is in inches."""
    columns = min(columns, len(titles))
    rows = -(-len(titles) // columns)
    size = (PAGE_WIDTH if columns > 1 else FIGURE_WIDTH, height or 0.5 + 2.1 * rows)
    figure = Figure(figsize=size, label="panels")  # which a phone may restack
    axes: list[Axes] = []
    for place, title in enumerate(titles, 1):
        shared = axes[0] if sharey and axes else None
        axes.append(figure.add_subplot(rows, columns, place, title=title, sharey=shared))
    return axes


def lines(
    data: Data,
    ylabel: str,
    *,
    percent: bool = False,
    logx: bool = False,
    logy: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """One line for each column, over the index, whose name labels the x axis. NaN is skipped."""
    ax = ax or panels("")[0]
    numeric = pd.api.types.is_numeric_dtype(data.index)
    x = data.index.to_numpy(float) if numeric else np.arange(len(data))
    drawn: dict[str, Artist] = {}
    for (name, *estimates), colour, dashes, marker in zip(
        _series(data, percent), cycle(COLOURS), cycle(_DASHES), cycle(_MARKERS)
    ):
        known = ~np.isnan(estimates[0])
        y, low, high = (part[known] for part in estimates)
        marker = marker if len(y) <= 25 else ""
        [drawn[name]] = ax.plot(x[known], y, color=colour, linestyle=dashes, marker=marker)
        if (high > low).any():
            ax.fill_between(x[known], low, high, color=colour, alpha=0.15, linewidth=0)
    ax.set(xlabel=data.index.name, ylabel=ylabel)
    logy = logy and ax.dataLim.ymax > 0
    ax.set(xscale="log" if logx else "linear", yscale="log" if logy else "linear")
    _plain_ticks(ax.xaxis)
    _plain_ticks(ax.yaxis)
    if not numeric:
        ax.set_xticks(x, map(text, data.index))
    elif logx and len(x) <= 7:
        ax.set_xticks(x, map(wording.label, data.index))
        ax.set_xticks([], minor=True)
    elif not logx and pd.api.types.is_integer_dtype(data.index):
        ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return _with_legend(ax, drawn)


def dots(
    data: Data,
    xlabel: str,
    *,
    percent: bool = False,
    reference: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A dot and its interval for each cell, row under row. For gains, pass `reference=0`."""
    ax, rows = _rows(data, xlabel, ax)
    drawn: dict[str, Artist] = {}
    for (name, x, low, high), y, colour, marker in zip(
        _series(data, percent), rows, cycle(COLOURS), cycle(_MARKERS), strict=False
    ):
        ax.hlines(y, low, high, color=colour, linewidth=1.2)
        [drawn[name]] = ax.plot(x, y, marker, color=colour, markersize=4.5)
    if reference is not None:
        ax.axvline(reference * (100 if percent else 1), color=GREY, linewidth=0.8, zorder=1)
    return _with_legend(ax, drawn)


def heatmap(
    frame: pd.DataFrame,
    label: str,
    *,
    percent: bool = False,
    digits: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A grid of shaded cells with their values, for about 16 columns at most; zero is left blank.

    The names of the index and the columns label the axes, and `label` says what a cell holds.
    """
    values = np.column_stack([column for _, column, _, _ in _series(frame, percent)])
    height, width = values.shape
    size = (min(PAGE_WIDTH, 2 + 0.55 * width), 1 + height * (0.34 if height < 9 else 0.22))
    ax = ax or Figure(figsize=size, label="panels" if width <= 12 else "").add_subplot()
    # A few large counts would leave all the others white.
    shade = PowerNorm(0.5 if (np.nan_to_num(values) % 1 == 0).all() else 1)
    ax.pcolormesh(values, cmap="Blues", norm=shade, edgecolor="white", linewidth=0.6)
    dark = np.asarray(shade(values)) > 0.62
    if digits is None:
        digits = 1 if percent else wording.decimals_for(values.ravel().tolist())
    for (row, column), value in np.ndenumerate(values):
        if value and not np.isnan(value):
            colour = "white" if dark[row, column] else "black"
            style: dict[str, Any] = {"color": colour, "size": 8 if width < 9 else 6.5}
            number = wording.number(float(value), digits)
            ax.text(column + 0.5, row + 0.5, number, ha="center", va="center", **style)
    names = _names(frame.columns)
    upright = width * max(map(len, names)) > 10 * size[0]
    ax.set_xticks(np.arange(width) + 0.5, names, rotation=90 if upright else 0)
    ax.set_yticks(np.arange(height) + 0.5, _names(frame.index))
    ax.set(xlabel=frame.columns.name, ylabel=frame.index.name, ylim=(height, 0), frame_on=False)
    ax.set_title(label, loc="right", size=8, weight="normal", color=GREY)
    ax.tick_params(length=0)
    ax.grid(False)
    return ax


def reliability(curves: Calibration | Mapping[str, Calibration], *, ax: Axes | None = None) -> Axes:
    """Accuracy against confidence, for one result of `scores.calibration` or several by name.

    A bin with under a thousandth of the items is mostly noise, and is left out.
    """
    named = {"": curves} if isinstance(curves, Calibration) else curves
    points = {
        name: pd.Series(bins.accuracy, 100 * bins.confidence)[bins.count > bins.count.sum() / 1e3]
        for name, bins in named.items()
    }
    frame = pd.DataFrame(points).sort_index().rename_axis("model’s confidence (%)")
    ax = ax or panels("")[0]
    lines(frame, "share that is right (%)", percent=True, ax=ax)
    ax.axline((100, 100), slope=1, color=GREY, linewidth=0.8, zorder=1)
    return ax


def _series(data: Data, percent: bool) -> Iterator[tuple[str, Floats, Floats, Floats]]:
    """Each column's name, values, and lower and upper ends."""
    frame = pd.DataFrame(data)
    for name, (_, cells) in zip(_names(frame.columns), frame.items(), strict=True):
        ends = [(x.value, x.low, x.high) if isinstance(x, Estimate) else (x, x, x) for x in cells]
        value, low, high = np.array(ends, float).reshape(-1, 3).T * (100 if percent else 1)
        yield name, value, low, high


def _names(labels: Iterable[object]) -> list[str]:
    parts = (label if isinstance(label, tuple) else [label] for label in labels)
    return [text(", ".join(map(wording.label, part))) for part in parts]


def _rows(data: Data, xlabel: str, ax: Axes | None) -> tuple[Axes, list[Floats]]:
    """Axes with the index down the side, and for each column its places within the rows."""
    count = pd.DataFrame(data).shape[1]
    ax = ax or panels("", height=0.7 + 0.25 * (count > 1) + len(data) * (0.1 + 0.12 * count))[0]
    ax.set_yticks(range(len(data)), _names(data.index))
    ax.set(xlabel=xlabel, ylabel=data.index.name, ylim=(max(len(data), 1) - 0.4, -0.6))
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
    _plain_ticks(ax.xaxis)
    return ax, [np.arange(len(data)) + 0.72 * ((n + 0.5) / count - 0.5) for n in range(count)]


def _plain_ticks(axis: Axis) -> None:
    """Ticks such as 20,000, except on a scale of many powers of ten."""
    if axis.get_scale() == "log":
        low, high = axis.get_data_interval()
        if not 0 < high < 1000 * low:
            return
        if high > 4 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,)))
        else:
            axis.set_major_locator(ticker.AutoLocator())
        axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: wording.label(value))


def _with_legend(ax: Axes, drawn: Mapping[str, Artist]) -> Axes:
    """The legend goes above the figure, where it hides no data, and serves all its panels."""
    figure = ax.figure
    if len(drawn) < 2:
        return ax
    if not figure.legends:
        letters = 15 * figure.bbox.width / figure.dpi  # that fit in one row
        rows = -(-len(drawn) // max(1, letters // (max(map(len, drawn)) + 7)))
        columns = int(-(-len(drawn) // rows))
        figure.legend(drawn.values(), drawn.keys(), loc="outside upper center", ncols=columns)
    elif list(drawn) != [entry.get_text() for entry in figure.legends[0].get_texts()]:
        ax.legend(drawn.values(), drawn.keys())
    return ax
