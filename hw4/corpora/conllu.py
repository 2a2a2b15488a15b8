"""Treebank files: CoNLL-U, CoNLL-X or word/tag/head in, and CoNLL-U out."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from hw4.corpora.corpus import BLANK, NO_HEAD, Column, Corpus
from hw4.corpora.scanning import Spans, Table, interleave
from hw4.corpora.sentences import DEPS, ID, LEMMA, MISC, batches
from hw4.system import files
from hw4.system.errors import Hw4Error

CONFIDENCE = {"tag": "TagProb", "head": "HeadProb"}  # their names in MISC

_REWRITTEN = ["lemma", "upos", "xpos", "feats", "head", "label"]
_TOKEN = re.compile(rb"^([0-9]+)(?:-([0-9]+))?\t([^\t]*)\t(.*)", re.MULTILINE)
_EMPTY_NODE = re.compile(rb"\n[0-9]++\..*")
_RANGE = re.compile(rb"\n[0-9]++-")
_COMMENTS = re.compile(rb"(?:#.*\n)*+")
_SENT_ID = re.compile(rb"^#\s*sent_id\s*= *", re.MULTILINE)
_TEXT = re.compile(rb"^#\s*text\s*=", re.MULTILINE)
_GLUED = b"SpaceAfter=No"


def read(path: str | Path) -> Corpus:
    """The sentences of a file, which may be gzipped. "-" is standard input."""
    return concatenate(stream(path))


def loads(data: bytes | str, name: str = "<text>") -> Corpus:
    """The sentences in a file's contents. Messages call it `name`."""
    encoded = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return concatenate(batches(files.utf8_pieces(io.BytesIO(encoded), name), name))


def stream(path: str | Path) -> Iterator[Corpus]:
    """What `read` gives, in batches of about two megabytes. No batch is empty."""
    return batches(files.read_utf8(path), files.name_of(path))


def dumps(corpus: Corpus, *, parsed: bool = False, confidence: bool = False) -> bytes:
    """The corpus as CoNLL-U: the lines that were read, with its present annotations and heads.

    `parsed` says that the trees are new: what described the old ones (DEPS, empty nodes and
    probabilities) is dropped, and each sentence gets a `sent_id` and a `text` if it has none.
    `confidence` then puts the corpus's own probabilities in MISC.
    """
    return b"".join(_dumped([corpus], parsed, confidence))


def write(
    corpus: Corpus | Iterable[Corpus],
    path: str | Path,
    *,
    parsed: bool = False,
    confidence: bool = False,
) -> None:
    """Write what `dumps` gives, for a corpus or batches. A failure leaves the file as it was.

    A name that ends in .gz is gzipped, and "-" is standard output.
    """
    parts = [corpus] if isinstance(corpus, Corpus) else corpus
    files.write_pieces(_dumped(parts, parsed, confidence), path)


def documents(sources: Iterable[tuple[str, Iterable[Corpus]]]) -> Iterator[Corpus]:
    """Several files' batches as one stream: each file opens a document and prefixes its IDs."""
    names = Counter[str]()
    for path, parts in sources:
        stem = Path(str(path).removesuffix(".gz")).stem
        stem = re.sub(r"[\s:~\\<>]+", "-", stem).strip("-") or "stdin"
        names[stem] += 1
        name, count = f"{stem}~{names[stem]}".removesuffix("~1").encode(errors="replace"), 0
        for part, following in pairwise(chain(filter(len, parts), [Corpus.of([])])):
            prefixed = rb"\g<0>%s:" % name
            blocks = [_SENT_ID.sub(prefixed, block, 1) for block in _identified(part, count)]
            if not count and not re.search(rb"(?m)^#\s*newdoc\b", blocks[0]):
                blocks[0] = b"# newdoc id = %s\n%s" % (name, blocks[0])
            if not len(following):
                blocks[-1] = _with_final_space(blocks[-1])
            count += len(part)
            yield replace(part, blocks=blocks)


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


def _dumped(parts: Iterable[Corpus], parsed: bool, confidence: bool) -> Iterator[bytes]:
    count = 0
    for corpus in filter(len, parts):
        blocks = _identified(corpus, count) if parsed else _blocks(corpus)
        count += len(corpus)
        text = b"".join([b"\n%s\n" % block.rstrip(b"\n") for block in blocks]) + b"\n"
        text = (_EMPTY_NODE.sub(b"", text) if parsed else text)[1:]
        table = Table(text)
        ids = table.column(ID, table.nodes)
        words = table.nodes[ids.isin(filter(str.isdigit, ids.values))]
        if len(words) != corpus.size or (table.widths[words] != 10).any():
            raise Hw4Error("the corpus's words do not match its CoNLL-U lines")
        numerals = [BLANK, *map(str, range(corpus.heads.max() + 1))]
        columns = {**corpus.columns, "head": Column(corpus.heads - NO_HEAD, numerals)}
        cells = [Spans.of(_writable(columns[name]), "\t") for name in _REWRITTEN]
        resumes = table.cells(DEPS, words).starts
        if parsed:
            cells += _last_cells(table.column(MISC, words), corpus, confidence)
            resumes = table.cells(MISC, words).ends
        kept = Spans(table.text, np.append(0, resumes[:-1]), table.cells(LEMMA, words).starts)
        yield interleave(kept, *cells) + text[resumes[-1] :]


def _last_cells(misc: Column, corpus: Corpus, confidence: bool) -> Iterator[Spans]:
    """A blank DEPS, and MISC with the corpus's probabilities, or none, in place of older ones."""
    keys = [key for key in CONFIDENCE if confidence and key in corpus.probabilities]
    stale = tuple(f"{name}=" for name in CONFIDENCE.values())

    def kept(cell: str) -> str:
        parts = [part for part in cell.split("|") if part != BLANK and not part.startswith(stale)]
        return "_\t" + ("|".join([*parts, ""]) if keys else "|".join(parts) or BLANK)

    yield Spans.of(misc.map(kept), "")
    for key in keys:
        thousandths = np.rint(1000 * corpus.probabilities[key].clip(0, 1)).astype(np.int32)
        chances = [f"{CONFIDENCE[key]}={number / 1000:.3f}" for number in range(1001)]
        yield Spans.of(Column(thousandths, chances), "|" * (key != keys[-1]))


def _identified(corpus: Corpus, count: int) -> Iterator[bytes]:
    """The blocks with any missing `text`, and any missing `sent_id` numbered on from `count`."""
    pairs = zip(_blocks(corpus), words_of(corpus), strict=True)
    for number, (block, words) in enumerate(pairs, count + 1):
        nodes = _COMMENTS.sub(b"", block, 1)
        header = block[: len(block) - len(nodes)]
        if not _SENT_ID.search(header):
            header += b"# sent_id = %d\n" % number
        if not _TEXT.search(header):
            is_spaced = _GLUED not in nodes and not _RANGE.search(b"\n" + nodes)
            header += b"# text = %s\n" % (" ".join(words).encode() if is_spaced else _text(nodes))
        yield header + nodes


def _text(nodes: bytes) -> bytes:
    text, done = list[bytes](), 0
    for first, last, form, rest in _TOKEN.findall(nodes):
        if int(first) > done:
            text += form, b" " * (_GLUED not in rest)
            done = int(last or first)
    return b"".join(text[:-1])


def _with_final_space(block: bytes) -> bytes:
    """The sentence with no SpaceAfter=No at its end, which UD forbids before a new document."""
    tokens = list(_TOKEN.finditer(block))
    last = next(token for token in tokens if int(token[2] or token[1]) == int(tokens[-1][1]))
    before, _, misc = block[: last.end()].rpartition(b"\t")
    kept = b"|".join(part for part in misc.split(b"|") if part != _GLUED)
    return b"%s\t%s%s" % (before, kept or b"_", block[last.end() :])


def _blocks(corpus: Corpus) -> Sequence[bytes]:
    """Each sentence's lines as they were read, or else with only ID and FORM filled in."""
    if corpus.blocks is not None:
        return corpus.blocks
    _writable(corpus.columns["form"])
    line = ("{}\t{}" + "\t_" * 8 + "\n").format
    return ["".join(map(line, range(1, len(s) + 1), s)).encode() for s in words_of(corpus)]


def words_of(corpus: Corpus, column: str = "form") -> list[list[str]]:
    """Each sentence as a list of its words' values."""
    words = corpus.column(column).strings().tolist()
    return [words[start:end] for start, end in pairwise(corpus.offsets.tolist())]


def _writable(column: Column) -> Column:
    unfit = column.isin(value for value in column.values if not re.fullmatch("[^\t\n\r]+", value))
    if unfit.any():
        raise Hw4Error(f"{column.strings()[unfit][0]!r} cannot be written as a CoNLL-U field")
    return column
