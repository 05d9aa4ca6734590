"""Finds a table's header, and which of its columns hold the tests, numbers, claimants and so on."""

import re
from dataclasses import dataclass
from functools import cached_property

from dashboard.campaigns.lists.layout import Line, Shape, Table
from dashboard.campaigns.lists.names import COLUMN_TITLE, PathIndex
from dashboard.campaigns.lists.words import words_of

EVERY_COLUMN, NO_COLUMN = -1, -2
SAMPLED_ROWS = 200
SAMPLED_COLUMNS = 50
MEASURED = "pirboard"  # starts the title of the column that an export adds

TITLES = {
    "number": re.compile(r"序号|编号|no\.?|#|id|number|index"),
    "claimants": re.compile(
        r"认领人|负责人|贡献者|队伍名称|claimants?|claimed.by|owner|assignees?"
    ),
    "status": re.compile(r"状态|进度|status|stage|state|done"),
    "prs": re.compile(r"prs? ?(?:号|链接|link)?|pull requests?"),
    "cases": re.compile(r"cases?|用例"),
}
REMARKS = re.compile(r"block|depend|after|note|remark|comment|备注|依赖|阻塞|问题|报错")
UNTITLED_NUMBER = re.compile(r"\W*(?:[A-Z]-)?\d{1,9}\W*")


@dataclass
class Columns:
    table: Table
    tests: int  # a column, EVERY_COLUMN or NO_COLUMN

    @cached_property
    def width(self) -> int:
        return len(self.table.header) or max((len(row.cells) for row in self.table.rows), default=0)

    @cached_property
    def key(self) -> str:
        """What a choice of column is kept under. Tables with the same titles share the choice."""
        titles = [title for title in self.table.header if not title.startswith(MEASURED)]
        return " | ".join(" ".join(title.split()) for title in titles) or str(self.width)

    @cached_property
    def roles(self) -> dict[str, int]:
        """One title can have several, as HackathonBot's 认领人/状态/PR号 does."""
        found: dict[str, int] = {}
        for column, title in enumerate(self.table.header):
            for role in roles_of(title):
                found.setdefault(role, column)
        if self.table.is_auto_table and self.width >= 4:  # it goes by position
            found |= {"number": 0, "claimants": self.width - 2, "prs": self.width - 1}
        firsts = [cell(row, 0) for row in sample(self.table)]
        if len(set(firsts)) == len(firsts) and all(map(UNTITLED_NUMBER.fullmatch, firsts)):
            found.setdefault("number", 0)
        return {role: column for role, column in found.items() if column != self.tests}

    def text(self, row: Line, role: str) -> str:
        return cell(row, self.roles[role]) if role in self.roles else ""

    def other_cells(self, row: Line) -> list[tuple[str, str]]:
        """Each title and text, of the cells that a campaign's page shows in no other way."""
        titles = [*self.table.header, *[""] * len(row.cells)]
        shown = {self.tests, *(column for role, column in self.roles.items() if role != "cases")}
        return [
            (titles[column], text)
            for column, text in enumerate(row.cells)
            if text and column not in shown and not titles[column].startswith(MEASURED)
        ]


def cell(row: Line, column: int) -> str:
    return row.cells[column] if 0 <= column < len(row.cells) else ""


def bare(title: str) -> str:
    return title.strip("*`_ :：").lower()


def roles_of(title: str) -> list[str]:
    parts = bare(title).split("/")
    return [role for role, titles in TITLES.items() if any(map(titles.fullmatch, parts))]


def is_known_title(title: str) -> bool:
    plain = bare(title)
    return bool(COLUMN_TITLE.fullmatch(plain) or REMARKS.match(plain) or roles_of(title))


def sample(table: Table) -> list[Line]:
    return table.rows[:: len(table.rows) // SAMPLED_ROWS + 1]


def find_header(table: Table, index: PathIndex) -> None:
    """Gives a table the row above its first test for a header. Titles may stand above that."""
    candidates = []
    for place, row in enumerate(table.rows[:SAMPLED_ROWS]):
        titles = [title for title in row.cells[:SAMPLED_COLUMNS] if title]
        known = sum(map(is_known_title, titles))
        listed = [word for title in titles for word in words_of(title, index).listed]
        if any(map(index.files, listed)) or (listed and not known):
            break
        if len(titles) > 1 or known:
            candidates.append((known, place))
    if candidates:
        place = max(candidates, key=lambda each: (each[0], -each[1] if each[0] else each[1]))[1]
        table.rows[place].shape, table.header = Shape.HEADER, table.rows[place].cells
        for title in table.rows[:place]:
            title.shape, title.table = Shape.HEADING, None
        table.rows = table.rows[place + 1 :]


def likeliest_column(table: Table, index: PathIndex) -> int:
    rows = sample(table)
    width = min(max((len(row.cells) for row in rows), default=0), SAMPLED_COLUMNS)
    listed = [[words_of(cell(row, n), index).listed for n in range(width)] for row in rows]
    has_titles = table.header and (table.is_markdown or any(map(is_known_title, table.header)))
    if not has_titles and is_plain_list(rows, listed):
        return EVERY_COLUMN
    titles = [*table.header, *[""] * width]

    def score(column: int) -> tuple[int, ...]:
        firsts = [row[column][0] for row in listed if row[column]]
        files = sum(bool(index.files(word)) for word in firsts)
        is_titled = bool(COLUMN_TITLE.fullmatch(bare(titles[column])))
        directories = sum(bool(index.directory(word)) for word in firsts)
        names = sum(map(index.is_name, firsts))
        is_empty = not any(cell(row, column) for row in rows)
        is_named = is_titled and (len(firsts) > directories or is_empty)
        return is_named, files, is_titled and directories, is_titled, directories, names

    candidates = [column for column in range(width) if not REMARKS.match(bare(titles[column]))]
    best = max(candidates, key=score, default=NO_COLUMN)
    return best if candidates and any(score(best)) else NO_COLUMN


def is_plain_list(rows: list[Line], listed: list[list[list[str]]]) -> bool:
    """Whether lines with commas only list names. A column of remarks that has a name does more."""
    named = [(row, names) for row, names in zip(rows, listed, strict=True) if any(names)]
    if all(sum(map(bool, names)) == 1 for _row, names in named):
        return True
    columns = {column for _row, names in named for column, each in enumerate(names) if each}
    return all(names[n] or not cell(row, n) for row, names in named for n in columns)
