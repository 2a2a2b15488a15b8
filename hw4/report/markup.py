"""Markdown, maths, code and pictures as HTML that needs no other file and no script."""

import base64
import mimetypes
import re
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pygments
from bs4 import BeautifulSoup
from math_core import LatexError, LatexToMathML
from nbconvert.filters import markdown_mistune as jupyter
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name

from hw4.system.errors import Hw4Error


def parse(html: str) -> BeautifulSoup:
    return BeautifulSoup(html, "html.parser")


def data_url(content: bytes, kind: str | None) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def listing(code: str, language: str = "python") -> str:
    """Coloured code. Each line knows its indentation, so that it can wrap on a narrow screen."""
    known = any(language in aliases for _, aliases, *_ in get_all_lexers(plugins=False))
    lexer = get_lexer_by_name(language if known else "text")
    coloured = pygments.highlight(code, lexer, HtmlFormatter(nowrap=True))
    lines = (
        f'<span style="--indent: {len(line) - len(line.lstrip())}ch">{marked}\n</span>'
        for line, marked in zip(code.strip("\n").split("\n"), coloured.split("\n"), strict=False)
    )
    return f'<pre data-language="{escape(language)}"><code>{"".join(lines)}</code></pre>'


def drawing(svg: str, alt: str = "", narrow: str = "") -> str:
    """An SVG as a picture, which gives way on a phone to its `narrow` version, if it has one."""

    def attributes(svg: str, source: str) -> str:
        size = re.search(r'<svg[^>]* width="([\d.]+)(pt|px)?"', svg)
        pixels = float(size[1]) * (4 / 3 if size[2] == "pt" else 1) if size else 480
        return f'{source}="{data_url(svg.encode(), "image/svg+xml")}" width="{1.2 * pixels:.0f}"'

    phone = narrow and f'<source media="(max-width: 32rem)" {attributes(narrow, "srcset")}>'
    alt = escape(alt) or "".join(re.findall('<desc>([^"<]*)</desc>', svg)[:1]) or "A drawing"
    return f'<picture>{phone}<img {attributes(svg, "src")} alt="{alt}"></picture>'


class Renderer(jupyter.IPythonRenderer):
    """Jupyter's Markdown for one notebook, with maths as MathML and with curly quotes."""

    def __init__(self, folder: Path):
        super().__init__(escape=False, exclude_anchor_links=True)
        self.folder = folder
        self.maths = LatexToMathML(
            global_group=True, fancy_error=False, allow_unreliable_rendering=True
        )

    def markdown(self, source: str, cell: NotebookNode) -> str:
        self.attachments = cell.get("attachments", {})
        try:
            return self.html(jupyter.MarkdownWithMath(self, inline=_Escapes()).render(source))
        except (OSError, LatexError, jupyter.InvalidNotebook) as error:
            raise Hw4Error(f"{cell.metadata.place} cannot be typeset: {error}") from None

    def html(self, source: str) -> str:
        """The same HTML with its tags closed, and its pictures inside it."""
        source = re.sub("<svg(?![^>]*xmlns=)", '<svg xmlns="http://www.w3.org/2000/svg"', source)
        page = parse(re.sub("(?s)<svg .*?</svg>", lambda svg: drawing(svg[0]), source))
        for each in page.select("img[src]"):
            if not re.match("data:|https?:", name := unquote(str(each["src"]))):
                content = (self.folder / name).read_bytes()
                each["src"] = data_url(content, mimetypes.guess_type(name)[0])
        return str(page)

    def text(self, text: str) -> str:
        # A piece of text may start after code or maths, where a quote closes what went before.
        for straight, opening, closing in ('"', "“", "”"), ("'", "‘", "’"):
            opens = rf"(?<=[\s(]){straight}|^{straight}(?=\w)(?!s\b)"
            text = re.sub(opens, opening, text).replace(straight, closing)
        return super().text(text)

    def block_code(self, code: str, info: str | None = None) -> str:
        return listing(code, (info or "text").split()[0])

    def inline_math(self, body: str) -> str:
        return self._mathml(body, display=False)

    def block_math(self, body: str) -> str:
        return _breakable(self._mathml(body, display=True))

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def _mathml(self, latex: str, display: bool) -> str:
        try:
            # math-core would spell an ellipsis as three unevenly spaced stops.
            known = re.sub(r"\\l?dots\b", "…", latex.replace("{split}", "{aligned}"))
            mathml = self.maths.convert_with_global_state(known, displaystyle=display)
        except LatexError as error:
            raise LatexError(f"in ${' '.join(latex.split())}$, at {error}") from None
        return re.sub("<mo>(?=[′″])", '<mo class="prime">', mathml)


class _Escapes(jupyter.MathInlineParser):
    """A quote that is escaped, as a treebank's are, stays straight."""

    def parse_escape(self, m: re.Match[str], state: Any) -> int:
        state.append_token({"type": "inline_html", "raw": escape(m[0][1::2])})
        return m.end()


def _breakable(mathml: str) -> str:
    r"""Group a formula's terms, so that it can wrap: first at \qquad, then before =, + or −."""
    terms, depth = "<mrow><mrow>", 0
    for piece in parse(mathml).select("math > *"):
        sign = piece.text if piece.name == "mo" else ""
        depth += (sign in list("([{")) - (sign in list(")]}"))
        if depth == 0 and sign in list("=≈≤≥<>←∝+−") and not piece.attrs:
            terms, piece["form"] = terms + "</mrow><mrow>", "infix"
        apart = depth == 0 and piece.get("width") == "2em"
        terms += "</mrow></mrow><mrow><mrow>" if apart else str(piece)
    return f'<math display="block">{terms}</mrow></mrow></math>'
