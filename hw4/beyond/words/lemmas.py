"""Lemmas, as a choice of the edit that turns a word into its lemma (Chrupała 2008).

A word that training had with the same tag gets its usual lemma. Any other chooses among the edits
that its tag has known, and each option also says whether it would make a lemma that exists.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from hw4.beyond import templates
from hw4.beyond.words.tagged import FEATS, JOINT, Tagged, numbered
from hw4.corpora.corpus import BLANK, Column, Corpus
from hw4.corpora.spelling import plain
from hw4.maxent import online, shortlist
from hw4.maxent.model import Model
from hw4.system.arrays import Ints

SCHEDULE = online.Schedule(epochs=6, rate=0.1, damping=2, margin=2, vector_rate=5)
LONGEST_ENDING = 10
CASINGS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "kept": str,
    "capital": str.capitalize,
    "upper": str.upper,
}
EVIDENCE = ("is new", "is a lemma", "is a lemma of several", "is this word's")

Options = dict[str, tuple[str, ...]]  # each lemma that a word might have, with its classes


@dataclass(frozen=True, eq=False)
class Lemmatiser:
    """`usual` has the lemma of each word and tag in training.

    `edits` is by tag and the ending that goes. An edit is the beginning that goes, the new
    beginning, the new ending and the casing, joined by tabs. `signs` has the forms whose lemma is
    not spelt plainly.
    """

    model: Model
    usual: dict[str, str]
    edits: dict[str, list[str]]
    signs: dict[str, str]

    @cached_property
    def _index(
        self,
    ) -> tuple[Counter[str], dict[str, list[str]], dict[str, dict[str, list[list[str]]]]]:
        """How many types each lemma has, the lemmas of each word in lower case, and the edits."""
        by_word, edits = defaultdict(list), defaultdict[str, dict[str, list[list[str]]]](dict)
        for word_and_tag, lemma in self.usual.items():
            by_word[word_and_tag.partition(JOINT)[0].lower()].append(lemma)
        for key, own in self.edits.items():
            ending, _, tag = key.partition(JOINT)
            edits[tag][ending] = [[*edit.split(JOINT), _name(ending, edit)] for edit in own]
        return Counter(self.usual.values()), dict(by_word), dict(edits)

    def options(self, word_and_tag: str, without: str | None = None) -> Options:
        """A type's options. In training, its own lemma is no evidence for itself."""
        lemmas, by_word, edits = self._index
        word, _, tag = word_and_tag.partition(JOINT)
        lower, by_ending, found = word.lower(), edits.get(tag, {}), dict[str, tuple[str, ...]]()
        for cut in range(len(word), max(0, len(word) - LONGEST_ENDING) - 1, -1):
            if (ending := lower[cut:]) not in by_ending:
                continue
            for start, new_start, new_end, casing, name in by_ending[ending]:
                if cut > len(start) and (not start or lower.startswith(start)):
                    lemma = CASINGS[casing](new_start + word[len(start) : cut] + new_end)
                    if lemma not in found:
                        times = lemmas.get(lemma, 0) - (lemma == without)
                        found[lemma] = name, casing, EVIDENCE[times if times < 2 else 2]
        for lemma in dict.fromkeys(by_word[lower]) if lower in by_word else ():
            if by_word[lower].count(lemma) > (lemma == without):
                found[lemma] = *found.get(lemma, ()), EVIDENCE[3]
        return found or {word: ("kept",)}

    def predict(self, corpus: Corpus, tagged: Tagged) -> Column:
        """Each word's lemma."""
        types = tagged.types
        lemmas = [self.usual.get(each, "") for each in types.values]
        new = [at for at, lemma in enumerate(lemmas) if not lemma]
        listed, rows, bounds = self._listed([self.options(types.values[at]) for at in new])
        number = np.full(len(lemmas), -1)
        number[new] = range(len(new))
        words = np.flatnonzero(number[types.ids] >= 0)
        places = _places(corpus, tagged, words, bounds, number[types.ids[words]])
        ids = types.ids.copy()
        chosen = shortlist.choose(self.model, rows, tagged.table, places, np.arange(len(words) + 1))
        ids[words] = len(lemmas) + chosen
        found = Column(ids, lemmas + listed).trimmed().map(lambda lemma: lemma.strip() or BLANK)
        return _with_own_signs(corpus, found, self.signs)

    def _listed(self, options: Sequence[Options]) -> tuple[list[str], Ints, Ints]:
        """The options end to end, their classes, and where each type's begin and end."""
        rows = shortlist.rows([row for own in options for row in own.values()], self._numbers)
        return [lemma for own in options for lemma in own], rows, np.cumsum([0, *map(len, options)])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.model.classes)}


def train(corpus: Corpus, tagged: Tagged, seed: int) -> Lemmatiser | None:
    """A lemmatiser for the words that have lemmas, if any has."""
    lemmas = corpus.column("lemma")
    given = np.flatnonzero(~lemmas.isin([BLANK]))
    if not len(given):
        return None
    usual: dict[str, str] = {}
    for pair, _ in tagged.types.paired(lemmas.map(plain), "\n")[given].counts().most_common():
        usual.setdefault(*pair.split("\n"))
    found = {each: _edit(each.partition(JOINT)[0], lemma) for each, lemma in usual.items()}
    everywhere, edits = Counter(found.values()), defaultdict(list)
    by_tag = Counter((edit, each.partition(JOINT)[2]) for each, edit in found.items())
    for (edit, tag), _ in by_tag.most_common():
        if edit and everywhere[edit] > 1:  # the others are irregular, or slips
            edits[edit[0] + JOINT + tag].append(edit[1])
    names = {_name(key.partition(JOINT)[0], edit) for key, own in edits.items() for edit in own}
    events = tagged.events(templates.LEMMAS, [*CASINGS, *EVIDENCE, *sorted(names)], given)
    signs = _own_signs(corpus)
    shell = Lemmatiser(
        Model(events.extractor, events.classes, np.zeros(0)), usual, dict(edits), signs
    )

    words = given[np.unique(tagged.types.ids[given], return_index=True)[1]]
    types = tagged.types[words].strings()
    options = [shell.options(each, usual[each]) for each in types]
    _, rows, bounds = shell._listed(options)
    right = np.array(
        [[*own, usual[t]].index(usual[t]) for t, own in zip(types, options, strict=True)]
    )
    places = _places(corpus, tagged, words, bounds, np.arange(len(words)))
    events = replace(events, places=places, outcomes=(bounds[:-1] + right).astype(np.int32))
    reachable = np.flatnonzero(right < np.diff(bounds))
    size = online.size_for(len(words)) // 4
    return replace(shell, model=shortlist.fit(events, rows, size, SCHEDULE, seed, reachable))


def _places(corpus: Corpus, tagged: Tagged, words: Ints, bounds: Ints, types: Ints) -> Ints:
    places: Ints = tagged.places[words]
    places[:, FEATS] = numbered(corpus.column("feats"))[words]
    places[:, shortlist.FIRST], places[:, shortlist.END] = bounds[types], bounds[types + 1]
    return places


def _name(ending: str, edit: str) -> str:
    return ending + JOINT + edit.rpartition(JOINT)[0]


def _edit(word: str, lemma: str) -> tuple[str, str] | None:
    """The ending that goes, and the rest of the edit, around the longest part that stays."""
    lower, target = word.lower(), lemma.lower()
    start, new_start, size = 0, 0, len(target)
    if not lower.startswith(target):
        start, new_start, size = SequenceMatcher(None, lower[:99], target[:99]).find_longest_match()
    before, after = target[:new_start], target[new_start + size :]
    for name, casing in CASINGS.items():
        if size and casing(before + word[start : start + size] + after) == lemma:
            return lower[start + size :], JOINT.join([lower[:start], before, after, name])
    return None


def _own_signs(corpus: Corpus) -> dict[str, str]:
    """The lemmas of typeset forms, such as «, where the treebank's are not plain either."""
    signs: dict[str, str] = {}
    for pair, _ in (
        corpus.column("form").paired(corpus.column("lemma"), JOINT).counts().most_common()
    ):
        signs.setdefault(*pair.split(JOINT))
    return {form: lemma for form, lemma in signs.items() if plain(lemma) != lemma}


def _with_own_signs(corpus: Corpus, lemmas: Column, signs: dict[str, str]) -> Column:
    if not signs:
        return lemmas
    forms = corpus.column("form")
    return forms.map(lambda form: signs.get(form, form)).where(forms.isin(signs), lemmas)
