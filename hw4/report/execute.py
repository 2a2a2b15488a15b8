"""Running notebooks, each in a fresh kernel, and keeping their outputs for the next time."""

import copy
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from tqdm import tqdm

from hw4.system import files
from hw4.system.errors import Hw4Error

NOT_APPLICABLE = "NotApplicable"


@dataclass(frozen=True)
class Notebook:
    """A notebook's file, and its content in memory."""

    path: Path
    content: NotebookNode

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        try:
            return cls(path, nbformat.read(path, as_version=4))
        except (OSError, ValueError, nbformat.ValidationError) as error:
            raise Hw4Error(f"{path.name} cannot be read as a notebook: {error}") from None

    @property
    def chapter(self) -> int | None:
        """The number that starts the file's name, if it is part of the report."""
        number, hyphen, _ = self.path.name.partition("-")
        return int(number) if hyphen and number.isdecimal() else None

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


def run(notebooks: Sequence[Notebook], parameters: Mapping[str, object], data: object) -> None:
    """Fill in the notebooks' outputs. `data` is what they read, so that a change in it is seen."""
    package = [*files.PACKAGE.rglob("*.py"), *files.PACKAGE.rglob("*.mplstyle")]
    libraries = sorted({f"{each.name} {each.version}" for each in metadata.distributions()})
    surroundings = joblib.hash([data, files.digest(package), libraries, sys.version])
    # The later chapters take longest, and the summary reuses the models of all the others.
    summary = [notebook for notebook in notebooks if notebook.chapter == 0]
    others = [notebook for notebook in reversed(notebooks) if notebook.chapter != 0]
    cells = sum(len(notebook.code_cells) for notebook in notebooks)
    with (
        tqdm(total=cells, unit="cell", leave=False, disable=None) as bar,
        ThreadPoolExecutor(_notebooks_at_once()) as pool,
    ):
        runner = _Runner(parameters, surroundings, bar)
        try:
            for batch in others, summary:
                for job in as_completed([pool.submit(runner.fill, each) for each in batch]):
                    job.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()


def _notebooks_at_once() -> int:
    """Two, since imports, tables and figures use one core; HW4_JOBS=1 gives undisturbed timings."""
    jobs = os.environ.get("HW4_JOBS") or str(min(2, joblib.cpu_count()))
    if not jobs.isdecimal() or int(jobs) < 1:
        raise Hw4Error(f"HW4_JOBS must be a positive whole number, not {jobs!r}")
    return int(jobs)


class _Runner:
    """What the notebooks of one build share."""

    def __init__(self, parameters: Mapping[str, object], surroundings: str, bar: "tqdm[Any]"):
        self.parameters, self.surroundings, self.bar = parameters, surroundings, bar
        self.kernels: list[AsyncKernelManager] = []
        self.stopped = threading.Event()

    def fill(self, notebook: Notebook) -> None:
        """Give the notebook its outputs, from its last run if nothing that they rest on changed."""
        cells = [copy.deepcopy(cell) for cell in notebook.code_cells]
        for cell in cells:
            cell.outputs, cell.execution_count = [], None  # a run may end before it reaches them
            if has_tag(cell, "parameters"):
                cell.source += "".join(
                    f"\n{name} = {value!r}"
                    for name, value in self.parameters.items()
                    if name in cell.source
                )
        sources = [(cell.source, cell.metadata.get("tags", [])) for cell in cells]
        key = joblib.hash([self.surroundings, sources])
        # One file for each notebook and setting, so that edits do not pile up.
        setting = [cell.source for cell in cells if has_tag(cell, "parameters")]
        if cells and not setting and notebook.chapter is not None:
            raise Hw4Error(
                f"{notebook.path.name} has no cell tagged parameters, to set TREEBANK in"
            )
        name = joblib.hash([str(notebook.path.absolute()), setting])
        kept = files.cache_folder() / "outputs" / f"{name}.ipynb"

        executed, note = _kept_run(kept, key), "unchanged"
        if executed is None:
            executed, start = nbformat.v4.new_notebook(cells=cells), time.monotonic()
            self._execute(executed, notebook)
            executed.metadata.key, note = key, f"{time.monotonic() - start:.0f} s"
            kept.parent.mkdir(exist_ok=True)
            with files.atomic_write(kept) as file:
                file.write(nbformat.writes(executed).encode())
        else:
            self.bar.update(len(cells))
        for cell, done in zip(notebook.code_cells, executed.cells, strict=True):
            cell.outputs = [output for output in done.outputs if not _is_progress(output)]
            cell.execution_count = done.execution_count
        self.bar.write(f"{notebook.path.stem}: {note}", file=sys.stderr)

    def stop(self) -> None:
        """End the kernels that still run, after a failure or Ctrl-C."""
        self.stopped.set()
        for kernel in self.kernels:
            if process := getattr(kernel.provisioner, "process", None):
                process.kill()

    def _execute(self, executed: NotebookNode, notebook: Notebook) -> None:
        started = notebook.code_cells[:1]

        def before(cell_index: int, **_: object) -> None:
            if self.stopped.is_set():
                raise DeadKernelError("the build has stopped")
            started.append(notebook.code_cells[cell_index])
            self.bar.update()

        # With no folders to search, a user's own "python3" kernel cannot win over this Python.
        kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.kernels.append(kernel)
        client = NotebookClient(executed, kernel, on_cell_start=before, startup_timeout=300)
        client.record_timing, client.coalesce_streams = False, True
        with tempfile.TemporaryDirectory(prefix="hw4-") as folder:
            if os.name == "posix":  # private sockets, and no race for ports between two kernels
                kernel.transport, kernel.ip = "ipc", str(Path(folder, "kernel"))
            try:
                client.execute(cwd=folder, env=_environment(folder), cleanup_kc=True)
            except CellExecutionError as error:
                if error.ename == NOT_APPLICABLE:
                    return
                cause = f"{error.ename}: {error.evalue}"
                raise Hw4Error(f"{notebook.place(started[-1])} failed with {cause}") from None
            except DeadKernelError:
                cause = "its kernel died, perhaps for lack of memory"
                raise Hw4Error(f"{notebook.place(started[-1])} failed: {cause}") from None


def _kept_run(path: Path, key: str) -> NotebookNode | None:
    with suppress(Hw4Error):
        if (kept := Notebook.read(path).content).metadata.get("key") == key:
            return kept
    return None


def _environment(folder: str) -> dict[str, str]:
    """This process's variables, made to hold in another folder and without IPython's profiles."""
    ours = {"HW4_CACHE": str(files.cache_folder()), "IPYTHONDIR": folder, "PYTHONHASHSEED": "0"}
    if data := os.environ.get("HW4_DATA"):
        ours["HW4_DATA"] = str(Path(data).expanduser().absolute())
    return {**os.environ, **ours}


def _is_progress(output: NotebookNode) -> bool:
    return output.get("name") == "stderr" or any("widget" in key for key in output.get("data", {}))
