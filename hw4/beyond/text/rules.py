"""What holds with any treebank: addresses, abbreviations and quotation marks."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import regex

from hw4.beyond.text.surface import Sentence
from hw4.beyond.text.units import INVISIBLE, NO_GAP, NOTHING, SENTENCE, SPACE, TOKEN, Units, spans
from hw4.corpora.corpus import Column
from hw4.corpora.spelling import plain
from hw4.system.arrays import Bools, Ints

AGREEING = 4  # lists that share a word, or words that a list shares with the treebank
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{lb=SA}\u3000-\u30ff\uff01-\uff65]")

_ALNUM = rf"[\w--{UNSPACED.pattern}]"
_PART = rf"[{_ALNUM}\-~%+=&\#@/?!$*.,:;'|]"
_PATH = rf"(?: {_PART} | \({_PART}*+\) )+ (?<![.,:;!?'*])"
_ADDRESS = rf"""(?V1x) (?<![-a-zA-Z0-9_]|[a-zA-Z0-9]\.) (?:
    (?i: [a-z]{{2,9}}:// | www\. ) {_PATH}
    | (?:mailto:)? {_ALNUM} [{_ALNUM}\-.%+]{{,63}}+ @ (?: [{_ALNUM}\-]++ \. )+ (?:[a-z]+|[A-Za-z]+)
    | (?: [a-zA-Z0-9][-a-zA-Z0-9]*+ \. ){{1,8}}
      (?: (?:com|org|net|edu|gov|info) (?:\.[a-z]{{2}})? | (?P<country>(?<=\w{{3}}\.)[a-z]{{2}}) )
      (?!{_ALNUM}|@) (?: (?=/|:\d|\?\w) {_PATH} )?
)"""
_SHORT_WORD = regex.compile(r"(?r)(\d )?(?<![\w'’/&.-])((?:\p{L}[\p{M}\p{Cf}]*){1,6})")
_NEXT_WORD = regex.compile(r"\w\.|[\w\p{Cf}]*")
_address = cache(lambda: regex.compile(_ADDRESS))  # slow to compile, and only text needs it


def is_opener(word: str, usage: dict[str, str]) -> bool:
    """Whether the word has a capital that it lacks inside the treebank's sentences."""
    return word.istitle() and usage.get(word.lower(), "").endswith(" a")


def abbreviations(sentences: Sequence[Sentence]) -> tuple[tuple[str, ...], bool]:
    """The words after which a full stop ends no sentence, and whether it is part of the token.

    They are the treebank's own, those of the Moses list that agrees with these, and those that
    many lists share, but for Roman numerals and the words that end the treebank's sentences.
    """
    from sacremoses.corpus import NonbreakingPrefixes  # slow to import, and only training needs it

    forms = [[token.form for token in tokens] for tokens in sentences if tokens]
    joined = Counter(form[:-1] for each in forms for form in each[:-1] if form[1:].endswith("."))
    apart = [form for each in forms for form, after in pairwise(each[:-1]) if after == "."]
    final = Counter("".join(each[-2:]) if each[-1] == "." else each[-1] for each in forms)
    inside, moses = joined + Counter(apart), NonbreakingPrefixes()
    languages = sorted({*moses.available_langs.values()})
    lists = [{entry.split()[0] for entry in moses.words(language)} for language in languages]
    shared = Counter(word for words in lists for word in words)
    listed = {word for word, times in shared.items() if times >= AGREEING}
    own = {word for word in inside if len(word) > 1}
    nearest = max(lists, key=lambda words: (len(words & own), -len(words)))
    listed |= nearest if len(nearest & own) >= AGREEING else set()
    listed = {word for word in listed if len(word) == 1 or word.strip("IVXLCDM")}
    found = (w for w in {*listed, *joined} if final[f"{w}."] <= inside[w] / 2 + (len(w) == 1))
    joins = joined.total() >= sum(word in listed for word in apart)
    return tuple(sorted(filter(str.isalpha, found))), joins


def mend_stops(
    units: Units, cuts: Ints, usage: dict[str, str], listed: Container[str], joins: bool
) -> None:
    """Let no sentence end with an initial or an abbreviation, unless the next word opens one."""
    stops = np.flatnonzero(units.words.isin(".") & (units.gaps == SPACE))
    for at, place in zip(stops.tolist(), units.starts[stops].tolist(), strict=True):
        if not (before := _SHORT_WORD.match(units.text, max(place - 30, 0), place)):
            continue
        number, word = before[1], plain(before[2])
        is_new = word.lower() not in usage
        if not (is_new or word in listed) or (number and not word.istitle()):  # as in 5 m.
            continue
        after = plain(_NEXT_WORD.match(units.text, place + 2)[0])
        if after[:1].isdigit():
            goes_on = word in listed or word.islower()
        else:  # a capital that stands alone is more often a word than a name
            goes_on = (
                word in listed or word.isupper() if len(word) == 1 else word in listed and is_new
            )
            goes_on &= len(after) > 1 and not is_opener(after, usage)
        if goes_on:
            cuts[at - 1], cuts[at] = NOTHING if joins else cuts[at - 1], TOKEN


def keep_addresses(units: Units, cuts: Ints, usage: dict[str, str]) -> None:
    """Make each web or e-mail address one token."""
    lasts = np.flatnonzero(units.gaps)
    inner = np.flatnonzero(units.words.isin(".:") & (units.gaps == NO_GAP))
    for run in np.unique(np.searchsorted(lasts, inner)).tolist():
        start, end = units.starts[lasts[run - 1] + 1 if run else 0], units.ends[lasts[run]]
        for found in _address().finditer(units.text, start, end):
            # Two words with no space after the stop look like a host in some country.
            if not (found["country"] and all(w in usage for w in found[0].lower().split("."))):
                first, last = np.searchsorted(units.ends, [found.start() + 1, found.end()])
                cuts[first:last] = NOTHING
                cuts[[first - 1, last]] = np.maximum(cuts[[first - 1, last]], TOKEN)


def quotation_marks(units: Units) -> tuple[Bools, Bools]:
    """The units that can only open a quotation, and those that can only close one."""
    at = np.flatnonzero(units.words.isin("'\""))
    marks = Column.of(spans(units.text, units.starts[at], units.ends[at]))
    marks = marks.map(lambda mark: mark.strip(INVISIBLE))
    opens, closes = np.zeros((2, len(units.gaps)), bool)
    # Some languages turn these round, but then they stand against the words that they enclose.
    opens[at] = marks.isin("«‹“") & (units.gaps[at - 1] != NO_GAP)
    before_sign = np.append(units.words.isin(".,;:!?)"), True)[at + 1]
    closes[at] = marks.isin("»›”") & ((units.gaps[at] != NO_GAP) | before_sign)
    return opens, closes


def mend_quotations(units: Units, cuts: Ints, opens: Bools, closes: Bools) -> None:
    """Keep each quotation mark in the sentence of the words that it encloses."""
    for at in np.flatnonzero(closes[1:] & (units.gaps[:-1] <= SPACE)).tolist():
        if cuts[at] == SENTENCE:
            cuts[at], cuts[at + 1] = TOKEN, SENTENCE
    cuts[opens & (cuts == SENTENCE)] = TOKEN
