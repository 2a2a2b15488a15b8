"""Treebank files: CoNLL-U, CoNLL-X or word/tag/head in, and CoNLL-U out."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from hw4.corpora.corpus import BLANK, NO_HEAD, Column, Corpus
from hw4.corpora.scanning import Spans, Table, interleave
from hw4.corpora.sentences import DEPREL, DEPS, ID, LEMMA, Batch
from hw4.system import files
from hw4.system.arrays import Ints
from hw4.system.errors import Hw4Error

BATCH_BYTES = 2_000_000
MAX_SENTENCE_BYTES = 16_000_000

_EMPTY_NODE = re.compile(rb"\n *[0-9]+\.[^\n]*")


def read(path: str | Path) -> Corpus:
    """The sentences of a file, which may be gzipped. "-" is standard input."""
    return concatenate(stream(path))


def loads(data: bytes | str, name: str = "<text>") -> Corpus:
    """The sentences in a file's contents. Messages call it `name`."""
    encoded = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return concatenate(_batches(files.utf8_pieces(io.BytesIO(encoded), name), name))


def stream(path: str | Path) -> Iterator[Corpus]:
    """What `read` gives, in batches of about two megabytes. No batch is empty."""
    return _batches(files.read_utf8(path), files.name_of(path))


def dumps(corpus: Corpus, *, parsed: bool = False) -> bytes:
    """The corpus as CoNLL-U: the lines that were read, with its present annotations and heads.

    `parsed` says that the trees are new, so the old enhanced graph (DEPS, empty nodes) is dropped.
    """
    if not len(corpus):
        return b""
    text = b"".join([block.rstrip(b"\n") + b"\n\n" for block in _blocks(corpus)])
    if parsed:
        text = _EMPTY_NODE.sub(b"", b"\n" + text)[1:]
    table = Table(text)
    nodes = np.flatnonzero((table.widths > 1) & (table.initials != ord("#")))
    words = nodes[table.field(ID, nodes).column().map(_kind_of_node).isin(["word"])]
    if len(words) != corpus.size or (table.widths[words] != 10).any():
        raise Hw4Error("the corpus's words do not match its CoNLL-U lines")
    resumes = np.append(0, table.field(DEPS if parsed else DEPREL, words).ends)
    parts = [
        Spans(text, resumes[:-1], table.field(LEMMA, words).starts),
        *(_fields(corpus.columns[name], "\t") for name in ("lemma", "upos", "xpos", "feats")),
        _fields(_numerals(corpus.heads), "\t"),
        _fields(corpus.columns["label"], "\t_" if parsed else ""),
    ]
    return interleave(parts) + text[resumes[-1] :]


def write(corpus: Corpus | Iterable[Corpus], path: str | Path, *, parsed: bool = False) -> None:
    """Write a corpus, or batches as they come. A failure leaves the file as it was.

    A name that ends in .gz is gzipped, and "-" is standard output.
    """
    batches = [corpus] if isinstance(corpus, Corpus) else corpus
    files.write_pieces((dumps(batch, parsed=parsed) for batch in batches), path)


def concatenate(corpora: Iterable[Corpus]) -> Corpus:
    """The corpora end to end, with the columns and probabilities that all of them have."""
    parts = [corpus for corpus in corpora if len(corpus)]
    if len(parts) < 2:
        return parts[0] if parts else Corpus.of([])
    has_blocks = any(part.blocks for part in parts)
    return Corpus(
        np.append(0, np.cumsum(np.concatenate([part.lengths for part in parts]))),
        {
            name: Column.joined([part.columns[name] for part in parts])
            for name in parts[0].columns
            if all(name in part.columns for part in parts)
        },
        np.concatenate([part.heads for part in parts]),
        [block for part in parts for block in _blocks(part)] if has_blocks else None,
        {
            name: np.concatenate([part.probabilities[name] for part in parts])
            for name in parts[0].probabilities
            if all(name in part.probabilities for part in parts)
        },
    )


def comments(corpus: Corpus, key: str) -> list[str | None]:
    """Each sentence's value in `# key = value`: "" for a bare `# key`, and None without one."""
    pattern = re.compile(rf"^#\s*{re.escape(key)}\s*(?:=(.*))?$", re.MULTILINE)
    matches = (pattern.search(block.decode()) for block in corpus.blocks or [b""] * len(corpus))
    return [(match[1] or "").strip() if match else None for match in matches]


def _batches(pieces: Iterable[bytes], name: str) -> Iterator[Corpus]:
    pending, line, width = b"", 1, 0
    fresh: list[bytes] = []
    for piece in chain(pieces, [b""]):
        last = not piece
        fresh.append(piece or b"\n")
        if not last and sum(map(len, fresh)) < BATCH_BYTES:
            continue
        pending, fresh = b"".join([pending, *fresh]), []
        batch = Batch(pending[: pending.rfind(b"\n") + 1], name, line, width)
        corpus, lines = batch.sentences(last=last)
        if lines:
            pending = pending[batch.table.lines.ends[lines - 1] + 1 :]
            line, width = line + lines, batch.width
            yield corpus
        if last:
            return
        if len(pending) > MAX_SENTENCE_BYTES:
            raise Hw4Error(f"{name}:{line}: no sentence ends in {MAX_SENTENCE_BYTES:,} bytes")


def _kind_of_node(node_id: str) -> str:
    return "word" if node_id.strip().isdigit() else "other"


def _blocks(corpus: Corpus) -> Sequence[bytes]:
    """Each sentence's lines as they were read, or else with only ID and FORM filled in."""
    if corpus.blocks is not None:
        return corpus.blocks
    ids = _fields(_numerals(corpus.positions), "\t")
    forms = _fields(corpus.columns["form"], "\t_" * 8 + "\n")
    bounds = np.append(0, np.cumsum(ids.sizes + forms.sizes))[corpus.offsets]
    return Spans(interleave([ids, forms]), bounds[:-1], bounds[1:]).pieces()


def _fields(column: Column, ending: str) -> Spans:
    unfit = column.isin(value for value in column.values if not re.fullmatch("[^\t\n\r]+", value))
    if unfit.any():
        raise Hw4Error(f"{column.strings()[unfit][0]!r} cannot be written as a CoNLL-U field")
    return Spans.of(column, ending)


def _numerals(numbers: Ints) -> Column:
    return Column(numbers - NO_HEAD, [BLANK, *map(str, range(numbers.max() + 1))])
