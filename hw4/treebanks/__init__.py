"""The treebanks known by name, and a user's own folder or file, as train, dev and test corpora."""

import re
import sys
from pathlib import Path

import numpy as np

from hw4.corpora.corpus import Corpus
from hw4.system import files
from hw4.system.errors import Hw4Error
from hw4.treebanks.checks import check
from hw4.treebanks.folders import SPLIT_FILE, read_annotated, read_splits
from hw4.treebanks.named import EWT, NAMED, WSJ_SAMPLE, Treebank

__all__ = ["EWT", "NAMED", "WSJ_SAMPLE", "Treebank", "check", "load", "read_annotated"]
__all__ += ["files_in", "training_data"]

RUNS = 50  # a split takes runs of sentences: it then has every genre, but documents of its own


def load(source: str | Path | None = None) -> Treebank:
    """A treebank by name, folder or file. By default it is ewt, or twt if that cannot be had.

    A name wins over a folder of that name, which is reached as "./ewt" or as a `Path`.
    """
    if not source:
        try:
            return load("ewt")
        except Hw4Error as error:
            print(f"Using twt, because {error}.", file=sys.stderr)
            return load("twt")
    if isinstance(source, str) and source in NAMED:
        try:
            return NAMED[source]()
        except (Hw4Error, OSError) as error:
            raise Hw4Error(f"{source} is not available: {error}") from None
    return _own(_existing(source).resolve())


def training_data(source: str | Path) -> tuple[Corpus, Corpus | None]:
    """Train and, if there is one, dev, from what `load` takes. Nothing is held out from train."""
    if source in NAMED:
        treebank = load(source)
        return treebank.train, treebank.dev
    splits = read_splits(Path(source) if source == files.STANDARD else _existing(source), "dev")
    return splits["train"], splits.get("dev")


def files_in(source: str | Path) -> list[Path]:
    """The files on disk that belong to a treebank."""
    if source in NAMED:
        downloads = [download for download in (EWT, WSJ_SAMPLE) if download.name == source]
        return [path for download in downloads for path in download.on_disk() or []]
    path = files.expanded(source)
    return [p for p in path.glob("*") if SPLIT_FILE.fullmatch(p.name)] if path.is_dir() else [path]


def _existing(source: str | Path) -> Path:
    if not files.expanded(source).exists():
        raise Hw4Error(f"{source} is not a file, a folder or one of {', '.join(NAMED)}")
    return files.expanded(source)


def _own(path: Path) -> Treebank:
    if not (path.is_dir() or path.is_file()):
        raise Hw4Error(f"{path} can be read only once; save it as a file")
    splits, notes = read_splits(path, "dev", "test"), []
    if "dev" not in splits:
        whole = splits["train"]
        if len(whole) < 10:
            raise Hw4Error(f"{path}: holding out a dev set needs 10 sentences, not {len(whole)}")
        runs = min(RUNS, len(whole))
        tenth = np.arange(len(whole)) * runs // len(whole) % 10
        held = {"dev": tenth == 4} | ({} if "test" in splits else {"test": tenth == 9})
        splits |= {split: whole[chosen] for split, chosen in held.items()}
        splits["train"] = whole[~np.any(list(held.values()), axis=0)]
        notes.append(
            f"It has no dev file, so we cut the {len(whole):,} sentences of its "
            f"{'train' if path.is_dir() else 'one'} file into {runs} consecutive runs, and held "
            f"out every tenth run as dev ({len(splits['dev']):,} in all)"
            + (f", and another tenth as test ({len(splits['test']):,})." if "test" in held else ".")
        )
    title = path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    name = re.sub(r"[^\w.-]+", "-", title).strip(".-") or "treebank"
    return Treebank(
        name=name + ("-folder" if path.is_dir() else "-file") * (name.lower() in NAMED),
        title=title,
        credit="its own authors",
        licence="as stated by its authors",
        english=False,
        note=" ".join(notes + check(**splits)),
        train=splits["train"],
        dev=splits["dev"],
        test=splits.get("test"),
        source=str(path),
    )
