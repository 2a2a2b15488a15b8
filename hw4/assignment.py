"""The assignment's model, from treebank to scores: its context, cutoff and penalty."""

from collections.abc import Sequence
from typing import NamedTuple

from hw4 import oracle
from hw4.corpora.corpus import Corpus
from hw4.features import Design
from hw4.maxent.model import Model
from hw4.maxent.optimisers import Fit, fit
from hw4.maxent.templates import Events, Extractor
from hw4.parser import Parser
from hw4.system.arrays import Bools
from hw4.system.errors import Hw4Error
from hw4.transitions import PLACES

TEMPLATES = ("bias", "s1.word", "s1.tag", "s0.word", "s0.tag", "b0.word", "b0.tag")
CUTOFF = 5
PENALTY = 10.0


class Outcome(NamedTuple):
    """How a model fares on one corpus."""

    events: Events  # the oracle's
    right_actions: Bools  # for each of those
    parsed: Corpus
    right_heads: Bools  # for each word


def design(corpus: Corpus, templates: Sequence[str] = TEMPLATES, cutoff: int = CUTOFF) -> Design:
    """The features of the oracle's events that fire at least `cutoff` times."""
    events = oracle.events(corpus, Extractor.of(templates, PLACES, corpus))
    if not len(events):
        raise Hw4Error("no training sentence has a derivation: one root and no crossing arcs")
    return Design.of(events, cutoff)


def train(
    corpus: Corpus,
    templates: Sequence[str] = TEMPLATES,
    cutoff: int = CUTOFF,
    penalty: float = PENALTY,
) -> Fit:
    """The action classifier, fitted by L-BFGS from w = 0."""
    return fit(design(corpus, templates, cutoff), penalty)


def assess(model: Model, corpus: Corpus) -> Outcome:
    """The model's choices in the oracle's states, and its own greedy parses."""
    events = oracle.events(corpus, model.extractor)
    parsed = Parser(model).parse(corpus)
    right_actions = model.predict(events) == events.outcomes
    return Outcome(events, right_actions, parsed, parsed.heads == corpus.heads)
