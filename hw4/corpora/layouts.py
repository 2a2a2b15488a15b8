"""Columns as treebanks and spreadsheets lay them out, turned into the lines of CoNLL-U."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from hw4.corpora.corpus import BLANK
from hw4.system.errors import Hw4Error

CONLLU = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
NODE_ID = re.compile("([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
MAX_TITLE_ROWS = 5

_SYNONYMS = {"WORD": "FORM", "TOKEN": "FORM", "TAG": "XPOS", "POS": "XPOS", "LABEL": "DEPREL"}
_SYNONYMS |= {"UPOSTAG": "UPOS", "CPOSTAG": "UPOS", "XPOSTAG": "XPOS", "POSTAG": "XPOS"}
_SYNONYMS |= {"PHEAD": "DEPS", "PDEPREL": "MISC"}
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")
_VALUE = re.compile(r"\d+|_")  # what no title or header has for a cell
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
# What shows that a file is quoted. A phrase with a comma does not: a word's own quotes may hold it.
_NEEDS_QUOTES = re.compile(r'.*"|[\W\d]*[,;][\W\d]*$|\w+=\S*,')
_OTHER_FORMATS = {
    r"1(\t[^\t]*){7}(\t\d+|\t_){2}(\t[^\t]*){4,}": "this seems to be CoNLL-2009",
    r"(\(\s*+[A-Z]*+\s*+)+(\(\S+ [^ ()]+\).*)?": "this seems to be in Penn Treebank brackets",
    r"<[?!]?\w.*>": "this seems to be XML",
    r'[\[{][\[{\s]*("[^"]*":.*)?': "this seems to be JSON",
    r'"?1(-\d)?"?( +\S+){7,9}(?<![.?!])|\S+ +[^\sa-z]+ +\d\d?( +\S+)?': "it has spaces for tabs",
    r'"?(1(-\d)?|ID)"?(,[^,]*){7,}|\S+,\S+,\d\d?(,\S*)?': "it has commas for tabs",
    r'"?(1(-\d)?|ID)"?(;[^;]*){7,}|\S+;\S+;\d\d?(;\S*)?': "it has semicolons for tabs",
}


class RunningTextError(Hw4Error):
    """A file that should hold columns seems to hold prose."""


def holds_columns(start: str) -> bool:
    """Whether a file that begins like this holds a treebank's columns, and not running text."""
    layout = Layout("")
    with suppress(Hw4Error):
        for number, line in enumerate(start.split("\n")):
            layout.tidied(line, number)
    return bool(layout.names)


@dataclass
class Layout:
    """What a file has shown of itself so far. Its rows have at least `width` of the `names`."""

    name: str
    names: list[str] = field(default_factory=list)
    width: int = 0
    titles: dict[int, str] = field(default_factory=dict)
    is_quoted: bool = False
    text: str = ""  # the sentence's own, where a comment gives it unquoted
    words: int = 0

    def tidied(self, line: str, number: int) -> str:
        """The line as a comment or a node of CoNLL-U. It is empty if it holds neither."""
        cells = line.lstrip("\ufeff").split("\t")
        if re.match(r"#\s*text\s*=", cells[0]):
            self.text = line
        elif '"' in line and not cells[0].startswith("# "):
            cells = self._unquoted(cells)
        line = "\t".join(cells).rstrip("\t")
        if declared := _DECLARATION.match(line):
            self._declare(declared[1].split(), number, "this is CoNLL-U Plus")
            return line if self.names == CONLLU else ""
        # With no IDs, a line may begin with the word "#".
        if line.startswith("#") and (self.names[:1] == ["ID"] or not re.match(r"\S+\t", line)):
            return line
        given = self._named(cells, number) if line.strip() else {}
        self.words = self.words + 1 if given else 0
        if not given:
            self.text = ""
            return ""
        if not given["FORM"]:
            raise self.fault(number, "the word is empty")
        if given.get("DEPS", "").isdigit():  # CoNLL-X has a second head and label there
            given |= {"DEPS": BLANK, "MISC": BLANK}
        rest = [given.get(name, "").strip(" ") or BLANK for name in CONLLU[2:]]
        return "\t".join([given.get("ID", str(self.words)) or BLANK, given["FORM"], *rest])

    def close(self) -> None:
        """At the end of the file, refuse what passed for a title if no words came after it."""
        if self.titles:
            raise self._misfit(*min(self.titles.items()))

    def fault(self, number: int, cause: str) -> Hw4Error:
        """The error for a line."""
        return Hw4Error(f"{self.name}:{number}: {cause}")

    def _unquoted(self, cells: list[str]) -> list[str]:
        """The cells without a spreadsheet's quoting, unless the quotes may be the words' own."""
        # A spreadsheet takes the FORM and LEMMA of a quotation mark for one cell, and saves it so.
        quoted = [cell for cell in cells if '"' in cell and cell != '"']
        is_own = all(cell in self.text for cell in quoted) or cells.count('"') % 2
        if is_own or not all(map(_QUOTED.fullmatch, quoted)):
            return cells
        quotes_all = not any(re.search("[^0-9.]", cell) for cell in cells if '"' not in cell)
        self.is_quoted |= quotes_all or any(_NEEDS_QUOTES.match(cell[1:-1]) for cell in quoted)
        if not self.is_quoted:
            return cells
        return [cell[1:-1].replace('""', '"') if '"' in cell[1:] else cell for cell in cells]

    def _named(self, cells: list[str], number: int) -> dict[str, str]:
        """A word's cells by name, or nothing for a title or a header."""
        cells = [cell.strip(" ") or cell for cell in cells]
        line = "\t".join(cells).rstrip("\t ")
        filled = line.split("\t")
        if not any(map(_VALUE.fullmatch, filled)):
            names = [_SYNONYMS.get(name, name) for name in line.lstrip("#").upper().split("\t")]
            if "FORM" in names and len(set(names).intersection(CONLLU)) > 1:
                self._declare(names, number, "this is a header")
                return {}
            if not self.names and len(self.titles) < MAX_TITLE_ROWS and not _other_format(line):
                self.titles[number] = line
                return {}
        if not self.names:
            self._guess(cells, line, number)
        if len(cells) < self.width or len(filled) > len(self.names):
            raise self._misfit(number, line)
        return dict(zip(self.names, cells, strict=False))

    def _declare(self, names: list[str], number: int, what: str) -> None:
        self.names, self.width, self.titles = names, len(names), {}
        strange = [n for at, n in enumerate(names) if n not in CONLLU or n in names[:at]]
        if strange or "FORM" not in names:
            fault = f"we would lose its column {strange[0]!r}" if strange else "it has no FORM"
            raise self.fault(number, f"{what}, and {fault}; use only CoNLL-U's columns")

    def _guess(self, cells: list[str], line: str, number: int) -> None:
        """Take the layout from the first word, and check that what came before it was a title."""
        filled = line.count("\t") + 1
        if len(cells) >= 8 and (NODE_ID.fullmatch(cells[0]) or all(cells[:8])):
            self.names, self.width, self.titles = CONLLU, 8 if filled <= 8 else 10, {}
        elif filled in (3, 4) and cells[0] and _VALUE.fullmatch(cells[2]):
            self.names, self.width = ["FORM", "XPOS", "HEAD", "DEPREL"], filled
            # With no IDs to count by, a damaged first word could pass for a title.
            self.titles = {n: t for n, t in self.titles.items() if "\t" in t or n == number - 1}
        else:
            self.titles = {number: line} if _other_format(line) else self.titles | {number: line}
        self.close()

    def _misfit(self, number: int, line: str) -> Hw4Error:
        found = len(cells := line.split("\t"))
        if cause := _other_format(line):
            return self.fault(number, f"{cause}; we read CoNLL-U's columns, separated by tabs")
        if found == 1 and not self.names:
            return RunningTextError(f"{self.name}:{number}: this seems to be running text")
        if found in (3, 4) and self.titles and cells[0]:
            return self.fault(number, f"the head {cells[2]!r} is not a word's number")
        wanted = self.width or "10 (CoNLL-U), 8 (CoNLL-X) or 3 (word, tag, head)"
        cause = f"expected {wanted} columns separated by tabs, found {found} in {line[:40]!r}"
        hint = "; has a spreadsheet joined the rows after a quotation mark?"
        return self.fault(number, cause + hint * (line.count('"') % 2))


def _other_format(line: str) -> str:
    found = (cause for form, cause in _OTHER_FORMATS.items() if re.fullmatch(form, line[:300]))
    return next(found, "")
