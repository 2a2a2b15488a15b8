"""Numbers and treebank text as Markdown that JupyterLab, a git host and the report read alike."""

import math
import re
import string
import unicodedata
from collections.abc import Iterable
from numbers import Real

from hw4.scores import Estimate

MISSING = "–"

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Control characters cannot stand in XML or in one line of Markdown; Unicode has a picture of each.
_PICTURES = {code: 0x2400 + code for code in range(0x20)} | {0xFFFE: 0xFFFD, 0xFFFF: 0xFFFD}


class Markdown(str):
    """A table's cell or heading that is Markdown rather than text: `Markdown("$-\\log L$")`."""


def printable(value: object) -> str:
    """The value as one line that any document can hold."""
    return str(value).translate(_PICTURES)


def isolated(word: str) -> str:
    """The word, fenced off if it is written from right to left, so that its neighbours stay put."""
    right_to_left = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in word)
    return f"\u2068{word}\u2069" if right_to_left else word


def text(value: object) -> Markdown:
    """Markdown that reads exactly as `value` does, whatever characters it has."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", isolated(printable(value)))
    escaped = re.sub(r"[^\S ]", lambda space: f"&#{ord(space[0])};", escaped)
    # JupyterLab finds dollars after the backslashes are gone, but not across elements.
    return Markdown(escaped.replace(r"\$", r"<span>\$</span>"))


def code(value: object) -> Markdown:
    """Like `text`, in typewriter type: for a word, tag or template named in a sentence."""
    return Markdown(f"<code>{text(value)}</code>")


def decimals_for(values: Iterable[float]) -> int:
    """The decimals that give the largest value three significant digits; none for whole numbers."""
    sizes = [abs(value) for value in values if math.isfinite(value)]
    if all(size == int(size) for size in sizes):
        return 0
    return max(1, 2 - math.floor(math.log10(max(sizes))))


def number(value: float, digits: int | None = None, *, signed: bool = False) -> str:
    """A number as it is printed: 25,540 or −0.863 or 1.2 × 10⁻⁷. `digits` counts decimals."""
    if math.isnan(value):
        return MISSING
    if digits is None and 0 < abs(value) < 1e-4:
        mantissa, exponent = f"{value:.1e}".split("e")
        power = str(int(exponent)).translate(_SUPERSCRIPTS)
        return f"{number(float(mantissa), 1, signed=signed)} × 10{power}"
    digits = decimals_for([value]) if digits is None else digits
    sign = "+" if signed and round(value, digits) else ""
    return f"{value:{sign}z,.{digits}f}".replace("-", "−").replace("inf", "∞")


def count(amount: int, noun: str) -> str:
    """So many of a thing: 1 sentence, or 2,001 sentences."""
    return f"{amount:,.0f} {noun}{'' if amount == 1 else 's'}"


def label(value: object) -> str:
    """A name, or a setting with no more digits than it has: 0.01 or 1,000."""
    if isinstance(value, Real) and not isinstance(value, bool):
        decimals = f"{float(value):.10f}".rstrip("0").partition(".")[2]
        return number(float(value), len(decimals) if len(decimals) <= 5 else None)
    return value if isinstance(value, str) else str(value)


def points(value: float | Estimate, digits: int = 1, *, signed: bool = False) -> str:
    """A fraction in hundredths: 64.9, or 64.9 (64.0–65.8), or +0.8 (+0.4 to +1.2) when signed."""
    if not isinstance(value, Estimate):
        return number(100 * value, digits, signed=signed)
    if math.isnan(value.value):
        return MISSING
    middle, low, high = (
        points(part, digits, signed=signed) for part in (value.value, value.low, value.high)
    )
    return f"{middle} ({low} to {high})" if signed or value.low < 0 else f"{middle} ({low}–{high})"


def percent(value: float | Estimate, digits: int = 1) -> str:
    """A fraction as 64.9%. An estimate gives its value alone; `points` gives its interval too."""
    fraction = value.value if isinstance(value, Estimate) else value
    return MISSING if math.isnan(fraction) else f"{points(fraction, digits)}%"


def verdict(gain: Estimate) -> str:
    """What a paired comparison shows, to follow "is" or "does": "better by 0.8 points"."""
    if math.isnan(gain.value):
        return "not measurable"
    if gain.low <= 0 <= gain.high:
        return "not clearly different"
    size = points(abs(gain.value), 2 if abs(gain.value) < 0.0005 else 1)
    return f"{'better' if gain.low > 0 else 'worse'} by {size} points"
