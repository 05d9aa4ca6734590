"""Splits a list's text into headings, tables and plain lines, without knowing any test."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby

from dashboard.campaigns import wordings
from runner import SetupError

MAX_LINES = 25_000  # so that 20,000 names fit with their headings
MAX_LINE_LENGTH = 20_000
DELIMITERS = "\t;,|，"  # the first wins a tie

# Not a row's number, a column's title, or a spreadsheet's #N/A.
HEADING = re.compile(r"#+ +[^\t,;|\s]|#(?!\d)[^\t,;|]*$")
UNDERLINE = re.compile(r"(?:={3,}|-{3,}) *")
PIPE = re.compile(r"(?<!\\)\|")
RULE_CELL = re.compile(r":?-+:?")
TABLE_MARKER = re.compile(r"<!--\s*table_(start|end)\b")


class Shape(Enum):
    TEXT = auto()
    CODE = auto()  # inside a fence
    HEADING = auto()
    COMMENT = auto()
    HEADER = auto()
    RULE = auto()
    ROW = auto()


@dataclass(slots=True)
class Line:
    number: int  # from 1
    text: str
    shape: Shape = Shape.TEXT
    cells: list[str] = field(default_factory=list)
    table: "Table | None" = None


@dataclass(eq=False)
class Table:
    is_markdown: bool
    is_auto_table: bool = False  # it stands between autoTable's markers
    header: list[str] = field(default_factory=list)
    rows: list[Line] = field(default_factory=list)

    def add_row(self, line: Line, cells: list[str]) -> None:
        line.shape, line.cells, line.table = Shape.ROW, cells, self
        self.rows.append(line)


def lay_out(text: str) -> list[Line]:
    """The lines that are not blank. Only a Markdown table knows its header yet."""
    lines = split_lines(text)
    mark_comments_and_headings(lines)
    find_markdown_tables(lines)
    if any(line.shape == Shape.HEADER for line in lines):
        return lines  # commas around a Markdown table are prose
    blocks = groupby(lines, lambda line: line.shape in (Shape.TEXT, Shape.CODE))
    return [
        line for is_text, block in blocks for line in (delimited(list(block)) if is_text else block)
    ]


def split_lines(text: str) -> list[Line]:
    if "\0" in text:
        raise SetupError(wordings.NOT_TEXT())
    lines = [Line(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > MAX_LINES:
        raise SetupError(wordings.TOO_MANY_LINES(n=f"{MAX_LINES:,}"))
    if any(len(line.text) > MAX_LINE_LENGTH for line in lines):
        raise SetupError(wordings.LINE_TOO_LONG())
    return lines


def mark_comments_and_headings(lines: list[Line]) -> None:
    in_comment = in_fence = False
    underlined = {line.number - 1 for line in lines if UNDERLINE.fullmatch(line.text)}
    for line in lines:
        start = line.text.lstrip()
        if in_comment or start.startswith("<!--"):
            line.shape, in_comment = Shape.COMMENT, "-->" not in start
        elif start.startswith("```") and start.count("```") == 1:
            line.shape, in_fence = Shape.RULE, not in_fence
        elif (
            HEADING.match(start)
            or line.number in underlined
            and "test_" not in start
            and "|" not in start
        ):
            line.shape = Shape.HEADING
        elif in_fence:
            line.shape = Shape.CODE


def markdown_cells(text: str) -> list[str]:
    """The pipe at either end may be absent."""
    cells = [cell.strip() for cell in PIPE.split(text.strip())]
    return cells[not cells[0] : None if cells[-1] else -1]


def is_rule(line: Line) -> bool:
    cells = markdown_cells(line.text) if "|" in line.text and "-" in line.text else []
    return bool(cells) and all(map(RULE_CELL.fullmatch, cells))


def find_markdown_tables(lines: list[Line]) -> None:
    """A blank line or a comment does not end a table, though it would on GitHub."""
    table, between_markers = None, False
    for line, following in zip(lines, [*lines[1:], Line(0, "")], strict=False):
        if line.shape == Shape.COMMENT:
            if marker := TABLE_MARKER.search(line.text):
                table, between_markers = None, marker[1] == "start"
        elif line.shape == Shape.RULE:
            continue
        elif "|" not in line.text or line.shape == Shape.HEADING:
            table = None
        elif is_rule(following):
            table = Table(True, between_markers, markdown_cells(line.text))
            line.shape, line.cells, line.table = Shape.HEADER, table.header, table
            following.shape, following.table = Shape.RULE, table
            following.cells = markdown_cells(following.text)
        elif table or line.text.lstrip().startswith("|"):
            table = table or Table(True, between_markers)
            table.add_row(line, markdown_cells(line.text))


def delimited(block: list[Line]) -> list[Line]:
    """The block as rows of a spreadsheet, if most of its lines have the same delimiter."""
    counts = {mark: sum(mark in line.text.lstrip() for line in block) for mark in DELIMITERS}
    delimiter = max(counts, key=counts.__getitem__)
    if counts[delimiter] < max(2, len(block) / 3):
        return block
    try:
        records = list(csv_records(block, delimiter, is_quoted=True))
    except csv.Error:  # a stray quote, which would swallow the lines after it
        records = list(csv_records(block, delimiter, is_quoted=False))
    table = Table(is_markdown=False)
    for line, cells in records:
        if len(cells) > 1:
            table.add_row(line, [cell.strip() for cell in cells])
    return [line for line, _cells in records]


def csv_records(
    block: list[Line], delimiter: str, is_quoted: bool
) -> Iterator[tuple[Line, list[str]]]:
    """A quoted cell may span lines, which then become one."""
    reader = csv.reader(
        (f"{line.text}\n" for line in block),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    start = 0
    for cells in reader:
        own, start = block[start : reader.line_num], reader.line_num
        yield Line(own[0].number, "\n".join(line.text for line in own)), cells
