"""From the text of a treebank file to checked sentences, some at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from hw4.corpora.corpus import ANNOTATIONS, BLANK, MAX_SENTENCE_WORDS, NO_HEAD, Corpus
from hw4.corpora.layouts import CONLLU, NODE_ID, Layout
from hw4.corpora.scanning import NEWLINE, SPACE, TAB, Table
from hw4.system.arrays import Bools, Ints

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
BATCH_BYTES = 2_000_000
MAX_SENTENCE_BYTES = 16_000_000

_COLUMNS = dict(zip(["form", *ANNOTATIONS], [FORM, LEMMA, UPOS, XPOS, FEATS, DEPREL], strict=True))
_TO_LAST_BLANK_LINE = re.compile(rb"(?s:.*\n[ \t]*+\n)?")
_OTHER_COLUMNS = re.compile(rb"global\.columns(?! = %s\n)" % " ".join(CONLLU).encode())
_QUOTED_CELL = re.compile(rb'"(?<![^\t\n]")[^\t\n]{2,}+(?<=")')
_DIGITS = list(b"0123456789")
_INVALID = -2


def batches(pieces: Iterable[bytes], name: str) -> Iterator[Corpus]:
    """The sentences in these pieces of UTF-8. Messages call the file `name`."""
    layout, pending, held, line, comments = Layout(name), bytearray(), 0, 1, b""
    for piece in chain(pieces, [b""]):
        pending += piece or b"\n\n"
        if piece and len(pending) < held + BATCH_BYTES:
            continue
        rest = _TO_LAST_BLANK_LINE.sub(b"", pending, 1)
        text, pending, held = bytes(pending[: len(pending) - len(rest)]), bytearray(rest), len(rest)
        if held + len(comments) > MAX_SENTENCE_BYTES:
            raise layout.fault(line, f"no sentence ends within {MAX_SENTENCE_BYTES:,} bytes")
        if not text:
            continue
        if not _is_clean(text, table := Table(text), layout):
            lines = enumerate(text.decode().split("\n")[:-1], line)
            text = "".join([f"{layout.tidied(raw, at)}\n" for at, raw in lines]).encode()
            table = Table(text)
        corpus, lasts = _sentences(table, line, layout)
        # A sentence's lines start where the last one's end, so that no comment between is lost.
        blocks = [text[a:b] for a, b in pairwise([0, *table.starts[lasts + 1].tolist(), len(text)])]
        blocks[0] = comments + blocks[0]
        *blocks, comments = (re.sub(b"\n\n+", b"\n", block.lstrip(b"\n")) for block in blocks)
        line += len(table.widths)
        if blocks:
            yield replace(corpus, blocks=blocks)
    layout.close()


def _is_clean(text: bytes, table: Table, layout: Layout) -> bool:
    """Whether `layout` would leave every line as it is, which is far quicker to see than to do."""
    array, nodes, edges = table.text, table.nodes, table.edges[1:]
    tabs = edges[array[edges] == TAB]
    if len(tabs) != 9 * len(nodes) or (table.widths[nodes] != 10).any():
        return False
    _, starts, ends = table.cells(DEPS, nodes)
    if (
        (layout.titles or layout.names not in ([], CONLLU) or _OTHER_COLUMNS.search(text))
        or (array[np.concatenate([tabs - 1, tabs + 1, table.starts[nodes + 1] - 2])] <= SPACE).any()
        or not np.isin(table.initials[nodes], _DIGITS).all()
        or np.isin(array[ends - 1][ends - starts < 4], _DIGITS).any()  # a head, as in CoNLL-X
        or _QUOTED_CELL.search(text)
    ):
        return False
    if len(nodes) and not layout.names:
        layout.names, layout.width = CONLLU, 10
    return True


def _sentences(table: Table, first_line: int, layout: Layout) -> tuple[Corpus, Ints]:
    """The sentences in lines of CoNLL-U, and the last line of each."""

    def refuse(lines: Ints, wrong: Bools, cause: Callable[[int], str]) -> None:
        if wrong.any():
            raise layout.fault(first_line + lines[wrong.argmax()], cause(int(wrong.argmax())))

    nodes = table.nodes
    ids = table.column(ID, nodes)
    parsed = np.array(list(map(_parse_id, ids.values)), np.int32).reshape(-1, 3)
    following, is_word, reach = parsed[ids.ids].T
    expected = np.roll(following + is_word, 1)
    opens = np.diff(np.cumsum(table.initials == NEWLINE)[nodes], prepend=-1) > 0
    opens |= (following == 1) & (expected > 1)  # the blank line is missing
    expected[opens] = 1
    refuse(
        nodes,
        following != expected,
        lambda node: f"expected word {expected[node]}, found the ID {ids.strings()[node]!r}",
    )
    owners, words = np.cumsum(opens) - 1, nodes[is_word > 0]
    sentence = owners[is_word > 0]
    lengths = np.bincount(sentence, minlength=opens.sum())
    too_long = f"this sentence has over {MAX_SENTENCE_WORDS:,} words; are blank lines missing?"
    refuse(nodes[opens], lengths > MAX_SENTENCE_WORDS, lambda _: too_long)
    refuse(nodes, reach > lengths[owners], lambda _: "this ID names a word that is not there")

    head, offsets, size = table.column(HEAD, words), np.append(0, np.cumsum(lengths)), len(words)
    numbers = {value: int(value) for value in head.values if re.fullmatch("[0-9]{1,9}", value)}
    heads, length = head.coded({BLANK: NO_HEAD, **numbers}, _INVALID), lengths[sentence]
    invalid = heads == _INVALID
    refuse(words, invalid, lambda w: f"the head {head.strings()[w]!r} is not a word's number")
    refuse(words, heads > length, lambda w: f"the head {heads[w]} is outside this sentence")
    partial = (heads == NO_HEAD) & np.isin(sentence, sentence[heads != NO_HEAD])
    refuse(words, partial, lambda _: "this word has no head, but others around it do")
    # Each round climbs twice as far, so every word ends at a root or inside a cycle.
    ancestor = np.where(heads > 0, offsets[sentence] + heads - 1, np.arange(size))
    for _ in range(int(length.max(initial=0)).bit_length()):
        ancestor = ancestor[ancestor]
    in_cycle = np.isin(np.arange(size), ancestor[heads[ancestor] > 0])
    refuse(words, in_cycle, lambda _: "the heads form a cycle through this word")
    columns = {name: table.column(place, words) for name, place in _COLUMNS.items()}
    return Corpus(offsets, columns, heads), nodes[np.roll(opens, -1)]


def _parse_id(text: str) -> tuple[int, int, int]:
    """The number of the first word from this node on, its own words, and the words it implies."""
    match = NODE_ID.fullmatch(text)
    if not match:
        return _INVALID, 0, 0
    number = int(match[1])
    if match[2] == ".":  # an empty node follows its word
        return number + 1, 0, 1
    if match[2] == "-":  # a multiword token precedes its words
        return number if number <= int(match[3]) else _INVALID, 0, int(match[3])
    return number, 1, number
