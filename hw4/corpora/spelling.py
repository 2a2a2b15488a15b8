"""What a word's spelling says about it, in any script. Templates use these by name."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from types import MappingProxyType

ABSENT = ""  # a component with this value fires no feature

composed = partial(unicodedata.normalize, "NFC")


# What word processors and typesetters put in place of a keyboard's signs.
TYPOGRAPHY = {
    **dict.fromkeys("‘’‚‛ʼ′‹›", "'"),
    **dict.fromkeys("“”„‟″«»", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **{"\u2014": "--", "…": "..."},
    **{sign: unicodedata.normalize("NFKC", sign) for sign in "ﬀﬁﬂﬃﬄﬅﬆĳĲ\xa0\u2007\u2009\u202f"},
    # Soft hyphens, spaces and joiners of no width, marks of direction, and variation selectors.
    **dict.fromkeys("\xad\u034f\u061c\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0e\ufe0f", ""),
    **dict.fromkeys("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069", ""),
    **dict.fromkeys("\u180e\u2061\u2062\u2063\u2064\u3164\uffa0", ""),
}
_TYPESET = re.compile(f"[{''.join(TYPOGRAPHY)}]")


def plain(word: str) -> str:
    """The spelling under which a trained pipeline looks a word up, whatever its typography."""
    if word.isascii():
        return word
    return composed(_TYPESET.sub(lambda sign: TYPOGRAPHY[sign[0]], word) or word)


class _Kinds(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kinds = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "a", "Lm": "a", "Mn": "a", "Mc": "a"}
        kind = "0" if character.isdigit() else kinds.get(unicodedata.category(character), character)
        self[code] = kind
        return kind


_KINDS = _Kinds()
_without_repeats = lru_cache(1 << 12)(partial(re.compile(r"(.)(?=\1)").sub, ""))


def shape(word: str) -> str:
    """The word's runs of capitals, letters and digits: "Aa-0" for "Covid-19"."""
    return _without_repeats(word.translate(_KINDS))


def _affix(length: int, part: slice) -> Callable[[str], str]:
    return lambda word: word[part] if len(word) >= length else ABSENT


SPELLINGS: Mapping[str, Callable[[str], str]] = MappingProxyType(
    {
        "lower": str.lower,
        "shape": shape,
        "has_digit": lambda word: "yes" if any(map(str.isdigit, word)) else ABSENT,
        "has_upper": lambda word: "yes" if word != word.lower() else ABSENT,
        "has_hyphen": lambda word: "yes" if "-" in word else ABSENT,
        **{f"prefix{n}": _affix(n, slice(n)) for n in range(1, 7)},
        **{f"suffix{n}": _affix(n, slice(-n, None)) for n in range(1, 7)},
    }
)
