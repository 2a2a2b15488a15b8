"""A sentence's dependency tree as an SVG picture: arcs above the words, tags below."""

import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from html import escape
from itertools import pairwise

import numpy as np

from hw4.corpora.corpus import BLANK, NO_HEAD, Corpus
from hw4.report.wording import printable
from hw4.system.arrays import Bools, Floats
from hw4.system.errors import Hw4Error

LINE_WIDTH = 800  # a longer sentence goes on in another line, and its arcs with it
MOST_LINES = 8  # an arc over more lines shows only its ends, or the picture would grow as n²
STOREY = 19  # the height between one arc and the next above it
WORD_SIZE, NOTE_SIZE = 14, 10.5
INK, FAINT, RIGHT, WRONG, SHADE = "#1c2530", "#5d6875", "#1f5c8b", "#c24e00", "#fff0b3"


@dataclass(frozen=True)
class _Arc:
    """An arc between places, where ROOT is place 0 and the words follow."""

    head: int
    dependent: int
    label: str
    wrong: bool
    faded: bool


def svg(
    sentence: Corpus,
    gold: Corpus | None = None,
    *,
    highlight: Collection[int] = (),
    width: float = LINE_WIDTH,
) -> str:
    """A self-contained picture of one sentence, with each arrow from a head to its dependent.

    An arc whose head, or label where both have one, differs from `gold`'s is dashed and orange.
    So is a wrong tag, with gold's under it. `highlight` singles out words by their IDs, from 1:
    they are shaded, and the other words' arcs fade. Hebrew and the like are drawn from the right.
    """
    if len(sentence) != 1 or (gold is not None and gold.size != sentence.size):
        raise Hw4Error("a tree is drawn from one sentence, and its gold tree has the same words")
    if stray := [place for place in highlight if not 1 <= place <= sentence.size]:
        raise Hw4Error(f"there is no word {stray[0]} to single out: IDs run 1 to {sentence.size}")
    chosen = set(highlight)
    words = ["ROOT", *map(printable, sentence.column("form").strings())]
    tags, labels = _notes(sentence, "tag"), _notes(sentence, "label")
    wrong, corrections = _mistakes(sentence, sentence if gold is None else gold)
    arcs = [
        _Arc(head, place, labels[place], wrong[place - 1], bool(chosen) and place not in chosen)
        for place, head in enumerate(sentence.heads.tolist(), 1)
        if head != NO_HEAD
    ]
    widths = [
        max(_width(word, WORD_SIZE), _width(max(notes, key=len), NOTE_SIZE) + 4, 26) + 14
        for word, *notes in zip(words, tags, labels, corrections, strict=True)
    ]
    edges = np.cumsum([0, *widths])
    centres = (edges[:-1] + edges[1:]) / 2
    starts = _line_starts(edges, width)
    width = np.diff(edges[starts]).max()
    directions = Counter(map(unicodedata.bidirectional, "".join(words[1:])))
    flip = -1 if directions["R"] + directions["AL"] > directions["L"] else 1

    parts, bottom = [], -16
    for (first, end), here in zip(pairwise(starts), _by_line(arcs, starts), strict=True):
        storeys = _storeys(here, first, end)
        floor = bottom + STOREY * max(storeys.values(), default=0) + 34
        origin = -edges[first] if flip == 1 else width + edges[first]
        parts.append(f'<g transform="translate({origin:.1f} {floor})">')
        parts += [
            _arrow(
                arc,
                storeys[arc],
                flip * centres[[arc.head, arc.dependent]],
                flip * edges[[first, end]],
            )
            for arc in here
        ]
        depth = 54 if any(corrections[first:end]) else 40
        for place in range(first, end):
            x, half = flip * centres[place], widths[place] / 2 - 2
            if place in chosen:
                box = f'x="{x - half:.1f}" y="2" width="{2 * half:.1f}" height="{depth - 3}"'
                parts.append(f'<rect {box} rx="4" fill="{SHADE}"/>')
            size, colour = (WORD_SIZE, INK) if place else (NOTE_SIZE, FAINT)
            parts.append(_text(words[place], x, 16, size, colour))
            parts.append(
                _text(tags[place], x, 32, NOTE_SIZE, WRONG if corrections[place] else FAINT)
            )
            parts.append(_text(corrections[place], x, 46, NOTE_SIZE, RIGHT))
        parts.append("</g>")
        bottom = floor + depth
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom}" '
        f'viewBox="0 0 {width:.0f} {bottom}" font-family="DejaVu Sans, Verdana, sans-serif" '
        f'text-anchor="middle" role="img"><desc>{escape(description(sentence))}</desc>'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def description(sentence: Corpus) -> str:
    """The tree in words, for someone who cannot see it."""
    words = ["ROOT", *map(printable, sentence.column("form").strings())]
    pairs = zip(words[1:], sentence.heads.tolist(), strict=True)
    arcs = (word if head == NO_HEAD else f"{word} depends on {words[head]}" for word, head in pairs)
    return f"A dependency tree: {'; '.join(arcs)}."


def _notes(sentence: Corpus, name: str) -> list[str]:
    """A column's values by place, so with nothing for ROOT."""
    notes = sentence.column(name).strings()
    return ["", *("" if note == BLANK else printable(note) for note in notes)]


def _mistakes(sentence: Corpus, gold: Corpus) -> tuple[Bools, list[str]]:
    """Whether each word's arc is wrong; and by place, what to write under a wrong tag."""
    wrong: Bools = sentence.heads != gold.heads
    if sentence.has("label") and gold.has("label"):
        wrong |= sentence.column("label").strings() != gold.column("label").strings()
    drawn = "xpos" if sentence.has("xpos") else "upos"
    pairs = zip(_notes(sentence, drawn), _notes(gold, drawn), strict=True)
    return wrong, [f"✓ {right}" if tag and right not in ("", tag) else "" for tag, right in pairs]


def _width(string: str, size: float) -> float:
    """A generous guess, since the viewer's fonts are unknown."""
    letters = [letter for letter in string if not unicodedata.combining(letter)]
    wide = sum(unicodedata.east_asian_width(each) in "WF" or each in "mwMW@%" for each in letters)
    return size * (0.6 * len(letters) + 0.4 * wide + 0.1 * sum(map(str.isupper, letters)))


def _line_starts(edges: Floats, width: float) -> list[int]:
    """The first place of each line, then the end. Lines are about equally long."""
    lines = int(np.ceil(edges[-1] / width))
    breaks = np.searchsorted(edges, np.linspace(0, edges[-1], lines + 1)[1:-1])
    return sorted({0, *breaks.tolist(), len(edges) - 1})


def _by_line(arcs: list[_Arc], starts: list[int]) -> list[list[_Arc]]:
    """The arcs that show in each line, shortest first."""
    lines: list[list[_Arc]] = [[] for _ in starts[1:]]
    for arc in sorted(arcs, key=lambda arc: abs(arc.head - arc.dependent)):
        first, last = sorted(bisect(starts, place) - 1 for place in (arc.head, arc.dependent))
        for line in range(first, last + 1) if last - first <= MOST_LINES else (first, last):
            lines[line].append(arc)
    return lines


def _storeys(arcs: list[_Arc], first: int, end: int) -> dict[_Arc, int]:
    """Each arc's height in a line: just above the shorter arcs that it overlaps."""
    skyline = np.zeros(end - first + 1, int)
    storeys = {}
    for arc in arcs:
        span = slice(*sorted(max(0, place - first + 1) for place in (arc.head, arc.dependent)))
        skyline[span] = storeys[arc] = skyline[span].max(initial=0) + 1
    return storeys


def _arrow(arc: _Arc, storey: int, centres: Floats, margins: Floats) -> str:
    """The part that lies between a line's margins of an arc between two words' centres."""
    (head, end), (left, right) = centres, sorted(margins)
    way = 1 if end > head else -1
    # Outer arcs leave nearer to the middle of their head, so that nested arcs do not cross.
    start = head + way * (4 + 11 / storey)
    top, bend = -STOREY * storey - 4, 8 * way
    colour, dashes = (WRONG, ' stroke-dasharray="4 3"') if arc.wrong else (RIGHT, "")
    begins, ends = np.clip([start, end], left, right)
    path = f"M{begins:.1f} {top}"
    if begins == start:
        path = f"M{start:.1f} 0V{top + 8}q0 -8 {bend} -8"
    path += f"H{end - bend:.1f}q{bend} 0 {bend} 8V-5" if ends == end else f"H{ends:.1f}"
    drawing = f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.2"{dashes}/>'
    if ends == end:
        half = _width(arc.label, NOTE_SIZE) / 2
        middle = np.clip((begins + end) / 2, left + half, right - half)
        drawing += f'<path d="M{end:.1f} 1l-3.2 -8h6.4z" fill="{colour}"/>'
        drawing += _text(arc.label, middle, top - 4, NOTE_SIZE, colour)
    return f'<g opacity="0.4">{drawing}</g>' if arc.faded else drawing


def _text(string: str, x: float, y: float, size: float, colour: str) -> str:
    place = f'x="{x:.1f}" y="{y}" font-size="{size}" fill="{colour}"'
    return f"<text {place}>{escape(string)}</text>" if string else ""
