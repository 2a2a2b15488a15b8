"""Where word of slow work goes: standard error, or in a notebook, where that is red, the cell."""

import io
import sys
from typing import Any


class _CellLine(io.StringIO):
    """One line of a cell's output. Each write replaces it, and a blank one leaves nothing."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        super().__init__()
        self._handle = DisplayHandle()
        self._show: Any = self._handle.display

    def write(self, text: str) -> int:
        if text.strip("\r\n"):
            data = {"text/plain": text.strip()} if text.strip() else {}
            self._show(data, raw=True, metadata={"progress": True})  # the report leaves these out
            self._show = self._handle.update
        return len(text)

    def isatty(self) -> bool:
        return True


def line() -> Any:
    """A file for one notice or progress bar. It is a terminal if someone may be watching."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return _CellLine() if hasattr(shell, "kernel") else sys.stderr or io.StringIO()
