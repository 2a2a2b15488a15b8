"""The templates of the `fast` and `best` models, chosen on held-out English data.

Their places are listed by `transitions`, `tagger`, `labeller` and `arbiter`, and their columns by
`spelling` and `lexicon`. "coarse" is UPOS and "base" the lemma, or else XPOS and the word.
Those that read vectors are used only with an encoder.
"""

from collections.abc import Sequence

from hw4.corpora.corpus import Corpus
from hw4.maxent.templates import is_vector


def usable(templates: Sequence[str], corpus: Corpus) -> tuple[str, ...]:
    """The templates, less those that read vectors if the corpus has none."""
    return tuple(each for each in templates if corpus.vectors is not None or not is_vector(each))


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split())


SPELLING_AND_NEIGHBOURS = _listed(
    # the word
    "bias this.known this.shape+this.style this.suffix1 this.suffix2 this.suffix3 this.suffix4 "
    "this.suffix5 this.prefix1 this.prefix2 this.prefix3 this.prefix4 this.suffix2+this.shape "
    # the tags before it
    "prev_tag prev_tag+prev2_tag prev_tag+this.known prev_tag+this.suffix2 prev_tag+this.shape "
    "prev2_tag+prev.known "
    # the words around it
    "prev.known prev2.known next.known next2.known prev.known+this.known this.known+next.known "
    "prev.suffix3 next.suffix3 prev.shape+this.shape+next.shape "
)

LEXICON = _listed(
    # the word's own entry
    "this.options this.usual this.ranking this.stem this.usual_lower+this.shape "
    "this.usual+this.usual_lower+this.style this.casing+this.shape+this.style "
    "this.ranking+this.shape+this.style prev_tag+this.options prev.known+this.options "
    "next.known+this.options "
    # the entries around it, which stand in for the tags still to come
    "next.options next2.options prev_tag+next.options next.usual+next2.usual "
    "this.options+next.usual this.known+next.usual this.options+prev_tag+next.usual "
    "this.known+next.usual+next2.usual this.casing+this.shape+next.casing+next.shape "
    "prev.casing+prev.shape+this.casing+this.shape this.ranking+next.ranking "
)

TAGGER = (*SPELLING_AND_NEIGHBOURS, *LEXICON, "this.vector")

FEATURES = _listed(
    # the word
    "bias this_tag this.known this.known+this_tag this.suffix1+this_tag this.suffix2+this_tag "
    "this.suffix3 this.suffix4 this.suffix5 this.prefix2 this.prefix3 this.shape+this_tag "
    "this.bundle this.bundle2 this.stem this.vector "
    # the words before it, which may govern it or agree with it
    "before before+this.suffix1 prev.known prev2.known prev.known+this.suffix2 prev.suffix2 "
    "prev_tag+prev2_tag+this_tag prev2.bundle prev.known+this.known "
    # and those after it
    "next.known next.bundle next.suffix2+next_tag next_tag+next2_tag+this_tag next2.bundle "
    "next.suffix1+this.suffix1 "
)

LEMMAS = _listed(
    "bias this_tag feats feats+this.suffix2 this.suffix1+this_tag this.suffix2+this_tag "
    "this.suffix3+this_tag this.suffix3 this.suffix4 this.suffix5 this.prefix2 this.prefix3 "
    "this.shape+this.style+this_tag this.casing+this.shape this.stem this.vector "
)

WORDS_AND_TAGS = _listed(
    # each word alone
    "bias s1.tag b0.base b0.tag b0.base+b0.tag b1.base b1.tag s2.tag s2.base s0.suffix3+s0.tag "
    "s1.suffix3+s1.tag s0.shape+s0.tag s1.shape+s1.tag b0.shape "
    # pairs
    "s0.base+s1.base s0.shape+s1.shape+s0.coarse+s1.coarse s0.base+b0.base s0.base+b0.tag "
    "s0.tag+b0.base s1.tag+b0.base s1.base+b0.base "
    # longer runs of the stack and the buffer
    "s1.tag+s0.base+b0.tag s1.base+s0.tag+b0.tag s1.tag+s0.tag+b0.base "
    "s1.coarse+s0.coarse+b0.coarse s0.tag+b0.tag+b1.tag s0.base+b0.tag+b1.tag "
    "s0.tag+b0.base+b1.tag s0.coarse+b0.tag+b1.base b0.tag+b1.tag+b2.tag "
    "s1.coarse+s0.coarse+b0.coarse+b1.coarse s0.coarse+b0.coarse+b1.coarse+b2.coarse "
    "b0.coarse+b1.coarse+b2.coarse+b3.coarse s2.coarse+s1.coarse+s0.coarse+b0.coarse "
    "s3.coarse+s2.coarse+s1.coarse+s0.coarse "
)

DEPENDENTS = _listed(
    # the outermost one on each side
    "s1.tag+s0.tag+s1l.tag s1.coarse+s0.coarse+s0r.base s1.coarse+s0.coarse+s1r.base "
    "s1.coarse+s0.base+s0l.base s1.base+s0.coarse+s0l.tag s1.coarse+s0.base+s1r.tag "
    "s0.base+s1l.base s1.base+s0.coarse+s0r.base "
    # two at once
    "s0.tag+s0l.tag+s0l2.tag s0.tag+s0r.tag+s0r2.tag s1.tag+s1l.tag+s1l2.tag "
    "s1.coarse+s0.coarse+s0l.coarse+s0l2.coarse s1.coarse+s0.coarse+s1l.coarse+s1l2.coarse "
    "s1.coarse+s0.coarse+s0l2.base s1.coarse+s0.coarse+s0r2.base s1.coarse+s0.coarse+s1l2.base "
    "s1.coarse+s0.coarse+s0l.tag+s1l.tag s1.coarse+s0.coarse+s0r.tag+s1r.tag s0l.base+s1l.base "
    "s0r.base+s1r.base s0l.base+s1rr.coarse+s1r.coarse "
    "s1.coarse+s0.coarse+s0l.coarse+s1r.coarse "
    # with the buffer, or deeper in the stack
    "s0.coarse+s0l.tag+b0.tag s0.coarse+s0r.tag+b0.tag s0.coarse+s0l.base+b0.base "
    "s0.coarse+s0r.base+b0.tag s2.coarse+s1.coarse+s0l.base s2.base+s0l.base "
    "s2.coarse+s1l.base+s0.coarse s2.coarse+s1r.base+s0.coarse "
    "s2.coarse+s2l.tag+s1.coarse+s0.coarse "
    # the innermost ones, and the dependents of dependents
    "s0.tag+s0li.tag+s1.coarse s0.tag+s0ri.tag+s1.coarse s0.coarse+s0l.coarse+s0ll.tag "
)

SURROUNDINGS = _listed(
    # the ends of each phrase, and its head's neighbours
    "s0first.base+s1.coarse+s0.coarse s1last.base+s1.coarse+s0.coarse "
    "s0last.base+s0.coarse+b0.tag s1first.base+s1.coarse+s0.coarse "
    "s1last.tag+s0first.tag+s1.coarse+s0.coarse s1last.base+s0first.base "
    "s0last.tag+b0.tag+s1.coarse s1prev.coarse+s1.coarse+s0.coarse+s0next.coarse "
    "s1prev.tag+s1.tag+s0prev.tag+s0.tag s1.tag+s1next.tag+s0.tag+s0next.tag "
    # distances, and numbers of dependents
    "distance+s0.base distance+s1.base remaining+b0.base+s2.coarse+s1.coarse "
    "s0.tag+s0_lefts+s0_rights s1.tag+s1_lefts+s1_rights s0.base+s0_lefts s0.base+s0_rights "
    "s1.base+s1_lefts s1.base+s1_rights "
)

MORPHOLOGY = _listed(
    "s0.feats+s1.feats s0.feats+s0.coarse+s1.coarse s1.feats+s0.coarse+s1.coarse s0.feats+b0.feats "
)

VECTORS = ("s0.vector", "s1.vector", "b0.vector")
JOINED_VECTORS = ("s0.vector+s1.coarse", "s1.vector+s0.coarse", "b0.vector+s0.coarse")

PARSER = WORDS_AND_TAGS + DEPENDENTS + SURROUNDINGS + MORPHOLOGY

LABELLER = _listed(
    # the word and its head
    "bias this.base+side this.tag+side head.base+side this.tag+head.tag+side "
    "this.base+head.tag+side this.tag+head.base+side this.base+head.base "
    "this.coarse+head.coarse+side+distance this.suffix3+this.coarse+side "
    "this.shape+this.coarse+head.shape+head.coarse+side "
    "this.coarse+head.coarse+side this.suffix2+side this.lower+side head.suffix3+this.tag+side "
    # its dependents
    "this.tag+first.tag+head.coarse+side this.coarse+first.base+head.coarse+side "
    "this.coarse+first.base+head.base this.base+first.base "
    "this.coarse+first.tag+second.tag+side this.coarse+second.base+head.coarse "
    "this.coarse+last.tag+head.coarse+side this.base+size+side this.tag+size+head.coarse+side "
    # the rest of its head's family
    "this.coarse+head.coarse+elder.tag+side this.coarse+head.coarse+younger.tag+side "
    "this.coarse+head.coarse+elder.base+side this.coarse+head.tag+younger.base+side "
    "this.coarse+head.coarse+elder.coarse+younger.coarse+side this.base+younger.tag+head.tag "
    "this.coarse+head.base+younger.coarse+younger_first.coarse+side "
    "this.coarse+head.base+elder.coarse+elder_first.coarse+side "
    "this.coarse+head.coarse+grand.coarse+side "
    "this.coarse+head.tag+head_first.tag+head_second.tag+side "
    "this.coarse+head.tag+head_second.base+side this.coarse+head.coarse+head_first.base+side "
    "this.coarse+head.coarse+head_last.coarse+side "
    # its neighbours
    "prev.tag+this.tag+next.tag prev.base+this.tag next.base+this.tag "
    # their features and vectors
    "this.feats+head.coarse+side head.feats+this.coarse+side this.feats+head.feats "
    "this.feats+first.base+side this.vector head.vector "
)

ARBITER = _listed(
    # the votes
    "share fine_share winner+share vote1+vote2+vote3 share+this.coarse "
    "share+this.coarse+head.coarse+side vote1 vote2 vote3 vote1+this.coarse vote2+this.coarse "
    "vote3+this.coarse vote1+side+head.coarse vote2+side+head.coarse vote3+side+head.coarse "
    "vote1+distance+side vote2+distance+side vote3+distance+side "
    # the arc
    "this.tag+head.tag+distance+side this.coarse+head.coarse+distance+side "
    "this.base+head.coarse+side this.coarse+head.base+side this.base+head.base "
    "this.shape+head.shape+this.coarse+head.coarse+side this.suffix3+head.suffix3+first.coarse "
    "this.coarse+head.coarse+rivals+side+first.coarse "
    "this.coarse+head.coarse+marks+side+first.coarse "
    "prev.tag+this.coarse+head.coarse+head_prev.tag "
    "prev.tag+this.coarse+head.coarse+head_next.tag "
    "next.tag+this.coarse+head.coarse+head_prev.tag "
    "next.tag+this.coarse+head.coarse+head_next.tag "
    # the families at both its ends
    "first.base+head.base first.base+head.tag+this.coarse+side "
    "first.base+this.base+head.coarse first.base+head.coarse+distance+side "
    "this.tag+head.tag+grand.coarse+side this.coarse+head.coarse+sibling.coarse+side "
    "this.tag+head.tag+sibling.tag+side first.base+sibling_first.base+head.coarse "
    "first.base+head_first.base+this.coarse+head.coarse "
    "first.tag+head_first.tag+this.coarse+head.coarse+side "
    "second.tag+head_second.tag+this.tag+head.tag "
    "first.tag+second.tag+this.coarse+head.coarse+side "
    "head_first.tag+head_second.tag+this.coarse+head.coarse+side "
    "last.tag+head_last.tag+this.coarse+head.coarse this.base+sibling.coarse+head.coarse+side "
    "this.base+head_last.base+head.coarse this.base+head_first.base+grand.coarse "
    "grand.base+first.base+head.coarse "
    # agreement
    "this.feats+head.feats+side "
)
