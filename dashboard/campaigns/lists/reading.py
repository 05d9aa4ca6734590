"""Reads a list, and keeps for each line what it was taken for."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from dashboard.campaigns.lists import legend, statements
from dashboard.campaigns.lists.columns import (
    EVERY_COLUMN,
    NO_COLUMN,
    Columns,
    cell,
    find_header,
    likeliest_column,
)
from dashboard.campaigns.lists.layout import Line, Shape, Table, lay_out
from dashboard.campaigns.lists.names import COLUMN_TITLE, ListedName, PathIndex, inside, split_name
from dashboard.campaigns.lists.statements import Statement
from dashboard.campaigns.lists.words import Words, without_markup, words_of
from dashboard.campaigns.models import Dialect, ReportedStatus
from runner.text import TERMINAL_COLOUR

MAX_SUGGESTED = 1000  # names that get a suggestion
LIKE_A_HEADING = re.compile(r"\s*(?:\*\*[^*]+\*\*|.*[:：](?:\*\*)?|[\[【][^\]】]+[\]】])\s*")


class TakenFor(TextChoices):
    TESTS = "tests", _("tests")
    DROPPED = "dropped", _("a dropped row")
    HEADING = "heading", _("a heading")
    HEADER = "header", _("a table's header")
    NOTHING = "nothing", _("no test")


@dataclass
class Decisions:
    """What a person has settled, in place of the reader's guesses."""

    columns: Mapping[str, int] = field(default_factory=dict)  # by `Columns.key`
    legend: Mapping[str, str] = field(default_factory=dict)  # a ReportedStatus, by mark
    files: Mapping[str, str] = field(default_factory=dict)  # a path, by a name that is in doubt


@dataclass(slots=True)
class Entry:
    """A name on a line. It is in doubt if it matches no file, or several."""

    typed: str
    name: ListedName | None = None
    candidates: list[str] = field(default_factory=list)  # the files that it may mean
    is_ambiguous: bool = False
    was_decided: bool = False  # it was in doubt, and a person chose its file
    file_count: int | None = None  # of a directory or a glob


@dataclass(slots=True)
class LineReading:
    line: Line
    taken_for: TakenFor
    words: Words
    entries: list[Entry] = field(default_factory=list)
    statement: Statement = field(default_factory=Statement)
    status: ReportedStatus = ReportedStatus.OPEN

    @property
    def excerpt(self) -> str:
        """The line without a table's padding."""
        return " ".join(self.line.text.replace("\t", " ⇥ ").split())[:300]

    @property
    def not_taken(self) -> list[str]:
        """The names that stand in a remark, a heading or another column."""
        return self.words.mentioned


class LegendEntry(NamedTuple):
    mark: str
    meaning: ReportedStatus
    explanation: str  # from the list's own legend
    rows: int


@dataclass
class ListReading:
    text: str = ""
    lines: list[LineReading] = field(default_factory=list)
    tables: list[Columns] = field(default_factory=list)
    legend: list[LegendEntry] = field(default_factory=list)
    dialect: str = ""
    decisions: Decisions = field(default_factory=Decisions)

    @cached_property
    def entries(self) -> list[Entry]:
        live = (line for line in self.lines if line.taken_for == TakenFor.TESTS)
        return [entry for line in live for entry in line.entries]

    @property
    def names(self) -> set[ListedName]:
        return {entry.name for entry in self.entries if entry.name}

    @property
    def doubts(self) -> list[Entry]:
        return list({entry.typed: entry for entry in self.entries if not entry.name}.values())

    @property
    def unmatched(self) -> list[str]:
        return [entry.typed for entry in self.doubts if not entry.is_ambiguous]

    @property
    def ambiguous(self) -> dict[str, list[str]]:
        return {entry.typed: entry.candidates for entry in self.doubts if entry.is_ambiguous}

    @property
    def suggestions(self) -> dict[str, list[str]]:
        return {e.typed: e.candidates for e in self.doubts if e.candidates and not e.is_ambiguous}

    @property
    def passed_over(self) -> list[str]:
        return [line.line.text.strip() for line in self.lines if line.taken_for != TakenFor.TESTS]


def read_list(text: str, paths: Collection[str], decisions: Decisions | None = None) -> ListReading:
    text = TERMINAL_COLOUR.sub("", re.sub(r"\r\n?", "\n", text).lstrip("\ufeff"))
    return ListReader(PathIndex(paths), decisions or Decisions()).read(text)


class ListReader:
    def __init__(self, index: PathIndex, decisions: Decisions) -> None:
        self.index, self.decisions = index, decisions
        self.columns: dict[Table, Columns] = {}
        self.suggested: dict[str, list[str]] = {}

    def read(self, text: str) -> ListReading:
        lines = lay_out(text)
        for table in dict.fromkeys(line.table for line in lines if line.table):
            self.columns[table] = self.columns_of(table)
        dialect = dialect_of(list(self.columns.values()))
        worded = [line for line in lines if any(map(str.isalnum, line.text))]
        readings = [self.sort_line(line, bool(dialect), len(worded) == 1) for line in worded]
        self.find_directory_headings(readings)
        heading: list[str] = []
        for reading in readings:
            if reading.taken_for == TakenFor.HEADING:
                heading = self.directories_in(reading.words)
            elif reading.taken_for == TakenFor.TESTS:
                self.resolve_line(reading, heading)
        marks = self.apply_legend(readings, dialect)
        tables = [columns for columns in self.columns.values() if columns.table.rows]
        return ListReading(text, readings, tables, marks, dialect, self.decisions)

    def columns_of(self, table: Table) -> Columns:
        if not table.header:
            find_header(table, self.index)
        columns = Columns(table, NO_COLUMN)
        chosen = self.decisions.columns.get(columns.key)
        is_decided = chosen is not None and NO_COLUMN <= chosen < columns.width
        columns.tests = chosen or 0 if is_decided else likeliest_column(table, self.index)
        return columns

    def sort_line(self, line: Line, is_issue: bool, is_alone: bool) -> LineReading:
        if line.table and line.shape == Shape.ROW:
            return self.sort_row(line, self.columns[line.table])
        words = words_of(line.text, self.index)
        if line.shape == Shape.HEADER:
            return LineReading(line, TakenFor.HEADER, Words([], [], []))
        if line.shape == Shape.HEADING or self.is_title(line, words, is_alone):
            return LineReading(line, TakenFor.HEADING, self.nothing_listed(words))
        # An issue's prose gives tests as examples. Only a line with nothing but files adds any.
        is_prose = is_issue and (
            line.shape == Shape.CODE or words.others or not all(map(self.index.files, words.listed))
        )
        if is_prose or not words.listed or line.shape == Shape.COMMENT:
            return LineReading(line, TakenFor.NOTHING, self.nothing_listed(words))
        statement = statements.of_text(line.text, words.listed[0])
        return LineReading(line, TakenFor.TESTS, words, statement=statement)

    def is_title(self, line: Line, words: Words, is_alone: bool) -> bool:
        if not self.lists_only_directories(words):
            return False
        is_column_title = not is_alone and COLUMN_TITLE.fullmatch(words.listed[0])
        return bool(is_column_title or LIKE_A_HEADING.fullmatch(line.text))

    def sort_row(self, row: Line, columns: Columns) -> LineReading:
        if row.cells == columns.table.header:  # of a second file, pasted below the first
            return LineReading(row, TakenFor.HEADER, Words([], [], []))
        if columns.tests == EVERY_COLUMN:
            words = words_of("\t".join(row.cells), self.index)
        else:
            words = self.words_in_column(row, columns)
        if not words.listed:
            return LineReading(row, TakenFor.NOTHING, words)
        statement = statements.of_row(row, columns, words.listed[0])
        return LineReading(row, TakenFor.TESTS, words, statement=statement)

    def words_in_column(self, row: Line, columns: Columns) -> Words:
        text = cell(row, columns.tests)
        listed, mentioned, others = words_of(text, self.index)
        rest = (text for column, text in enumerate(row.cells) if column != columns.tests)
        beside = words_of("\t".join(rest), self.index)
        files = [word for word in beside.listed + beside.mentioned if self.index.files(word)]
        # A numbered row is a task even if it names no test. A struck one may have lost columns.
        if (
            not listed
            and columns.tests >= 0
            and re.search(r"\d", number := columns.text(row, "number"))
        ):
            label = " ".join(without_markup(text).replace("~~", "").split())
            listed = ("~~" in number and beside.listed[:1]) or [label or "–"]
        return Words(listed, mentioned + files, others + beside.everything)

    def nothing_listed(self, words: Words) -> Words:
        named = words.listed + words.mentioned
        files = [
            word for word in named if self.index.files(word) and not self.index.directory(word)
        ]
        return Words([], files, words.everything)

    def lists_only_directories(self, words: Words) -> bool:
        return bool(words.listed) and all(map(self.index.directory, words.listed))

    def directories_in(self, words: Words) -> list[str]:
        return list(filter(None, map(self.index.directory, words.everything)))

    def find_directory_headings(self, readings: list[LineReading]) -> None:
        """A directory above a list of its files only says where they are."""

        def lists_files(place: int) -> bool:
            words = readings[place].words
            is_heading = readings[place].taken_for == TakenFor.HEADING
            return not is_heading and not self.lists_only_directories(words)

        for place, reading in enumerate(readings):
            if len(reading.words.listed) == 1 and self.lists_only_directories(reading.words):
                below = takewhile(lists_files, range(place + 1, len(readings)))
                if self.is_heading_of(reading, [readings[n] for n in below]):
                    reading.taken_for = TakenFor.HEADING

    def is_heading_of(self, reading: LineReading, below: list[LineReading]) -> bool:
        """Whether the files below a directory are indented under it, or are short names in it."""
        named = [each for each in below if each.words.listed]
        if named and not reading.line.table and indent(named[0].line) > indent(reading.line):
            return True
        directory = [self.index.directory(reading.words.listed[0])]
        short = (word for each in named for word in each.words.listed if "/" not in word)
        return any(inside(self.index.files(w) or self.suggest(w), directory) for w in short)

    def resolve_line(self, reading: LineReading, heading: list[str]) -> None:
        words, beside = reading.words, self.directories_in(reading.words)
        files = [word for word in words.listed if not self.index.directory(word)]
        found = set(map(tuple, filter(None, map(self.index.files, files))))
        for word in dict.fromkeys(words.listed):
            directory = self.index.directory(word)
            # As in a table with a column of directories, it may only say where the files are.
            if not (directory and files and all(inside(paths, [directory]) for paths in found)):
                reading.entries.append(self.entry(word, beside, heading))
        if files:
            loose = [word for word in words.others if "_" in word and self.index.directory(word)]
            paths = [entry.name.path for entry in reading.entries if entry.name]
            words.mentioned.extend(w for w in loose if not inside(paths, [self.index.directory(w)]))

    def entry(self, word: str, beside: list[str], heading: list[str]) -> Entry:
        if pattern := self.index.directory(word) or self.index.glob(word):
            return Entry(word, ListedName(pattern), file_count=self.index.count(pattern))
        found = self.index.files(word)
        if len(found) > 1:
            found = inside(found, beside) or inside(found, heading) or found
        if len(found) == 1:
            return Entry(word, split_name(word)._replace(path=found[0]))
        entry = Entry(word, None, found or self.suggest(word), is_ambiguous=bool(found))
        if (decided := self.decisions.files.get(word, "")) in self.index.paths:
            entry.name, entry.was_decided = split_name(word)._replace(path=decided), True
            entry.candidates = list(dict.fromkeys([decided, *entry.candidates]))
        return entry

    def suggest(self, word: str) -> list[str]:
        if word not in self.suggested and len(self.suggested) < MAX_SUGGESTED:
            self.suggested[word] = self.index.nearest(word)
        return self.suggested.get(word, [])

    def apply_legend(self, readings: list[LineReading], dialect: str) -> list[LegendEntry]:
        rows = [reading for reading in readings if reading.taken_for == TakenFor.TESTS]
        explained = legend.explanations(r.line.text for r in readings if not r.words.listed)
        entries = {}
        for mark, count in Counter(row.statement.mark for row in rows).most_common():
            explanation = explained.get(mark, "")
            guess = legend.likeliest_meaning(mark, explanation, dialect)
            meaning = ReportedStatus(self.decisions.legend.get(mark, guess))
            entries[mark] = LegendEntry(mark, meaning, explanation, count)
        for row in rows:
            row.status = status_of(row.statement, entries[row.statement.mark].meaning)
            if row.status == ReportedStatus.DROPPED:
                row.taken_for = TakenFor.DROPPED
        return [entry for entry in entries.values() if entry.mark]


def indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip(" \t-*+•"))


def status_of(statement: Statement, meaning: ReportedStatus) -> ReportedStatus:
    """A row that is not finished is as far as its claimants and pull requests show."""
    if meaning in (ReportedStatus.OPEN, ReportedStatus.CLAIMED) and statement.prs:
        return ReportedStatus.IN_REVIEW
    if meaning == ReportedStatus.OPEN and statement.claimants:
        return ReportedStatus.CLAIMED
    return meaning


def dialect_of(tables: list[Columns]) -> str:
    """Empty unless a Markdown table numbers its tests, or says who works on them."""
    tracking = [
        columns
        for columns in tables
        if columns.table.is_markdown
        and columns.table.header
        and columns.tests >= 0
        and columns.roles
    ]
    rows = [row for columns in tracking for row in columns.table.rows]
    if any(columns.table.is_auto_table for columns in tracking):
        return Dialect.AUTO_TABLE
    has_bot_column = any(c.roles.get("status", -1) == c.roles.get("claimants") for c in tracking)
    if has_bot_column or any(statements.badge_in(row.text) for row in rows):
        return Dialect.HACKATHON_BOT
    if any(re.match(r"\W*[🔵🙋]|\W+[A-Z]-\d", cell(row, 0)) for row in rows):
        return Dialect.AUTO_TABLE
    return Dialect.BY_HAND if tracking else ""
