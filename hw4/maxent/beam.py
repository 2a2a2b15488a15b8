"""The best few extensions of a set of hypotheses."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hw4.system.errors import Hw4Error
from hw4.system.jit import kernel

MAX_WIDTH = 4_096

Beam: TypeAlias = NDArray[Any]
CANDIDATE = np.dtype(
    [("score", np.float64), ("move_score", np.float32), ("previous", np.int32), ("move", np.int32)],
    align=True,
)


def empty_beam(width: int) -> Beam:
    """A beam that holds up to `width` candidates."""
    if not 1 <= width <= MAX_WIDTH:
        raise Hw4Error(f"the beam's width must be from 1 to {MAX_WIDTH:,}, not {width}")
    return np.empty(width, CANDIDATE)


@kernel
def offer(
    beam: Beam, size: int, margin: float, previous: int, so_far: float, move: int, move_score: float
) -> int:
    """Put a candidate in its place, best first and after its equals, and return the new size.

    Candidates that trail the best by more than `margin` are dropped.
    """
    score = so_far + move_score
    if size and score < beam[0].score - margin:
        return size
    if size == len(beam) and score <= beam[size - 1].score:
        return size
    size = min(size + 1, len(beam))
    at = size - 1
    while at and beam[at - 1].score < score:
        beam[at] = beam[at - 1]
        at -= 1
    new = beam[at]
    new.score, new.move_score, new.previous, new.move = score, move_score, previous, move
    while beam[size - 1].score < beam[0].score - margin:
        size -= 1
    return size
