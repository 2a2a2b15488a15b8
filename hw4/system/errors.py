"""The one exception that users are meant to read."""


class Hw4Error(ValueError):
    """Bad input or a bad setting. The message names the place and the cause."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows, in place of the package's frames."""
        return [f"Hw4Error: {self}"]
