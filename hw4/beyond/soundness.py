"""Whether the parts of a stored pipeline fit. Kernels check no index, so one could crash them."""

from functools import partial

import numpy as np

from hw4 import transitions
from hw4.beyond.pipeline import TAG_COLUMNS, Pipeline
from hw4.beyond.text import segmenter
from hw4.beyond.trees import arbiter, labeller
from hw4.beyond.trees.committee import Committee
from hw4.beyond.words import tagged
from hw4.beyond.words.tagged import JOINT
from hw4.beyond.words.tags import LexiconTagger
from hw4.maxent.model import Model
from hw4.maxent.online import MIN_WEIGHTS
from hw4.maxent.templates import BLOCKS
from hw4.parser import Parser
from hw4.tagging import tagger
from hw4.tagging.tagger import Tagger

TASKS = {
    **segmenter.TASKS,
    "tagger": tagger.PLACES,
    "tagged": tagged.PLACES,
    "parser": transitions.PLACES,
    "arbiter": arbiter.PLACES,
    "labeller": labeller.PLACES,
}


def check(pipeline: Pipeline) -> None:
    """Raise a ValueError that names the part which does not fit."""
    require(isinstance(pipeline, Pipeline), "the manifest")
    parser, arcs = pipeline.parser, pipeline.labeller
    size = len(pipeline.encoder.centre) if pipeline.encoder else 0
    sound = partial(_model, vector_size=size)
    parsers = [m.parser for m in parser.members] if isinstance(parser, Committee) else [parser]
    sharing = [sound(each.model, "parser", transitions.ACTIONS) for each in parsers]
    if isinstance(parser, Committee):
        require(len(parsers) == arbiter.PARSERS, "the number of parsers")
        sharing.append(sound(parser.arbiter, "arbiter", arbiter.CLASSES))
    if arcs:
        sharing.append(sound(arcs.model, "labeller"))
        labels = {*arcs.root_labels, *arcs.other_labels}
        require(bool(labels) and labels <= set(arcs.model.classes), "the labels")
    _require_one_table(sharing)
    for model, task, classes in pipeline.segmenter.models():
        sound(model, task, classes)
    searches: list[Parser | Tagger] = [*parsers, *pipeline.taggers.values()]
    require(all(type(each.width) is int and each.margin > 0 for each in searches), "a beam")
    require(not pipeline.encoder or pipeline.encoder.spread.shape == (size,), "the encoder")
    require(len({*map(len, pipeline.calibration or [[]])}) == 1, "the calibration")

    require(bool(pipeline.taggers), "the taggers")
    for names, each in pipeline.taggers.items():
        tags, columns = set(sound(each.model, "tagger").classes), names.split(JOINT)
        widths = {tag.count(JOINT) + 1 for tag in tags}
        require(set(columns) <= set(TAG_COLUMNS) and widths == {len(columns)}, "the tags")
        entries = (each.dictionary or {}).values()
        require(all(entry and tags.issuperset(entry) for entry in entries), "the dictionary")
        if isinstance(each, LexiconTagger):
            shape = len(each.lexicon.words) + 2, len(each.model.extractor.codes)
            require(each.rows.shape == shape and each.rows.dtype == np.int32, "the lexicon's rows")
        later = [part.model for part in (pipeline.morphology, pipeline.lemmatiser) if part]
        _require_one_table([each.model, *(sound(model, "tagged") for model in later)])
    if features := pipeline.morphology:
        options = features.bundles
        fit = all(0 <= n < len(options[t.partition(JOINT)[2]]) for t, n in features.settled.items())
        require(fit and all(options.values()) and bool(features.learned), "the features")


def require(holds: bool, what: str) -> None:
    """Raise that ValueError unless this holds."""
    if not holds:
        raise ValueError(f"{what}: not as expected")


def _require_one_table(models: list[Model]) -> None:
    """The first model makes the table that all of them read."""
    first = models[0].extractor
    for each in (model.extractor for model in models):
        has_vectors = len(first.vector_plan) > 0 or not len(each.vector_plan)
        require(list(each.codes) == list(first.codes) and has_vectors, "the columns")


def _model(
    model: Model, task: str, classes: tuple[str, ...] | None = None, *, vector_size: int
) -> Model:
    weights, keys, width = model.weights, model.keys, len(model.classes)
    fits = model.extractor.places == TASKS[task] and classes in (None, model.classes)
    require(fits and width > 0, f"the {task}'s classes or task")
    fits = weights.ndim == 1 and weights.dtype in (np.int8, np.float32)
    if keys is None:
        fits &= len(weights) >= MIN_WEIGHTS + width
    else:
        fits &= keys.ndim == 1 and keys.dtype == np.uint64 and bool((keys[:-1] < keys[1:]).all())
        fits &= len(weights) == (len(keys) + 1) * width
    real, blocks = model.vector_weights, model.extractor.vector_plan[:, BLOCKS].sum()
    if real is None:
        fits &= not blocks
    else:
        fits &= real.shape == (blocks, width, vector_size) and real.dtype == np.float32
    require(fits, f"the size of the {task}'s weights")
    # A score that is not a number would leave a beam empty.
    arrays = [each for each in (weights, real) if each is not None and each.dtype != np.int8]
    sizes = [abs(model.unit), *(abs(each).max() for each in arrays)]
    require(all(size < 1e12 for size in sizes), f"the scale of the {task}'s weights")
    return model
