"""How a stack and a buffer are kept, so that a move takes constant time and can be undone.

States are rows of one array and are never changed. A state records the top of its stack and
points to the state whose top lies under it, so hypotheses in a beam share their past. Words are
numbered through the whole corpus, and ROOT and NO_WORD are negative.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hw4.maxent.templates import NO_WORD
from hw4.system.arrays import Ints
from hw4.system.jit import kernel

States: TypeAlias = NDArray[Any]
STATE = np.dtype(
    [
        ("score", np.float64),  # of the moves that led here
        ("move_score", np.float32),  # of the last one
        ("previous", np.int32),
        ("action", np.int32),
        ("top", np.int32),
        ("below", np.int32),
        ("next", np.int32),  # the front of the buffer
        # The top's dependents on each side: how many, the outermost two, the innermost, and the
        # outermost one's own outermost.
        *((name, np.int32) for name in ["n_left", "left", "left2", "left_in", "left_left"]),
        *((name, np.int32) for name in ["n_right", "right", "right2", "right_in", "right_right"]),
    ],
    align=True,
)
FLOOR, START = 0, 1  # the state with an empty stack, and the one whose stack is [ROOT]


def empty_states(offsets: Ints, width: int = 1) -> States:
    """Enough states to search any one of these sentences with a beam of this width."""
    return np.empty(START + 1 + 2 * np.diff(offsets).max(initial=0) * width, STATE)


@kernel
def top_two(states: States, state: int) -> tuple[int, int]:
    """s1 and s0: the word under the top of the stack, and the top."""
    return states[states[state].below].top, states[state].top


@kernel
def push(states: States, state: int, word: int, new: int) -> None:
    """Give `new` the stack of `state`, with `word` on top."""
    s0 = states[new]
    s0.top, s0.below, s0.n_left, s0.n_right = word, state, 0, 0
    s0.left = s0.left2 = s0.left_in = s0.left_left = NO_WORD
    s0.right = s0.right2 = s0.right_in = s0.right_right = NO_WORD


@kernel
def attach_s1_to_s0(states: States, state: int, new: int) -> None:
    """Give `new` the stack of `state` without s1, which becomes s0's outermost left dependent."""
    s0, s1, after = states[state], states[states[state].below], states[new]
    states[new] = s0
    after.below, after.n_left = s1.below, s0.n_left + 1
    after.left, after.left2, after.left_left = s1.top, s0.left, s1.left
    after.left_in = s0.left_in if s0.n_left else s1.top


@kernel
def attach_s0_to_s1(states: States, state: int, new: int) -> None:
    """Give `new` the stack of `state` without s0, which becomes s1's outermost right dependent."""
    s0, s1, after = states[state], states[states[state].below], states[new]
    states[new] = s1
    after.n_right = s1.n_right + 1
    after.right, after.right2, after.right_right = s0.top, s1.right, s0.right
    after.right_in = s1.right_in if s1.n_right else s0.top
