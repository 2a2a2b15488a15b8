"""Sentences as columns: one integer array per attribute, with sentence offsets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, count, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hw4.corpora.spelling import SPELLINGS, composed
from hw4.system.arrays import Bools, Floats, Ints
from hw4.system.errors import Hw4Error

BLANK = "_"  # a tag or label that the file leaves out
NO_HEAD = -1
MAX_SENTENCE_WORDS = 20_000
ANNOTATIONS = ("lemma", "upos", "xpos", "feats", "label")  # the columns beside "form"
DERIVED = ("word", "tag", "coarse", "base", *SPELLINGS)


@dataclass(frozen=True, eq=False)
class Column:
    """One string per word: word i has `values[ids[i]]`. Values may repeat or go unused."""

    ids: Ints
    values: Sequence[str]

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Column":
        """The column that holds these strings."""
        seen = defaultdict[str, int](count().__next__)
        return cls(np.fromiter(map(seen.__getitem__, strings), np.int32), list(seen))

    @classmethod
    def repeated(cls, value: str, size: int) -> "Column":
        """The column in which every word has this value."""
        return cls(np.zeros(size, np.int32), [value])

    @classmethod
    def joined(cls, columns: Sequence["Column"]) -> "Column":
        """The columns end to end."""
        values = cls.of(chain.from_iterable(column.values for column in columns))
        starts = accumulate((len(column.values) for column in columns), initial=0)
        return values[np.concatenate([column.ids + next(starts) for column in columns])]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, words: Ints | Bools | slice) -> "Column":
        return Column(self.ids[words], self.values)

    def strings(self) -> NDArray[np.object_]:
        """Each word's string."""
        return np.array(self.values, object)[self.ids]

    def map(self, function: Callable[[str], str]) -> "Column":
        """This column with `function` applied, once per distinct value."""
        return Column(self.ids, list(map(function, self.values)))

    def where(self, keep: Bools, other: "Column") -> "Column":
        """This column's value where `keep` is true, and `other`'s elsewhere."""
        ids = np.where(keep, self.ids, other.ids + len(self.values))
        return Column(ids, [*self.values, *other.values])

    def isin(self, values: Iterable[str]) -> Bools:
        """Whether each word's value is one of `values`."""
        wanted = set(values)
        return np.array([value in wanted for value in self.values], bool)[self.ids]

    def coded(self, codes: Mapping[str, int], default: int = -1) -> Ints:
        """Each word's value as its number in `codes`."""
        numbers = map(codes.get, self.values, repeat(default))
        return np.fromiter(numbers, np.int32, len(self.values))[self.ids]

    def counts(self) -> Counter[str]:
        """How often each value occurs."""
        counts: dict[str, int] = {}
        for value, times in zip(self.values, np.bincount(self.ids).tolist(), strict=False):
            if times:
                counts[value] = counts.get(value, 0) + times
        return Counter(counts)

    def paired(self, other: "Column", between: str) -> "Column":
        """Each word's string, then `between`, then its string in `other`. No value repeats."""
        width = len(other.values)
        pairs, ids = np.unique(self.ids.astype(np.int64) * width + other.ids, return_inverse=True)
        both = zip(*(part.tolist() for part in np.divmod(pairs, width)), strict=True)
        return Column.of([self.values[a] + between + other.values[b] for a, b in both])[ids]

    def trimmed(self) -> "Column":
        """The same strings without the unused values, which `map` would spend its time on."""
        used = np.bincount(self.ids, minlength=len(self.values)) > 0
        values = [self.values[value] for value in np.flatnonzero(used).tolist()]
        return Column((np.cumsum(used, dtype=np.int32) - 1)[self.ids], values)

    def compact(self) -> "Column":
        """The same strings, with each value used, listed once, and in sorted order."""
        values = sorted(self.counts())
        return Column(self.coded({value: code for code, value in enumerate(values)}), values)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Sentences laid end to end: sentence s is the words `offsets[s]` to `offsets[s + 1]`.

    `columns` holds at least "form" and the ANNOTATIONS. `heads` counts from 1 within a sentence,
    with 0 for ROOT. `blocks` has each sentence's CoNLL-U lines as they were read, so that writing
    keeps what the columns do not hold. `probabilities` has a model's confidence in its "tag" and
    "head" of each word. `vectors` has a row of bytes for each word, from a pretrained encoder.
    """

    offsets: Ints
    columns: Mapping[str, Column]
    heads: Ints
    blocks: Sequence[bytes] | None = None
    probabilities: Mapping[str, Floats] = field(default_factory=dict)
    vectors: NDArray[np.int8] | None = None

    @classmethod
    def of(
        cls,
        forms: Sequence[Sequence[str]],
        heads: Sequence[Sequence[int]] | None = None,
        **columns: Sequence[Sequence[str]],
    ) -> Self:
        """A corpus from one list per sentence, as in `Corpus.of([["Go"]], xpos=[["VB"]])`."""
        lengths = [len(sentence) for sentence in forms]
        if not all(0 < length <= MAX_SENTENCE_WORDS for length in lengths):
            raise Hw4Error(f"a sentence must have from 1 to {MAX_SENTENCE_WORDS:,} words")
        for name, sentences in {"heads": heads, **columns}.items():
            if sentences is not None and [len(sentence) for sentence in sentences] != lengths:
                raise Hw4Error(f"{name} must have one value for each word")
        blank = Column.repeated(BLANK, sum(lengths))
        given = {
            name: Column.of(chain.from_iterable(sentences))
            for name, sentences in {"form": forms, **columns}.items()
        }
        flat_heads = list(chain.from_iterable(heads)) if heads else np.full(len(blank), NO_HEAD)
        return cls(
            np.cumsum([0, *lengths]),
            dict.fromkeys(ANNOTATIONS, blank) | given,
            np.array(flat_heads, np.int32),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<corpus: sentences {len(self):,}, words {self.size:,}>"

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, sentences: int | slice | Sequence[int] | Ints | Bools) -> Self:
        """The chosen sentences, as a corpus."""
        chosen = np.atleast_1d(np.arange(len(self))[sentences])
        lengths = self.offsets[chosen + 1] - self.offsets[chosen]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        words = np.arange(offsets[-1]) + np.repeat(self.offsets[chosen] - offsets[:-1], lengths)
        return replace(
            self,
            offsets=offsets,
            columns={name: column[words].trimmed() for name, column in self.columns.items()},
            heads=self.heads[words],
            blocks=self.blocks and [self.blocks[index] for index in chosen],
            probabilities={name: values[words] for name, values in self.probabilities.items()},
            vectors=None if self.vectors is None else self.vectors[words],
        )

    @property
    def size(self) -> int:
        """The number of words."""
        return len(self.heads)

    @property
    def lengths(self) -> Ints:
        """The number of words in each sentence."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def sentence_ids(self) -> Ints:
        """The sentence that each word is in."""
        return np.arange(len(self)).repeat(self.lengths)

    @property
    def positions(self) -> Ints:
        """Each word's place in its sentence, from 1."""
        return np.arange(1, self.size + 1) - self.offsets[:-1].repeat(self.lengths)

    def column(self, name: str) -> Column:
        """A stored column, or one derived from them.

        "word" is the form with its accents composed, "tag" is XPOS or, where that is blank, UPOS,
        "coarse" is the other way round, and "base" is the lemma or, where that is blank, the word,
        in lower case. The names in `SPELLINGS` are functions of the word.
        """
        if name in self.columns:
            return self.columns[name]
        if name == "tag":
            xpos = self.columns["xpos"]
            return self.columns["upos"].where(xpos.isin([BLANK]), xpos)
        if name == "coarse":
            upos = self.columns["upos"]
            return self.columns["xpos"].where(upos.isin([BLANK]), upos)
        if name == "base":
            lemmas = self.columns["lemma"]
            if (blank := lemmas.isin([BLANK])).any():
                return self.column("lower").where(blank, lemmas.map(str.lower))
            return lemmas.map(str.lower)
        if name == "word":
            return self.columns["form"].map(composed)
        if name in SPELLINGS:
            return self.column("word").map(SPELLINGS[name])
        known = ", ".join(dict.fromkeys([*self.columns, *DERIVED]))
        raise Hw4Error(f"there is no column {name!r}; the columns are {known}")

    def has(self, name: str) -> bool:
        """Whether any word has a value in this column."""
        return not self.column(name).isin([BLANK]).all()

    def with_columns(self, **columns: Column) -> Self:
        """This corpus with columns added or replaced."""
        if any(len(column) != self.size for column in columns.values()):
            raise Hw4Error("a column must have one value for each word")
        return replace(self, columns={**self.columns, **columns})
