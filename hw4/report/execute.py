"""Running notebooks, each in a fresh kernel, and keeping their outputs for the next time."""

import copy
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbconvert import preprocessors
from nbformat import NotebookNode
from tqdm import tqdm

from hw4.report.settings import Settings
from hw4.system import files
from hw4.system.errors import Hw4Error

NOT_APPLICABLE = "NotApplicable"
SECOND_PART = ("06-tagger", "07-best", "08-vectors")
_UNSEEN = shutil.ignore_patterns(".*", "__pycache__", "build")


@dataclass(frozen=True)
class Notebook:
    """A notebook's file, its content in memory, and the bytes that this was read from."""

    path: Path
    content: NotebookNode
    saved: bytes = b""

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        try:
            saved = path.read_bytes()
            return cls(path, nbformat.reads(saved.decode("utf-8-sig"), as_version=4), saved)
        except (OSError, ValueError, nbformat.ValidationError) as error:
            raise Hw4Error(f"{path.name} cannot be read as a notebook: {error}") from None

    @property
    def chapter(self) -> int | None:
        """The number that starts the file's name, if it is part of the report."""
        return int(number[0]) if (number := re.match("[0-9]+", self.path.name)) else None

    @property
    def beyond(self) -> bool:
        """Whether the homework leaves it out. A reader's own chapter stays, whatever its number."""
        return self.path.stem in SECOND_PART

    @property
    def code_cells(self) -> list[NotebookNode]:
        return [cell for cell in self.content.cells if cell.cell_type == "code"]

    def outputs(self) -> Iterator[tuple[NotebookNode, NotebookNode]]:
        """Each output, after its cell."""
        return ((cell, output) for cell in self.code_cells for output in cell.outputs)

    def place(self, cell: NotebookNode) -> str:
        """Where a cell is, for a message."""
        number = [each is cell for each in self.content.cells].index(True) + 1
        first_line = cell.source.strip().partition("\n")[0]
        return f"{self.path.name}, cell {number} ({first_line[:60]})"


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def ends_chapter(output: NotebookNode) -> bool:
    """Whether `show.not_applicable` made this output."""
    return bool(output.get("ename") == NOT_APPLICABLE)


def role(output: NotebookNode) -> str | None:
    """What `show` made this output for, if it did."""
    name: str | None = output.get("metadata", {}).get("hw4", {}).get("role")
    return name


def is_shown(output: NotebookNode) -> bool:
    """Whether the output is for the reader, and not for the build."""
    return role(output) != "record" and not ends_chapter(output)


class Runner:
    """What the notebooks of one build share. `data` is what they read, so that a change is seen."""

    def __init__(self, settings: Settings, data: object):
        package = files.digest([*files.PACKAGE.rglob("*.py"), *files.PACKAGE.rglob("*.mplstyle")])
        libraries = sorted({f"{each.name} {each.version}" for each in metadata.distributions()})
        self.surroundings = joblib.hash([data, settings, package, libraries, sys.version])
        self.settings, self.stopped = settings, False
        self.kernels: list[AsyncKernelManager] = []

    def run(self, notebooks: Sequence[Notebook], parameters: Mapping[str, object]) -> None:
        """Fill in the notebooks' outputs, starting them in this order."""
        cells = sum(len(notebook.code_cells) for notebook in notebooks)
        self.bar = tqdm(total=cells, unit="cell", leave=False, disable=None)
        with self.bar, ThreadPoolExecutor(_notebooks_at_once()) as pool:
            try:
                for job in as_completed(pool.submit(self._fill, n, parameters) for n in notebooks):
                    job.result()
            except BaseException:  # a failure or Ctrl-C ends the kernels that still run
                self.stopped = True
                pool.shutdown(wait=False, cancel_futures=True)
                for kernel in self.kernels:
                    if process := getattr(kernel.provisioner, "process", None):
                        process.kill()
                raise

    def _fill(self, notebook: Notebook, parameters: Mapping[str, object]) -> None:
        """Give the notebook its outputs, from its last run if nothing that they rest on changed."""
        preprocessors.ClearOutputPreprocessor().preprocess(notebook.content, {})
        cells = [_with_parameters(cell, parameters) for cell in notebook.code_cells]
        sources = [(cell.source, cell.metadata.get("tags", [])) for cell in cells]
        beside = list(_stamps(notebook.path.parent, with_notebooks="%run" in str(sources)))
        key = joblib.hash([self.surroundings, sources, beside])
        # One file for each notebook and report, so that edits do not pile up.
        setting = [parameters[name] for name in ("TREEBANK", "BEYOND") if name in str(sources)]
        name = joblib.hash([str(notebook.path.absolute()), setting])
        kept = files.cache_folder("outputs") / f"{name}.ipynb"

        executed, note = _kept_run(kept, key), "unchanged"
        if executed is None:
            executed, start = nbformat.v4.new_notebook(), time.monotonic()
            executed.cells = cells
            self._execute(executed, notebook)
            executed.metadata.key, note = key, f"{time.monotonic() - start:.0f} s"
            files.write_pieces([nbformat.writes(executed).encode()], kept)
        else:
            self.bar.update(len(cells))
        for cell, done in zip(notebook.code_cells, executed.cells, strict=True):
            cell.outputs = [output for output in done.outputs if not _is_progress(output)]
            cell.execution_count = done.execution_count
        preprocessors.CoalesceStreamsPreprocessor().preprocess(notebook.content, {})
        self.bar.write(f"{notebook.path.stem}: {note}", file=sys.stderr)

    def _execute(self, executed: NotebookNode, notebook: Notebook) -> None:
        started = notebook.code_cells[:1]

        def before(cell_index: int, **_: object) -> None:
            if self.stopped:
                raise DeadKernelError("the build has stopped")
            started.append(notebook.code_cells[cell_index])
            self.bar.update()

        client = preprocessors.ExecutePreprocessor(on_cell_start=before, startup_timeout=300)
        client.shell_timeout_interval = 1  # how soon it notices a kernel that died while starting
        with ExitStack() as stack:
            kernel = self._start(notebook.path.parent, stack)
            try:
                client.preprocess(executed, km=kernel)
            except CellExecutionError as error:
                if error.ename != NOT_APPLICABLE:
                    cause = f"{error.ename}: {error.evalue}"
                    raise Hw4Error(f"{notebook.place(started[-1])} failed with {cause}") from None
            except DeadKernelError:
                cause = "its kernel died, perhaps for lack of memory"
                raise Hw4Error(f"{notebook.place(started[-1])} failed: {cause}") from None
            finally:
                if client.kc:
                    client.kc.stop_channels()

    def _start(self, folder: Path, stack: ExitStack) -> AsyncKernelManager:
        """A kernel of this Python, in a copy of `folder`, until `stack` closes."""
        temporary = TemporaryDirectory(prefix="hw4-", ignore_cleanup_errors=True)
        own = Path(stack.enter_context(temporary))
        shutil.copytree(folder, own / "notebooks", ignore=_UNSEEN, ignore_dangling_symlinks=True)
        (own / "settings.toml").write_text(self.settings.toml(), "utf-8")
        variables = {"HW4_SETTINGS": own / "settings.toml", "HW4_CACHE": files.cache_folder()}
        if data := os.environ.get("HW4_DATA"):
            variables["HW4_DATA"] = files.expanded(data).absolute()
        ours = {**variables, "IPYTHONDIR": own, "PYTHONHASHSEED": 0}
        # With no folders to search, a user's own "python3" kernel cannot win over this Python.
        kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        if os.name == "posix":  # private sockets, whose paths may be no longer than 103 bytes
            sockets = stack.enter_context(TemporaryDirectory(prefix="hw4-", dir="/tmp"))
            kernel.transport, kernel.ip = "ipc", f"{sockets}/kernel"
        self.kernels.append(kernel)
        run_sync(kernel.start_kernel)(
            cwd=own / "notebooks",
            env=os.environ | {name: str(value) for name, value in ours.items()},
            extra_arguments=["--HistoryManager.enabled=False"],
        )
        stack.callback(run_sync(kernel.shutdown_kernel), now=True)
        return kernel


def _notebooks_at_once() -> int:
    """Two, since imports, tables and figures use one core; HW4_JOBS=1 gives undisturbed timings."""
    jobs = os.environ.get("HW4_JOBS") or str(min(2, joblib.cpu_count()))
    if not jobs.isdecimal() or int(jobs) < 1:
        raise Hw4Error(f"HW4_JOBS must be a positive whole number, not {jobs!r}")
    return int(jobs)


def _with_parameters(cell: NotebookNode, parameters: Mapping[str, object]) -> NotebookNode:
    """A copy with the build's values: set anew in a `parameters` cell, and elsewhere for None."""
    cell = copy.deepcopy(cell)
    for name, value in parameters.items():
        line = f"{name} = {value!r}"
        if has_tag(cell, "parameters") and name in cell.source:
            cell.source += f"\n{line}"
        else:
            cell.source = line.join(re.split(rf"(?m)^{name} *= *None\b", cell.source))
    return cell


def _stamps(folder: Path, with_notebooks: bool) -> Iterator[tuple[str, int, int]]:
    """The name, size and time of each file that a notebook in `folder` could read."""
    names = {path.name for path in folder.iterdir()}
    for path in (folder / name for name in sorted(names - _UNSEEN(folder, list(names)))):
        if path.is_dir():
            yield from _stamps(path, with_notebooks)
        elif path.is_file() and (with_notebooks or path.suffix != ".ipynb"):
            yield str(path), path.stat().st_size, path.stat().st_mtime_ns


def _kept_run(path: Path, key: str) -> NotebookNode | None:
    with suppress(Hw4Error):
        if (kept := Notebook.read(path).content).metadata.get("key") == key:
            return kept
    return None


def _is_progress(output: NotebookNode) -> bool:
    widget = any("widget" in key for key in output.get("data", {}))
    return widget or output.get("name") == "stderr" or "progress" in output.get("metadata", {})
