"""The transition system and its oracle, against derivations on paper and a stack of plain lists."""

from itertools import combinations, product

import numpy as np
import pytest

from hw4 import assignment, oracle, transitions
from hw4.corpus import Corpus
from hw4.features import NO_WORD, ROOT, Context
from hw4.transitions import ACTIONS, LEFT, PLACES, RIGHT, SHIFT, START, STATE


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
    events = oracle.events(corpus, Context.of(assignment.TEMPLATES, PLACES, corpus))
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
    events = oracle.events(corpus, Context.of(["bias"], PLACES, corpus))
    assert events.sentence_ids.tolist() == [0, 0, 0, 0, 3, 3]


def plain_places(stack, buffer, arcs):
    expected = {f"b{n}": word for n, word in enumerate([*buffer, *[NO_WORD] * 4][:4])}
    expected |= {f"s{n}": word for n, word in enumerate([*stack[::-1], *[NO_WORD] * 4][:4])}
    for node in "s0", "s1":
        if (word := expected[node]) != ROOT:
            lefts = sorted(child for head, child in arcs if head == word > child)
            rights = sorted((child for head, child in arcs if head == word < child), reverse=True)
            expected |= {f"{node}_lefts": len(lefts), f"{node}_rights": len(rights)}
            for side, children in ("l", lefts), ("r", rights):
                expected[node + side], expected[f"{node}{side}2"], *_ = *children, NO_WORD, NO_WORD
    return expected


@pytest.mark.parametrize("seed", range(20))
def test_any_legal_moves_do_what_a_plain_stack_does(seed):
    random = np.random.default_rng(seed)
    first, end = 5, 6 + seed
    states = np.zeros(START + 1 + 2 * (end - first), STATE)
    names = PLACES.words + PLACES.numbers
    places = np.zeros(len(names), np.int32)
    stack, buffer, arcs = [ROOT], list(range(first, end)), []
    transitions.begin(states, first)
    for state in range(START, len(states)):
        transitions.fill_places(states, state, end, places)
        expected = plain_places(stack, buffer, arcs)
        assert {name: places[names.index(name)] for name in expected} == expected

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
