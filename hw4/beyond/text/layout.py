"""The layout of plain text: which line breaks mean something.

Tidy text has only three kinds of white space: a space, a line break that ends a sentence, and a
blank line that ends a paragraph.
"""

import io
import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, partial
from itertools import compress, pairwise
from operator import and_, or_
from typing import NamedTuple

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
_BEFORE_HYPHEN = regex.compile(r"(?r)(?<![\w/@.])([\p{L}\p{M}\xad]+).")
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}\xad]")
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
            has_hyphen = line[-1] in "-\u2010" and line[-2:-1].strip(" -")
            if line[-1] == "\xad":
                parts.append(line)
            elif has_hyphen and (is_wrap or after[0].islower()):
                parts.append(line[:-1] if self._is_broken(line, after, own()) else line)
            elif is_wrap:
                parts.append(line if UNSPACED.search(line[-1] + after[0]) else line + " ")
            else:
                parts.append(line + "\n")
        return "".join([*parts, lines[-1], paragraph[len(paragraph.rstrip()) :]])

    def _wraps(self, lines: list[str]) -> list[bool]:
        """Whether each break is there only because its line was full."""
        widths, stops = [*map(_width, lines)], [*map(self._stops, lines)]
        # A line without a space, such as a long address, may have been too long to wrap.
        breakable = [" " in line or bool(UNSPACED.search(line)) for line in lines]
        usual = sorted(compress(widths, breakable)) or sorted(widths)
        width, breaks = usual[len(usual) * 9 // 10], len(lines) - 1
        has_stops = any(stops) or any(map(_INNER_STOP.search, lines))
        is_titled = (
            lines[0][0].isupper() and 2 * sum(breakable[:-1]) >= breaks and any(breakable[1:])
        )
        items = [bool(_BULLET.match(line)) for line in lines]
        is_list, full, sure, inside, tight, capitals = sum(items) > 1, [], [], 0, 0, 0
        for at, line in enumerate(lines[1:]):
            first = line[0] if UNSPACED.match(line) else line.partition(" ")[0]
            reach = (widths[at] + 1 + _width(first)) / width
            # A list's lines all begin and end alike. In prose, most breaks are inside a sentence.
            if first[:2].istitle() and first[0].isalpha():
                capitals += 1
                is_inside = stops[-1] and not is_opener(_letters(first), self.usage)
            else:
                is_inside = has_stops or (is_titled and first[0].islower())
            is_inside &= not (stops[at] or items[at + 1])
            full.append(reach >= FULL and not (is_list and items[at + 1]))
            sure.append(is_inside and first[0].islower())
            inside, tight = inside + is_inside, tight + (reach >= TIGHT)
        # With neither capitals nor stops, only the shape of the paragraph is left to go by.
        is_block = tight > 0.9 * breaks and (breaks > 5 or widths[-1] < FULL * width)
        is_block &= 2 * capitals < breaks < 2 * sum(breakable)
        wrapped = is_block or (sum(full) >= 0.6 * breaks and inside >= 0.3 * breaks)
        return [*map(or_ if wrapped else and_, full, sure)]

    def _stops(self, line: str) -> bool:
        """Whether the line ends as a sentence does."""
        stop = None if line[-1].isalnum() else _STOP.match(line[-20:])
        return stop is not None and stop[1] not in self.abbreviations

    def _is_broken(self, line: str, after: str, own: set[str]) -> bool:
        """Whether the hyphen between these lines is only the typesetter's."""
        before = _BEFORE_HYPHEN.match(line)
        start, rest = before[1] if before else "", _letters(after)
        left, right = _folded(start), _folded(rest)
        if not (start and rest) or rest[0].isupper() > start.isupper() or f"{left}-{right}" in own:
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


def _letters(line: str) -> str:
    """The letters with which the line begins."""
    return str(_NO_LETTER.split(line, 1)[0])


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
