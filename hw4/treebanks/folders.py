"""A user's own files: which of them hold train, dev and test."""

import re
from collections.abc import Sequence
from pathlib import Path

from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.system import files
from hw4.system.errors import Hw4Error
from hw4.treebanks import checks

SPLIT_FILE = re.compile(
    r"""(?!\.|readme|licen[cs]e)
    (?P<prefix>.*[\W\d_])?
    (?: (?P<train>train(?:ing)?) | (?P<dev>dev(?:el(?:opment)?)?|val(?:id(?:ation)?)?)
      | (?P<test>test(?:ing)?) )
    (?P<part>[-_ \d][^.]*|\..*(?=\.conll))??
    (?P<format>\.(?:conll[-_]?(?:[ux]|up)?|conll\d+|dp|dep|tab|tsv|txt))?(?:\.gz)?""",
    re.VERBOSE | re.IGNORECASE,
)
# The parts of a large split are named like train-a, train-b-1 or train_part2.
_PART = re.compile(r"(?:[-_.]?\d+\b|[-_.]part\d*|[-_.][a-z]{1,2}\b)+", re.IGNORECASE)


def read_annotated(path: str | Path) -> Corpus:
    """A file to learn from or to score against: it has sentences, and each has its tree."""
    corpus = conllu.read(path)
    checks.require_trees(corpus, f"{files.name_of(path)}: the file")
    return corpus


def read_splits(path: Path, *others: str) -> dict[str, Corpus]:
    """Train, and those of the other splits that a folder has. A single file is train."""
    found = {"train": [path]}
    if path.is_dir():
        try:
            names = [file.name for file in path.iterdir() if file.is_file()]
        except OSError as error:
            raise Hw4Error(f"{path}: {error.strerror}") from None
        found = {split: _files_of(split, names, path) for split in ["train", *others]}
        if not found["train"]:
            raise Hw4Error(f"{path} has no train file; name it like train.conllu")
    splits = {s: conllu.concatenate(map(read_annotated, found[s])) for s in found if found[s]}
    for split, corpus in splits.items():
        checks.flaws(corpus, " and ".join(map(files.name_of, found[split])))
    return splits


def _files_of(split: str, names: Sequence[str], folder: Path) -> list[Path]:
    """The file that holds a split, or its parts in order."""
    matches = [match for match in map(SPLIT_FILE.fullmatch, names) if match and match[split]]
    # Universal Dependencies ships each split's raw text beside it, as .txt.
    matches = [match for match in matches if match["format"] != ".txt"] or matches
    matches.sort(key=lambda match: re.sub(r"\d+", lambda n: n[0].zfill(9), match.string))
    parts = {match["part"] for match in matches if _PART.fullmatch(match["part"] or "")}
    prefixes = {match["prefix"] for match in matches}
    if len(matches) > 1 and (len(parts) < len(matches) or len(prefixes) > 1):
        listed = ", ".join(match.string for match in matches)
        raise Hw4Error(f"{folder} has several {split} files ({listed}); keep one")
    return [folder / match.string for match in matches]
