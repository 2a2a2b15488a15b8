from itertools import product

import pytest

from hw4.beyond.text.segmenter import train
from hw4.corpora import conllu


def written_out(*sentences):
    """Sentences in which "~" joins two tokens, "=" precedes a token's words and "_" is a space."""
    lines = []
    for sentence in sentences:
        number = 0
        for chunk in sentence.split():
            tokens = chunk.replace("_", " ").split("~")
            for index, token in enumerate(tokens, 1):
                form, *words = token.split("=")
                node = f"{number + 1}-{number + len(words)}" if words else number + 1
                misc = "SpaceAfter=No" if index < len(tokens) else "_"
                lines.append(f"{node}\t{form}" + "\t_" * 7 + f"\t{misc}")
                lines += [f"{n}\t{word}" + "\t_" * 8 for n, word in enumerate(words, number + 1)]
                number += len(words) or 1
        lines.append("")
    return conllu.loads("\n".join(lines))


@pytest.fixture(scope="session")
def treebank():
    return written_out


@pytest.fixture(scope="session")
def invented():
    parts = ["Ana", "Dr. Bo~,", "Cy's=Cy='s"], ["ve", "da"], ["dél=dé=el", "un"], ["río_sur", "sol"]
    return train(written_out(*[" ".join(choice) + "~." for choice in product(*parts)] * 4))


@pytest.fixture(scope="session")
def english(ewt):
    return train(ewt.train)


@pytest.fixture(scope="session")
def cut():
    """Each sentence's words, joined by spaces."""
    return lambda model, text, mode="text": [
        " ".join(sentence.column("form").strings()) for sentence in model.segment(text, mode)
    ]
