"""The arc-standard transition system, and the places in a state that templates can look at.

States are rows of one array and are never changed. A state records the top of its stack and
points to the state whose top lies under it, so a move takes constant time and hypotheses in a beam
share their past. Words are numbered through the whole corpus; `end` is one past a sentence's last.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hw4.corpus import Ints
from hw4.features import NO_WORD, ROOT, Places
from hw4.jit import kernel

SHIFT, LEFT, RIGHT = range(3)
ACTIONS = ("SHIFT", "LEFT", "RIGHT")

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

_PARTS = ("", "l", "l2", "li", "ll", "r", "r2", "ri", "rr", "first", "last", "prev", "next")
PLACES = Places(
    words=(
        *(node + part for node in ("s0", "s1") for part in _PARTS),
        "s2",
        "s3",
        "b0",
        "b1",
        "b2",
        "b3",
        "s2l",
        "s2r",
    ),
    numbers=("distance", "s0_lefts", "s0_rights", "s1_lefts", "s1_rights", "gap", "remaining"),
)


@kernel
def _push(states: States, new: int, word: int, below: int) -> None:
    state = states[new]
    state.top, state.below, state.n_left, state.n_right = word, below, 0, 0
    state.left = state.left2 = state.left_in = state.left_left = NO_WORD
    state.right = state.right2 = state.right_in = state.right_right = NO_WORD


@kernel
def begin(states: States, first: int) -> None:
    """Make START the state with ROOT on the stack and the words from `first` in the buffer."""
    _push(states, FLOOR, NO_WORD, FLOOR)
    _push(states, START, ROOT, FLOOR)
    states[FLOOR].next = states[START].next = first
    states[START].score = 0


@kernel
def is_legal(states: States, state: int, action: int, end: int) -> bool:
    """Whether the move is allowed. ROOT takes its one dependent last, so every parse is a tree."""
    under = states[states[state].below].top
    buffer_empty = states[state].next == end
    if action == SHIFT:
        return not buffer_empty
    return bool(under >= 0 or (action == RIGHT and under == ROOT and buffer_empty))


@kernel
def apply(states: States, state: int, action: int, new: int) -> None:
    """Write to `new` the state that a legal move leads to."""
    s0, s1, after = states[state], states[states[state].below], states[new]
    if action == SHIFT:
        _push(states, new, s0.next, state)
    elif action == LEFT:
        states[new] = s0
        after.below, after.n_left = s1.below, s0.n_left + 1
        after.left, after.left2, after.left_left = s1.top, s0.left, s1.left
        after.left_in = s0.left_in if s0.n_left else s1.top
    else:
        states[new] = s1
        after.n_right = s1.n_right + 1
        after.right, after.right2, after.right_right = s0.top, s1.right, s0.right
        after.right_in = s1.right_in if s1.n_right else s0.top
    after.next, after.previous, after.action = s0.next + (action == SHIFT), state, action


@kernel
def arc(states: States, state: int) -> tuple[int, int]:
    """The head and the dependent that the LEFT or RIGHT leading to `state` joined."""
    after = states[state]
    return after.top, after.left if after.action == LEFT else after.right


@kernel
def band(words: int) -> int:
    """A count of words, with the larger ones grouped."""
    return words if words < 6 else 6 + (words >= 8) + (words >= 12) + (words >= 20)


@kernel
def fill_places(states: States, state: int, end: int, places: Ints) -> None:
    """Write what each of PLACES holds in this state."""
    s0 = states[state]
    s1 = states[s0.below]
    s2 = states[s1.below]
    first, at = states[FLOOR].next, 0
    for node in (s0, s1):
        top, is_word = node.top, node.top >= 0
        places[at], places[at + 1], places[at + 2] = top, node.left, node.left2
        places[at + 3], places[at + 4], places[at + 5] = node.left_in, node.left_left, node.right
        places[at + 6], places[at + 7], places[at + 8] = (
            node.right2,
            node.right_in,
            node.right_right,
        )
        places[at + 9] = states[node.below].next if is_word else NO_WORD
        places[at + 10] = node.next - 1 if is_word else NO_WORD
        places[at + 11] = top - 1 if top > first else NO_WORD
        places[at + 12] = top + 1 if is_word and top + 1 < end else NO_WORD
        at += len(_PARTS)
    places[at], places[at + 1] = s2.top, states[s2.below].top
    for ahead in range(4):
        places[at + 2 + ahead] = s0.next + ahead if s0.next + ahead < end else NO_WORD
    places[at + 6], places[at + 7] = s2.left, s2.right
    at += 8
    places[at] = band(s0.top - s1.top) if s1.top >= 0 else 0
    places[at + 1], places[at + 2] = s0.n_left, s0.n_right
    places[at + 3], places[at + 4] = s1.n_left, s1.n_right
    places[at + 5] = band(s0.next - s0.top) if s0.top >= 0 else 0
    places[at + 6] = band(end - s0.next)
