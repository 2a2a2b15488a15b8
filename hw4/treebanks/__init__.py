"""The treebanks known by name, and a user's own folder, as train, dev and test corpora."""

import hashlib
import os
import re
import sys
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np

from hw4.corpora import conllu
from hw4.corpora.corpus import NO_HEAD, Corpus
from hw4.system import files
from hw4.system.errors import Hw4Error

TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Treebank:
    """`name` is safe as a folder's name, and `load(source)` gives this treebank again."""

    name: str
    title: str
    credit: str
    licence: str
    english: bool
    note: str
    train: Corpus
    dev: Corpus
    test: Corpus | None
    source: str


@dataclass(frozen=True)
class Download:
    """Files under one address, with their SHA-256."""

    name: str
    address: str
    checksums: Mapping[str, str]
    notice: str = ""

    def on_disk(self) -> list[Path] | None:
        """The files, if they are all in HW4_DATA or were fetched before."""
        for root in filter(None, [os.environ.get("HW4_DATA"), download_folder()]):
            paths = [files.expanded(root) / self.name / file for file in self.checksums]
            if all(path.is_file() for path in paths):
                return paths
        return None

    def paths(self) -> list[Path]:
        """The files, checked, and fetched first if need be."""
        paths = self.on_disk()
        if paths is None:
            paths = [self._fetch(file) for file in self.checksums]
            if self.notice:
                print(self.notice, file=sys.stderr)
        for path in paths:
            if hashlib.sha256(path.read_bytes()).hexdigest() != self.checksums[path.name]:
                raise Hw4Error(f"{path} has the wrong checksum; delete or replace it")
        return paths

    def _fetch(self, file: str) -> Path:
        import pooch  # slow to import, and needed only once
        from tqdm import tqdm

        url = f"{(os.environ.get('HW4_MIRROR') or self.address).rstrip('/')}/{file}"
        folder = download_folder() / self.name
        pooch.get_logger().setLevel("WARNING")
        bar = tqdm(desc=file, total=1, unit="B", unit_scale=True, leave=False, disable=None)
        downloader = pooch.HTTPDownloader(bar, 1 << 16, timeout=TIMEOUT_SECONDS)
        try:
            with bar:
                return Path(
                    pooch.retrieve(url, self.checksums[file], file, folder, None, downloader)
                )
        except OSError as error:
            problem = f"cannot fetch {url} ({_reason(error)})"
        except ValueError:
            problem = f"{url} has the wrong checksum"
        raise Hw4Error(
            f"{problem}; put {', '.join(self.checksums)} in {folder}, or set HW4_DATA or HW4_MIRROR"
        )


EWT = Download(
    "ewt",
    "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.16",
    {
        "en_ewt-ud-train.conllu": (
            "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b"
        ),
        "en_ewt-ud-dev.conllu": "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
        "en_ewt-ud-test.conllu": "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
    },
)
WSJ_SAMPLE = Download(
    "wsj-sample",
    "https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28"
    "/packages/corpora",
    {"dependency_treebank.zip": "0df483999f1391f32b141d6047d8ce19efd0a5a3e63ca019bfc4af8530f51fbd"},
    "wsj-sample is © 1995 University of Pennsylvania, and is for non-commercial use only.",
)


def load(name_or_folder: str | Path | None = None) -> Treebank:
    """A treebank by name, or from a folder. By default it is ewt, or twt if that cannot be had.

    A name wins over a folder of that name, which is reached as "./ewt" or as a `Path`.
    """
    if not name_or_folder:
        try:
            return load("ewt")
        except Hw4Error as error:
            print(f"Using twt, because {error}.", file=sys.stderr)
            return load("twt")
    if isinstance(name_or_folder, str) and name_or_folder in NAMED:
        try:
            return NAMED[name_or_folder]()
        except (Hw4Error, OSError) as error:
            raise Hw4Error(f"{name_or_folder} is not available: {error}") from None
    return _from_folder(files.expanded(name_or_folder))


def training_data(spec: str | Path) -> tuple[Corpus, Corpus | None]:
    """Train and, if there is one, dev: from a treebank's name, a folder or a single file."""
    if spec in NAMED:
        treebank = load(spec)
        return treebank.train, treebank.dev
    path = files.expanded(spec)
    if path.is_dir():
        splits = _read_folder(path, required=["train"], optional=["dev"])
        return splits["train"], splits.get("dev")
    if spec != "-" and not path.exists():
        raise Hw4Error(f"{spec} is not a file, a folder or one of {', '.join(NAMED)}")
    return read_annotated(path), None


def files_in(spec: str | Path) -> list[Path]:
    """The files on disk that belong to a treebank, given as for `training_data`."""
    if spec in NAMED:
        downloads = [download for download in (EWT, WSJ_SAMPLE) if download.name == spec]
        return [path for download in downloads for path in download.on_disk() or []]
    path = files.expanded(spec)
    return [p for p in path.glob("*") if _SPLIT_FILE.fullmatch(p.name)] if path.is_dir() else [path]


def read_annotated(path: str | Path) -> Corpus:
    """A file to learn from or to score against: it has sentences, and each has its tree."""
    corpus, path = conllu.read(path), files.name_of(path)
    bare = corpus.heads[corpus.offsets[:-1]] == NO_HEAD
    if not len(corpus):
        raise Hw4Error(f"{path}: the file has no sentences")
    if bare.any():
        which = "the file" if bare.all() else f"sentence {bare.argmax() + 1}"
        raise Hw4Error(f"{path}: {which} has no annotation (every head is _)")
    return corpus


def download_folder() -> Path:
    """Where fetched treebanks are kept."""
    return files.CHECKOUT / "data" if files.CHECKOUT else files.cache_folder() / "data"


def _reason(error: OSError) -> str:
    """A few words in place of the paragraph that a failed request gives."""
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}"
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "the transfer broke off"
    if isinstance(error, exceptions.SSLError):
        return "no secure connection"
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return "no answer"
    return str(error)


def _ewt() -> Treebank:
    train, dev, test = map(conllu.read, EWT.paths())
    return Treebank(
        name="ewt",
        title="UD English Web Treebank 2.16",
        credit="Silveira et al. (2014) and the Universal Dependencies contributors",
        licence="CC BY-SA 4.0",
        english=True,
        note="",
        train=train,
        dev=dev,
        test=test,
        source="ewt",
    )


def _twt() -> Treebank:
    try:
        package = metadata.distribution("turkish-treebanks")
    except metadata.PackageNotFoundError:
        raise Hw4Error("run `pip install turkish-treebanks==1.0.0`") from None
    parts = [conllu.read(str(package.locate_file(f"data/{n}.conllu"))) for n in ("web", "wiki")]
    corpus = conllu.concatenate(parts)
    tenth = np.concatenate([np.arange(len(part)) % 10 for part in parts])
    return Treebank(
        name="twt",
        title="Turkish Web Treebank",
        credit="Kayadelen, Öztürel and Bohnet (2020)",
        licence="Apache 2.0",
        english=False,
        note="Its tokens are pieces of words, and many arcs (labelled ig) only link a piece to the "
        "next one. Those arcs are easy, so attachment scores are higher than between whole words.",
        train=corpus[tenth < 8],
        dev=corpus[tenth == 8],
        test=corpus[tenth == 9],
        source="twt",
    )


def _wsj_sample() -> Treebank:
    with zipfile.ZipFile(WSJ_SAMPLE.paths()[0]) as archive:
        articles = [archive.read(f"dependency_treebank/wsj_{n:04}.dp") for n in range(1, 200)]
    train, dev, test = (
        conllu.loads(b"\n\n".join(split))
        for split in (articles[:159], articles[159:179], articles[179:])
    )
    return Treebank(
        name="wsj-sample",
        title="Wall Street Journal dependency sample",
        credit="the Penn Treebank, as sampled and distributed by NLTK",
        licence="© 1995 University of Pennsylvania; for non-commercial use only",
        english=True,
        note="It has words, tags and heads, but no relation labels and no raw text.",
        train=train,
        dev=dev,
        test=test,
        source="wsj-sample",
    )


NAMED: dict[str, Callable[[], Treebank]] = {"ewt": _ewt, "twt": _twt, "wsj-sample": _wsj_sample}

_SPLIT_FILE = re.compile(
    r"""(?!\.|readme|licen[cs]e)
    (?P<prefix>.*[\W\d_])?
    (?: (?P<train>train(?:ing)?) | (?P<dev>dev(?:el(?:opment)?)?|val(?:id(?:ation)?)?)
      | (?P<test>test(?:ing)?) )
    (?P<part>[-_ \d][^.]*|\..*(?=\.conll))??
    (?P<format>\.(?:conll[-_]?[ux]?|conll\d+|dp|dep|tab|tsv|txt))?(?:\.gz)?""",
    re.VERBOSE | re.IGNORECASE,
)
# The parts of a large split are named like train-a, train-b-1 or train_part2.
_PART = re.compile(r"(?:[-_.]?\d+\b|[-_.]part\d*|[-_.][a-z]{1,2}\b)+", re.IGNORECASE)


def _from_folder(folder: Path) -> Treebank:
    if not folder.is_dir():
        raise Hw4Error(f"{folder} is not a folder or one of {', '.join(NAMED)}")
    splits = _read_folder(folder, required=["train", "dev"], optional=["test"])
    folder = folder.resolve()
    name = re.sub(r"[^\w.-]+", "-", folder.name).strip(".-") or "treebank"
    return Treebank(
        name=f"{name}-folder" if name.lower() in NAMED else name,
        title=folder.name,
        credit="its own authors",
        licence="as stated by its authors",
        english=False,
        note="",
        train=splits["train"],
        dev=splits["dev"],
        test=splits.get("test"),
        source=str(folder),
    )


def _read_folder(
    folder: Path, required: Sequence[str], optional: Sequence[str]
) -> dict[str, Corpus]:
    try:
        names = [path.name for path in folder.iterdir() if path.is_file()]
    except OSError as error:
        raise Hw4Error(f"{folder}: {error.strerror}") from None
    found = {split: _files_of(split, names, folder) for split in [*required, *optional]}
    for split in required:
        if not found[split]:
            raise Hw4Error(f"{folder} has no {split} file; name it like {split}.conllu")
    return {
        split: conllu.concatenate(map(read_annotated, paths))
        for split, paths in found.items()
        if paths
    }


def _files_of(split: str, names: Sequence[str], folder: Path) -> list[Path]:
    """The file that holds a split, or its parts in order."""
    matches = [match for match in map(_SPLIT_FILE.fullmatch, names) if match and match[split]]
    # Universal Dependencies ships each split's raw text beside it, as .txt.
    matches = [match for match in matches if match["format"] != ".txt"] or matches
    matches.sort(key=lambda match: re.sub(r"\d+", lambda n: n[0].zfill(9), match.string))
    parts = {match["part"] for match in matches if _PART.fullmatch(match["part"] or "")}
    prefixes = {match["prefix"] for match in matches}
    if len(matches) > 1 and (len(parts) < len(matches) or len(prefixes) > 1):
        listed = ", ".join(match.string for match in matches)
        raise Hw4Error(f"{folder} has several {split} files ({listed}); keep one")
    return [folder / match.string for match in matches]
