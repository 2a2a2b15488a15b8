"""The fonts that Typst sets the PDF and the figures' previews in."""

from functools import cache
from pathlib import Path

import matplotlib
import typst
from fontTools import unicodedata
from matplotlib.ft2font import FT2Font

_SHARED = ("Zyyy", "Zinh", "Zzzz")  # signs, accents and unassigned codes are of no one script


@cache
def available() -> typst.Fonts:
    """Typst's own for text and maths, Matplotlib's for figures, and this computer's."""
    return typst.Fonts(font_paths=[Path(matplotlib.get_data_path(), "fonts", "ttf")])


def warning(text: str) -> str:
    """Which of the text's scripts no font covers, if any. Typst prints boxes, and says nothing."""
    missing = {ord(letter) for letter in set(text) if unicodedata.script(letter) not in _SHARED}
    for path in dict.fromkeys(font.path for font in available().fonts() if font.path):
        if missing and "LastResort" not in path:  # which draws a box for every letter
            missing -= FT2Font(path).get_charmap().keys()
    scripts = sorted({unicodedata.script_name(unicodedata.script(chr(code))) for code in missing})
    advice = (
        "letters, so they print as boxes in the PDF. Install a Noto font for them, and rebuild."
    )
    return f"No font on this computer has these {' and '.join(scripts)} {advice}" if scripts else ""
