"""Three parsers that make different mistakes, and the arbiter that chooses among their arcs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hw4 import oracle, transitions
from hw4.beyond import templates
from hw4.beyond.trees import arbiter, voting
from hw4.corpora.corpus import Corpus
from hw4.corpora.folds import jackknife
from hw4.maxent import online
from hw4.maxent.model import Model
from hw4.maxent.templates import ROOT, Events, Extractor
from hw4.parser import Parser
from hw4.system.arrays import Bools, Floats, Ints
from hw4.transitions import LEFT, RIGHT

BEAM, WIDE_BEAM = (4, 6.0), (8, 9.0)  # width and margin; beside an encoder, search costs little
SCHEDULE = online.Schedule(epochs=6, rate=0.05, vector_rate=18)
FOLD_SCHEDULE = online.Schedule(epochs=2, rate=0.06, vector_rate=22)
ARBITER_SCHEDULE, ARBITER_WEIGHTS_PER_WORD = online.Schedule(epochs=3, rate=0.03), 20
SAMPLED_WORDS = 15_000
CALIBRATION_REACH = 4_000  # folds that begin later are left out: a large corpus needs only one

Calibration: TypeAlias = tuple[Sequence[float], Sequence[float]]


class Order(NamedTuple):
    """An order in which to build a tree."""

    backwards: bool = False
    right_first: bool = False


ORDERS = (Order(), Order(backwards=True), Order(right_first=True))


@dataclass(frozen=True, eq=False)
class Member:
    """A parser that reads each sentence forwards or backwards."""

    parser: Parser
    backwards: bool

    @classmethod
    def of(cls, model: Model, order: Order) -> "Member":
        """The member that searches with a model of moves in this order."""
        return cls(
            Parser(model, *(BEAM if model.vector_weights is None else WIDE_BEAM)), order.backwards
        )

    def beams(self, corpus: Corpus, table: Ints) -> voting.Beams:
        """The parser's final beams, with the words in the corpus's order."""
        if not self.backwards:
            return voting.Beams(*self.parser.hypotheses(table, corpus.offsets)[:2])
        other = _opposites(corpus)
        found = self.parser.hypotheses(np.concatenate([table[other], table[ROOT:]]), corpus.offsets)
        return voting.Beams(_mirrored_heads(corpus, found.heads), found.scores[:, other])


@dataclass(frozen=True, eq=False)
class Committee:
    """All its models read one table. `unanimous` is how often an arc with no rival is right."""

    members: tuple[Member, ...]
    arbiter: Model
    unanimous: float

    @property
    def model(self) -> Model:
        """The first member's model of moves."""
        return self.members[0].parser.model

    def ballot(self, corpus: Corpus, table: Ints) -> voting.Ballot:
        """The arcs in the members' beams."""
        return voting.count([member.beams(corpus, table) for member in self.members])

    def attach(self, corpus: Corpus, table: Ints) -> tuple[Ints, Floats]:
        """Each word's head, and the probability that it is right."""
        ballot = self.ballot(corpus, table)
        events, contested = arbiter.events(corpus, self.arbiter.extractor, table, ballot)
        chances = np.full(len(ballot.words), self.unanimous)
        chances[contested] = self.arbiter.probabilities(events)[:, 1]
        return voting.elect(corpus, ballot, chances)


def moves(corpus: Corpus, extractor: Extractor, order: Order) -> Events:
    """The oracle's events, when the corpus's trees are built in this order."""
    if order.backwards:
        other = _opposites(corpus)
        columns = {name: column[other] for name, column in corpus.columns.items()}
        vectors = None if corpus.vectors is None else corpus.vectors[other]
        corpus = Corpus(
            corpus.offsets, columns, _mirrored_heads(corpus, corpus.heads), vectors=vectors
        )
    events = oracle.events(corpus, extractor)
    return oracle.events(corpus, extractor, _right_first(events)) if order.right_first else events


def _right_first(events: Events) -> Ints:
    """The same moves, with each word's LEFTs put off until after its last RIGHT."""
    actions, steps = events.outcomes, np.arange(len(events))
    s0, s1 = (events.places[:, transitions.PLACES.words.index(place)] for place in ("s0", "s1"))
    last_right = np.zeros(len(events.table), int)
    np.maximum.at(last_right, s1[actions == RIGHT], steps[actions == RIGHT])
    times = np.where(actions == LEFT, np.maximum(steps, last_right[s0] + 0.5), steps)
    return actions[np.argsort(times, kind="stable")]


def train_parser(events: Events, seed: int = 0) -> Parser:
    """A greedy parser that has learned these moves."""
    return Parser(online.fit(events, online.size_for(len(events)), SCHEDULE, seed))


def train_alone(
    corpus: Corpus, values: dict[str, list[str]], seed: int = 0
) -> tuple[Parser, Calibration]:
    """One greedy parser, and how often it is right at each level of its own sureness."""
    extractor = _extractor(corpus, values)
    events = oracle.events(corpus, extractor)

    def parse_fold(held: Bools) -> dict[str, Any]:
        some = corpus[held]
        if corpus.offsets[held.argmax()] > CALIBRATION_REACH:
            return {"sure": np.full(some.size, np.nan), "right": np.zeros(some.size, bool)}
        chosen = np.flatnonzero(~held[events.sentence_ids])
        model = online.fit(events, online.size_for(len(events)), SCHEDULE, seed, chosen)
        heads, sure = Parser(model).attach(some, extractor.table(some))
        return {"sure": sure, "right": heads == some.heads}

    whole = partial(train_parser, events, seed)
    found, parser = jackknife(corpus, parse_fold, whole, folds=8, task="training the parser")
    order = np.argsort(found["sure"], kind="stable")[: np.isfinite(found["sure"]).sum()]
    bins = np.array_split(order, min(max(1, len(order) // 300), 30))
    sure, right = ([float(found[name][words].mean()) for words in bins] for name in found)
    return parser, (tuple(sure), tuple(right))


def gain_from_vectors(corpus: Corpus, seed: int = 0) -> float:
    """The UAS that vectors add to a greedy parser, on held-out folds of a sample of the corpus."""
    sample = corpus[:: 1 + corpus.size // SAMPLED_WORDS]

    def parse_fold(held: Bools) -> dict[str, Any]:
        right = {}
        for name, more in {"with": templates.VECTORS, "without": ()}.items():
            extractor = Extractor.of(templates.PARSER + more, transitions.PLACES, sample)
            parser = train_parser(oracle.events(sample[~held], extractor), seed)
            right[name] = parser.parse(sample[held]).heads == sample[held].heads
        return right

    [right] = jackknife(sample, parse_fold, task="trying the encoder")
    return float(right["with"].mean() - right["without"].mean())


def _extractor(corpus: Corpus, values: dict[str, list[str]]) -> Extractor:
    chosen = templates.usable(
        templates.PARSER + templates.VECTORS + templates.JOINED_VECTORS, corpus
    )
    return Extractor.with_values(chosen, transitions.PLACES, values)


def train(corpus: Corpus, values: dict[str, list[str]], seed: int = 0) -> Committee:
    """A committee for a corpus whose sentences all have derivations. Its columns have `values`."""
    extractor = _extractor(corpus, values)
    table = extractor.table(corpus)
    members, beams = zip(*(_member(corpus, extractor, table, o, seed) for o in ORDERS), strict=True)
    ballot = voting.count(beams)
    judging = Extractor.with_values(templates.ARBITER, arbiter.PLACES, values)
    events, contested = arbiter.events(corpus, judging, table, ballot)
    model = online.fit(events, ARBITER_WEIGHTS_PER_WORD * corpus.size, ARBITER_SCHEDULE, seed)
    right = np.delete(ballot.heads == corpus.heads[ballot.words], contested)
    return Committee(members, model, float((right.sum() + 1) / (len(right) + 2)))


def _member(
    corpus: Corpus, extractor: Extractor, table: Ints, order: Order, seed: int
) -> tuple[Member, voting.Beams]:
    """A member, and its beams for each fold when trained on the other folds."""
    events = moves(corpus, extractor, order)

    def parse_fold(held: Bools) -> dict[str, Any]:
        chosen = np.flatnonzero(~held[events.sentence_ids])
        model = online.fit(events, online.size_for(len(chosen)), FOLD_SCHEDULE, seed, chosen)
        rows = np.append(held[corpus.sentence_ids], [True, True])
        return Member.of(model, order).beams(corpus[held], table[rows])._asdict()

    task = f"training parser {ORDERS.index(order) + 1} of {len(ORDERS)}"
    beams, parser = jackknife(corpus, parse_fold, partial(train_parser, events, seed), task=task)
    return Member.of(parser.model, order), voting.Beams(**beams)


def _opposites(corpus: Corpus) -> Ints:
    """For each word, the one that stands as far from the other end of its sentence."""
    return corpus.offsets[corpus.sentence_ids + 1] - corpus.positions


def _mirrored_heads(corpus: Corpus, heads: Ints) -> Ints:
    opposite, lengths = heads[..., _opposites(corpus)], corpus.lengths[corpus.sentence_ids]
    return np.where(opposite > 0, lengths + 1 - opposite, 0).astype(np.int32)
