"""Executed chapters as one HTML text, from which both the page and the PDF are made."""

import copy
import json
import re
import sys
from collections import Counter
from collections.abc import Sequence
from html import escape
from importlib import metadata
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from nbconvert import TemplateExporter
from nbformat import NotebookNode
from traitlets.config import Config

from hw4.report import markup
from hw4.report.execute import Notebook, ends_chapter, has_tag, is_shown, role
from hw4.system.errors import Hw4Error

TEMPLATES = Path(__file__).parent / "templates"
LIBRARIES = ["NumPy", "SciPy", "Numba", "pandas", "Matplotlib", "nbconvert", "Typst"]
FORMATS = [
    *("text/markdown", "text/latex", "image/svg+xml", "image/png", "image/jpeg", "image/gif"),
    *("text/html", "text/plain"),
]


def text(chapters: Sequence[Notebook]) -> BeautifulSoup:
    """The report's text: a <section> for each chapter, and one for the references."""
    beyond = any(chapter.beyond for chapter in chapters)
    sections = [_section(chapter) for chapter in chapters]
    if beyond:
        first = next(n for n, chapter in enumerate(chapters) if chapter.chapter)
        second = next(n for n, chapter in enumerate(chapters) if chapter.beyond)
        part = '<h1 class="part"><span class="number">Part {}</span> {}</h1>'.format
        sections.insert(second, part("II", "Beyond the assignment"))
        if first < second:
            sections.insert(first, part("I", "The assignment"))
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    closing = (TEMPLATES / "references.md").read_text("utf-8").replace("{versions}", versions)
    closing = re.sub("(?s)<!-- beyond -->\n(.*?)<!-- end -->\n", r"\1" * beyond, closing)
    closing = markup.Renderer(TEMPLATES).markdown(closing, NotebookNode())
    page = markup.parse(f'{"".join(sections)}<section class="references">{closing}</section>')
    _resolve(page, _targets(page))
    return page


def results(chapters: Sequence[Notebook]) -> dict[str, Any]:
    """All that `show.record` was given."""
    merged: dict[str, Any] = {}
    for chapter in chapters:
        for cell, output in chapter.outputs():
            if role(output) == "record":
                values = json.loads(output.metadata.hw4.json, parse_constant=lambda name: None)
                _merge(merged, values, chapter.place(cell))
    return merged


def lighten(notebook: Notebook) -> None:
    """Leave of each figure only its PNG, which is small and shows in every notebook viewer."""
    for _, output in notebook.outputs():
        if role(output) == "picture":
            del (
                output.data["image/svg+xml"],
                output.metadata["image/svg+xml"],
                output.metadata["hw4"],
            )


def _merge(merged: dict[str, Any], values: dict[str, Any], place: str) -> None:
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(merged.setdefault(key, {}), dict):
            _merge(merged[key], value, place)
        elif merged.setdefault(key, value) != value:
            raise Hw4Error(f"{place} records {key!r}, which already has another value")


def _section(chapter: Notebook) -> str:
    counts: Counter[str] = Counter()
    for cell, output in chapter.outputs():
        if (kind := role(output)) == "unanswered":
            raise Hw4Error(f"{chapter.place(cell)} keeps a place for an answer that never comes")
        if kind in ("Table", "Figure"):  # a kernel may not have known its chapter's number
            counts[kind] += 1
            name, caption = (
                f"**{kind} {chapter.chapter}.{counts[kind]}.**",
                output.data["text/markdown"],
            )
            output.data["text/markdown"] = re.sub(r"\*\*.*?\*\*", name, caption, count=1)

    renderer = markup.Renderer(chapter.path.parent)
    exporter = TemplateExporter(
        template_file=str(TEMPLATES / "chapter.html.j2"),
        filters={"markdown": renderer.markdown, "html": renderer.html, "role": role}
        | {"listing": markup.listing, "drawing": markup.drawing},
        config=Config(
            NbConvertBase={"display_data_priority": FORMATS},
            RegexRemovePreprocessor={"patterns": [r"\s*\Z"]},
        ),
    )
    page = markup.parse(exporter.from_notebook_node(_for_readers(chapter))[0])
    if not page.h1:
        title = chapter.path.stem.partition("-")[2].replace("-", " ").capitalize()
        page.insert(0, page.new_tag("h1", string=title))
    for count, heading in enumerate(page.select("h1, h1 ~ h2")):
        heading.name, number = ("h2", f".{count}") if count else ("h1", "")
        if question := heading.find(string=re.compile(r" \(Questions? [^)]*\)$")):
            title, _, which = question[:-1].rpartition("(")
            question.replace_with(title, page.new_tag("small", string=which))
        heading.insert(0, markup.parse(f'<span class="number">{chapter.chapter}{number}</span> '))
    for figure in page.select("[data-label]"):
        _caption(figure)
    return f'<section data-notebook="{escape(chapter.path.stem)}">{page}</section>'


def _for_readers(chapter: Notebook) -> NotebookNode:
    """A copy in which code that shows nothing is joined to the next code that does."""
    cells = []
    for original in chapter.content.cells:
        cells.append(cell := copy.deepcopy(original))
        cell.metadata.place = chapter.place(original)
        if cell.cell_type == "code":
            if any(map(ends_chapter, cell.outputs)):
                cell.outputs = []
                break
            cell.outputs = list(filter(is_shown, cell.outputs))
    code = [cell for cell in cells if cell.cell_type == "code"]
    # A chapter that is not written for the report's ways appears as it does in Jupyter.
    plain = not any(has_tag(cell, "show") or any(map(role, cell.outputs)) for cell in code)
    for cell in code:
        cell.metadata.printed = has_tag(cell, "show") or plain
    for cell, following in pairwise(code):
        if not (cell.outputs or cell.metadata.printed or following.metadata.printed):
            cell.source, following.source = "", f"{cell.source}\n\n{following.source}".strip()
    return NotebookNode(chapter.content, cells=cells)


def _caption(figure: Tag) -> None:
    """Make the caption a <figcaption>, and take in the picture, which was an output of its own."""
    caption, name = figure.select("p")[0], figure.select("strong")[0]
    caption.name, name["class"] = "figcaption", "name"
    if "Figure" in figure["class"] and (picture := figure.find_previous_sibling()):
        figure.insert(0, picture)
    for anchor in caption.select("a[id]"):  # JupyterLab's; the figure itself gets the id
        anchor.decompose()
    code = figure.find_next_sibling("details")
    if code and code.summary and code.get("data-cell") == figure["data-cell"]:
        code.summary.append(f"{' for' if code.summary.text == 'Code' else ','} {name.text[:-1]}")


def _targets(page: BeautifulSoup) -> dict[tuple[str, str], Tag]:
    """Give each heading and caption an id. Links name one, with or without its notebook."""
    targets: dict[tuple[str, str], Tag] = {}
    taken: Counter[str] = Counter(["contents", "text"])
    # Labels come first, so that a heading with the same words does not take their links.
    for target in page.select("[data-label]") + page.select(
        "h1, h2, h3, h4, h5, h6, a:not([href])"
    ):
        notebook = _notebook(target)
        own = target.get("data-label") or target.get("id") or target.get("name")
        title = target.select_one(".name") or target
        name = _slug(own or "".join(x.text for x in title if x not in title.select(".number")))
        slug = f"label-{name}" if target.get("data-label") else name or "untitled"
        if target.name == "h1" and notebook:
            slug, targets[notebook, ""] = f"chapter-{_slug(notebook)}", target
        target["id"] = f"{slug}-{taken[slug]}" if taken[slug] else slug
        taken[slug] += 1
        for key in (notebook, name), ("", name):
            targets.setdefault(key, target)
    return targets


def _resolve(page: BeautifulSoup, targets: dict[tuple[str, str], Tag]) -> None:
    """Point links at their targets. A link to what this report leaves out keeps only its words."""
    for link in page.select("a[href]"):
        path, _, fragment = unquote(str(link["href"])).partition("#")
        if re.match(r"[a-zA-Z]+:", path):
            continue
        notebook, name = Path(path).stem or _notebook(link), _slug(fragment)
        if found := targets.get((notebook, name)) or targets.get((Path(path).stem, name)):
            link["href"] = f"#{found['id']}"
            if found.name == "figure":
                link.string = found.select(".name")[0].text[:-1].replace(" ", "\xa0")
            continue
        if (notebook, "") in targets:
            print(f"Warning: {_notebook(link)} links to a missing {link['href']}", file=sys.stderr)
        link.unwrap()


def _notebook(element: Tag) -> str:
    section = element.css.closest("[data-notebook]")
    return str(section["data-notebook"]) if section else ""


def _slug(words: object) -> str:
    return "-".join(re.findall(r"\w+", re.sub("['’]", "", str(words).lower())))
