import pytest

import hw4
from hw4 import oracle
from hw4.transitions import ACTIONS


def heads_built(why):
    """Each word's head by name, where a later row overrules an earlier one."""
    arcs = [arc.split(" → ") for arc in why.moves["new arc"] if arc]
    return {dependent: head for head, dependent in arcs}


@pytest.mark.parametrize(
    ("preset", "corrections"), [("fast", {"RESTORE"}), ("best", {"OUTVOTE", "RESTORE"})]
)
def test_the_steps_build_the_tree_that_is_drawn(twt, preset, corrections):
    model, met = hw4.train(twt.train[:150], preset), set()
    for number, gold in enumerate(twt.train[100:200]):
        keep_tags = number % 2 == 0
        sentence = hw4.parse(model, gold, keep_tags)
        words = list(sentence.column("word").strings())
        if len(set(words)) < len(words):
            continue
        why = hw4.explain(model, gold, keep_tags)
        heads = [["ROOT", *words][head] for head in sentence.heads]
        assert heads_built(why) == dict(zip(words, heads, strict=True))
        late = why.moves[2 * len(words) :]
        assert late[list(ACTIONS)].isna().all(axis=None)
        assert all(why.features(step).empty for step in late.index[:1])
        met |= set(late["action"])
    assert met == corrections


@pytest.mark.parametrize("keep_tags", [False, True])
def test_the_moves_are_the_parsers_own_when_it_reads_features(twt, keep_tags):
    train = twt.train[:150]
    model = hw4.train(train[oracle.has_derivation(train)], "fast")  # so no arc is ever restored
    assert model.morphology.telling
    for sentence in twt.dev[:40]:
        assert len(hw4.explain(model, sentence, keep_tags).moves) == 2 * sentence.size
