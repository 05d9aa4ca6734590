"""What a row says about its test: its number, mark, claimants, pull requests and cases."""

import re
import unicodedata
from dataclasses import dataclass, field
from urllib.parse import unquote

from dashboard.campaigns.lists.columns import Columns, cell
from dashboard.campaigns.lists.layout import Line
from dashboard.campaigns.lists.legend import BADGES, EMOJI, STRUCK_NAME, STRUCK_NUMBER
from dashboard.campaigns.lists.words import BREAK, without_markup

MAX_MARK = 30

BADGE = re.compile(r"img\.shields\.io/badge/状态-([^-\s\"]{1,30})-")
CHECKBOX = re.compile(r"\[([ xX])\]")
LOGIN = re.compile(r"(?<![\w.])@(\w[\w-]{0,38})", re.ASCII)
PULL = re.compile(r"(?:#|/pull/)([1-9]\d{0,6})\b", re.ASCII)
BARE_PULL = re.compile(r"(?<![\w./-])([1-9]\d{0,6})(?![\w/-])", re.ASCII)
NUMBER = re.compile(r"\W*(?:No\.? ?)?((?:[A-Z]-)?\d{1,9}(?:[.-]\d{1,4})?)", re.ASCII | re.I)
FORMATTED = re.compile(r"(\d{1,3}(?:[,. ]\d{3})+|\d+)(?:[.,]0{1,2})?", re.ASCII)
STRUCK = re.compile(r"~~[^~]*~~")
LEADING_NUMBER = re.compile(r"\W*(\d{1,9})(?![\w/])")
CASE = re.compile(r"(?:\b(Test\w*)(?:\.|::)?)?(\btest\w*)?", re.ASCII)


@dataclass(slots=True)
class Statement:
    number: str = ""
    mark: str = ""
    claimants: list[str] = field(default_factory=list)
    prs: list[int] = field(default_factory=list)
    cases: list[tuple[str, str]] = field(default_factory=list)  # a class, a method, or both
    cells: list[tuple[str, str]] = field(default_factory=list)

    @property
    def says_something(self) -> bool:
        return bool(self.mark or self.claimants or self.prs)


def of_text(text: str, name: str) -> Statement:
    """Of a line such as "3. [x] test_a @login #12345", whose first name is `name`."""
    if text == name:
        return Statement()
    number = LEADING_NUMBER.match(text)
    rest = text[number.end() :] if number else text
    mark = badge_in(text) or mark_beside(text, name)
    return Statement(number[1] if number else "", mark, logins(rest), pulls(rest))


def of_row(row: Line, columns: Columns, name: str) -> Statement:
    number_cell = columns.text(row, "number")
    number = NUMBER.match(plain_digits(number_cell))
    # Without a header, any cell may hold claimants and pull requests. So may one with a badge.
    loose = " ".join(text for text in row.cells if not columns.table.header or badge_in(text))
    loose = loose.removeprefix(number_cell)
    pr_cell, has_own_pr_column = columns.text(row, "prs"), is_alone("prs", columns)
    return Statement(
        number=number[1] if number else "",
        mark=mark_of(row, columns, name),
        claimants=logins(f"{columns.text(row, 'claimants')} {loose}") or plain_names(row, columns),
        prs=pulls(
            f"{pr_cell} {loose}",
            BARE_PULL.findall(plain_digits(pr_cell)) if has_own_pr_column else [],
        ),
        cases=[case for case in CASE.findall(columns.text(row, "cases")) if any(case)],
        cells=columns.other_cells(row),
    )


def plain_digits(text: str) -> str:
    """Undoes what a spreadsheet does to a whole number: 59,001 and 12.0."""
    text = unicodedata.normalize("NFKC", text)
    return re.sub(r"[,. ]", "", found[1]) if (found := FORMATTED.fullmatch(text)) else text


def is_alone(role: str, columns: Columns) -> bool:
    return list(columns.roles.values()).count(columns.roles.get(role, -1)) == 1


def mark_of(row: Line, columns: Columns, name: str) -> str:
    number, status = columns.text(row, "number"), columns.text(row, "status")
    if "~~" in number:
        return STRUCK_NUMBER
    in_words = without_markup(status).strip().lower() if is_alone("status", columns) else ""
    return (
        emoji_in(number)
        or badge_in(row.text)
        or emoji_in(status)
        or checkbox_in(status)
        or " ".join(in_words.split())[:MAX_MARK]
        or mark_beside(cell(row, columns.tests) or row.text, name)
    )


def mark_beside(text: str, name: str) -> str:
    is_struck = name and any(name in struck for struck in STRUCK.findall(text.replace("\\_", "_")))
    return emoji_in(text) or checkbox_in(text) or (STRUCK_NAME if is_struck else "")


def emoji_in(text: str) -> str:
    return found[0] if (found := EMOJI.search(text)) else ""


def checkbox_in(text: str) -> str:
    return found[0].lower() if (found := CHECKBOX.search(text)) else ""


def badge_in(text: str) -> str:
    """Each claimant has a badge, and the row is as far as the furthest of them."""
    labels = BADGE.findall(unquote(text)) if "shields" in text else []
    ranks = {label: rank for rank, label in enumerate(BADGES)}
    return str(max(labels, key=lambda label: ranks.get(label, -1), default=""))


def logins(text: str) -> list[str]:
    return list(dict.fromkeys(LOGIN.findall(STRUCK.sub("", text))))


def plain_names(row: Line, columns: Columns) -> list[str]:
    """The claimants of a spreadsheet, where nobody writes an @."""
    text = STRUCK.sub("", columns.text(row, "claimants")) if is_alone("claimants", columns) else ""
    names = (name.strip("` ") for name in re.split(r"[,，、;\n]", BREAK.sub(",", text)))
    return [
        name for name in names if any(map(str.isalpha, name)) and name.lower() not in ("无", "n/a")
    ]


def pulls(text: str, more: list[str] | None = None) -> list[int]:
    return list(dict.fromkeys(map(int, [*PULL.findall(text), *(more or [])])))
