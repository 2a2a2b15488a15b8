import numpy as np
import pytest

from hw4.corpora.corpus import Corpus


@pytest.fixture(scope="session")
def random_trees():
    """Any trees at all: most have arcs that cross. No two words of a sentence share a label."""
    random, trees = np.random.default_rng(0), []
    for length in random.integers(1, 12, 300):
        order, heads = random.permutation(length), [0] * length
        for place, word in enumerate(order[1:], 1):
            heads[word] = int(random.choice(order[:place])) + 1
        trees.append(heads)
    names = [[f"w{word}" for word in range(len(tree))] for tree in trees]
    return Corpus.of(names, trees, label=names, xpos=names)


@pytest.fixture(scope="session")
def are_trees():
    def check(corpus):
        for sentence in corpus:
            heads = np.append(0, sentence.heads)
            above = heads
            for _ in range(sentence.size.bit_length()):
                above = above[above]
            if above.any() or (sentence.heads == 0).sum() != 1:
                return False
        return True

    return check
