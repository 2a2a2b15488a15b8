"""The places in a parser's state that templates can look at.

s0 … s3         the stack, from its top       b0 … b3         the buffer, from its front
s0l, s0r        s0's outermost dependents     s0l2, s0r2      its second outermost
s0li, s0ri      its innermost                 s0ll, s0rr      s0l's own leftmost, s0r's rightmost
s0first, s0last the ends of its phrase        s0prev, s0next  its neighbours in the sentence

s1 has the same places as s0, and s2 has s2l and s2r. Of the numbers, `distance` runs from s1 to s0,
`gap` from s0 to b0, and `remaining` from b0 to the end; `s0_lefts` counts s0's left dependents.
"""

from hw4.maxent.templates import NO_WORD, Places
from hw4.parsing.states import FLOOR, States
from hw4.system.arrays import Ints
from hw4.system.jit import int64, kernel

_PARTS = ("", "l", "l2", "li", "ll", "r", "r2", "ri", "rr", "first", "last", "prev", "next")
PLACES = Places(
    words=(
        *(node + part for node in ("s0", "s1") for part in _PARTS),
        *("s2", "s3", "b0", "b1", "b2", "b3", "s2l", "s2r"),
    ),
    numbers=("distance", "s0_lefts", "s0_rights", "s1_lefts", "s1_rights", "gap", "remaining"),
)
TOP, L, L2, LI, LL, R, R2, RI, RR, FIRST, LAST, PREV, NEXT = range(len(_PARTS))
S0, S1, S2, S3, B0, S2L, S2R = map(PLACES.words.index, ("s0", "s1", "s2", "s3", "b0", "s2l", "s2r"))
DISTANCE, S0_LEFTS, S0_RIGHTS, S1_LEFTS, S1_RIGHTS, GAP, REMAINING = range(
    len(PLACES.words), PLACES.size
)


@kernel
def band(words: int) -> int:
    """A count of words, with the larger ones grouped."""
    return words if words < 6 else 6 + (words >= 8) + (words >= 12) + (words >= 20)


@kernel
def fill_places(states: States, state: int, end: int, places: Ints) -> None:
    """Write what each of PLACES holds in this state. `end` is one past the sentence's last word."""
    s0 = states[state]
    s1 = states[s0.below]
    s2 = states[s1.below]
    first = states[FLOOR].next
    for node, at in ((s0, int64(S0)), (s1, int64(S1))):
        top, is_word = node.top, node.top >= 0
        places[at + TOP] = top
        places[at + L], places[at + R] = node.left, node.right
        places[at + L2], places[at + R2] = node.left2, node.right2
        places[at + LI], places[at + RI] = node.left_in, node.right_in
        places[at + LL], places[at + RR] = node.left_left, node.right_right
        places[at + FIRST] = states[node.below].next if is_word else NO_WORD
        places[at + LAST] = node.next - 1 if is_word else NO_WORD
        places[at + PREV] = top - 1 if top > first else NO_WORD
        places[at + NEXT] = top + 1 if is_word and top + 1 < end else NO_WORD
    places[S2], places[S3] = s2.top, states[s2.below].top
    places[S2L], places[S2R] = s2.left, s2.right
    for ahead in range(4):
        places[B0 + ahead] = s0.next + ahead if s0.next + ahead < end else NO_WORD
    places[DISTANCE] = band(s0.top - s1.top) if s1.top >= 0 else 0
    places[S0_LEFTS], places[S0_RIGHTS] = s0.n_left, s0.n_right
    places[S1_LEFTS], places[S1_RIGHTS] = s1.n_left, s1.n_right
    places[GAP] = band(s0.next - s0.top) if s0.top >= 0 else 0
    places[REMAINING] = band(end - s0.next)
