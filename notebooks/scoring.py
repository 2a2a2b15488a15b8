"""The final scores and the pair of sentences on which chapters 7 and 8 both try their models."""

import io

import pandas as pd
from udtools import udeval

from hw4 import scores
from hw4.beyond.text.surface import raw_text
from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus

# Each measure, with the column that a treebank must have for it.
NEEDS = {"UPOS": "upos", "XPOS": "xpos", "UFeats": "feats", "lemmas": "lemma"}
NEEDS |= {"UAS": "form", "LAS": "label"}


def final_scores(model, treebank, final):
    """A row for each input: the words, their gold tags too, and on EWT the raw text."""
    measures = [name for name, has in NEEDS.items() if treebank.train.has(has) and final.has(has)]
    found = scores.evaluate(final, model.parse(final))
    rows = {"words": {name: found[name.lower()] for name in measures}}
    found = scores.evaluate(final, model.parse(final, keep_tags=final.has("tag")))
    rows["gold tags"] = {name: found[name.lower()] for name in measures if name in ("UAS", "LAS")}
    if treebank.source == "ewt":
        parsed = model.parse(model.segmenter.segment(raw_text(final)))
        texts = (conllu.dumps(each, parsed=True).decode() for each in (final, parsed))
        aligned = udeval.evaluate(*(udeval.load_conllu(io.StringIO(t), "", {}) for t in texts))
        rows["raw text"] = {name: aligned[name[0].upper() + name[1:]].f1 for name in measures}
    return pd.DataFrame.from_dict(rows, orient="index")


def published():
    """Other systems' conditions, and their scores on the test set of EWT, in per cent."""
    return pd.read_csv("published.csv", index_col=["input", "system"])


def side_by_side(ours, treebank):
    """Our systems' scores, and on EWT the published ones, grouped by input."""
    table = pd.concat(ours, names=["system", "input"]).swaplevel()
    if treebank.source == "ewt":
        table = pd.concat([table, published()[table.columns] / 100])
    return table.loc[list(table.index.unique("input"))]


def recorded(rows):
    """Final scores under their keys in results.json, with None for what cannot be measured."""
    results = dict.fromkeys([*map(str.lower, NEEDS), "gold_tags_las"])
    for given, row in rows.iterrows():
        prefix = "" if given == "words" else given.replace(" ", "_") + "_"
        results |= {prefix + name.lower(): value for name, value in row.dropna().items()}
    return results


def noodles(model):
    """Where the model attaches *with chopsticks* and *with prawns*, as the end of a sentence."""
    sentences = [f"She ate the noodles with {noun} .".split() for noun in ("chopsticks", "prawns")]
    chosen = []
    for words, tree in zip(sentences, model.parse(Corpus.of(sentences)), strict=True):
        # The phrase is words 5 and 6. Treebanks differ over which of them carries its arc.
        chosen.append(["ROOT", *words][tree.heads[4] if tree.heads[5] == 5 else tree.heads[5]])
    one, other = chosen
    if one == other:
        return f"both phrases to *{one}*, so it does not tell them apart"
    verdict = "right" if chosen == ["ate", "noodles"] else "not right"
    return f"the first phrase to *{one}* and the second to *{other}*, which is {verdict}"
