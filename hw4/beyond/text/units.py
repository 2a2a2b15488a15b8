"""Tidy text in units, the smallest spans that a token can be made of."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from hw4.corpora.corpus import Column
from hw4.corpora.spelling import TYPOGRAPHY, plain
from hw4.system.arrays import Bools, Ints
from hw4.system.errors import Hw4Error

LONGEST_RUN = 200  # so that no text can make a sentence of unbounded size
INVISIBLE = "".join(sign for sign, meaning in TYPOGRAPHY.items() if not meaning)

NO_GAP, SPACE, LINE, PARAGRAPH = range(4)
CLASSES = ("nothing", "word", "token", "sentence")  # what can end with a unit
NOTHING, WORD, TOKEN, SENTENCE = range(len(CLASSES))

_WHITE, _LETTER, _DIGIT, _SIGN, _MARK, _JOINER = range(6)
_LEADING = re.compile(rf"([{INVISIBLE}](?<!\S.)[{INVISIBLE}]*+)(\S)")


class Units(NamedTuple):
    """Spans of text, their plain spellings, and the gap that follows each.

    "…" is three units, as "..." is. All but the last of those have empty spans.
    """

    text: str
    starts: Ints
    ends: Ints
    words: Column
    gaps: Ints

    @classmethod
    def of(cls, text: str, by_letter: bool) -> "Units":
        """Runs of letters, runs of digits and single signs, or else single characters.

        Either way, a character keeps its combining marks, and whatever is invisible beside it.
        """
        read = text if text.isascii() else _LEADING.sub(r"\2\1", text)
        codes, sizes = _codes(read), np.ones(len(read), np.uint8)
        for sign, meaning in TYPOGRAPHY.items():
            if len(meaning) > 1 and sign in read:
                read, sizes[codes == ord(sign)] = read.replace(sign, meaning), len(meaning)
        codes = _codes(f" {read}\n\n")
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
        spaced, breaks = kinds[begins][solid + 1] == _WHITE, codes[1:] == ord("\n")
        gaps = spaced * (SPACE + breaks[ends] * (1 + breaks[ends + 1]))
        words = Column.of(spans(read, starts, ends)).map(plain)
        if len(read) > len(text):
            origins = np.append(np.arange(len(text)).repeat(sizes), len(text))
            starts, ends = origins[starts], origins[ends]
        return cls(text, starts, ends, words, gaps)


def spans(text: str, starts: Ints, ends: Ints) -> list[str]:
    """These parts of the text."""
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _codes(text: str) -> Ints:
    try:
        return np.frombuffer(text.encode("utf-32-le"), np.uint32)
    except UnicodeEncodeError as error:
        raise Hw4Error(f"the text holds {error.object[error.start]!r}, not a character") from None


def _too_far_in(run: Bools) -> Bools:
    """Every LONGEST_RUN-th of the true values in a row."""
    marked = run.tobytes().replace(b"\1" * LONGEST_RUN, b"\1" * (LONGEST_RUN - 1) + b"\2")
    return np.greater(np.frombuffer(marked, np.uint8), 1)


@cache
def _kind(character: str) -> int:
    category = unicodedata.category((TYPOGRAPHY.get(character) or character)[0])
    if character.isspace():
        return _WHITE
    if character == "\N{ZERO WIDTH JOINER}":
        return _JOINER
    # Hangul's vowels and finals compose as accents do, and so do the skin tones of emoji.
    if category in ("Mn", "Mc", "Me", "Cf") or re.match(
        f"[{INVISIBLE}\u1160-\u11ff🏻-🏿]", character
    ):
        return _MARK
    if category[0] == "L" or "🇦" <= character <= "🇿":  # a flag is a pair of these
        return _LETTER
    return _DIGIT if category == "Nd" else _SIGN
