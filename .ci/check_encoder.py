"""Check on a few hundred sentences that a real encoder raises LAS, and that chapter 8 runs.

The first argument is a folder to work in. A second names another encoder, such as a local copy.
"""

import json
import sys
from pathlib import Path

import hw4
from hw4 import treebanks
from hw4.beyond import presets
from hw4.report.build import build
from hw4.report.settings import NOTEBOOKS

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
ANY_LANGUAGE = "FacebookAI/xlm-roberta-base"  # for twt, which stands in when EWT is absent
CHAPTER = NOTEBOOKS / "08-vectors.ipynb"
SENTENCES = 400
LEAST_GAIN = 0.05  # both gain ten points or more


def main(folder: Path, encoder: str | None = None) -> None:
    treebank = treebanks.load()
    encoder = encoder or (ENGLISH if treebank.english else ANY_LANGUAGE)
    train, dev = (
        each[:: len(each) // SENTENCES][:SENTENCES] for each in (treebank.train, treebank.dev)
    )
    scores = []
    for each in None, encoder:
        hw4.save(presets.train(train, "fast", encoder=each), folder / "model.hw4")
        scores.append(hw4.evaluate(dev, hw4.parse(hw4.load(folder / "model.hw4"), dev))["las"])
    print(
        f"LAS on {treebank.name}: {scores[0]:.1%} without {encoder}, and {scores[1]:.1%} with it."
    )
    if scores[1] < scores[0] + LEAST_GAIN:
        sys.exit(f"The encoder should gain at least {100 * LEAST_GAIN:.0f} points.")

    sample = folder / "sample.conllu"
    hw4.write(train, sample)
    pdf = build(str(sample), folder / "vectors", encoder=encoder, notebooks=[CHAPTER])
    if "encoder" not in json.loads(pdf.with_name("results.json").read_bytes()):
        sys.exit(f"{CHAPTER.name} recorded nothing about the encoder.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
