import io
import time

import nbformat
import pytest
from nbclient import NotebookClient

from hw4.system import threads

SLOW_WORK = """
import time
from hw4.system import jit, threads
threads.BAR_DELAY = 0.01
jit._announce()
with threads.progress("waiting", 1) as step:
    time.sleep(0.6)
    step()
"""


@pytest.mark.parametrize("is_terminal", [False, True])
def test_only_a_terminal_gets_a_bar(monkeypatch, is_terminal):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: is_terminal})()
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(threads, "BAR_DELAY", 0)
    threads.together("waiting", time.time)
    assert ("waiting" in stream.getvalue()) == bool(stream.getvalue()) == is_terminal


def test_a_notebook_is_told_in_its_cell_and_a_bar_leaves_nothing():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SLOW_WORK)])
    NotebookClient(notebook, timeout=120, kernel_name="python3").execute()
    notice, bar = notebook.cells[0].outputs
    assert notice.data["text/plain"].startswith("Compiling")
    assert bar.data == {}
    assert notice.metadata == bar.metadata == {"progress": True}
