"""Morphological features: a second pass over a tagged sentence, from left to right.

A word chooses among the bundles of features that went with its tag in training, so the result is
always a bundle that the treebank has. Each pair such as Case=Gen is a class of the model, and so
is each whole bundle. Where XPOS has too many values for the tagger, it is part of the bundle.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hw4.beyond import templates
from hw4.beyond.words.tagged import JOINT, THIS_TAG, Tagged
from hw4.corpora.corpus import BLANK, Column, Corpus
from hw4.corpora.folds import jackknife
from hw4.maxent import online, shortlist
from hw4.maxent.model import Model
from hw4.system.arrays import Bools, Ints

SCHEDULE = online.Schedule(epochs=4, rate=0.1, damping=2, margin=3, vector_rate=10)
MOST_OPTIONS = 200  # for one tag; rarer bundles are never predicted
SETTLED_AFTER = 8  # times that a word and tag had the same bundle, and no other
MOST_TELLING = 2  # attributes that the parser reads as part of the tag
LEAST_TELLING = 0.02  # nats that such an attribute must say of a word's relation


@dataclass(frozen=True, eq=False)
class Morphology:
    """`bundles` lists each tag's options, as values of the `columns` joined by tabs.

    `settled` has the option of a word and tag that needs no model. `telling` are the attributes
    that say most about a word's relation.
    """

    model: Model
    columns: str
    bundles: dict[str, list[str]]
    settled: dict[str, int]
    telling: tuple[str, ...]

    @cached_property
    def _options(self) -> tuple[list[str], Ints, dict[str, int]]:
        """All the tags' bundles end to end, their classes, and where each tag's begin."""
        listed = [bundle for own in self.bundles.values() for bundle in own]
        numbers = {name: number for number, name in enumerate(self.model.classes)}
        firsts = np.cumsum([0, *map(len, self.bundles.values())]).tolist()
        rows = shortlist.rows([_classes(bundle) for bundle in listed], numbers)
        return listed, rows, dict(zip(self.bundles, firsts, strict=False))

    @cached_property
    def learned(self) -> list[str]:
        """Those of the columns that had any values in training."""
        values = zip(*(bundle.split(JOINT) for bundle in self._options[0]), strict=True)
        return [
            n for n, own in zip(self.columns.split(JOINT), values, strict=True) if {*own} != {BLANK}
        ]

    def places(self, tagged: Tagged, tags: Column) -> Ints:
        """Each word's places, with the options of these tags."""
        _, _, firsts = self._options
        places = tagged.places.copy()
        places[:, shortlist.FIRST] = tags.coded(firsts, 0)
        sizes = tags.coded({tag: len(own) for tag, own in self.bundles.items()}, 1)
        places[:, shortlist.END] = places[:, shortlist.FIRST] + sizes
        return places

    def predict(self, tagged: Tagged) -> Column:
        """Each word's bundle."""
        listed, rows, _ = self._options
        places, settled = self.places(tagged, tagged.tags), tagged.types.coded(self.settled)
        sure = np.flatnonzero(settled >= 0)
        places[sure, shortlist.FIRST] += settled[sure]
        places[sure, shortlist.END] = places[sure, shortlist.FIRST] + 1
        return Column(
            shortlist.choose(self.model, rows, tagged.table, places, tagged.offsets), listed
        )

    def agreeing(self, tags: Column, guessed: Column, given: Column) -> Column:
        """The guessed bundles, but the tag's commonest that fits where half of one is given."""

        def fitted(entry: str) -> str:
            tag, guess, known = entry.split("\n")
            halves = {half for half in enumerate(known.split(JOINT)) if half[1] != BLANK}
            options = [guess, *self.bundles.get(tag, [])]
            return next((o for o in options if halves <= {*enumerate(o.split(JOINT))}), guess)

        return tags.paired(guessed, "\n").paired(given, "\n").map(fitted)

    def with_upos(self, corpus: Corpus) -> Corpus:
        """The corpus with a UPOS for each blank one that a given XPOS, being ours, implies."""
        if JOINT not in self.columns:
            return corpus
        owners = {
            b.partition(JOINT)[0]: tag for tag, own in reversed(self.bundles.items()) for b in own
        }
        implied = corpus.column("xpos").map(lambda xpos: owners.get(xpos) or BLANK)
        upos = corpus.column("upos")
        return corpus.with_columns(upos=implied.where(upos.isin([BLANK]), upos))

    def fine_tags(self, corpus: Corpus) -> Column:
        """What the parser takes for a word's tag: the tagger's, and the telling features."""

        def told(feats: str) -> str:
            return " ".join(p for p in feats.split("|") if p.partition("=")[0] in self.telling)

        tags = corpus.column("coarse" if JOINT in self.columns else "tag")
        return tags.paired(corpus.column("feats").map(told), " ")


def train(
    corpus: Corpus, gold: Tagged, guessed: Tagged, columns: str, seed: int
) -> tuple[Morphology, Column]:
    """A model of the corpus's column "bundle", which joins these `columns`, and its guesses.

    A word learns to choose among its gold tag's options, with the guessed tags around it.
    """
    given = features_given(corpus) | (JOINT in columns and not corpus.has("feats"))
    options: dict[str, list[str]] = {}
    pairs = gold.tags.paired(corpus.column("bundle"), "\n")
    for pair, _ in pairs[given].counts().most_common():
        tag, bundle = pair.split("\n")
        if len(options.setdefault(tag, [])) < MOST_OPTIONS:
            options[tag].append(bundle)
    options = {"": [JOINT.join([BLANK] * len(columns.split(JOINT)))], **options}  # for other tags
    listed = [f"{tag}\n{bundle}" for tag, own in options.items() for bundle in own]
    outcomes = pairs.coded({pair: row for row, pair in enumerate(listed)})
    classes = sorted({name for own in options.values() for each in own for name in _classes(each)})
    events = gold.events(templates.FEATURES, classes, outcomes)
    untrained = Model(events.extractor, events.classes, np.zeros(0))
    shell = Morphology(untrained, columns, options, {}, _telling(corpus, given))
    places = shell.places(guessed, gold.tags)
    places[:, THIS_TAG] = gold.places[:, THIS_TAG]
    places[:, shortlist.BEFORE] = np.where(corpus.positions > 1, np.roll(outcomes, 1), -1)
    events = replace(events, places=places)

    def learn(words: Bools) -> Morphology:
        chosen = np.flatnonzero(words & given & (outcomes >= 0))
        model = shortlist.fit(
            events, shell._options[1], online.size_for(corpus.size) // 4, SCHEDULE, seed, chosen
        )
        own = (outcomes - places[:, shortlist.FIRST])[chosen]
        return replace(shell, model=model, settled=_settled(gold.types[chosen], own))

    def guess(held: Bools) -> dict[str, Column]:
        words = held[corpus.sentence_ids]
        return {"bundles": learn(~words).predict(guessed)[words]}

    whole = partial(learn, np.ones(corpus.size, bool))
    found, morphology = jackknife(corpus, guess, whole, task="training the features")
    return morphology, found["bundles"]


def ordered(feats: str) -> str:
    """The features in the order that CoNLL-U asks for."""
    return "|".join(sorted(feats.split("|"), key=str.lower))


def features_given(corpus: Corpus) -> Bools:
    """Whether each word's FEATS is annotated: "_" is also what a word with no features has.

    A sentence with none is not annotated if, going by its tags, that would be under 2% likely.
    If the same words often have features in one place and none in another, single words were left
    out too, and "_" counts only for the tags that usually lack features.
    """
    has, tags = ~corpus.column("feats").isin([BLANK]), corpus.column("coarse").compact().ids
    sentences = corpus.sentence_ids
    some = (np.bincount(sentences, has) > 0)[sentences]
    share = np.bincount(tags, has) / (np.bincount(tags, some) + 1)
    given: Bools = some | (np.bincount(sentences, np.log1p(-share)[tags]) > np.log(0.02))[sentences]
    types = corpus.column("lower").paired(corpus.column("coarse"), JOINT).ids
    with_some, in_all = (np.bincount(types, each)[types[has]] - 1 for each in (has, given))
    rate = ((with_some / in_all.clip(1)).sum() + 10) / (np.count_nonzero(in_all) + 10)
    return given if rate > 0.7 else given & (has | (share[tags] < rate / 2))


def _classes(bundle: str) -> list[str]:
    *xpos, feats = bundle.split(JOINT)
    return [*dict.fromkeys([f"all {bundle}", *(f"XPOS {tag}" for tag in xpos), *feats.split("|")])]


def _settled(types: Column, options: Ints) -> dict[str, int]:
    """The types that were often seen, and always with the same option."""
    size = len(types.values)
    low, high = np.full(size, MOST_OPTIONS), np.zeros(size, int)
    np.minimum.at(low, types.ids, options)
    np.maximum.at(high, types.ids, options)
    sure = (low == high) & (np.bincount(types.ids, minlength=size) >= SETTLED_AFTER)
    return {types.values[at]: int(low[at]) for at in np.flatnonzero(sure).tolist()}


def _telling(corpus: Corpus, given: Bools) -> tuple[str, ...]:
    """The attributes whose values say most about a word's relation, beyond what its tag says."""
    feats, labels = corpus.column("feats")[given], corpus.column("label")[given]

    def uncertainty(known: Column) -> float:
        counts = [
            np.array([*each.counts().values()]) for each in (known, known.paired(labels, JOINT))
        ]
        # A nat for each further count to estimate, or the attribute with most values would win.
        alone, together = (count @ np.log(count) - len(count) for count in counts)
        return float(alone - together) / len(known)

    pairs = {value: dict(p.partition("=")[::2] for p in value.split("|")) for value in feats.values}
    names = sorted({name for own in pairs.values() for name in own} - {BLANK})
    values = {n: Column(feats.ids, [pairs[v].get(n, "") for v in feats.values]) for n in names}
    known, chosen = corpus.column("coarse")[given], list[str]()
    while names and len(chosen) < MOST_TELLING:
        finer = {name: known.paired(values[name], JOINT) for name in names}
        best = min(names, key=lambda name: uncertainty(finer[name]))
        if uncertainty(known) - uncertainty(finer[best]) < LEAST_TELLING:
            break
        known, chosen = finer[best], [*chosen, best]
    return tuple(chosen)
