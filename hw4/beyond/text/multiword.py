"""Tokens that are several words: known ones by their context, and unseen ones by their endings."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from os.path import commonprefix

import numpy as np

from hw4.beyond.text.surface import Token, commonest
from hw4.corpora.corpus import BLANK, NO_HEAD, Column, Corpus
from hw4.corpora.spelling import ABSENT, composed, plain, shape
from hw4.maxent import online
from hw4.maxent.model import Model
from hw4.maxent.templates import Events, Extractor, Places

Words = tuple[str, ...]
Reading = tuple[int, str, Words]  # a token's place, the rule that splits it if any, and its words

CLASSES, PLACES = ("wrong", "right"), Places(("this",))
WEIGHTS, SCHEDULE = 1 << 18, online.Schedule(epochs=15, rate=0.3, margin=0.5)
LONGEST_ENDING = 7

# An event is one reading of a token, and `_rows` says what its columns hold.
_COLUMNS = "kind rule token stem end1 end2 end3 shape bond l2 l1 r1 l2tag l1tag r1tag l1end"
_TEMPLATES = """
kind kind+stem kind+shape kind+end2 kind+end3 rule rule+stem rule+end1 rule+end2 rule+end3
token+bond token+bond+l1tag token+l2 token+l1 token+r1 token+l1tag token+r1tag token+l1end
token+l2tag+l1tag token+l2tag+l1end token+l1tag+r1tag
"""


@dataclass(frozen=True, eq=False)
class Splitter:
    """A model of whether a reading of a token is right, with what it needs of the treebank.

    `tags` has each word's usual tag. `rules` has, for each ending, the ways to split it off: the
    accent that the stem loses, the letters that it gains, and the further words, joined by tabs.
    `bonds` says how often a kind of word comes before the first word of a doubtful token.
    """

    model: Model
    tags: dict[str, str]
    rules: dict[str, Words]
    bonds: dict[str, str]

    def split(self, tokens: Column, expansions: dict[str, Words]) -> dict[int, Words]:
        """The words of each token that has several, by its place."""
        are_words = {form for form in tokens.values if form.lower() in self.tags}
        unseen = (form for form in tokens.values if not (form in are_words or form in expansions))
        found, forms = known(tokens, expansions), tokens.strings().tolist()
        readings = [(at, ABSENT, found.pop(at)) for at in [*found] if forms[at] in are_words]
        ways = {form: guesses for form in unseen if (guesses := _guesses(form, self.rules))}
        for at in np.flatnonzero(tokens.isin(ways)).tolist():
            readings += [(at, *way) for way in ways[forms[at]]]
        events = _events(self.model.extractor, _rows(forms, readings, self.tags, self.bonds), [])
        chances = self.model.probabilities(events)[:, 1]
        likely = (readings[n] for n in np.argsort(chances, kind="stable") if chances[n] > 0.5)
        return found | {at: words for at, _, words in likely}


def known(tokens: Column, expansions: dict[str, Words]) -> dict[int, Words]:
    """The words of each token that is in `expansions`, by its place."""
    at = np.flatnonzero(tokens.isin(expansions))
    return dict(zip(at.tolist(), map(expansions.__getitem__, tokens[at].strings()), strict=True))


def as_written(form: str, words: Sequence[str]) -> Sequence[str]:
    """A token's words, given in plain spelling, with the token's own typography."""
    if form == plain(form):
        return words
    places = {len(plain(form[:end])): end for end in range(1, len(form) + 1)}
    ends = [places.get(end) for end in accumulate(map(len, words))]
    if "".join(words) == plain(form) and None not in ends:
        return [form[start:end] for start, end in pairwise([0, *ends])]
    return [w if form == composed(form) else unicodedata.normalize("NFD", w) for w in words]


def train(
    tokens: Sequence[Token], corpus: Corpus, by_letter: bool, seed: int
) -> tuple[dict[str, Words], Splitter | None]:
    """The treebank's multiword tokens and, if it has any, a model of when to split."""
    several = commonest(
        (plain(form), tuple(map(plain, words)))
        for form, words, _ in tokens
        # Letter by letter, the segmenter's own classifier can make any plain cut.
        if len(words) > 1 and not (by_letter and "".join(words) == form)
    )
    if not several:
        return {}, None
    words = corpus.column("form").map(plain).map(str.lower)
    tags = commonest(zip(words.strings(), corpus.column("coarse").strings(), strict=True))
    rules = defaultdict[str, Words](tuple)
    for (ending, rule), times in Counter(map(_rule, several, several.values())).items():
        if times > 1 and ending:
            rules[ending] += (rule,)
    column = Column.of(token.form for token in tokens).map(plain)
    forms, lower = column.strings().tolist(), column.map(str.lower)
    doubtful = {form: parts for form, parts in several.items() if form.lower() in tags}
    kinds = lower.map(lambda word: _kind(word, tags))
    before = np.flatnonzero(lower.isin(parts[0].lower() for parts in doubtful.values())[1:])
    pairs = Counter(zip(kinds[before].strings(), lower[before + 1].strings(), strict=True))
    totals = kinds.counts()
    bonds = {f"{a} {b}": str(min((totals[a] // n).bit_length(), 5)) for (a, b), n in pairs.items()}

    # Each form is also read once as if unseen, so the words that only one token shows are hidden.
    readings = [(at, ABSENT, parts) for at, parts in known(column, doubtful).items()]
    for at in np.unique(column.ids, return_index=True)[1].tolist():
        readings += [(at, *way) for way in _guesses(forms[at], rules)]
    times_of, uses = words.counts(), lower.counts()
    own = {parts[0].lower(): uses[form.lower()] for form, parts in several.items()}
    seen = {word: tag for word, tag in tags.items() if times_of[word] != own.get(word, 1)}
    rows = _rows(forms, readings, seen, bonds)
    right = [
        plain(" ".join(tokens[at].words)).lower() == " ".join(w).lower() for at, _, w in readings
    ]
    templates = ["this." + template.replace("+", "+this.") for template in _TEMPLATES.split()]
    events = _events(Extractor.of(templates, PLACES, rows), rows, right)
    model = online.fit(events, WEIGHTS, SCHEDULE, seed)

    spellings = set(column.values)
    for respell in (str.lower, str.capitalize, str.upper):
        for form, parts in list(several.items()):
            if respell(form) not in spellings:
                several.setdefault(respell(form), tuple(respell("\t".join(parts)).split("\t")))
    return several, Splitter(model, tags, dict(rules), bonds)


def _rows(
    forms: list[str], readings: list[Reading], tags: dict[str, str], bonds: dict[str, str]
) -> Corpus:
    """A row of _COLUMNS for each reading."""
    rows, padded = [], [BLANK, BLANK, *forms, BLANK]
    for at, rule, words in readings:
        l2, l1, this, r1 = map(str.lower, padded[at : at + 4])
        stem, accent = words[0].lower(), rule.partition("\t")[0]
        names = (f"{accent} {len(words)}", rule, ABSENT) if rule else (this, ABSENT, this)
        own = tags.get(stem, BLANK), stem[-1:], stem[-2:], stem[-3:], shape(forms[at])
        near = l2, l1, r1, tags.get(l2, BLANK), tags.get(l1, BLANK), tags.get(r1, BLANK), l1[-2:]
        rows.append((*names, *own, bonds.get(f"{_kind(l1, tags)} {stem}", BLANK), *near))
    columns = {name: Column.of(row[n] for row in rows) for n, name in enumerate(_COLUMNS.split())}
    return Corpus(np.array([0, len(rows)]), columns, np.full(len(rows), NO_HEAD))


def _events(extractor: Extractor, rows: Corpus, right: list[bool]) -> Events:
    places, outcomes = np.arange(rows.size, dtype=np.int32)[:, None], np.array(right, np.int32)
    return Events(extractor, CLASSES, extractor.table(rows), places, outcomes, rows.sentence_ids)


def _kind(word: str, tags: dict[str, str]) -> str:
    """What a word's forms have in common, roughly."""
    return f"{word[:4]} {tags.get(word, BLANK)}"


def _rule(form: str, words: Words) -> tuple[str, str]:
    """The ending that comes off this token, if a stem is left, and the rule that takes it off."""
    form, (stem, *rest) = form.lower(), [word.lower() for word in words]
    accents = ["", *filter(unicodedata.combining, unicodedata.normalize("NFD", form))]
    shared = {a: len(commonprefix([_without(a, form), stem])) for a in accents}  # noqa: RUF071
    accent, end = max(shared.items(), key=lambda entry: entry[1])
    return form[end:] if end > 1 else "", "\t".join([accent, stem[end:], *rest])


def _guesses(form: str, rules: dict[str, Words]) -> list[tuple[str, Words]]:
    """Each rule that fits a token, with its ending, and the words that it gives."""
    found: list[tuple[str, Words]] = []
    for end in range(max(len(form) - LONGEST_ENDING, 2), len(form)):
        for rule in rules.get(ending := form[end:].lower(), ()):
            accent, gain, *rest = (rule.upper() if form.isupper() else rule).split("\t")
            stem = _without(accent, form[:end])
            if (stem != form[:end] or not accent) and "." not in form and "/" not in form:
                found.append((f"{rule}\t{ending}", (stem + gain, *rest)))
    return found


def _without(accent: str, word: str) -> str:
    return composed(unicodedata.normalize("NFD", word).replace(accent, "", 1)) if accent else word
