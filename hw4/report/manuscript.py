"""Executed chapters as one text in pandoc's Markdown, and as the values that they record."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from hw4.report.execute import Notebook, ends_chapter, has_tag, role
from hw4.system.errors import Hw4Error

TEMPLATES = Path(__file__).parent / "templates"
FIRST_BEYOND = 6
PARTS = {1: ("I", "The assignment"), FIRST_BEYOND: ("II", "Beyond the assignment")}
LIBRARIES = ["NumPy", "SciPy", "Numba", "pandas", "Matplotlib", "Typst"]


def number_captions(chapter: Notebook) -> None:
    """Turn each "Table." into "Table 2.1.", and so for figures."""
    counts: Counter[str] = Counter()
    for _, output in chapter.outputs():
        if (kind := role(output)) in ("Table", "Figure"):
            counts[kind] += 1
            name = f"{kind} {chapter.chapter}.{counts[kind]}"
            output.data["text/markdown"] = output.data["text/markdown"].replace(kind, name, 1)


def results(chapters: Sequence[Notebook]) -> dict[str, Any]:
    """All that `show.record` was given."""
    merged: dict[str, Any] = {}
    for chapter in chapters:
        for cell, output in chapter.outputs():
            if role(output) == "record":
                values = json.loads(output.metadata.hw4.json, parse_constant=lambda name: None)
                _merge(merged, values, chapter.place(cell))
    return merged


def markdown(chapters: Sequence[Notebook], folder: Path) -> str:
    """The report's text. Its pictures are written to `folder`."""
    numbers = [chapter.chapter or 0 for chapter in chapters]
    beyond = max(numbers) >= FIRST_BEYOND
    parts = dict(PARTS) if beyond else {}
    blocks = []
    for number, chapter in zip(numbers, chapters, strict=True):
        for start in [start for start in parts if start <= number]:
            numeral, title = parts.pop(start)
            blocks.append(f'# {title} {{.part numeral="{numeral}"}}')
        blocks.append(
            _div(f'.chapter #{chapter.path.stem} n="{number}"', *_blocks(chapter, folder))
        )
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    closing = (TEMPLATES / "references.md").read_text("utf-8").replace("{versions}", versions)
    closing = re.sub("<!-- beyond -->\n(.*?)<!-- end -->", r"\1" * beyond, closing, flags=re.DOTALL)
    return "\n\n".join([*blocks, _div(".references", closing)])


def _merge(merged: dict[str, Any], values: dict[str, Any], place: str) -> None:
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(merged.setdefault(key, {}), dict):
            _merge(merged[key], value, place)
        elif merged.setdefault(key, value) != value:
            raise Hw4Error(f"{place} records {key!r}, which already has another value")


def _blocks(chapter: Notebook, folder: Path) -> Iterator[str]:
    """Code that is not tagged `show` is folded away, with what it prints, below its results."""
    folded: list[str] = []
    for cell in chapter.content.cells:
        shown = has_tag(cell, "show")
        if folded and (shown or cell.cell_type == "markdown"):
            yield _div(".folded", *folded)
            folded.clear()
        if cell.cell_type == "markdown":
            yield cell.source
        if cell.cell_type != "code" or not cell.source.strip():
            continue
        if shown:
            yield _fenced("python", cell.source)
        else:
            folded.append(_fenced("python", cell.source))
        if any(map(ends_chapter, cell.outputs)):
            break
        for output in cell.outputs:
            if role(output) == "unanswered":
                raise Hw4Error(
                    f"{chapter.place(cell)} keeps a place for an answer that never comes"
                )
            if (block := _rich(output, folder)) is not None:
                yield block
            elif printed := output.get("text") or output.get("data", {}).get("text/plain"):
                block = _fenced("output", re.sub(r"\x1b\[[\d;]*m", "", printed))
                if shown:
                    yield block
                else:
                    folded.append(block)
    if folded:
        yield _div(".folded", *folded)


def _rich(output: NotebookNode, folder: Path) -> str | None:
    """An output that is more than printed text."""
    data = output.get("data", {})
    if kind := role(output) if "text/markdown" in data else None:
        label = output.metadata.hw4.get("label")
        return _div(f".{kind.lower()} {f'#{label}' if label else ''}", data["text/markdown"])
    for prose in "text/markdown", "text/latex":
        if prose in data:
            return str(data[prose])
    if svg := data.get("image/svg+xml"):
        size = re.search(r'<svg[^>]* width="([\d.]+)(pt)?', svg)
        pixels = float(size[1]) * (4 / 3 if size[2] else 1) if size else None
        return _picture(svg.encode(), "svg", pixels, folder)
    if png := data.get("image/png"):
        return _picture(base64.b64decode(png), "png", None, folder)
    return _fenced("html-output", data["text/html"]) if "text/html" in data else None


def _picture(content: bytes, suffix: str, pixels: float | None, folder: Path) -> str:
    path = folder / f"picture-{len(list(folder.iterdir()))}.{suffix}"
    path.write_bytes(content)
    return _div(f'.picture style="--width: {pixels or 480:.0f}px"', f"![]({path.name})")


def _div(attributes: str, *blocks: str) -> str:
    return "\n\n".join([f"::: {{{attributes}}}", *blocks, ":::"])


def _fenced(language: str, content: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`*", content))))
    return f"{fence}{language}\n{content.rstrip()}\n{fence}"
