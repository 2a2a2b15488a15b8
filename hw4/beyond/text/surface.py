"""A treebank as it was written: tokens, the spaces between them, and paragraphs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeAlias, TypeVar

from hw4.corpora.conllu import comments
from hw4.corpora.corpus import Corpus
from hw4.corpora.spelling import plain

Value = TypeVar("Value")

_NODE = re.compile(r"^ *(\d+)(?:-(\d+))? *\t([^\t]*)\t(.*)", re.MULTILINE)
_PARAGRAPH = re.compile(rb"^#\s*new(par|doc)\b", re.MULTILINE)
_STOPS = ".?!。"
_COMMON_SIGNS = _STOPS + ',;:…()[]"🙂'


class Token(NamedTuple):
    """A form as written, its words, and the space after it, which may be empty."""

    form: str
    words: tuple[str, ...]
    space: str = " "


Sentence: TypeAlias = list[Token]


def raw_text(corpus: Corpus) -> str:
    """The corpus as running text: a line for each paragraph, and blank lines between them."""
    return written(sentences(corpus), paragraph_starts(corpus))[0]


def written(text: Sequence[Sentence], starts: Sequence[bool]) -> tuple[str, list[int]]:
    """The sentences as tidy text, with a paragraph at each start, and where each token begins."""
    parts, offsets, length = [], [], 0
    for sentence, is_last in zip(text, [*starts[1:], True], strict=False):
        for index, (form, _, space) in enumerate(sentence, 1):
            parts.append(form + ("\n\n" if is_last and index == len(sentence) else space))
            offsets.append(length)
            length += len(parts[-1])
    return "".join(parts), offsets


def paragraph_starts(corpus: Corpus) -> list[bool]:
    """Whether each sentence opens a paragraph or a document."""
    return [bool(_PARAGRAPH.search(block)) for block in corpus.blocks or [b""] * len(corpus)]


def sentences(corpus: Corpus) -> list[Sentence]:
    """Each sentence's tokens. If the treebank spaces them all alike, the spacing is made up."""
    forms = corpus.columns["form"].map(_single_spaced).strings().tolist()
    found = [
        list(_tokens(forms[start : start + length], block.decode(), _single_spaced(text or "")))
        for start, length, block, text in zip(
            corpus.offsets.tolist(),
            corpus.lengths.tolist(),
            corpus.blocks or [b""] * len(corpus),
            comments(corpus, "text"),
            strict=False,
        )
    ]
    if all(token.space for sentence in found for token in sentence):
        random = Random(0)
        return [_respaced(sentence, random) for sentence in found]
    return found


def with_missing_signs(text: Sequence[Sentence], random: Random) -> list[Sentence]:
    """Random strings of the treebank's words, with common punctuation that it never shows."""
    seen = plain("".join({token.form for sentence in text for token in sentence}))
    missing = [sign for sign in _COMMON_SIGNS if plain(sign) not in seen] * 10
    random.shuffle(missing)
    known = [token.form for tokens in text for token in tokens if token.form.isalnum()] or ["a"]
    made_up = []
    for sign in missing:
        forms = [*random.choices(known, k=5), sign if sign in _STOPS else "."]
        if sign not in _STOPS:
            forms.insert(random.randint(1, 4), sign)
        made_up.append(_respaced([Token(form, (form,)) for form in forms], random))
    return made_up


def run_together(text: Sequence[Sentence]) -> Sequence[Sentence]:
    """The sentences with no spaces between them, if the script has few between tokens."""
    spaces = [token.space for sentence in text for token in sentence[:-1]]
    if spaces.count("") <= 0.8 * len(spaces):
        return text
    return [[*sentence[:-1], sentence[-1]._replace(space="")] for sentence in text if sentence]


def commonest(pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """The commonest value of each key."""
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()))


def _tokens(forms: list[str], block: str, text: str) -> Iterator[Token]:
    """One sentence's tokens, spaced as its text is or, where that differs, as its lines say."""
    done = place = 0
    nodes = _NODE.findall(block) or [(number, "", "", "") for number in range(1, len(forms) + 1)]
    for first, last, form, rest in nodes:
        if int(first) > done:
            words = tuple(filter(None, forms[done : (done := int(last or first))]))
            form = _single_spaced(form) if last else "".join(words)
            glued = "SpaceAfter=No" in rest
            if text.startswith(form, place) and done < len(forms):
                glued = not text.startswith(" ", place + len(form))
            place += len(form) + (not glued)
            if form and words:
                yield Token(form, words, "" if glued else " ")


def _respaced(sentence: Sentence, random: Random) -> Sentence:
    """The tokens with each sign set against the neighbour that Unicode's categories suggest."""
    spaces = [" "] * len(sentence)
    for index, (form, _, _) in enumerate(sentence):
        category = unicodedata.category(form[0])
        if category[0] in "PS" and not (form[-1].isalnum() and form[0] not in "'’"):
            either = form[0] == '"' or category in ("Pd", "Sm", "So")
            opens = category in ("Ps", "Pi", "Sc", "Sk") or form in "¿¡"
            left = index if opens or (either and random.random() < 0.5) else index - 1
            if 0 <= left < len(sentence) - 1 and (category != "Pd" or random.random() < 0.3):
                spaces[left] = ""
    return [token._replace(space=space) for token, space in zip(sentence, spaces, strict=True)]


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
