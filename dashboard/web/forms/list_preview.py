"""The part of a campaign's form that shows what was read, and takes a person's corrections."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.http import QueryDict
from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from dashboard.campaigns.lists.columns import EVERY_COLUMN, NO_COLUMN, Columns, cell
from dashboard.campaigns.lists.reading import Decisions, Entry, ListReading, TakenFor
from dashboard.campaigns.models import Dialect, ReportedStatus

LINES_PER_PAGE = 200
# Django takes 1,000 fields in a form.
MAX_DOUBTS, MAX_MARKS, MAX_TABLES = 300, 50, 50
PATHS = TypeAdapter(dict[str, str])


def posted_decisions(data: QueryDict) -> Decisions:
    """Each control sends CHOICE|WHAT. A field's name could not hold every title, mark or name."""

    def group(prefix: str) -> dict[str, str]:
        sent = (str(data[name]) for name in data if name.startswith(prefix))
        pairs = (value.partition("|") for value in sent if "\0" not in value)
        return {what: choice for choice, _bar, what in pairs}

    def paths(name: str) -> dict[str, str]:
        with suppress(ValidationError):
            return PATHS.validate_json(data.get(name) or "{}")
        return {}

    columns = {key: n for key, n in group("column-").items() if n.removeprefix("-").isdecimal()}
    marks = group("mark-").items()
    return Decisions(
        columns={key: int(column[:9]) for key, column in columns.items()},
        legend={mark: meaning for mark, meaning in marks if meaning in ReportedStatus.values},
        files=paths("decided") | group("file-") | paths("suggested"),
    )


def fingerprint(reading: ListReading) -> str:
    """Save sends that of the reading that was shown, so nothing is saved unseen."""
    names = sorted(reading.names)
    return hashlib.sha256(json.dumps([reading.text.split(), names]).encode()).hexdigest()


class ColumnChoice(NamedTuple):
    columns: Columns
    options: list[tuple[str, str]]  # the one in use comes first


@dataclass
class Preview:
    reading: ListReading
    data: QueryDict

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.reading)

    @property
    def has_changed(self) -> bool:
        return self.data.get("save", self.fingerprint) != self.fingerprint

    @property
    def dialect(self) -> str:
        return str(Dialect(self.reading.dialect).label) if self.reading.dialect else ""

    @property
    def not_taken(self) -> int:
        return sum(len(line.not_taken) for line in self.reading.lines)

    @property
    def dropped(self) -> int:
        return sum(line.taken_for == TakenFor.DROPPED for line in self.reading.lines)

    @cached_property
    def page(self) -> "Page[Any]":
        return Paginator(self.reading.lines, LINES_PER_PAGE).get_page(self.data.get("page"))

    @cached_property
    def doubts(self) -> list[Entry]:
        """The names in doubt, and after them those whose file has been chosen."""
        decided = {entry.typed: entry for entry in self.reading.entries if entry.was_decided}
        return [*self.reading.doubts, *decided.values()][:MAX_DOUBTS]

    @property
    def decided(self) -> str:
        entries = (entry for entry in self.reading.entries if entry.was_decided)
        return json.dumps({entry.typed: entry.name.path for entry in entries if entry.name})

    @cached_property
    def suggested(self) -> str:
        sure = {
            typed: paths[0] for typed, paths in self.reading.suggestions.items() if not paths[1:]
        }
        return json.dumps(sure) if sure else ""

    @property
    def marks(self) -> list[Any]:
        return self.reading.legend[:MAX_MARKS]

    @property
    def meanings(self) -> list[ReportedStatus]:
        return list(ReportedStatus)

    @property
    def column_choices(self) -> list[ColumnChoice]:
        tables = {columns.key: columns for columns in reversed(self.reading.tables)}
        return [self.column_choice(each) for each in reversed(tables.values())][:MAX_TABLES]

    def column_choice(self, columns: Columns) -> ColumnChoice:
        """A guess is not sent back, or it would outlast the table that it was made for."""
        table = columns.table
        titles = table.header or [f"{cell(table.rows[0], n)}, …" for n in range(columns.width)]
        labels = {n: f"{n + 1}. {title[:60]}" for n, title in enumerate(titles)}
        labels |= {EVERY_COLUMN: _("every column"), NO_COLUMN: _("none: it lists no tests")}
        is_decided = columns.key in self.reading.decisions.columns
        in_use = str(columns.tests) if is_decided else "", labels.pop(columns.tests, "")
        return ColumnChoice(columns, [in_use, *((str(n), label) for n, label in labels.items())])
