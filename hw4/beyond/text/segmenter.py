"""Running text cut into sentences, tokens and words, after Reynar and Ratnaparkhi (1997).

The text is first cut into units, too finely. One classifier then says what ends with each unit:
nothing, a word inside a multiword token, a token or a sentence.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count, pairwise
from random import Random
from typing import TypeVar

import numpy as np

from hw4.beyond.text import layout, surface
from hw4.beyond.text.layout import LINE, NO_GAP, PARAGRAPH, Units
from hw4.beyond.text.surface import Sentence
from hw4.corpora.conllu import concatenate
from hw4.corpora.corpus import ANNOTATIONS, BLANK, MAX_SENTENCE_WORDS, NO_HEAD, Column, Corpus
from hw4.corpora.spelling import composed, shape
from hw4.maxent import online
from hw4.maxent.model import Model
from hw4.maxent.templates import NO_WORD, Events, Extractor, Places, columns_of
from hw4.system.arrays import Ints
from hw4.system.errors import Hw4Error

Value = TypeVar("Value")

MODES = ("text", "lines", "tokens")
CLASSES = ("nothing", "word", "token", "sentence")
NOTHING, WORD, TOKEN, SENTENCE = range(len(CLASSES))
LONGEST_SENTENCE = 2_000  # units
WEIGHTS = 1 << 22
SCHEDULE = online.Schedule(epochs=3, rate=0.1, margin=2.0)

# l1 and r1 are the units on either side of the decision, and g0 is the gap between them. "signs"
# says which of _SIGNS stand between the spaces around l1, as they do in addresses and dates.
_REACH = 6
_STEPS = {f"l{n + 1}": -n for n in range(_REACH)} | {f"r{n}": n for n in range(1, _REACH + 1)}
PLACES = Places(tuple(_STEPS), ("g-1", "g0", "g1", "signs"))
_SIGNS = "@/.:-_,'"
_QUOTES = str.maketrans("‘’“”„", '\'\'"""')

# The units themselves, then their looks, then what the treebank says of them.
_TEMPLATES = """
g0+l1.text g0+r1.text g0+l1.text+r1.text g-1+g0+l2.text+l1.text g0+g1+r1.text+r2.text
g0+l1.text+r1.look g0+l1.look+r1.text+r1.look g-1+g0+l2.text+l1.look+r1.look
g0+g1+l1.look+r1.look+r2.text g0+r2.text g0+l2.text

g0 g0+l1.category g0+r1.category g0+l1.category+r1.category g0+r1.look g0+l1.look+r1.look
g-1+g0+l2.look+l1.look+r1.look g0+g1+l1.look+r1.look+r2.look
g0+l5.look+l4.look+l3.look+l2.look+l1.look g0+r1.look+r2.look+r3.look+r4.look+r5.look
g-1+g0+g1+l2.look+l1.look+r1.look+r2.look g0+signs g0+signs+l1.look+r1.look

g0+l1.usage g0+r1.usage g0+l1.usage+r1.usage g0+r1.usage+r2.usage g0+l2.usage+l1.usage
g0+l1.usage+l1.look g0+l2.usage+l2.look g0+l3.usage+l3.look
g0+r1.usage+r1.look g0+r2.usage+r2.look g0+r3.usage+r3.look
g0+l1.look+r1.usage+r1.look g0+l1.look+r1.usage+r1.look+r2.usage
""".split()  # noqa: SIM905
# Where the units are single letters, longer strings of them must stand in for stems and endings.
_LETTER_TEMPLATES = [
    "+".join(f"{place}.spaced" for place, step in _STEPS.items() if -left < step <= right)
    for left in range(_REACH + 1)
    for right in range(_REACH + 1)
    if 2 <= left + right <= _REACH
]


@dataclass(frozen=True, eq=False)
class Segmenter:
    """A model of cuts, with what the treebank says of single words.

    `usage` has a word's usual tag and case, and `expansions` the words of multiword tokens.
    """

    model: Model
    usage: dict[str, str]
    expansions: dict[str, tuple[str, ...]]
    by_letter: bool
    spaces_in_words: bool

    def models(self) -> list[tuple[Model, str, tuple[str, ...] | None]]:
        """Each classifier, with the task and any classes that a stored one must have."""
        return [(self.model, "segmenter", CLASSES)]

    def segment(self, text: str, mode: str = "text") -> Corpus:
        """The text's sentences, ready to be tagged and parsed."""
        return concatenate(self.stream([text], mode))

    def stream(self, pieces: Iterable[str], mode: str = "text") -> Iterator[Corpus]:
        """What `segment` gives for the pieces end to end, in batches. No batch is empty."""
        if mode not in MODES:
            raise Hw4Error(f"there is no mode {mode!r}; the modes are {', '.join(MODES)}")
        return self._running(pieces) if mode == "text" else self._lines(pieces, mode == "tokens")

    def _lines(self, pieces: Iterable[str], tokenised: bool) -> Iterator[Corpus]:
        for text, numbers in layout.lines(pieces):
            units = layout.units(text, self.by_letter)
            cuts = TOKEN * (units.gaps != NO_GAP) if tokenised else self._cuts(units)
            cuts = np.where(units.gaps >= LINE, SENTENCE, np.minimum(cuts, TOKEN))
            segmenter = replace(self, expansions={}) if tokenised else self
            corpus = segmenter._sentences(units, cuts, iter(numbers), opens_paragraph=False)
            if corpus.lengths.max() > MAX_SENTENCE_WORDS:
                line = numbers[corpus.lengths.argmax()]
                raise Hw4Error(f"line {line} is too long to be one sentence")
            yield corpus

    def _running(self, pieces: Iterable[str]) -> Iterator[Corpus]:
        held, numbers, opens_paragraph = "", count(1), True
        for text, last in layout.tidy(pieces):
            units = layout.units(held + text, self.by_letter)
            if not len(units.starts):
                continue
            cuts = self._cuts(units)
            # Decisions near the end of a part wait for what follows.
            ends = np.flatnonzero(cuts[: None if last else -_REACH - 1] == SENTENCE)
            done = int(ends[-1]) + 1 if len(ends) else 0
            held = "" if last else units.text[units.starts[done] :]
            if done:
                yield self._sentences(units, cuts[:done], numbers, opens_paragraph)
                opens_paragraph = bool(units.gaps[done - 1] == PARAGRAPH)

    def _cuts(self, units: Units) -> Ints:
        """What ends with each unit."""
        rows = _rows(units, self.usage)
        allowed = np.array([[True] * len(CLASSES), [self.spaces_in_words, False, True, True]])
        table, spaced = self.model.extractor.table(rows), units.gaps != NO_GAP
        cuts = self.model.choose(table, _places(units, rows), allowed, spaced)
        cuts[units.gaps >= LINE] = cuts[-1] = SENTENCE
        for start, end in pairwise([0, *(np.flatnonzero(cuts == SENTENCE) + 1).tolist()]):
            while end - start > LONGEST_SENTENCE:
                # The last of the strongest cuts in reach, with a space if there is one.
                near = slice(start + LONGEST_SENTENCE - 1, start + LONGEST_SENTENCE // 2, -1)
                start += LONGEST_SENTENCE - int(np.argmax(2 * cuts[near] + spaced[near]))
                cuts[start - 1] = SENTENCE
        return cuts

    def _sentences(
        self, units: Units, cuts: Ints, numbers: Iterator[int], opens_paragraph: bool
    ) -> Corpus:
        """The sentences that these cuts make, with these numbers."""
        text, lasts = units.text, np.flatnonzero(cuts)
        starts = units.starts[np.append(0, lasts[:-1] + 1)].tolist()
        columns = units.ends[lasts].tolist(), cuts[lasts].tolist(), units.gaps[lasts].tolist()
        endings = ["\t_" * 7 + "\tSpaceAfter=No\n", *["\t_" * 8 + "\n"] * PARAGRAPH]
        forms: list[str] = []
        lines: list[str] = []
        parts: list[str] = []
        offsets, blocks, first, number = [0], [], starts[0], 0
        is_composed = unicodedata.is_normalized("NFC", text)
        for start, end, cut, gap in zip(starts, *columns, strict=True):
            form = text[start:end]
            if cut == WORD:
                parts.append(form)
                continue
            if parts or (form if is_composed else composed(form)) in self.expansions:
                form, parts = "".join([*parts, form]), [*parts, form]
                words, parts = self._expanded(form) or parts, []
                lines.append(f"{number + 1}-{number + len(words)}\t{form}{endings[gap]}")
                lines += [f"{n}\t{word}{endings[-1]}" for n, word in enumerate(words, number + 1)]
                forms += words
                number += len(words)
            else:
                number += 1
                lines.append(f"{number}\t{form}{endings[gap]}")
                forms.append(form)
            if cut == SENTENCE:
                header = f"# sent_id = {next(numbers)}\n# text = {text[first:end]}\n"
                blocks.append(("# newpar\n" * opens_paragraph + header + "".join(lines)).encode())
                offsets.append(len(forms))
                opens_paragraph, lines, number = gap == PARAGRAPH, [], 0
                first = end + (gap != NO_GAP) + opens_paragraph
        blank = Column.repeated(BLANK, len(forms))
        named = dict.fromkeys(ANNOTATIONS, blank) | {"form": Column.of(forms)}
        return Corpus(np.array(offsets), named, np.full(len(forms), NO_HEAD, np.int32), blocks)

    def _expanded(self, form: str) -> list[str]:
        """The words of a known multiword token, with accents encoded as the token's are."""
        words = self.expansions.get(composed(form), ())
        return [w if form == composed(form) else unicodedata.normalize("NFD", w) for w in words]


PARTS, TASKS = (Segmenter,), {"segmenter": PLACES}  # as a model file names them


def train(corpus: Corpus, seed: int = 0) -> Segmenter:
    """A segmenter that cuts text as this treebank does."""
    random, real = Random(seed), surface.sentences(corpus)
    starts = surface.paragraph_starts(corpus)
    if sum(starts) < len(starts) / 20:  # users' text has paragraphs, though this treebank has few
        starts = [start or random.random() < 0.25 for start in starts]
    made_up = surface.with_missing_signs(real, random)
    # The text comes with its paragraphs and then without, since users' text may lack them.
    sentences = [*real, *made_up, *surface.run_together(real)]
    text, offsets = surface.written(sentences, starts + [False] * (len(made_up) + len(real)))
    cuts = _true_cuts(sentences, offsets, len(text))
    units = layout.units(text, by_letter=False)
    by_letter = bool(np.count_nonzero(cuts[units.ends]) < 0.98 * np.count_nonzero(cuts))
    if by_letter:
        units = layout.units(text, by_letter)
    usage, outcomes = _usage(corpus), cuts[units.ends]
    rows, templates = _rows(units, usage), _TEMPLATES + _LETTER_TEMPLATES * by_letter
    # Values seen once (in each copy of the text) teach the model what to do with unseen ones.
    values = {
        name: sorted(value for value, times in rows.column(name).counts().items() if times > 2)
        for name in columns_of(templates)
    }
    extractor = Extractor.with_values(templates, PLACES, values)
    places = _places(units, rows)
    events = Events(extractor, CLASSES, extractor.table(rows), places, outcomes, rows.sentence_ids)
    model = online.fit(events, WEIGHTS, SCHEDULE, seed, np.flatnonzero(units.gaps < LINE))
    spaces_in_words = bool((units.gaps[outcomes == NOTHING] != NO_GAP).any())
    return Segmenter(model, usage, _expansions(real, by_letter), by_letter, spaces_in_words)


def _true_cuts(sentences: Sequence[Sentence], offsets: list[int], length: int) -> Ints:
    """What ends at each offset of the written sentences."""
    cuts, starts, end = np.zeros(length + 1, np.int32), iter(offsets), 0
    for sentence in sentences:
        for (form, words, _), start in zip(sentence, starts, strict=False):
            if len(words) > 1 and "".join(words) == form:
                cuts[list(accumulate(map(len, words), initial=start))[1:]] = WORD
            end = start + len(form)
            cuts[end] = TOKEN
        cuts[end] = SENTENCE
    return cuts


def _commonest(pairs: Iterable[tuple[str, Value]], least: int = 1) -> dict[str, Value]:
    """The commonest value of each key that occurs at least so often."""
    counts: defaultdict[str, Counter[Value]] = defaultdict(Counter)
    for (key, value), times in Counter(pairs).items():
        counts[key][value] = times
    return {key: max(c, key=c.__getitem__) for key, c in counts.items() if c.total() >= least}


def _usage(corpus: Corpus) -> dict[str, str]:
    """Each word's usual tag, and its usual case away from the start of a sentence."""
    words = corpus.column("word")
    keys, inside = words.map(_folded).strings(), corpus.positions > 1
    tags = _commonest(zip(keys, corpus.column("tag").strings(), strict=True), least=3)
    cases = _commonest(zip(keys[inside], words.map(shape).strings()[inside], strict=True))
    return {key: f"{tag} {cases.get(key, '')}" for key, tag in tags.items()}


def _expansions(sentences: Sequence[Sentence], by_letter: bool) -> dict[str, tuple[str, ...]]:
    """The words of each token that usually has several, also in spellings that were not seen."""
    usual = _commonest((composed(form), words) for tokens in sentences for form, words, _ in tokens)
    several = {
        form: tuple(map(composed, words))
        for form, words in usual.items()
        # Letter by letter, the classifier can make any plain cut, and it sees the context.
        if len(words) > 1 and not (by_letter and composed("".join(words)) == form)
    }
    for respell in (str.lower, str.capitalize, str.upper, lambda text: text.replace("'", "’")):
        for form, words in list(several.items()):
            if respell(form) not in usual:
                spelt = respell("\t".join(words)).split("\t")
                several.setdefault(respell(form), tuple(spelt))
    return several


def _folded(word: str) -> str:
    return word.lower() if word.isalnum() else word.lower().translate(_QUOTES)


def _look(word: str) -> str:
    """A word's shape and, up to a point, its length."""
    # Most words are spared the slower, general way.
    runs = "a" if word.isalpha() and word.islower() else shape(word)[:4]
    return runs + str(min(len(word), 5 if word.isdigit() else 2))


def _rows(units: Units, usage: dict[str, str]) -> Corpus:
    """The units as the words of one sentence, with the columns that the templates read."""
    spans = zip(units.starts.tolist(), units.ends.tolist(), strict=True)
    words = Column.of([units.text[start:end] for start, end in spans]).map(composed)
    text = words.map(_folded)
    columns = {
        "text": text,
        "look": words.map(lambda word: _look(word if word.isalnum() else _folded(word))),
        "category": words.map(lambda word: unicodedata.category(word[0])),
        "usage": text.map(lambda word: usage.get(word, BLANK)),
        "spaced": text.where(units.gaps == NO_GAP, text.map("{} ".format)),
    }
    return Corpus(np.array([0, len(words)]), columns, np.full(len(words), NO_HEAD))


def _places(units: Units, rows: Corpus) -> Ints:
    """Each decision's places, which do not reach past a line break."""
    size, breaks, spaced = len(units.gaps), units.gaps >= LINE, units.gaps != NO_GAP
    places = np.empty((size, PLACES.size), np.int32)
    near = np.arange(size, dtype=np.int32)[:, None] + np.array([*_STEPS.values()], np.int32)
    lines = np.full(size + _REACH, -1, np.int32)  # the spare cells lie beyond either end
    lines[:size] = breaks.cumsum() - breaks
    places[:, : len(_STEPS)] = np.where(lines[near] == lines[:size, None], near, NO_WORD)
    gaps = np.concatenate([[LINE], np.minimum(units.gaps, LINE), [LINE]])
    places[:, -4], places[:, -3], places[:, -2] = gaps[:-2], gaps[1:-1], gaps[2:]
    bits = rows.column("text").coded({sign: 1 << bit for bit, sign in enumerate(_SIGNS)}, 0)
    signs = np.bitwise_or.reduceat(bits, np.flatnonzero(gaps[:-2]))
    places[:, -1] = signs[spaced.cumsum() - spaced]
    return places
