"""Features with real values: one for each class and each dimension of a word's vector.

Kernels take None for a model that has none, and are then compiled without this code.
"""

from typing import NamedTuple

import numpy as np

from hw4.maxent.templates import BLOCKS, FIRST_BLOCK, OTHER_COLUMN, OTHER_PLACE, PLACE
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import kernel

VECTOR_STEP = 1 / 32  # what 1 stands for in the bytes of a vector


class Vectors(NamedTuple):
    """A model's templates that have a vector, with one thread's scratch space."""

    plan: Ints
    weights: Floats  # blocks × classes × dimensions
    values: Floats  # each template's vector in one event
    blocks: Ints  # and the block of weights that it uses there

    @classmethod
    def of(cls, plan: Ints, weights: Floats) -> "Vectors":
        """The space to score events with these weights."""
        values = np.zeros((len(plan), weights.shape[2]), np.float32)
        return cls(plan, weights, values, np.zeros(len(plan), np.int64))


@kernel
def find_vectors(vectors: Vectors | None, table: Ints, places: Ints) -> None:
    """Set the values and blocks for one event."""
    if vectors is not None:
        for at in range(len(vectors.plan)):
            own = vectors.plan[at]
            other = places[own[OTHER_PLACE]]
            code = other if own[OTHER_COLUMN] < 0 else table[other, own[OTHER_COLUMN]]
            vectors.blocks[at] = own[FIRST_BLOCK] + code % own[BLOCKS]
            held = table[places[own[PLACE]]].view(np.int8)[-vectors.values.shape[1] :]
            for d in range(len(held)):
                vectors.values[at, d] = held[d] * np.float32(VECTOR_STEP)


@kernel
def vector_score(vectors: Vectors | None, y: int) -> np.float32:
    """What they add to the score of class y in that event."""
    total = np.float32(0)
    if vectors is not None:
        for at in range(len(vectors.plan)):
            weights, values = vectors.weights[vectors.blocks[at], y], vectors.values[at]
            for d in range(len(values)):
                total += weights[d] * values[d]
    return total


@kernel
def descend_vectors(
    vectors: Vectors | None, squares: Floats, rate: np.float32, y: int, gradient: np.float32
) -> None:
    """AdaGrad's step for class y. A block's dimensions fire together, so they share a square."""
    if vectors is not None:
        for at in range(len(vectors.plan)):
            block = vectors.blocks[at]
            squares[block, y] += gradient * gradient
            step = rate * gradient / np.sqrt(squares[block, y])
            weights, values = vectors.weights[block, y], vectors.values[at]
            for d in range(len(values)):
                weights[d] -= step * values[d]
