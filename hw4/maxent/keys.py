"""A 64-bit name, or key, for each predicate: the sum of its atoms' scrambled values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hw4.system.arrays import Ints
from hw4.system.jit import kernel


class Plan(NamedTuple):
    """Templates as arrays. Key 0 is the bias, then come the atoms, then sums of two keys."""

    atoms: Ints  # (place, column) pairs; a number has column -1
    sums: Ints
    outputs: Ints  # the key of each template

    @classmethod
    def of(cls, templates: Sequence[list[str]], locate: Callable[[str], tuple[int, int]]) -> "Plan":
        """The plan for these lists of atoms, in which templates that begin alike share a sum."""
        joined = [tuple(sorted(parts)) for parts in templates]
        atoms = sorted({atom for parts in joined for atom in parts})
        keys = {parts: key for key, parts in enumerate([(), *((atom,) for atom in atoms)])}
        sums = []
        for start in (parts[:end] for parts in joined for end in range(2, len(parts) + 1)):
            if start not in keys:
                sums.append((keys[start[:-1]], keys[start[-1:]]))
                keys[start] = len(keys)
        return cls(
            np.array([locate(atom) for atom in atoms], np.int32).reshape(-1, 2),
            np.array(sums, np.uint32).reshape(-1, 2),
            np.array([keys[parts] for parts in joined], np.uint32),
        )


def key_space(plan: Plan) -> Ints:
    """An array for `fill_keys` to fill."""
    return np.zeros(1 + len(plan.atoms) + len(plan.sums), np.uint64)


@kernel
def fill_keys(plan: Plan, table: Ints, places: Ints, keys: Ints) -> None:
    """Make `keys[plan.outputs[t]]` a 64-bit name for template t's predicate in one event."""
    # Unsigned indices spare a test for a negative one; separate loops use vector instructions.
    atoms, sums = keys[1 : 1 + len(plan.atoms)], keys[1 + len(plan.atoms) :]
    for atom in range(len(atoms)):
        held, column = places[np.uint32(plan.atoms[atom, 0])], plan.atoms[atom, 1]
        atoms[atom] = held if column < 0 else table[held, np.uint32(column)]
    for atom in range(len(atoms)):
        # Odd multipliers and shifts are one-to-one, and leave no pattern for the sums to repeat.
        key = (np.uint64(atom + 1 << 32) + atoms[atom]) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
        atoms[atom] = key ^ key >> np.uint64(32)
    for index in range(len(plan.sums)):
        sums[index] = keys[plan.sums[index, 0]] + keys[plan.sums[index, 1]]


@kernel
def fill_all_keys(plan: Plan, table: Ints, places: Ints, keys: Ints, all_keys: Ints) -> None:
    """Make `all_keys[t, i]` the key of template t in event i."""
    for event in range(len(places)):
        fill_keys(plan, table, places[event], keys)
        for template in range(len(plan.outputs)):
            all_keys[template, event] = keys[plan.outputs[template]]
