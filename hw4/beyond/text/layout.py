"""The layout of plain text: which line breaks mean something, and where a cut may fall.

Tidy text has only three kinds of white space: a space, a line break that ends a sentence, and a
blank line that ends a paragraph.
"""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hw4.corpora.spelling import composed
from hw4.system.arrays import Bools, Ints
from hw4.system.errors import Hw4Error

WINDOW = 400_000  # characters
NARROWEST, WIDEST = 30, 120  # the widths at which text is wrapped
LONGEST_RUN = 200  # so that no text can make a sentence of unbounded size

NO_GAP, SPACE, LINE, PARAGRAPH = range(4)
_WHITE, _LETTER, _DIGIT, _SIGN, _MARK, _JOINER = range(6)

_ODD_SPACES = re.compile(r"[^\S\n ][^\S\n]*| [^\S\n]+")
_BLANK_LINES = re.compile(r"\n ?\n\s*")
_BREAKS = {"\x85": "\n", "\u2028": "\n", "\v": "\n", "\f": "\n\n", "\u2029": "\n\n"}


class Units(NamedTuple):
    """Spans of tidy text that are never cut, and the gap that follows each."""

    text: str
    starts: Ints
    ends: Ints
    gaps: Ints


def tidy(pieces: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The text made tidy, in parts that do not depend on the pieces, and whether each is last."""
    newlines, held = io.IncrementalNewlineDecoder(None, translate=True), ""
    for window in _windows(pieces):
        text, last = held + newlines.decode(window), len(window) < WINDOW
        for sign, meaning in _BREAKS.items():
            text = text.replace(sign, meaning)
        text = _BLANK_LINES.sub("\n\n", _ODD_SPACES.sub(" ", text))
        text = text.replace(" \n", "\n").replace("\n ", "\n")
        # The last line's break is judged with the next window, which needs enough of the line.
        end = len(text.rstrip())
        cut = len(text) if last else max(text.rfind("\n", 0, end) + 1, end - 4 * WIDEST)
        held = text[cut:]
        yield "\n\n".join(map(_unwrapped, text.split("\n\n")))[:cut], last


def lines(pieces: Iterable[str]) -> Iterator[tuple[str, list[int]]]:
    """Batches of the lines that are not empty, as tidy text, with their numbers."""
    held, count = "", 0
    for window in _windows(pieces):
        *whole, held = (held + window + "\n" * (len(window) < WINDOW)).split("\n")
        found = {
            n: " ".join(line.split()) for n, line in enumerate(whole, count + 1) if line.strip()
        }
        count += len(whole)
        if len(held) > WINDOW:
            raise Hw4Error(f"line {count + 1} is too long to be one sentence")
        if found:
            yield "\n".join(found.values()), list(found)


def units(text: str, by_letter: bool) -> Units:
    """Runs of letters, runs of digits and single signs, or else single characters.

    Either way, a character keeps its combining marks.
    """
    try:
        codes = np.frombuffer(f" {text}\n\n".encode("utf-32-le"), np.uint32)
    except UnicodeEncodeError as error:
        raise Hw4Error(f"the text holds {error.object[error.start]!r}, not a character") from None
    distinct = np.flatnonzero(np.bincount(codes))
    table = np.zeros(distinct[-1] + 1, np.uint8)
    table[distinct] = [_kind(chr(code)) for code in distinct.tolist()]
    kinds, before = table[codes[1:]], table[codes[:-1]]
    attached = ((kinds >= _MARK) | (before == _JOINER)) & (kinds != _WHITE) & (before != _WHITE)
    bases = np.flatnonzero(~attached | _too_far_in(attached))
    kinds = kinds[bases]
    continues = (np.diff(kinds, prepend=_SIGN) == 0) & (kinds < _SIGN)
    begins = ~continues | ((kinds != _WHITE) & (by_letter or _too_far_in(continues)))
    edges, solid = bases[begins], np.flatnonzero(kinds[begins] != _WHITE)
    starts, ends = edges[solid], edges[solid + 1]
    breaks = codes[1:] == ord("\n")
    gaps = (kinds[begins][solid + 1] == _WHITE) * (SPACE + breaks[ends] * (1 + breaks[ends + 1]))
    return Units(text, starts, ends, gaps)


def _windows(pieces: Iterable[str]) -> Iterator[str]:
    """The text in windows of equal size, and then a shorter one."""
    window = io.StringIO(newline="")
    for piece in pieces:
        start = 0
        while start < len(piece):
            start += window.write(piece[start : start + WINDOW - window.tell()])
            if window.tell() == WINDOW:
                yield window.getvalue()
                window = io.StringIO(newline="")
    yield window.getvalue()


def _unwrapped(paragraph: str) -> str:
    """The paragraph with a space for each line break that only a full line explains."""
    lines = paragraph.split("\n")
    if len(lines) == 1:
        return paragraph
    seen = composed(paragraph).split("\n")
    # A line without a space, such as a long address, could not have been wrapped.
    width = max([NARROWEST, *(len(line) for line in seen if " " in line)])
    if width > WIDEST:
        return paragraph
    full = [len(line + after.partition(" ")[0]) >= 0.75 * width for line, after in pairwise(seen)]
    mostly = sum(full) >= 0.7 * len(full)
    return lines[0] + "".join(
        (" " if is_full and (mostly or line[:1].islower()) else "\n") + line
        for is_full, line in zip(full, lines[1:], strict=True)
    )


def _too_far_in(run: Bools) -> Bools:
    """Every LONGEST_RUN-th of the true values in a row."""
    marked = run.tobytes().replace(b"\1" * LONGEST_RUN, b"\1" * (LONGEST_RUN - 1) + b"\2")
    return np.greater(np.frombuffer(marked, np.uint8), 1)


@cache
def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace():
        return _WHITE
    if character == "\N{ZERO WIDTH JOINER}":
        return _JOINER
    # Hangul's vowels and finals compose as accents do, and so do the skin tones of emoji.
    if category in ("Mn", "Mc", "Me", "Cf") or re.match("[\u1160-\u11ff🏻-🏿]", character):
        return _MARK
    if category[0] == "L" or "🇦" <= character <= "🇿":  # a flag is a pair of these
        return _LETTER
    return _DIGIT if category == "Nd" else _SIGN
