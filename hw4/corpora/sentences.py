"""From the lines of a CoNLL-U, CoNLL-X or word/tag/head file to checked sentences."""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from hw4.corpora.corpus import ANNOTATIONS, BLANK, MAX_SENTENCE_WORDS, NO_HEAD, Column, Corpus
from hw4.corpora.scanning import NEWLINE, Spans, Table
from hw4.system.arrays import Bools, Ints
from hw4.system.errors import Hw4Error

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
_CONLL = {"id": ID, "form": FORM, "lemma": LEMMA, "upos": UPOS, "xpos": XPOS, "feats": FEATS}
_CONLL |= {"head": HEAD, "label": DEPREL}
_PLAIN = {"form": 0, "xpos": 1, "head": 2}
# Where each format keeps its fields, by its number of columns.
_LAYOUTS = {10: _CONLL, 8: _CONLL, 4: {**_PLAIN, "label": 3}, 3: _PLAIN}

_NUMBER = re.compile("[0-9]{1,9}")
_NODE_ID = re.compile(f"({_NUMBER.pattern})(?:([-.])({_NUMBER.pattern}))?")
_INVALID = -2


class Batch:
    """Whole lines of one file. Its nodes are the lines that are neither blank nor comments.

    `width` is the file's number of columns, or 0 to take it from the first node.
    """

    def __init__(self, text: bytes, name: str, first_line: int, width: int) -> None:
        self.table = table = Table(text)
        self.name, self.first_line = name, first_line
        self.blank = table.initials <= ord(" ")
        self.blank[self.blank] = [not line.strip() for line in table.lines[self.blank].pieces()]
        self.comment = table.initials == ord("#")
        widths = table.widths[~self.blank & ~self.comment]
        self.width = width or (int(widths[0]) if len(widths) else len(_PLAIN))
        self.layout = _LAYOUTS.get(self.width, _CONLL)
        if "id" not in self.layout:  # here a line may begin with the word "#"
            self.comment &= table.widths != self.width
        self.nodes = np.flatnonzero(~self.blank & ~self.comment)

    def sentences(self, *, last: bool) -> tuple[Corpus, int]:
        """The whole sentences, and how many lines they take. Unless `last`, more lines follow."""
        self._check_widths()
        is_word, opens, reach = self._find_sentences()
        sentence = np.cumsum(opens) - 1
        lengths = np.bincount(sentence[is_word], minlength=opens.sum())
        too_long = f"this sentence has over {MAX_SENTENCE_WORDS:,} words; are blank lines missing?"
        self._refuse(self.nodes[opens], lengths > MAX_SENTENCE_WORDS, lambda _: too_long)
        if not last:  # the final sentence may go on in the next batch
            lengths = lengths[:-1]
        whole = slice(np.searchsorted(sentence, len(lengths)))
        nodes, sentence = self.nodes[whole], sentence[whole]
        beyond = reach[whole] > lengths[sentence]
        self._refuse(nodes, beyond, lambda _: "this line's ID names a word that is not there")

        words = nodes[is_word[whole]]
        form = self.table.field(self.layout["form"], words)
        self._refuse(words, form.sizes == 0, lambda _: "the word is empty")
        columns = {name: self._column(name, words) for name in ANNOTATIONS}
        corpus = Corpus(
            np.append(0, np.cumsum(lengths)),
            {"form": form.column(), **columns},
            self._heads(words),
            self._blocks(nodes, sentence) if "id" in self.layout else None,
        )
        self._check_trees(corpus, words)
        return corpus, int(nodes[-1]) + 1 if len(nodes) else 0

    def _refuse(self, lines: Ints, wrong: Bools, cause: Callable[[int], str]) -> None:
        """Fail at the first of `lines` that is wrong. `cause` gets its index among them."""
        if wrong.any():
            index = int(wrong.argmax())
            raise Hw4Error(f"{self.name}:{self.first_line + lines[index]}: {cause(index)}")

    def _column(self, name: str, lines: Ints) -> Column:
        if name not in self.layout:
            return Column.repeated(BLANK, len(lines))
        column = self.table.field(self.layout[name], lines).column()
        return column.map(lambda value: value.strip() or BLANK)

    def _check_widths(self) -> None:
        widths, known = self.table.widths[self.nodes], self.width in _LAYOUTS
        expected = self.width if known else "10 (CoNLL-U), 8 (CoNLL-X) or 3 (word, tag, head)"
        hint = "; to parse running text, use --text" if self.width == 1 else ""
        self._refuse(
            self.nodes,
            (widths != self.width) | (not known),
            lambda node: (
                f"columns must be separated by tabs: expected {expected}, found {widths[node]}"
                + hint
            ),
        )

    def _find_sentences(self) -> tuple[Bools, Bools, Ints]:
        """For each node: is it a word, does it open a sentence, and how many words it implies."""
        opens = np.diff(np.cumsum(self.blank)[self.nodes], prepend=-1) > 0
        if "id" not in self.layout:
            return np.ones_like(opens), opens, np.zeros_like(self.nodes)
        ids = self._column("id", self.nodes)
        parsed = np.array([_parse_id(value) for value in ids.values], np.int32).reshape(-1, 3)
        next_word, words, reach = parsed[ids.ids].T
        expected = np.roll(next_word + words, 1)
        opens |= (next_word == 1) & (expected > 1)  # the blank line is missing
        expected[opens] = 1
        self._refuse(
            self.nodes,
            next_word != expected,
            lambda node: f"expected word {expected[node]}, found the ID {ids.strings()[node]!r}",
        )
        return words > 0, opens, reach

    def _heads(self, words: Ints) -> Ints:
        column = self._column("head", words)
        numbers = {value: int(value) for value in column.values if _NUMBER.fullmatch(value)}
        heads = column.coded({BLANK: NO_HEAD, **numbers}, _INVALID)
        self._refuse(
            words,
            heads == _INVALID,
            lambda word: f"the head {column.strings()[word]!r} is not a word's number, 0 or _",
        )
        return heads

    def _check_trees(self, corpus: Corpus, words: Ints) -> None:
        heads, sentence = corpus.heads, corpus.sentence_ids
        first, length = corpus.offsets[sentence], corpus.lengths[sentence]
        self._refuse(
            words,
            heads > length,
            lambda word: f"the head {heads[word]} is outside this {length[word]}-word sentence",
        )
        partial = (heads == NO_HEAD) & np.isin(sentence, sentence[heads != NO_HEAD])
        self._refuse(words, partial, lambda _: "this word has no head, but others around it do")
        # Each round climbs twice as far, so every word ends at a root or inside a cycle.
        ancestor = np.where(heads > 0, first + heads - 1, np.arange(corpus.size))
        for _ in range(int(length.max(initial=0)).bit_length()):
            ancestor = ancestor[ancestor]
        in_cycle = np.isin(np.arange(corpus.size), ancestor[heads[ancestor] > 0])
        self._refuse(words, in_cycle, lambda _: "the heads form a cycle through this word")

    def _blocks(self, nodes: Ints, sentence: Ints) -> list[bytes]:
        """Each sentence as CoNLL-U: the comments that precede its last node, then its nodes."""
        table = self.table
        conll_x = nodes
        if self.width > DEPS:  # CoNLL-X has a bare head where CoNLL-U has head:relation pairs
            finals = table.field(DEPS, nodes).finals
            suspects = nodes[(finals >= ord("0")) & (finals <= ord("9"))]
            deps = table.field(DEPS, suspects).column()
            conll_x = suspects[deps.isin(filter(str.isdigit, deps.values))]
        ends = table.lines.ends + 1
        ends[conll_x] = table.field(DEPREL, conll_x).ends

        comments = np.flatnonzero(self.comment[: nodes.max(initial=0)])
        owners = np.append(sentence[np.searchsorted(nodes, comments)], sentence)
        order = np.argsort(owners, kind="stable")
        lines, owners = np.append(comments, nodes)[order], owners[order]
        starts, ends = table.lines.starts[lines], ends[lines]
        # Lines that touch are taken as one run, which is usually the whole sentence.
        closes = np.diff(owners, append=-1) != 0
        lasts = np.flatnonzero(closes | (ends != np.roll(starts, -1)))
        runs = Spans(table.text, starts[np.append(0, lasts + 1)[:-1]], ends[lasts])
        pieces = runs.pieces()
        for run in np.flatnonzero(runs.finals != NEWLINE).tolist():
            pieces[run] += b"\t_\t_\n"
        bounds = [0, *(np.flatnonzero(closes[lasts]) + 1).tolist()]
        return [b"".join(pieces[first:end]) for first, end in pairwise(bounds)]


def _parse_id(text: str) -> tuple[int, int, int]:
    """The number of the first word from this node on, its own words, and the words it implies."""
    match = _NODE_ID.fullmatch(text)
    if not match:
        return _INVALID, 0, 0
    number = int(match[1])
    if match[2] == ".":  # an empty node follows its word
        return number + 1, 0, 1
    if match[2] == "-":  # a multiword token precedes its words
        return number if number <= int(match[3]) else _INVALID, 0, int(match[3])
    return number, 1, number
