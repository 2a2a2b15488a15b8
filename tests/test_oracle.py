"""The transition system and its oracle, against derivations on paper and a stack of plain lists."""

from itertools import combinations, product

import numpy as np
import pytest

from hw4 import assignment, oracle, transitions
from hw4.corpora.corpus import Corpus
from hw4.maxent.templates import NO_WORD, ROOT, Extractor
from hw4.parsing.places import fill_places
from hw4.parsing.states import START, STATE
from hw4.transitions import ACTIONS, LEFT, PLACES, RIGHT, SHIFT


def corpus_of(trees):
    return Corpus.of([["word"] * len(heads) for heads in trees], trees)


def derivations(trees):
    corpus = corpus_of(trees)
    return np.split(oracle.derivations(corpus), 2 * corpus.offsets[1:-1])


def heads_from(actions):
    stack, heads = [0], []
    for action in actions:
        if action == SHIFT:
            heads.append(None)
            stack.append(len(heads))
        else:
            dependent = stack.pop(-2 if action == LEFT else -1)
            heads[dependent - 1] = stack[-1]
    assert stack == [0]
    return heads


def is_projective_tree(heads):
    ancestors = list(heads)
    for _ in heads:
        ancestors = [word and heads[word - 1] for word in ancestors]
    spans = sorted(sorted(arc) for arc in enumerate(heads, 1))
    crossing = any(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))
    return heads.count(0) == 1 and not any(ancestors) and not crossing


def random_projective_tree(random, length):
    heads = [0] * length

    def grow(first, end, head):
        word = int(random.integers(first, end))
        heads[word] = head
        for low, high in (first, word), (word + 1, end):
            while low < high:
                cut = int(random.integers(low, high)) + 1
                grow(low, cut, word + 1)
                low = cut

    grow(0, length, 0)
    return heads


@pytest.mark.parametrize(
    ("heads", "moves"),
    [
        ([0], "SR"),
        ([2, 0], "SSLR"),
        ([0, 1, 2], "SSSRRR"),  # a word waits for its own dependents
        ([0, 1, 1], "SSRSRR"),
        ([2, 3, 0, 5, 3], "SSLSLSSLRR"),  # the dog saw a cat
    ],
)
def test_derivations_worked_on_paper(heads, moves):
    assert "".join(ACTIONS[action][0] for action in derivations([heads])[0]) == moves


def test_contexts_worked_on_paper():
    corpus = Corpus.of([["Go"], ["Dogs", "bark"]], [[0], [2, 0]], xpos=[["V"], ["N", "V"]])
    events = oracle.events(corpus, Extractor.of(assignment.TEMPLATES, PLACES, corpus))
    contexts = zip(*map(events.values, assignment.TEMPLATES[1:]), strict=True)
    assert [(" ".join(x), ACTIONS[y]) for x, y in zip(contexts, events.outcomes, strict=True)] == [
        ("⟨none⟩ ⟨none⟩ ⟨root⟩ ⟨root⟩ Go V", "SHIFT"),
        ("⟨root⟩ ⟨root⟩ Go V ⟨none⟩ ⟨none⟩", "RIGHT"),
        ("⟨none⟩ ⟨none⟩ ⟨root⟩ ⟨root⟩ Dogs N", "SHIFT"),
        ("⟨root⟩ ⟨root⟩ Dogs N bark V", "SHIFT"),
        ("Dogs N bark V ⟨none⟩ ⟨none⟩", "LEFT"),
        ("⟨root⟩ ⟨root⟩ bark V ⟨none⟩ ⟨none⟩", "RIGHT"),
    ]


def test_the_oracle_rebuilds_random_projective_trees():
    random = np.random.default_rng(0)
    trees = [random_projective_tree(random, length) for length in random.integers(1, 60, 300)]
    assert [heads_from(actions) for actions in derivations(trees)] == trees


@pytest.mark.parametrize(("length", "count"), [(1, 1), (2, 2), (3, 7), (4, 30), (5, 143)])
def test_of_all_choices_of_heads_just_the_projective_trees_have_a_derivation(length, count):
    choices = list(product(range(length + 1), repeat=length))
    found = oracle.has_derivation(corpus_of(choices))
    assert found.tolist() == list(map(is_projective_tree, choices))
    assert found.sum() == count


def test_a_sentence_with_no_derivation_gives_no_events():
    corpus = corpus_of([[2, 0], [3, 4, 0, 3], [0, 0], [0]])
    events = oracle.events(corpus, Extractor.of(["bias"], PLACES, corpus))
    assert events.sentence_ids.tolist() == [0, 0, 0, 0, 3, 3]


def plain_places(stack, buffer, arcs, words):
    """Every place, from its definition."""

    def outwards_in(word, side):
        found = [
            child for head, child in arcs if head == word >= 0 and (child < word) == (side == "l")
        ]
        return sorted(found, reverse=side == "r")

    def phrase(word):
        return [word, *(w for head, child in arcs if head == word for w in phrase(child))]

    def at(row, n):
        return row[n] if -len(row) <= n < len(row) else NO_WORD

    def band(count):
        return [*range(6), 6, 6, *[7] * 4, *[8] * 8, 9][min(count, 20)]

    found = {f"b{n}": at(buffer, n) for n in range(4)} | {
        f"s{n}": at(stack, -1 - n) for n in range(4)
    }
    for node, (side, name) in product(["s0", "s1", "s2"], [("l", "lefts"), ("r", "rights")]):
        children = outwards_in(found[node], side)
        found |= {node + side + part: at(children, n) for part, n in [("", 0), ("2", 1), ("i", -1)]}
        found[node + 2 * side] = at(outwards_in(at(children, 0), side), 0)
        found[f"{node}_{name}"] = len(children)
    for node in "s0", "s1":
        word = found[node]
        near = {
            "first": min(phrase(word)),
            "last": max(phrase(word)),
            "prev": word - 1,
            "next": word + 1,
        }
        found |= {
            node + part: w if {word, w} <= set(words) else NO_WORD for part, w in near.items()
        }
    s0, s1 = found["s0"], found["s1"]
    found["distance"] = band(s0 - s1) if s1 >= 0 else 0
    found["gap"] = band(words.stop - len(buffer) - s0) if s0 >= 0 else 0
    return found | {"remaining": band(len(buffer))}


@pytest.mark.parametrize("seed", range(20))
def test_any_legal_moves_do_what_a_plain_stack_does(seed):
    random = np.random.default_rng(seed)
    first, end = 5, 6 + 2 * seed
    states = np.zeros(START + 1 + 2 * (end - first), STATE)
    names = PLACES.words + PLACES.numbers
    places = np.zeros(len(names), np.int32)
    stack, buffer, arcs = [ROOT], list(range(first, end)), []
    transitions.begin(states, first)
    for state in range(START, len(states)):
        if state < len(states) - 1:  # nothing is asked of the final state
            fill_places(states, state, end, places)
            expected = plain_places(stack, buffer, arcs, range(first, end))
            assert dict(zip(names, places, strict=True)) == {name: expected[name] for name in names}

        legal = [SHIFT] if buffer else []
        legal += [LEFT, RIGHT] if len(stack) > 2 else [RIGHT] * (len(stack) == 2 and not buffer)
        assert [a for a in range(3) if transitions.is_legal(states, state, a, end)] == legal
        if not legal:
            break
        action = int(random.choice(legal))
        transitions.apply(states, state, action, state + 1)
        if action == SHIFT:
            stack.append(buffer.pop(0))
        else:
            dependent = stack.pop(-2 if action == LEFT else -1)
            arcs.append((stack[-1], dependent))
            assert transitions.arc(states, state + 1) == arcs[-1]
    assert (stack, buffer, len(arcs)) == ([ROOT], [], end - first)
