"""The three actions that build a tree: the arc-standard system. Read this file first.

A state has a stack, with s0 on top and s1 under it, and a buffer of unread words, b0 first.

    SHIFT   moves b0 to the stack
    LEFT    makes s1 a dependent of s0, and removes s1
    RIGHT   makes s0 a dependent of s1, and removes s0

Chapter 1 writes these on Python lists. Here a word is a number, a state is a row of the array
`states`, and the buffer runs from the state's `next` word to `end`. `@kernel` compiles a function.
"""

from hw4.maxent.templates import NO_WORD, ROOT
from hw4.parsing.places import PLACES as PLACES  # what a context can see of a state
from hw4.parsing.states import FLOOR, START, States, attach_s0_to_s1, attach_s1_to_s0, push, top_two
from hw4.system.jit import int64, kernel

SHIFT, LEFT, RIGHT = range(3)
ACTIONS = ("SHIFT", "LEFT", "RIGHT")


@kernel
def is_word(held: int) -> bool:
    """Whether a place holds a word, and not ROOT or nothing."""
    return held >= 0


@kernel
def begin(states: States, first: int) -> None:
    """Make START the state with ROOT on the stack and the words from `first` in the buffer."""
    push(states, int64(FLOOR), int64(NO_WORD), int64(FLOOR))
    push(states, int64(FLOOR), int64(ROOT), int64(START))
    states[FLOOR].next = states[START].next = first
    states[START].score = 0


@kernel
def is_legal(states: States, state: int, action: int, end: int) -> bool:
    """Whether the action is allowed. ROOT takes its one dependent last, so a parse is a tree."""
    s1, _ = top_two(states, state)
    buffer_empty = states[state].next == end
    if action == SHIFT:
        return not buffer_empty
    if action == LEFT:
        return is_word(s1)
    return is_word(s1) or bool(s1 == ROOT and buffer_empty)


@kernel
def apply(states: States, state: int, action: int, new: int) -> None:
    """Write to row `new` the state that a legal action leads to."""
    b0 = int64(states[state].next)
    if action == SHIFT:
        push(states, state, b0, new)
    elif action == LEFT:
        attach_s1_to_s0(states, state, new)
    else:
        attach_s0_to_s1(states, state, new)
    states[new].next = b0 + 1 if action == SHIFT else b0
    states[new].previous, states[new].action = state, action


@kernel
def arc(states: States, state: int) -> tuple[int, int]:
    """The head and the dependent that the LEFT or RIGHT leading to `state` joined."""
    s1, s0 = top_two(states, int64(states[state].previous))
    return (s0, s1) if states[state].action == LEFT else (s1, s0)
