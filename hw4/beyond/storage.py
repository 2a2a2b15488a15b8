"""A pipeline as one file: a zip of JSON and NumPy arrays. docs/model-format.md describes it."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import fields
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import read_array

from hw4 import transitions
from hw4.beyond.pipeline import Pipeline
from hw4.beyond.text import segmenter
from hw4.beyond.trees import arbiter, labeller
from hw4.beyond.trees.committee import Committee, Member
from hw4.beyond.trees.labeller import Labeller
from hw4.beyond.words.lexicon import Lexicon
from hw4.beyond.words.tags import LexiconTagger
from hw4.corpora.spelling import ABSENT
from hw4.maxent.model import Model
from hw4.maxent.templates import Extractor
from hw4.parser import Parser
from hw4.system.errors import Hw4Error
from hw4.system.files import atomic_write, expanded
from hw4.system.threads import parallel
from hw4.tagging import tagger
from hw4.tagging.ratnaparkhi import RatnaparkhiTagger
from hw4.tagging.tagger import Tagger

FORMAT, VERSION = "hw4 model", 1
HEADER, MANIFEST = "format.json", "pipeline.json"

# A file can make these and nothing else.
_PARTS = (
    *segmenter.PARTS,
    *(Pipeline, LexiconTagger, Lexicon, RatnaparkhiTagger),
    *(Parser, Committee, Member, Labeller, Model),
)
_STORED_AS, _READ_AS = {"extractor": "context"}, {"context": "extractor"}
_TASKS = {
    **segmenter.TASKS,
    "tagger": tagger.PLACES,
    "parser": transitions.PLACES,
    "arbiter": arbiter.PLACES,
    "labeller": labeller.PLACES,
}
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


def load(path: str | Path) -> Pipeline:
    """The model in a file that `save` wrote."""
    try:
        with expanded(path).open("rb") as file:
            version = _version(file)
            if version == VERSION:
                return _checked(_restored(zipfile.ZipFile(file)))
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
        return {"Array": {"member": member(content.getvalue(), "npy")}}
    if isinstance(part, Extractor):
        task = next(name for name, places in _TASKS.items() if places == part.places)
        known = {name: [v for v in codes if v != ABSENT] for name, codes in part.codes.items()}
        values = member(json.dumps(known).encode(), "json")
        return {"Context": {"task": task, "templates": part.templates, "values": values}}
    if type(part) not in _PARTS:
        raise Hw4Error(f"a model file cannot hold a {type(part).__name__}")
    held = {field.name: getattr(part, field.name) for field in fields(part)}
    held = {_STORED_AS.get(name, name): value for name, value in held.items()}
    if held.get("margin") == math.inf:
        held["margin"] = {"Infinity": {}}
    return {type(part).__name__: held}


def _restored(archive: zipfile.ZipFile) -> Any:
    def content(name: str) -> Any:
        with archive.open(name) as file:
            found = read_array(file) if name.endswith(".npy") else file.read()
            # Reading to the end is also what checks the CRC.
            _require(not file.read(1), f"the length of {name}")
            return found

    contents = dict(zip(archive.namelist(), parallel(content, archive.namelist()), strict=True))

    @cache
    def known(member: str) -> Any:
        return json.loads(contents[member])

    @cache
    def extractor(task: str, templates: tuple[str, ...], values: str) -> Extractor:
        return Extractor.with_values(templates, _TASKS[task], known(values))

    makers: dict[str, Callable[..., Any]] = {
        **{kind.__name__: kind for kind in _PARTS},
        "Array": lambda member: contents[member],
        "Context": extractor,
        "Infinity": lambda: math.inf,
    }

    def made(stored: dict[str, Any]) -> Any:
        # A word may be spelt like a kind, but a word's entry is never an object.
        kind, held = next(iter(stored.items()), ("", None))
        if kind not in makers or not isinstance(held, dict):
            return stored
        held = {_READ_AS.get(name, name): value for name, value in held.items()}
        return makers[kind](**{n: tuple(v) if isinstance(v, list) else v for n, v in held.items()})

    return json.loads(contents[MANIFEST], object_hook=made)


def _checked(pipeline: Pipeline) -> Pipeline:
    """The pipeline, if its sizes agree. Kernels check no index, so a wrong one could crash them."""
    _require(isinstance(pipeline, Pipeline), "the manifest")
    parser, arcs = pipeline.parser, pipeline.labeller
    parsers = [m.parser for m in parser.members] if isinstance(parser, Committee) else [parser]
    sharing = [_model(each.model, "parser", transitions.ACTIONS) for each in parsers]
    if isinstance(parser, Committee):
        _require(len(parsers) == arbiter.PARSERS, "the number of parsers")
        sharing.append(_model(parser.arbiter, "arbiter", arbiter.CLASSES))
    if arcs:
        sharing.append(_model(arcs.model, "labeller"))
        labels = {*arcs.root_labels, *arcs.other_labels}
        _require(bool(arcs.root_labels) and labels <= set(arcs.model.classes), "the labels")
    _require(len({tuple(model.extractor.codes) for model in sharing}) == 1, "the columns")
    for model, task, classes in pipeline.segmenter.models():
        _model(model, task, classes)
    for each in pipeline.taggers.values():
        tags = set(_model(each.model, "tagger").classes)
        entries = (each.dictionary or {}).values()
        _require(all(entry and tags.issuperset(entry) for entry in entries), "the dictionary")
    searches: list[Parser | Tagger] = [*parsers, *pipeline.taggers.values()]
    _require(all(type(each.width) is int and each.margin > 0 for each in searches), "a beam")
    return pipeline


def _model(model: Model, task: str, classes: tuple[str, ...] | None = None) -> Model:
    weights, keys, width = model.weights, model.keys, len(model.classes)
    fits = model.extractor.places == _TASKS[task] and classes in (None, model.classes)
    _require(fits and width > 0, f"the {task}'s classes or task")
    fits = weights.ndim == 1 and weights.dtype in (np.int8, np.float32) and len(weights) >= width
    if keys is not None:
        fits &= keys.ndim == 1 and keys.dtype == np.uint64 and bool((keys[:-1] < keys[1:]).all())
        fits &= len(weights) == (len(keys) + 1) * width
    _require(fits, f"the size of the {task}'s weights")
    # A score that is not a number would leave a beam empty.
    largest = 128 if weights.dtype == np.int8 else float(abs(weights).max())
    _require(largest < 1e12 and abs(model.unit) < 1e12, f"the scale of the {task}'s weights")
    return model


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what}: not as expected")
