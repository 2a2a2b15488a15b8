"""What a notebook shows its reader. Each call looks right in JupyterLab, the PDF and the HTML.

Sentences and captions are Markdown, with `$maths$`. Pass anything that comes from a treebank
(words, tags, its name) through `text` or `code` first. A table's cells need no such care.

Give a caption a `label` to refer to it from any Markdown: `[the table](#splits)`, or from another
chapter `[the table](01-data.ipynb#splits)`, reads "Table 1.1" in the report.

Every output reaches the report. A cell's code is printed if the cell has the tag `show`, or if its
chapter has no such tag and no table, figure or answer from here. Other code is only on the web
page, folded away.
"""

import inspect
import json
import os
import re
import textwrap
from base64 import b64encode
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hw4.corpora.corpus import Corpus
from hw4.report import pictures, tables, trees
from hw4.report.wording import Markdown, code, count, number, percent, points, text, verdict
from hw4.scores import Estimate
from hw4.system.errors import Hw4Error

__all__ = [
    "Markdown",
    "answer",
    "code",
    "count",
    "figure",
    "not_applicable",
    "number",
    "percent",
    "points",
    "record",
    "say",
    "source",
    "table",
    "text",
    "tree",
    "verdict",
]

_answer_place: DisplayHandle | None = None
# For each cell, in the order in which they first ran, the run that made each of its captions.
_captions: dict[str, dict[str | None, list[str]]] = {"Table": {}, "Figure": {}}


def say(markdown: str) -> None:
    """Show prose that is built from variables."""
    display({"text/markdown": inspect.cleandoc(markdown)}, raw=True)


def answer(markdown: str | None = None) -> None:
    """The short answer that opens a chapter, although it is computed last.

    `answer()` in an early cell keeps the place, and `answer("…")` in a late one fills it.
    """
    global _answer_place
    words = inspect.cleandoc(markdown or "*The answer appears here once the chapter has run.*")
    data = {"text/markdown": "> " + words.replace("\n", "\n> ")}
    metadata = {"hw4": {"role": "answer" if markdown else "unanswered"}}
    if markdown is None:
        _answer_place = display(data, metadata=metadata, raw=True, display_id=True)
    elif _answer_place is None:
        display(data, metadata=metadata, raw=True)
    else:
        _answer_place.update(data, metadata=metadata, raw=True)


class NotApplicable(Exception):
    """Ends a chapter's run without failing it."""

    def _render_traceback_(self) -> list[str]:
        return ["The rest of this chapter does not apply to this treebank."]


def not_applicable(reason: str) -> NoReturn:
    """End the chapter here, with `reason` as its answer. The report leaves out the later cells."""
    answer(reason)
    raise NotApplicable


def table(
    frame: "pd.DataFrame | pd.Series[Any]",
    caption: str,
    *,
    percent: Collection[Hashable] | bool = (),
    gains: Collection[Hashable] = (),
    formats: Mapping[Hashable, int | tables.Format] | None = None,
    bold: Collection[Hashable] = (),
    label: str | None = None,
) -> None:
    """Show a table under its caption.

    percent: the columns that hold fractions, or True for all. A column of Estimates is taken as
        such, and reads 64.9 (64.0–65.8). The heading gains "(%)".
    gains: the columns that hold differences of fractions, which read +0.8 (+0.4 to +1.2).
        The heading gains "(points)".
    formats: for a column, its number of decimals, or a function such as `show.code`.
    bold: the index labels of the rows to stress.

    Other numbers get thousands separators and about three significant digits; NaN and None are a
    dash. Strings, headings included, are plain text unless they are `show.Markdown`. The index is
    shown unless it is unnamed integers.
    """
    frame = frame.to_frame(frame.name or "") if isinstance(frame, pd.Series) else frame
    if isinstance(percent, bool):
        percent = list(frame.columns) if percent else []
    body = tables.markdown(frame, percent, gains, formats or {}, bold)
    _caption("Table", caption, label, body)


def figure(
    drawing: Figure | Axes, caption: str, *, label: str | None = None, alt: str | None = None
) -> None:
    """Show a Matplotlib figure, or the whole figure that these axes are in, above its caption.

    `alt` tells someone who cannot see it what is drawn. By default that is its titles and labels.
    """
    whole = drawing.get_figure(root=True)
    assert whole is not None
    narrow = pictures.svg(pictures.narrow(whole)) if whole.get_label() == "panels" else None
    _picture(pictures.svg(whole), narrow, alt or pictures.description(whole))
    _caption("Figure", caption, label)
    if whole.canvas.manager:  # pyplot would show it a second time
        from matplotlib import pyplot

        pyplot.close(whole)


def tree(
    sentence: Corpus,
    caption: str,
    gold: Corpus | None = None,
    *,
    highlight: Collection[int] = (),
    label: str | None = None,
    alt: str | None = None,
) -> None:
    """Show one sentence's dependency tree. What differs from `gold` is dashed and orange.

    `highlight` singles out words by their IDs, which count from 1.
    """
    draw = partial(trees.svg, sentence, gold, highlight=highlight)
    _picture(draw(), draw(width=380), alt or trees.description(sentence))
    _caption("Figure", caption, label)


def source(*definitions: Callable[..., Any]) -> None:
    """Show the source of these functions or classes, compiled ones included."""
    listings = [inspect.getsource(getattr(each, "py_func", each)) for each in definitions]
    listing = "\n\n".join(map(textwrap.dedent, listings))
    display({"text/markdown": f"````python\n{listing}````"}, raw=True)


def record(**values: object) -> None:
    """Add keys to results.json, unseen by the reader. Dictionaries merge across calls and chapters.

    An Estimate is written with its value, low and high; NaN becomes null. Name a time so that it
    ends in "seconds": such keys are not expected to repeat.
    """
    written = json.dumps(values, default=lambda x: asdict(x) if type(x) is Estimate else x.tolist())
    display({"text/plain": ""}, metadata={"hw4": {"role": "record", "json": written}}, raw=True)


def _picture(svg: str, narrow: str | None, alt: str) -> None:
    png = pictures.png(svg)
    data = {"image/svg+xml": svg, "image/png": b64encode(png).decode(), "text/plain": alt}
    about = {
        "image/svg+xml": {"alt": alt},
        "image/png": {"alt": alt, "width": int.from_bytes(png[16:20]) * 2 // 3},
        "hw4": {"role": "picture", "narrow": narrow},
    }
    display(data, metadata=about, raw=True)


def _caption(kind: str, caption: str, label: str | None, body: str = "") -> None:
    if label is not None and not re.fullmatch(r"[a-z][a-z0-9-]*", label):
        raise Hw4Error(f"the label {label!r} must be lower-case letters, digits and hyphens")
    line = re.sub(r"\s*\n\s*", " ", caption.strip())
    # JupyterLab scrolls a little past a link's target, and a picture stands above its caption.
    above = f"position: relative; top: -{13 if body else 28}em"
    anchor = f'<a id="{label}" style="{above}"></a>' if label else ""
    display(
        {
            "text/markdown": f"{anchor}**{kind} {_next_number(kind)}.** {line}\n\n{body}".rstrip(
                "\n"
            )
        },
        metadata={"hw4": {"role": kind, "label": label}},
        raw=True,
    )


def _next_number(kind: str) -> str:
    """Such as 2.1. A cell that JupyterLab runs again gets the numbers that it had."""
    request = getattr(get_ipython(), "parent_header", {})
    cell, run = request.get("metadata", {}).get("cellId"), request.get("header", {}).get("msg_id")
    cells = _captions[kind]
    cells[cell] = [each for each in cells.get(cell, []) if cell is None or each == run] + [run]
    number = sum(map(len, list(cells.values())[: list(cells).index(cell) + 1]))
    chapter = re.match("[0-9]+", Path(os.environ.get("JPY_SESSION_NAME", "")).name)
    return f"{int(chapter[0])}.{number}" if chapter else str(number)
