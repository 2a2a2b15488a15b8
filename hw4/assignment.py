"""The assignment's model, from treebank to scores: its context, cutoff and penalty."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from hw4 import oracle
from hw4.corpora.corpus import Corpus
from hw4.features import Design
from hw4.maxent.model import Model
from hw4.maxent.optimisers import Fit, fit
from hw4.maxent.templates import Events, Extractor, atoms_of
from hw4.parser import Parser
from hw4.system.arrays import Bools
from hw4.system.errors import Hw4Error
from hw4.transitions import PLACES

TEMPLATES = ("bias", "s1.word", "s1.tag", "s0.word", "s0.tag", "b0.word", "b0.tag")
CUTOFF = 5
PENALTY = 10.0
WIDER = {  # the steps by which chapter 4 widens the context
    "pairs of tags": ("s1.tag+s0.tag", "s0.tag+b0.tag"),
    "a longer view": ("s2.tag", "b0.tag+b1.tag"),
    "dependents": ("s1l.tag", "s0r.tag", *(f"s1.coarse+s0.coarse+{d}.tag" for d in ("s1r", "s0l"))),
}


class Outcome(NamedTuple):
    """How a model fares on one corpus."""

    events: Events  # the oracle's
    right_actions: Bools  # for each of those
    parsed: Corpus
    right_heads: Bools  # for each word


def extended(templates: Sequence[str], *more: Sequence[str]) -> tuple[str, ...]:
    """The templates, followed by those of each further list that they lack."""
    distinct: dict[tuple[str, ...], str] = {}
    for template in chain(templates, *more):
        distinct.setdefault(tuple(sorted(atoms_of(template))), template)
    return tuple(distinct.values())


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
    tolerance: float = 1e-6,
) -> Fit:
    """The action classifier, fitted by L-BFGS from w = 0."""
    return fit(design(corpus, templates, cutoff), penalty, tolerance=tolerance)


def assess(model: Model, corpus: Corpus) -> Outcome:
    """The model's choices in the oracle's states, and its own greedy parses."""
    events = oracle.events(corpus, model.extractor)
    parsed = Parser(model).parse(corpus)
    right_actions = model.predict(events) == events.outcomes
    return Outcome(events, right_actions, parsed, parsed.heads == corpus.heads)
