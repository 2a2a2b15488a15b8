"""The manuscript as one offline web page, and as a PDF that Typst sets from the same HTML."""

import base64
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
import typst
from bs4 import BeautifulSoup, Tag

from hw4.report import fonts, manuscript, markup
from hw4.report.execute import Notebook
from hw4.report.manuscript import TEMPLATES
from hw4.system.errors import Hw4Error


def documents(chapters: Sequence[Notebook], front: Mapping[str, str]) -> dict[str, bytes]:
    """report.pdf and report.html. The chapters' captions get their numbers.

    `front` is the first page's plain text: title, subtitle, author, course, date, treebank, credit,
    licence and note. An empty one is left out.
    """
    text = manuscript.text(chapters)
    drawn = [
        output.get("data", {}).get("image/svg+xml", "")
        for chapter in chapters
        for _, output in chapter.outputs()
    ]
    warning = fonts.warning("".join([text.text, *front.values(), *drawn]))
    if warning:
        print(f"Warning: {warning}", file=sys.stderr)
    return {
        "report.pdf": _pdf(text, {**front, "fonts": warning}),
        "report.html": _page(text, front),
    }


def _page(text: BeautifulSoup, front: Mapping[str, str]) -> bytes:
    for table in text.select("table"):
        table.wrap(text.new_tag("div", attrs={"class": "scroll", "tabindex": "0"}))
    for cell in text.select("td"):
        if len(cell.text) > 32:  # only a cell with a sentence in it may take several lines
            cell["class"] = "prose"
    contents = [
        (heading, re.sub("</?a( [^>]*)?>", "", heading.decode_contents()))
        for heading in text.select("h1, h2:has(.number)")
    ]
    for target in text.select("h1, h2, h3, h4, h5, h6, figure[data-label]"):
        name = target.select_one(".name") or target
        link = text.new_tag("a", attrs={"class": "self", "href": f"#{target['id']}"})
        if name.a:  # a link cannot hold another
            link.string = " §"
        else:
            link.extend(list(name.contents))
        name.append(link)
    # A browser would let the full stop after a formula start a line.
    formula = r"\(?<math>((?!</math>).)*</math>[.,;:?)]+"
    body = re.sub(formula, r'<span class="tied">\g<0></span>', str(text))
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
    font = markup.data_url((TEMPLATES / "maths.woff2").read_bytes(), "font/woff2")
    page = templates.get_template("report.html.j2")
    return page.render(front, text=body, contents=contents, font=font).encode()


def _pdf(text: BeautifulSoup, front: Mapping[str, str]) -> bytes:
    """Typst gets the text as data, so no word can be taken for its markup."""
    with tempfile.TemporaryDirectory(prefix="hw4-") as name:
        folder = Path(name)
        for template in TEMPLATES.glob("*.typ"):
            shutil.copyfile(template, folder / template.name)
        report = {"front": front, "text": _tree(text, folder)}
        (folder / "report.json").write_text(json.dumps(report), "utf-8")
        try:
            return typst.compile(folder / "report.typ", font_paths=fonts.available())
        except typst.TypstError as error:
            raise Hw4Error(f"the PDF cannot be typeset: {error.message}") from None


def _tree(element: Tag, folder: Path) -> dict[str, object]:
    """An element as JSON. Its pictures are written to `folder`."""
    attributes = {name: " ".join(element.get_attribute_list(name)) for name in element.attrs}
    if element.name == "img" and attributes.get("src", "").startswith("data:"):
        attributes["file"] = f"picture-{len(list(folder.iterdir()))}"
        content = base64.b64decode(attributes.pop("src").partition(",")[2])
        (folder / attributes["file"]).write_bytes(content)
    children = [
        _tree(child, folder) if isinstance(child, Tag) else child.text
        for child in element.children
        if not (isinstance(child, Tag) and child.css.match("script, style, source, .folded"))
    ]
    return {**attributes, "tag": element.name, "children": children}
