"""A sentence's dependency tree as an SVG picture: arcs above the words, tags below."""

import unicodedata
from dataclasses import dataclass
from html import escape
from itertools import pairwise

import numpy as np

from hw4.corpora.corpus import BLANK, NO_HEAD, Corpus
from hw4.report.wording import printable
from hw4.system.arrays import Bools, Floats
from hw4.system.errors import Hw4Error

LINE_WIDTH = 800  # a longer sentence goes on in another line, and its arcs with it
STOREY = 19  # the height between one arc and the next above it
WORD_SIZE, NOTE_SIZE = 14, 10.5
INK, FAINT, RIGHT, WRONG = "#1c2530", "#5d6875", "#1f5c8b", "#c24e00"


@dataclass(frozen=True)
class _Arc:
    """An arc between places, where ROOT is place 0 and the words follow."""

    head: int
    dependent: int
    label: str
    wrong: bool

    @property
    def span(self) -> slice:
        return slice(*sorted([self.head, self.dependent]))


def svg(sentence: Corpus, gold: Corpus | None = None) -> str:
    """A self-contained picture of one sentence, with each arrow from a head to its dependent.

    An arc whose head, or label where both have one, differs from `gold`'s is dashed and orange.
    """
    if len(sentence) != 1 or (gold is not None and gold.size != sentence.size):
        raise Hw4Error("a tree is drawn from one sentence, and its gold tree has the same words")
    words = ["ROOT", *map(printable, sentence.column("form").strings())]
    tags = ["", *_notes(sentence, "tag")]
    labels = ["", *_notes(sentence, "label")]
    wrong = np.zeros(sentence.size, bool) if gold is None else _mistakes(sentence, gold)
    arcs = [
        _Arc(head, place, labels[place], wrong[place - 1])
        for place, head in enumerate(sentence.heads.tolist(), 1)
        if head != NO_HEAD
    ]
    widths = [
        max(_width(word, WORD_SIZE), _width(tag, NOTE_SIZE), _width(label, NOTE_SIZE) + 8, 26) + 14
        for word, tag, label in zip(words, tags, labels, strict=True)
    ]
    edges = np.cumsum([0, *widths])
    centres = (edges[:-1] + edges[1:]) / 2
    storeys = _storeys(arcs, len(words))

    parts, bottom, width = [], 0, 0.0
    for first, end in pairwise(_line_starts(edges)):
        here = [arc for arc in arcs if arc.span.start < end and arc.span.stop >= first]
        floor = bottom + STOREY * max((storeys[arc] for arc in here), default=0) + 18
        parts.append(f'<g transform="translate({-edges[first]:.1f} {floor})">')
        parts += [_arrow(arc, storeys[arc], centres, edges[first], edges[end]) for arc in here]
        for place in range(first, end):
            size, colour = (WORD_SIZE, INK) if place else (NOTE_SIZE, FAINT)
            parts.append(_text(words[place], centres[place], 16, size, colour))
            parts.append(_text(tags[place], centres[place], 32, NOTE_SIZE, FAINT))
        parts.append("</g>")
        bottom, width = (
            floor + (40 if end == len(words) else 56),
            max(width, edges[end] - edges[first]),
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom}" '
        f'viewBox="0 0 {width:.0f} {bottom}" font-family="DejaVu Sans, Verdana, sans-serif" '
        f'text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )


def _notes(sentence: Corpus, name: str) -> list[str]:
    return ["" if note == BLANK else printable(note) for note in sentence.column(name).strings()]


def _mistakes(sentence: Corpus, gold: Corpus) -> Bools:
    wrong: Bools = sentence.heads != gold.heads
    if sentence.has("label") and gold.has("label"):
        wrong |= sentence.column("label").strings() != gold.column("label").strings()
    return wrong


def _width(string: str, size: float) -> float:
    """A generous guess, since the viewer's fonts are unknown."""
    letters = [letter for letter in string if not unicodedata.combining(letter)]
    wide = sum(unicodedata.east_asian_width(each) in "WF" or each in "mwMW@%" for each in letters)
    return size * (0.6 * len(letters) + 0.4 * wide + 0.1 * sum(map(str.isupper, letters)))


def _storeys(arcs: list[_Arc], places: int) -> dict[_Arc, int]:
    """Each arc's height: just above the shorter arcs that it overlaps."""
    skyline = np.zeros(places, int)
    storeys = {}
    for arc in sorted(arcs, key=lambda arc: abs(arc.head - arc.dependent)):
        skyline[arc.span] = storeys[arc] = skyline[arc.span].max(initial=0) + 1
    return storeys


def _line_starts(edges: Floats) -> list[int]:
    """The first place of each line, then the end. Lines are about equally long."""
    lines = int(np.ceil(edges[-1] / LINE_WIDTH))
    breaks = np.searchsorted(edges, np.linspace(0, edges[-1], lines + 1)[1:-1])
    return sorted({0, *breaks.tolist(), len(edges) - 1})


def _arrow(arc: _Arc, storey: int, centres: Floats, left: float, right: float) -> str:
    """The part of an arc that lies in the line from `left` to `right`."""
    way = 1 if arc.dependent > arc.head else -1
    # Outer arcs leave nearer to the middle of their head, so that nested arcs do not cross.
    start, end = centres[arc.head] + way * (4 + 11 / storey), centres[arc.dependent]
    top, bend = -STOREY * storey - 4, 8 * way
    colour, dashes = (WRONG, ' stroke-dasharray="4 3"') if arc.wrong else (RIGHT, "")
    begins, ends = np.clip([start, end], left, right)
    path = f"M{begins:.1f} {top}"
    if begins == start:
        path = f"M{start:.1f} 0V{top + 8}q0 -8 {bend} -8"
    path += f"H{end - bend:.1f}q{bend} 0 {bend} 8V-5" if ends == end else f"H{ends:.1f}"
    drawing = f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.2"{dashes}/>'
    if ends != end:
        return drawing
    half = _width(arc.label, NOTE_SIZE) / 2
    middle = np.clip((begins + end) / 2, left + half, right - half)
    tip = f'<path d="M{end:.1f} 1l-3.2 -8h6.4z" fill="{colour}"/>'
    return drawing + tip + _text(arc.label, middle, top - 4, NOTE_SIZE, colour)


def _text(string: str, x: float, y: float, size: float, colour: str) -> str:
    place = f'x="{x:.1f}" y="{y}" font-size="{size}" fill="{colour}"'
    return f"<text {place}>{escape(string)}</text>" if string else ""
