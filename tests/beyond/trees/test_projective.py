import numpy as np

from hw4 import oracle
from hw4.beyond.trees.projective import deprojectivise, projectivise
from hw4.corpora.corpus import Corpus


def test_a_crossing_arc_is_lifted_marked_and_put_back():
    words, labels = "A talk begins on Monday about owls", "det subj root case obl case nmod"
    tree = Corpus.of([words.split()], [[2, 3, 0, 5, 3, 7, 2]], label=[labels.split()])
    lifted = projectivise(tree)
    assert lifted.heads.tolist() == [2, 3, 0, 5, 3, 7, 3]
    assert lifted.column("label").strings()[-1] == "nmod\tsubj"
    back = deprojectivise(lifted)
    assert back.heads.tolist() == tree.heads.tolist()
    assert " ".join(back.column("label").strings()) == labels


def test_any_tree_gets_a_derivation_and_one_that_had_one_is_kept(random_trees):
    had = oracle.has_derivation(random_trees)
    assert 0.1 < had.mean() < 0.5
    lifted = projectivise(random_trees)
    assert oracle.has_derivation(lifted).all()
    assert np.array_equal(lifted[had].heads, random_trees[had].heads)


def test_lowering_gives_trees_and_mostly_the_old_arcs(random_trees, are_trees):
    lifted = projectivise(random_trees)
    back, moved = deprojectivise(lifted), lifted.heads != random_trees.heads
    assert are_trees(back)
    assert np.array_equal(back.heads[~moved], random_trees.heads[~moved])
    assert np.mean(back.heads[moved] == random_trees.heads[moved]) > 0.8


def test_a_real_treebank_comes_back_nearly_whole(twt):
    single = twt.train[np.bincount(twt.train.sentence_ids, twt.train.heads == 0) == 1]
    lifted = projectivise(single)
    moved = lifted.heads != single.heads
    assert moved.sum() > 100
    assert np.mean(deprojectivise(lifted).heads[moved] == single.heads[moved]) > 0.7


def test_other_roots_hang_from_the_one_with_most_dependents():
    tree = Corpus.of([["Go", "now", "stop"]], [[0, 1, 0]], label=[["root", "advmod", "root"]])
    lifted = projectivise(tree)
    assert lifted.heads.tolist() == [0, 1, 1]
    assert list(lifted.column("label").strings()) == ["root", "advmod", "dep"]
    quoted = Corpus.of([["“", "Go", "now", "”"]], [[0, 0, 2, 0]])
    assert projectivise(quoted).heads.tolist() == [2, 0, 2, 2]
