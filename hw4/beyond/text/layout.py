"""The layout of plain text: which line breaks mean something.

Tidy text has only three kinds of white space: a space, a line break that ends a sentence, and a
blank line that ends a paragraph.
"""

import io
import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from hw4.beyond.text.rules import UNSPACED, is_opener
from hw4.beyond.text.units import INVISIBLE
from hw4.corpora.spelling import plain
from hw4.system.errors import Hw4Error

WINDOW = 400_000  # characters
FULL, TIGHT = 0.75, 0.95  # the share of the width that a line reaches with the next word

_BREAKS = {"\x85": "\n", "\u2028": "\n", "\v": "\n", "\f": "\n\n", "\u2029": "\n\n"}
_ODD_SPACE = re.compile("[\0-\t\v-\x1f\x7f-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_UNSEEN = re.compile(rf"[{INVISIBLE}](?<!\S.)[{INVISIBLE}]*+(?!\S)")
_STOP = regex.compile(r"(?r)(\w*)[\p{Sentence_Terminal}…] ?[\p{Pe}\p{Quotation_Mark}]*\Z")
_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}(?<=\w{5}.) ")
_BULLET = re.compile(r"([-*•◦▪‣·]|\(?\d{1,2}[.)]|\(?[a-z]\)) ")
_BROKEN = regex.compile(r"(?r)(?<![\w/@.])([\p{L}\p{M}\xad]+)[-\u2010]\Z")
_LETTERS = regex.compile(r"[\p{L}\p{M}\xad]*")
_WIDE = regex.compile(r"\p{East_Asian_Width=Wide}")


class Layout(NamedTuple):
    """A reader of layout, with a segmenter's `usage` and `abbreviations` as its evidence."""

    usage: dict[str, str]
    abbreviations: Container[str]

    def tidy(self, pieces: Iterable[str]) -> Iterator[tuple[str, bool]]:
        """Tidy text, in parts that do not depend on the pieces, and whether each is last."""
        held = ""
        for window, last in _windows(pieces):
            for sign, meaning in _BREAKS.items():
                window = window.replace(sign, meaning)
            text = re.sub("\n\n\n+", "\n\n", self._spaced(held + window))
            own = cache(partial(_words, text))
            start, end = (len(text), len(text)) if last else _unfinished(text)
            text, held = text[:end], text[start:]
            text = "\n\n".join(self._unwrapped(part, own) for part in text.split("\n\n"))
            yield text[: len(text) - (end - start)], last

    def lines(self, pieces: Iterable[str]) -> Iterator[tuple[str, list[int]]]:
        """Batches of the lines that are not empty, as tidy text, with their numbers."""
        held, count = "", 0
        for window, last in _windows(pieces):
            *whole, held = self._spaced(held + window + "\n" * last).split("\n")
            found = {n: line.strip() for n, line in enumerate(whole, count + 1) if line}
            count += len(whole)
            if len(held) > WINDOW:
                raise Hw4Error(f"line {count + 1} is too long to be one sentence")
            if found:
                yield "\n".join(found.values()), list(found)

    def _spaced(self, text: str) -> str:
        """The text with single spaces, and with nothing invisible that stands alone."""

        def parted(pair: re.Match[str]) -> str:
            left, right = _folded(pair[1]), _folded(pair[2])
            apart = left in self.usage and right in self.usage and left + right not in self.usage
            return f"{pair[1]} " if apart and not UNSPACED.match(right) else pair[0]

        text = _UNSEEN.sub("", _ODD_SPACE.sub(" ", text.replace("\ufeff", "")))
        if "\N{ZERO WIDTH SPACE}" in text:
            text = re.sub(r"\b(\w++)\u200b(?=(\w+))", parted, text)
        return re.sub("  +", " ", text).replace(" \n", "\n").replace("\n ", "\n")

    def _unwrapped(self, paragraph: str, own: Callable[[], set[str]]) -> str:
        """The paragraph without the line breaks that wrapping explains."""
        lines = paragraph.strip().split("\n")
        if len(lines) == 1:
            return paragraph
        parts = [paragraph[: len(paragraph) - len(paragraph.lstrip())]]
        wraps = self._wraps([plain(line) for line in lines])
        for (line, after), is_wrap in zip(pairwise(lines), wraps, strict=True):
            rest = _LETTERS.match(after)[0]
            if line[-1] == "\xad":
                parts.append(line)
            elif (broken := _BROKEN.search(line)) and (is_wrap or rest[:1].islower()):
                parts.append(line[:-1] if self._is_one_word(broken[1], rest, own()) else line)
            elif is_wrap:
                glued = re.search(r"\w[-\u2010]", line[-2:]) or UNSPACED.search(line[-1] + after[0])
                parts.append(line + " " * (not glued))
            else:
                parts.append(line + "\n")
        return "".join([*parts, lines[-1], paragraph[len(paragraph.rstrip()) :]])

    def _wraps(self, lines: list[str]) -> list[bool]:
        """Whether each break is there only because its line was full."""
        widths = np.array([*map(_width, lines)])
        # A line without a space, such as a long address, may have been too long to wrap.
        breakable = np.array([" " in line or bool(UNSPACED.search(line)) for line in lines])
        usual = np.sort(widths[breakable] if breakable.any() else widths)
        width = usual[len(usual) * 9 // 10]
        firsts = [line[0] if UNSPACED.match(line) else line.partition(" ")[0] for line in lines[1:]]
        reach = (widths[:-1] + 1 + [*map(_width, firsts)]) / width
        small = np.array([first[0].islower() for first in firsts])
        capital = np.array([first[:2].istitle() and first[0].isalpha() for first in firsts])
        items = np.array([bool(_BULLET.match(line)) for line in lines])
        stops = np.array([*map(self._stops, lines)])
        opens = np.array([is_opener(_LETTERS.match(first)[0], self.usage) for first in firsts])
        # A list's lines all begin and end alike. In prose, most breaks fall inside a sentence.
        has_stops = stops.any() or any(map(_INNER_STOP.search, lines))
        is_titled = lines[0][0].isupper() and breakable[:-1].mean() >= 0.5 and breakable[1:].any()
        inside = np.where(capital, stops[-1], has_stops | (is_titled & small))
        inside &= ~(stops[:-1] | items[1:] | opens)
        # With neither capitals nor stops, only the shape of the paragraph is left to go by.
        is_block = (reach >= TIGHT).mean() > 0.9 and (len(lines) > 6 or widths[-1] < FULL * width)
        is_block &= breakable.mean() >= 0.5 > capital.mean()
        full = (reach >= FULL) & ~(items[1:] & (items.sum() > 1))
        wrapped = is_block or (full.mean() >= 0.6 and inside.mean() >= 0.3)
        wraps: list[bool] = (full | (inside & small) if wrapped else full & inside & small).tolist()
        return wraps

    def _stops(self, line: str) -> bool:
        """Whether the line ends as a sentence does."""
        stop = _STOP.match(line[-20:])
        return bool(stop) and stop[1] not in self.abbreviations

    def _is_one_word(self, start: str, rest: str, own: set[str]) -> bool:
        """Whether the hyphen between these is only the typesetter's."""
        left, right = _folded(start), _folded(rest)
        if not rest or rest[0].isupper() > start.isupper() or f"{left}-{right}" in own:
            return False
        are_words = len(left) > 2 and left in self.usage and right in self.usage
        return left + right in self.usage or left + right in own or not are_words


def _unfinished(text: str) -> tuple[int, int]:
    """Where the part that waits for the next window starts, and how far it serves as evidence.

    That part is the last paragraph or, if that is long, the last two lines or less.
    """
    end = len(text.rstrip())
    earliest = max(end - WINDOW // 2, 0)
    if (blank := text.rfind("\n\n", earliest, end)) >= 0:
        return blank + 2, blank + 2
    end = text.rfind("\n", earliest, end) if "\n" in text[earliest:end] else end
    return max(text.rfind("\n", 0, end) + 1, earliest), end


def _words(text: str) -> set[str]:
    return set(map(_folded, {*re.findall(r"\w[\w-]*", text)}))


def _folded(word: str) -> str:
    return plain(word).lower()


def _width(line: str) -> int:
    return len(line) + (0 if line.isascii() else len(_WIDE.findall(line)))


def _windows(pieces: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The text in windows of equal size and then a last, shorter one, with one kind of line end."""
    window, newlines = io.StringIO(newline=""), io.IncrementalNewlineDecoder(None, translate=True)
    for piece in pieces:
        start = 0
        while start < len(piece):
            start += window.write(piece[start : start + WINDOW - window.tell()])
            if window.tell() == WINDOW:
                yield newlines.decode(window.getvalue()), False
                window = io.StringIO(newline="")
    yield newlines.decode(window.getvalue(), final=True), True
