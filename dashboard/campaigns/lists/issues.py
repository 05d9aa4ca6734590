"""Joins an issue's body and comments into one list, and reads back when its claims were made.

A table has no dates, so notes in HTML comments carry them. GitHub hides them. Exports keep them.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from dashboard.campaigns.lists.layout import Line, Shape, is_rule
from dashboard.campaigns.lists.reading import LineReading

NOTE = re.compile(r"<!-- pirboard: (\S+) (?:wrote what follows|claimed (.*)), as of (\S+) -->")
CLAIM = re.compile(r"^\W{0,5}[【\[]报名[】\]][:： ]*([A-Z\d、,， -]{1,200})", re.M | re.ASCII)
RANGE = re.compile(r"([A-Z]-)?(\d{1,9})(?: ?- ?(?:[A-Z]-)?(\d{1,9}))?")
MAX_RANGE = 200


class Post(NamedTuple):
    """An issue's body, or one of its comments."""

    login: str
    text: str
    edited_at: datetime


def issue_text(body: Post, comments: Iterable[Post]) -> str:
    """Of the comments, only those with a table or a claim such as 【报名】：1、3-5 matter."""
    parts = [f"{note(body, 'wrote what follows')}\n\n{body.text.strip()}"]
    claims = []
    for comment in comments:
        if any(is_rule(Line(0, line)) for line in comment.text.splitlines()):
            parts.append(f"{note(comment, 'wrote what follows')}\n\n{comment.text.strip()}")
        claims += [note(comment, f"claimed {rows.strip()}") for rows in CLAIM.findall(comment.text)]
    return "\n\n".join([*parts, "\n".join(claims)]).strip()


def note(post: Post, what: str) -> str:
    return f"<!-- pirboard: {post.login} {what}, as of {post.edited_at:%Y-%m-%d} -->"


def claim_dates(lines: list[LineReading]) -> dict[int, datetime]:
    """By line: a day by which all of its claims had been made, where the notes tell one."""
    claimed: dict[tuple[str, str], datetime] = {}
    edited: dict[int, datetime] = {}
    latest_edit = None
    for line in (reading.line for reading in lines):
        found = line.shape == Shape.COMMENT and NOTE.fullmatch(line.text.strip())
        if found and (day := parse_day(found[3])):
            latest_edit = latest_edit if found[2] else day
            claimed |= {(found[1].lower(), number): day for number in numbers_in(found[2] or "")}
        elif latest_edit:
            edited[line.number] = latest_edit
    dates = {}
    for reading in lines if claimed or edited else []:
        row, fallback = reading.statement, edited.get(reading.line.number)
        days = [claimed.get((login.lower(), row.number), fallback) for login in row.claimants]
        if all(days := days or [fallback]):
            dates[reading.line.number] = max(filter(None, days))
    return dates


def numbers_in(text: str) -> Iterator[str]:
    """Spells out "1、3、12-13"."""
    for letter, first, last in RANGE.findall(text[:200]):
        end = min(int(last or first), int(first) + MAX_RANGE)
        yield from (f"{letter}{number}" for number in range(int(first), end + 1))


def parse_day(text: str) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(text), time(), UTC)
    except ValueError:
        return None
