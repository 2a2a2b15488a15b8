"""The values of the atom "vector": a frozen encoder's states for each word, as small integers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hw4.beyond import network
from hw4.corpora.corpus import Column, Corpus
from hw4.corpora.spelling import plain
from hw4.maxent.vectors import VECTOR_STEP
from hw4.system.arrays import Floats, Ints
from hw4.system.errors import Hw4Error
from hw4.system.files import expanded
from hw4.system.threads import progress

WORDS_AT_ONCE = 10_000
MOST_BYTES = 4_000_000_000  # in the cache
TURNED_DOWN = 3
SAMPLED_WORDS = 4_000  # for each dimension's mean and spread


@dataclass(frozen=True, eq=False)
class Encoder:
    """A model on the Hugging Face hub or in a folder, known by the `digest` of its weights.

    A vector is the mean of each group of `layers`, end to end, less `centre` and over `spread`.
    """

    name: str
    digest: str
    layers: tuple[tuple[int, ...], ...]
    centre: Floats
    spread: Floats

    @classmethod
    def open(cls, name: str | Path) -> "Encoder":
        """The encoder, with its vectors not yet standardised."""
        found = network.opened(name := located(name))
        top, middle = found.depth, -(-found.depth // 2)
        layers = (middle,), (top,)
        return cls(name, found.digest, layers, np.zeros(1, np.float32), np.ones(1, np.float32))

    @classmethod
    def fitted(cls, name: str | Path, corpus: Corpus) -> tuple["Encoder", Corpus]:
        """The encoder, standardised on a training set, and that set encoded. Both are cached."""
        from hw4.cache import cached  # slow to import, and parsing does not need it

        forms, remembered = (
            corpus.column("form").compact(),
            cached(_standardised, "vectors", MOST_BYTES),
        )
        encoder, vectors = remembered(cls.open(name), forms, corpus.offsets)
        return encoder, replace(corpus, vectors=vectors)

    def turned_down(self, encoded: Corpus) -> tuple["Encoder", Corpus]:
        """The encoder and a corpus with shorter vectors, whose noise drowns no other feature."""
        assert encoded.vectors is not None
        vectors = (encoded.vectors / np.float16(TURNED_DOWN)).round().astype(np.int8)
        return replace(self, spread=self.spread * TURNED_DOWN), replace(encoded, vectors=vectors)

    def encode(self, corpus: Corpus) -> Corpus:
        """The corpus with its words' vectors."""
        return replace(corpus, vectors=self._vectors(corpus.column("form"), corpus.offsets))

    def _vectors(self, forms: Column, offsets: Ints) -> NDArray[np.int8]:
        vectors = np.empty((len(forms), len(self.centre)), np.int8)
        # Sentences of like length go together, since a batch is as slow as its longest.
        order = np.argsort(np.diff(offsets), kind="stable")
        parts = np.array_split(order, min(len(order), 1 + len(forms) // WORDS_AT_ONCE) or 1)
        with progress("encoding", len(parts)) as step:
            for sentences in filter(len, parts):
                words, states = self._states(forms, offsets, sentences)
                states -= self.centre
                states /= self.spread * np.float32(VECTOR_STEP)
                vectors[words] = np.nan_to_num(states, copy=False).round().clip(-127, 127)
                step()
        return vectors

    def _states(self, forms: Column, offsets: Ints, sentences: Ints) -> tuple[Ints, Floats]:
        """The numbers of some sentences' words, and their states."""
        found = network.opened(self.name)
        if found.digest != self.digest:
            raise Hw4Error(
                f"the encoder {self.name} has other weights than the one that the model was "
                "trained with; name a folder that holds that one"
            )
        words = np.concatenate([np.arange(*offsets[at : at + 2]) for at in sentences])
        bounds = np.append(0, np.diff(offsets)[sentences].cumsum())
        states = found.states(forms[words].trimmed().map(plain), bounds, self.layers)
        return words, np.pad(states, [(0, 0), (0, -states.shape[1] % 4)])  # four bytes to a cell


def located(name: str | Path) -> str:
    """A hub's name as it is, or a folder's path in full, so that it is found from anywhere."""
    path = expanded(name)
    return str(path.absolute()) if isinstance(name, Path) or path.is_dir() else str(name)


def _standardised(raw: Encoder, forms: Column, offsets: Ints) -> tuple[Encoder, NDArray[np.int8]]:
    sample = np.arange(len(offsets) - 1)[:: 1 + len(forms) // SAMPLED_WORDS]
    states = raw._states(forms, offsets, sample)[1]
    states = states[~np.isnan(states[:, 0])]
    if not len(states):
        raise Hw4Error(f"the encoder {raw.name} makes nothing of the treebank's words")
    encoder = replace(raw, centre=states.mean(axis=0), spread=states.std(axis=0).clip(1e-3))
    return encoder, encoder._vectors(forms, offsets)
