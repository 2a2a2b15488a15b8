"""A DataFrame as a Markdown table, with the digits and alignment that a reader expects."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from hw4.report import wording
from hw4.scores import Estimate
from hw4.system.errors import Hw4Error

Format = Callable[[Any], str]

_NUMERIC = re.compile(r"[+−–≈<>≤≥\-]? ?(\d|∞|$)")


def markdown(
    frame: pd.DataFrame,
    percent: Collection[Hashable],
    gains: Collection[Hashable],
    formats: Mapping[Hashable, int | Format],
    bold: Collection[Hashable],
) -> str:
    """The pipe table that `show.table` describes."""
    if unknown := [name for name in [*percent, *gains, *formats] if name not in frame.columns]:
        raise Hw4Error(f"the table has no column {unknown[0]!r}")
    columns = [(heading, "left", cells) for heading, cells in _row_labels(frame.index)]
    for name, values in frame.items():
        heading, chosen = _heading(name), formats.get(name)
        if callable(chosen):
            form = chosen
        elif name in percent or name in gains or any(isinstance(x, Estimate) for x in values):
            form = _in_points(1 if chosen is None else chosen, signed=name in gains)
            heading += "" if "%" in heading else " (points)" if name in gains else " (%)"
        else:
            form = _plain(values, chosen)
        cells = [wording.MISSING if _is_missing(value) else form(value) for value in values]
        columns.append((heading, "right" if all(map(_NUMERIC.match, cells)) else "left", cells))

    lines = [
        [heading for heading, _, _ in columns],
        [":--" if side == "left" else "--:" for _, side, _ in columns],
    ]
    for row, label in enumerate(frame.index):
        cells = [_escaped(column[row]) for _, _, column in columns]
        lines.append([f"**{cell}**" if cell and label in bold else cell for cell in cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _is_missing(value: object) -> bool:
    return value is None or value is pd.NA or (isinstance(value, Real) and value != value)


def _escaped(value: object) -> str:
    return value if isinstance(value, wording.Markdown) else wording.text(value).strip(" ")


def _heading(name: Hashable) -> str:
    parts = name if isinstance(name, tuple) else [name]
    return " ".join(_escaped(wording.label(part)) for part in parts if part is not None)


def _row_labels(index: "pd.Index[Any]") -> list[tuple[str, list[str]]]:
    """The index's levels as columns. Bare row numbers are left out, and so are repeated groups."""
    if index.names == [None] and pd.api.types.is_integer_dtype(index):
        return []
    levels = [[wording.label(x) for x in index.get_level_values(n)] for n in range(index.nlevels)]
    for level, labels in enumerate(levels[:-1]):
        for row in range(1, len(index)):
            if index[row][: level + 1] == index[row - 1][: level + 1]:
                labels[row] = ""
    return list(zip(map(_heading, index.names), levels, strict=True))


def _in_points(digits: int, signed: bool) -> Format:
    return lambda x: x if isinstance(x, str) else wording.points(x, digits, signed=signed)


def _plain(values: Collection[Any], digits: int | None) -> Format:
    """One number of decimals for a column of floats, so that their points line up."""
    if digits is None and all(isinstance(value, float) for value in values):
        shared = wording.decimals_for(values)
        digits = shared if shared <= 6 else None

    def form(value: object) -> str:
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, Real):
            return wording.number(float(value), digits)
        return value if isinstance(value, str) else str(value)

    return form
