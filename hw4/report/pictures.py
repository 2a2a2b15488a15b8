"""A figure in each form that some reader needs: SVG, PNG, narrow for a phone, and in words."""

import copy
import io
import re
import textwrap
from html import unescape

import typst
from math_core import LatexToMathML
from matplotlib.figure import Figure
from PIL import Image

from hw4.report import fonts

PHONE_WIDTH = 3.6  # inches
_PREVIEW = b"""#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg")"""


def svg(figure: Figure) -> str:
    figure.savefig(written := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return written.getvalue()


def png(svg: str) -> bytes:
    """For the notebook viewers that drop SVG. Few colours keep it small."""
    inputs, found = {"svg": svg}, fonts.available()
    full = typst.compile(_PREVIEW, format="png", ppi=144, font_paths=found, sys_inputs=inputs)
    few = Image.open(io.BytesIO(full)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    few.save(written := io.BytesIO(), "png")
    return written.getvalue()


def narrow(figure: Figure) -> Figure:
    """A copy of a figure from `plots.panels`, with its panels one under another."""
    phone = copy.deepcopy(figure)
    rows = len({spec.rowspan for ax in phone.axes if (spec := ax.get_subplotspec())})
    grid = phone.add_gridspec(len(phone.axes))
    phone.set_size_inches(PHONE_WIDTH, 0.3 + figure.get_figheight() * grid.nrows / rows)
    for place, ax in enumerate(phone.axes):
        ax.set_subplotspec(grid[place])
        ax.tick_params(labelleft=True)
        names = [name.get_text() for name in ax.get_yticklabels()]
        if any(len(name) > 20 and "$" not in name for name in names):
            ax.set_yticks(ax.get_yticks(), [textwrap.fill(name, 20) for name in names])
        across = [name.get_text() for name in ax.get_xticklabels() if "$" not in name.get_text()]
        if len(across) * max(map(len, across), default=0) > 45:
            ax.tick_params("x", labelrotation=90)
    phone.legends = []
    for legend in figure.legends:
        names = [name.get_text() for name in legend.get_texts()]
        columns = max(1, 54 // (max(map(len, names)) + 7))
        phone.legend(
            [*filter(None, legend.legend_handles)], names, loc="outside upper center", ncols=columns
        )
    return phone


def description(figure: Figure) -> str:
    """What is drawn, from the titles, the axes' labels and the legend, without their TeX."""
    panels = []
    for ax in figure.axes:
        axes = " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()]))
        panels.append(": ".join(filter(None, [ax.get_title("left") or ax.get_title(), axes])))
    series = [name.get_text() for legend in figure.legends for name in legend.get_texts()]
    words = f"A chart. {'. '.join(filter(None, panels))}." + f" For {'; '.join(series)}." * bool(
        series
    )
    mathml = LatexToMathML(ignore_unknown_commands=True, continue_on_error=True)

    def plain(tex: re.Match[str]) -> str:
        formula = mathml.convert_with_local_state(tex[1], displaystyle=False)
        return unescape(re.sub("<[^>]*>", "", formula)).replace("\u2061", " ")

    return re.sub(r"(?<!\\)\$(.+?)\$", plain, words).replace(r"\$", "$")
