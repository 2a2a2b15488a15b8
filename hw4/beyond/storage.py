"""A pipeline as one file: a zip of JSON and NumPy arrays. docs/model-format.md describes it."""

import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import read_array

from hw4.beyond import soundness
from hw4.beyond.encoder import Encoder, located
from hw4.beyond.pipeline import Pipeline
from hw4.beyond.soundness import TASKS, require
from hw4.beyond.text import segmenter
from hw4.beyond.trees.committee import Committee, Member
from hw4.beyond.trees.labeller import Labeller
from hw4.beyond.words.lemmas import Lemmatiser
from hw4.beyond.words.lexicon import Lexicon
from hw4.beyond.words.morphology import Morphology
from hw4.beyond.words.tags import LexiconTagger
from hw4.corpora.spelling import plain
from hw4.maxent.model import Model
from hw4.maxent.templates import Extractor
from hw4.parser import Parser
from hw4.system.errors import Hw4Error
from hw4.system.files import atomic_write, expanded
from hw4.system.threads import parallel
from hw4.tagging.ratnaparkhi import RatnaparkhiTagger

FORMAT, VERSION = "hw4 model", 2
HEADER, MANIFEST = "format.json", "pipeline.json"

# A file can make these and nothing else.
_PARTS = (
    *segmenter.PARTS,
    *(Pipeline, LexiconTagger, Lexicon, RatnaparkhiTagger, Morphology, Lemmatiser, Encoder),
    *(Parser, Committee, Member, Labeller, Model),
)
_STORED_AS, _READ_AS = {"extractor": "context"}, {"context": "extractor"}
# Version 1 knew words in their training set's typography. These columns and fields hold words.
_SPELT = re.compile("word|lower|known|frequent|difficult|prefix|suffix|shape|text|spaced")
_BY_WORD = {"by_word", "by_lower", "dictionary", "usage", "expansions"}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)


def save(model: Pipeline, path: str | Path) -> None:
    """Write a model to a file. A failure leaves the file as it was."""
    if not isinstance(model, Pipeline):
        raise Hw4Error(f"a model is needed, from hw4.train, not {type(model).__name__}")
    names: dict[bytes, str] = {}  # by content, so that what models share is stored once

    def member(content: bytes, suffix: str) -> str:
        return names.setdefault(content, f"{len(names)}.{suffix}")

    header = json.dumps({"format": FORMAT, "version": VERSION}).encode()
    manifest = json.dumps(model, default=partial(_stored, member=member), allow_nan=False).encode()
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for content, name in [(header, HEADER), (manifest, MANIFEST), *names.items()]:
            # A bare ZipInfo has no date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load(path: str | Path, encoder: str | Path | None = None) -> Pipeline:
    """The model in a file that `save` wrote. `encoder` says where its encoder now is."""
    model = _read(path)
    if not encoder:
        return model
    if not model.encoder:
        raise Hw4Error(f"{path}: the model was trained without an encoder, so it cannot use one")
    return replace(model, encoder=replace(model.encoder, name=located(encoder)))


def _read(path: str | Path) -> Pipeline:
    try:
        with expanded(path).open("rb") as file:
            version = _version(file)
            if 1 <= version <= VERSION:
                model: Pipeline = _restored(zipfile.ZipFile(file), version)
                soundness.check(model)
                return model
    except _DAMAGE as error:
        # Only a failure to open the file names it: a damaged zip can cause an OSError too.
        cannot_open = isinstance(error, OSError) and error.filename and error.strerror
        problem = cannot_open or f"the model is truncated or damaged ({error})"
        raise Hw4Error(f"{path}: {problem}") from None
    if version > VERSION:
        raise Hw4Error(
            f"{path}: the model has format {version}, and this hw4 reads up to {VERSION}; "
            "install a newer hw4"
        )
    raise Hw4Error(f"{path}: this is not an hw4 model; `hw4 train` makes one")


def _version(file: BinaryIO) -> int:
    """The version of the format, or 0 for a file that is not ours."""
    # A zip is found by its end, so only the start can tell a truncated one from a foreign file.
    if file.read(2) != b"PK":
        return 0
    archive = zipfile.ZipFile(file)
    header = json.loads(archive.read(HEADER)) if HEADER in archive.namelist() else {}
    return int(header["version"]) if header.get("format") == FORMAT else 0


def _stored(part: Any, member: Callable[[bytes, str], str]) -> dict[str, dict[str, Any]]:
    """What JSON cannot hold, as {kind: {field: value}}."""
    if isinstance(part, np.ndarray):
        np.save(content := io.BytesIO(), part, allow_pickle=False)
        return {"Array": {"member": member(content.getvalue(), "npy"), "shape": part.shape}}
    if isinstance(part, Extractor):
        task = next(name for name, places in TASKS.items() if places == part.places)
        values = member(json.dumps(part.known).encode(), "json")
        return {"Context": {"task": task, "templates": part.templates, "values": values}}
    if type(part) not in _PARTS:
        raise Hw4Error(f"a model file cannot hold a {type(part).__name__}")
    held = {field.name: getattr(part, field.name) for field in fields(part)}
    held = {_STORED_AS.get(name, name): value for name, value in held.items()}
    if held.get("margin") == math.inf:
        held["margin"] = {"Infinity": {}}
    return {type(part).__name__: held}


def _restored(archive: zipfile.ZipFile, version: int) -> Any:
    def content(name: str) -> Any:
        with archive.open(name) as file:
            found = read_array(file) if name.endswith(".npy") else file.read()
            # Reading to the end is also what checks the CRC.
            require(not file.read(1), f"the length of {name}")
            return found

    contents = dict(zip(archive.namelist(), parallel(content, archive.namelist()), strict=True))

    @cache
    def known(member: str) -> Any:
        values = json.loads(contents[member])
        return (
            values
            if version > 1
            else {n: _respelt(v) if _SPELT.match(n) else v for n, v in values.items()}
        )

    def array(member: str, shape: tuple[int, ...] | None = None) -> Any:
        require(version == 1 or contents[member].shape == shape, f"the shape of {member}")
        return contents[member]

    @cache
    def extractor(task: str, templates: tuple[str, ...], values: str) -> Extractor:
        return Extractor.with_values(templates, TASKS[task], known(values))

    makers: dict[str, Callable[..., Any]] = {
        **{kind.__name__: kind for kind in _PARTS},
        "Array": array,
        "Context": extractor,
        "Infinity": lambda: math.inf,
    }

    def made(stored: dict[str, Any]) -> Any:
        # A word may be spelt like a kind, but a word's entry is never an object.
        kind, held = next(iter(stored.items()), ("", None))
        if kind not in makers or not isinstance(held, dict):
            return stored
        held = {_READ_AS.get(name, name): value for name, value in held.items()}
        if version == 1:
            held |= {name: _with_plain_keys(held[name], name) for name in _BY_WORD & held.keys()}
        elif is_dataclass(maker := makers[kind]):
            require({field.name for field in fields(maker)} == set(held), f"the {kind}'s fields")
        return makers[kind](**{n: tuple(v) if isinstance(v, list) else v for n, v in held.items()})

    return json.loads(contents[MANIFEST], object_hook=made)


def _respelt(words: Iterable[str]) -> list[str]:
    """The words in the same order, each spelt plainly unless another already is spelt so."""
    respelt = list(words)
    taken = set(respelt)
    for at, word in enumerate(respelt):
        if not word.isascii() and plain(word) not in taken:
            respelt[at] = plain(word)
            taken.add(respelt[at])
    return respelt


def _with_plain_keys(entries: Any, field: str = "") -> Any:
    if field.startswith("by_"):  # a lexicon has a table for each column
        return {column: _with_plain_keys(table) for column, table in entries.items()}
    if field == "expansions":
        entries = {token: [*map(plain, words)] for token, words in entries.items()}
    return entries and dict(zip(_respelt(entries), entries.values(), strict=True))
