"""The one exception that users are meant to read."""


class Hw4Error(ValueError):
    """Bad input or a bad setting. The message names the place and the cause."""
