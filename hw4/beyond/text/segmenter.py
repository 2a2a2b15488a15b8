"""Running text cut into sentences, tokens and words, after Reynar and Ratnaparkhi (1997).

The text is first cut into units, too finely. One classifier then says what ends with each unit:
nothing, a word inside a multiword token, a token or a sentence. `rules` overrules it in a few
places, and `multiword` splits the tokens whose words no cut can give.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, count, pairwise
from operator import itemgetter
from random import Random

import numpy as np

from hw4.beyond.text import multiword, rules, surface
from hw4.beyond.text.layout import Layout
from hw4.beyond.text.surface import Sentence, commonest
from hw4.beyond.text.units import (
    CLASSES,
    LINE,
    NO_GAP,
    NOTHING,
    PARAGRAPH,
    SENTENCE,
    SPACE,
    TOKEN,
    WORD,
    Units,
    spans,
)
from hw4.corpora.conllu import concatenate
from hw4.corpora.corpus import ANNOTATIONS, BLANK, MAX_SENTENCE_WORDS, NO_HEAD, Column, Corpus
from hw4.corpora.spelling import plain, shape
from hw4.maxent import online
from hw4.maxent.model import Model
from hw4.maxent.templates import NO_WORD, Events, Extractor, Places, columns_of
from hw4.system.arrays import Bools, Ints
from hw4.system.errors import Hw4Error

MODES = ("text", "lines", "tokens")
LONGEST_SENTENCE = 2_000  # units
WEIGHTS = 1 << 22
SCHEDULE = online.Schedule(epochs=3, rate=0.1, margin=2.0)

# l1 and r1 are the units on either side of the decision, and g0 is the gap between them. "signs"
# says which of _SIGNS stand between the spaces around l1, as they do in addresses and dates.
# "since" and "until" are the rough distances to the stops or line breaks on either side.
# "loose" says that no line has ended for long, so that headings may have lost their breaks.
_REACH = 6
_STEPS = {f"l{n + 1}": -n for n in range(_REACH)} | {f"r{n}": n for n in range(1, _REACH + 1)}
PLACES = Places(tuple(_STEPS), ("g-1", "g0", "g1", "signs", "since", "until", "loose"))
_ENDS = ["\t_" * 7 + "\tSpaceAfter=No\n", *["\t_" * 8 + "\n"] * PARAGRAPH]  # of a line, by its gap
_SIGNS = "@/.:-_,'"

# The units themselves, then their looks, then what the treebank says of them, then the endings
# and distances that tell a clause from a sentence.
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
g0+r1.case+r1.look g0+l1.look+r1.case+r1.look g0+r1.case+r1.look+r2.case+r2.look
g0+l1.text+l2.usage g0+l1.text+r1.usage g0+l1.look+r1.usage+r2.usage

g0+l1.text+l2.end1 g0+l1.text+l2.end2 g0+l1.text+l2.end4 g0+l1.text+l3.end2 g0+l1.text+r1.end2
g0+l1.end2+r1.look g0+l1.text+l2.end2+since g0+l1.look+r1.look+since g0+l1.look+r1.look+until
g0+loose+l1.category+r1.category g0+loose+l1.look+r1.case+r1.look g0+loose+l1.usage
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
    splitter: multiword.Splitter | None = None
    abbreviations: tuple[str, ...] = ()
    joins_stops: bool = False

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.usage, frozenset(self.abbreviations))

    def models(self) -> list[tuple[Model, str, tuple[str, ...] | None]]:
        """Each classifier, with the task and any classes that a stored one must have."""
        more = [(self.splitter.model, "splitter", multiword.CLASSES)] if self.splitter else []
        return [(self.model, "segmenter", CLASSES), *more]

    def segment(self, text: str, mode: str = "text") -> Corpus:
        """The text's sentences, ready to be tagged and parsed."""
        return concatenate(self.stream([text], mode))

    def stream(self, pieces: Iterable[str], mode: str = "text") -> Iterator[Corpus]:
        """What `segment` gives for the pieces end to end, in batches. No batch is empty."""
        if mode not in MODES:
            raise Hw4Error(f"there is no mode {mode!r}; the modes are {', '.join(MODES)}")
        return self._running(pieces) if mode == "text" else self._lines(pieces, mode == "tokens")

    def _lines(self, pieces: Iterable[str], tokenised: bool) -> Iterator[Corpus]:
        for text, numbers in self._layout.lines(pieces):
            units = Units.of(text, self.by_letter)
            cuts = TOKEN * (units.gaps != NO_GAP) if tokenised else self._cuts(units)
            cuts = np.where(units.gaps >= LINE, SENTENCE, np.minimum(cuts, TOKEN))
            corpus = self._sentences(units, cuts, iter(numbers), False, expand=not tokenised)
            if corpus.lengths.max() > MAX_SENTENCE_WORDS:
                line = numbers[corpus.lengths.argmax()]
                raise Hw4Error(f"line {line} is too long to be one sentence")
            yield corpus

    def _running(self, pieces: Iterable[str]) -> Iterator[Corpus]:
        held, numbers, opens_paragraph = "", count(1), True
        for text, last in self._layout.tidy(pieces):
            units = Units.of(held + text, self.by_letter)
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
        rows = _rows(units, self.usage, self.by_letter)
        allowed = np.array([[True] * len(CLASSES), [self.spaces_in_words, False, True, True]])
        table, spaced = self.model.extractor.table(rows), units.gaps != NO_GAP
        opens, closes = rules.quotation_marks(units)
        cuts = self.model.choose(table, _places(units, rows, opens, closes), allowed, spaced)
        rules.mend_stops(units, cuts, *self._layout, self.joins_stops)
        rules.mend_quotations(units, cuts, opens, closes)
        rules.keep_addresses(units, cuts, self.usage)
        cuts[units.starts == units.ends] = NOTHING
        cuts[units.gaps >= LINE] = cuts[-1] = SENTENCE
        strength = 2 * cuts + spaced - (units.starts == units.ends)
        for start, end in pairwise([0, *(np.flatnonzero(cuts == SENTENCE) + 1).tolist()]):
            while end - start > LONGEST_SENTENCE:
                # The last of the strongest cuts in reach, with a space if there is one.
                near = slice(start + LONGEST_SENTENCE - 1, start + LONGEST_SENTENCE // 2, -1)
                start += LONGEST_SENTENCE - int(np.argmax(strength[near]))
                cuts[start - 1] = SENTENCE
        return cuts

    def _sentences(
        self,
        units: Units,
        cuts: Ints,
        numbers: Iterator[int],
        opens_paragraph: bool,
        expand: bool = True,
    ) -> Corpus:
        """The sentences that these cuts make, with these numbers."""
        text, lasts = units.text, np.flatnonzero(cuts >= TOKEN)
        starts, ends = units.starts[np.append(0, lasts[:-1] + 1)], units.ends[lasts]
        written = spans(text, starts, ends)
        tokens, several = Column.of(written), dict[int, Sequence[str]]()
        inner = np.flatnonzero(cuts == WORD)
        owners = np.searchsorted(lasts, inner)
        for at, cut in zip(owners.tolist(), units.ends[inner] - ends[owners], strict=True):
            *done, rest = several.get(at, [written[at]])
            several[at] = [*done, rest[:cut], rest[cut:]]
        if expand and self.expansions:
            split = self.splitter.split if self.splitter else multiword.known
            for at, words in split(tokens.map(plain), self.expansions).items():
                if at not in several or plain(written[at]) in self.expansions:
                    several[at] = multiword.as_written(written[at], words)
        several, sizes = dict(sorted(several.items())), np.ones(len(lasts), int)
        sizes[list(several)] = list(map(len, several.values()))
        parts, ids = Column.of(chain(*several.values())), tokens.ids.repeat(sizes)
        ids[(sizes > 1).repeat(sizes)] = parts.ids + len(tokens.values)
        forms = Column(ids, [*tokens.values, *parts.values]).trimmed()

        bounds = np.append(0, np.flatnonzero(cuts[lasts] == SENTENCE) + 1)
        before = np.append(0, sizes.cumsum())
        nodes = (before[:-1] + 1 - before[bounds[:-1]].repeat(np.diff(bounds))).tolist()
        gaps, blocks = units.gaps[lasts].tolist(), []
        lines = [f"{n}\t{form}{_ENDS[g]}" for n, form, g in zip(nodes, written, gaps, strict=True)]
        for at, each in several.items():
            lines[at] = f"{nodes[at]}-{nodes[at] + len(each) - 1}\t{written[at]}{_ENDS[gaps[at]]}"
            lines[at] += "".join([f"{n}\t{w}{_ENDS[SPACE]}" for n, w in enumerate(each, nodes[at])])
        sentences = spans(text, starts[bounds[:-1]], ends[bounds[1:] - 1])
        for (first, end), sentence in zip(pairwise(bounds.tolist()), sentences, strict=True):
            header = "# newpar\n" * opens_paragraph + f"# sent_id = {next(numbers)}\n"
            blocks.append(f"{header}# text = {sentence}\n{''.join(lines[first:end])}".encode())
            opens_paragraph = gaps[end - 1] == PARAGRAPH
        blank = Column.repeated(BLANK, len(forms))
        named = dict.fromkeys(ANNOTATIONS, blank) | {"form": forms}
        return Corpus(before[bounds], named, np.full(len(forms), NO_HEAD, np.int32), blocks)


# As a model file names them.
PARTS = (Segmenter, multiword.Splitter)
TASKS = {"segmenter": PLACES, "splitter": multiword.PLACES}


def train(corpus: Corpus, seed: int = 0) -> Segmenter:
    """A segmenter that cuts text as this treebank does."""
    random, real = Random(seed), surface.sentences(corpus)
    starts = surface.paragraph_starts(corpus)
    if sum(starts) < len(starts) / 20:  # users' text has paragraphs, though this treebank has few
        starts = [start or random.random() < 0.25 for start in starts]
    made_up = surface.with_missing_signs(real, random)
    # The text comes with its paragraphs and then without, since users' text may lack them.
    sentences = [*real, *made_up, *surface.run_together(random.sample(real, len(real)))]
    text, offsets = surface.written(sentences, starts + [False] * (len(made_up) + len(real)))
    cuts = _true_cuts(sentences, offsets, len(text))
    units = Units.of(text, by_letter=False)
    by_letter = bool(np.count_nonzero(cuts[units.ends]) < 0.98 * np.count_nonzero(cuts))
    if by_letter:
        units = Units.of(text, by_letter)
    usage, outcomes = _usage(corpus), cuts[units.ends] * (units.starts < units.ends)
    abbreviations, joins_stops = rules.abbreviations(real)
    rows, templates = _rows(units, usage, by_letter), _TEMPLATES + _LETTER_TEMPLATES * by_letter
    # Values seen once (in each copy of the text) teach the model what to do with unseen ones.
    values = {
        name: sorted(value for value, times in rows.column(name).counts().items() if times > 2)
        for name in columns_of(templates)
    }
    extractor = Extractor.with_values(templates, PLACES, values)
    places = _places(units, rows, *rules.quotation_marks(units))
    events = Events(extractor, CLASSES, extractor.table(rows), places, outcomes, rows.sentence_ids)
    model = online.fit(events, WEIGHTS, SCHEDULE, seed, np.flatnonzero(units.gaps < LINE))
    spaces_in_words = bool((units.gaps[outcomes == NOTHING] != NO_GAP).any())
    tokens = [token for sentence in real for token in sentence]
    expansions, splitter = multiword.train(tokens, corpus, by_letter, seed)
    return Segmenter(
        model, usage, expansions, by_letter, spaces_in_words, splitter, abbreviations, joins_stops
    )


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


def _usage(corpus: Corpus) -> dict[str, str]:
    """Each common word's usual tag, and its usual case away from the start of a sentence."""
    words, inside = corpus.column("form").map(plain), corpus.positions > 1
    keys, times = words.map(str.lower).strings(), words.map(str.lower).counts()
    tags = commonest(zip(keys, corpus.column("tag").strings(), strict=True))
    cases = commonest(zip(keys[inside], words.map(shape).strings()[inside], strict=True))
    return {key: f"{tag} {cases.get(key, '')}" for key, tag in tags.items() if times[key] > 2}


def _look(word: str) -> str:
    """A word's shape and, up to a point, its length."""
    word = word if word.isalnum() else word.lower()
    # Most words are spared the slower, general way.
    runs = "a" if word.isalpha() and word.islower() else shape(word)[:4]
    return runs + str(min(len(word), 5 if word.isdigit() else 2))


def _rows(units: Units, usage: dict[str, str], by_letter: bool) -> Corpus:
    """The units as the words of one sentence, with the columns that the templates read."""
    words, text = units.words, units.words.map(str.lower)
    used = Column.of(usage.get(word, BLANK) for word in text.values)[text.ids]
    columns = {
        "text": text,
        "look": words.map(_look),
        "category": words.map(lambda word: unicodedata.category(word[0])),
        "usage": used,
        "case": used.map(lambda entry: entry.partition(" ")[2][:2] or BLANK),
        **{f"end{n}": text.map(itemgetter(slice(-n, None))) for n in (1, 2, 4)},
    }
    if by_letter:
        columns["spaced"] = text.where(units.gaps == NO_GAP, text.map("{} ".format))
    return Corpus(np.array([0, len(words)]), columns, np.full(len(words), NO_HEAD))


def _places(units: Units, rows: Corpus, opens: Bools, closes: Bools) -> Ints:
    """Each decision's places, which do not reach past a line break."""
    size, breaks = len(units.gaps), units.gaps >= LINE
    # A space inside quotation marks is only typography.
    spaced = breaks | ((units.gaps == SPACE) & ~opens & ~np.roll(closes, -1))
    places, every = np.empty((size, PLACES.size), np.int32), np.arange(size, dtype=np.int32)
    near = every[:, None] + np.array([*_STEPS.values()], np.int32)
    lines = np.full(size + _REACH, -1, np.int32)  # the spare cells lie beyond either end
    lines[:size] = breaks.cumsum() - breaks
    places[:, : len(_STEPS)] = np.where(lines[near] == lines[:size, None], near, NO_WORD)
    gaps = np.concatenate([[LINE], np.where(breaks, LINE, spaced), [LINE]])
    bits = rows.column("text").coded({sign: 1 << bit for bit, sign in enumerate(_SIGNS)}, 0)
    signs = np.bitwise_or.reduceat(bits, np.flatnonzero(gaps[:-2]))[spaced.cumsum() - spaced]
    is_stop = breaks | (spaced & units.words.isin(".?!؟。"))
    stops, passed = np.concatenate([[-1], np.flatnonzero(is_stop), [size]]), is_stop.cumsum()
    since, until = every - stops[passed - is_stop], stops[passed + 1] - every
    far = [np.searchsorted([1, 2, 3, 5, 8, 13, 20], distance) for distance in (since, until)]
    loose = every - np.maximum.accumulate(np.where(breaks, every, 0)) > 400
    for index, numbers in enumerate(
        [gaps[:-2], gaps[1:-1], gaps[2:], signs, *far, loose], len(_STEPS)
    ):
        places[:, index] = numbers
    return places
