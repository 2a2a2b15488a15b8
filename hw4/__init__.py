"""Maximum-entropy tagging and dependency parsing.

model = hw4.train("train.conllu")
trees = hw4.parse(model, "Dogs bark. Cats do not.")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hw4.system.errors import Hw4Error

__all__ = [
    "Classifier", "Hw4Error", "by_relation", "compare", "evaluate", "explain", "load", "parse",
    "read", "save", "train", "write",
]  # fmt: skip

if TYPE_CHECKING:
    from hw4.api import (
        by_relation,
        compare,
        evaluate,
        explain,
        load,
        parse,
        read,
        save,
        train,
        write,
    )
    from hw4.maxent.classifier import Classifier
else:
    # NumPy and Numba take half a second to import, which `hw4 --help` should not wait for.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'hw4' has no attribute {name!r}")
        return getattr(
            import_module("hw4.maxent.classifier" if name == "Classifier" else "hw4.api"), name
        )

    def __dir__() -> list[str]:
        return __all__
