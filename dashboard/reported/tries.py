"""What a log says of each entry, over all the times that it ran."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.translation import gettext as _

from dashboard.catalog.names import MAX_LENGTH
from dashboard.reported.models import ReportedOutcome
from runner import SetupError

MAX_ENTRIES = 200_000
FAILED = (ReportedOutcome.FAIL, ReportedOutcome.TIMEOUT)


class EntryName(NamedTuple):
    name: str
    class_path: str = ""  # JUnit's `classname`: a dotted module, then any class
    file: str = ""

    def __str__(self) -> str:
        return f"{self.class_path}::{self.name}" if self.class_path else self.name


@dataclass(slots=True)
class Tries:
    count: int = 0
    last: ReportedOutcome | None = None
    has_failed: bool = False

    def add(self, outcome: ReportedOutcome) -> None:
        self.count += 1
        self.has_failed |= outcome in FAILED
        if outcome != ReportedOutcome.SKIP or not self.last:  # a skip undoes no result
            self.last = outcome

    @property
    def outcome(self) -> ReportedOutcome | None:
        """None for an entry that only started."""
        is_flaky = self.last == ReportedOutcome.PASS and self.has_failed
        return ReportedOutcome.FLAKY if is_flaky else self.last


@dataclass
class Entries:
    tries: dict[EntryName, Tries] = field(default_factory=dict)

    def of(self, name: EntryName) -> Tries:
        if name not in self.tries:
            if len(self.tries) == MAX_ENTRIES:
                limit = {"count": f"{MAX_ENTRIES:,}"}
                raise SetupError(_("A log can have at most %(count)s entries.") % limit)
            if sum(map(len, name)) > MAX_LENGTH:
                limit = {"count": f"{MAX_LENGTH:,}"}
                raise SetupError(
                    _("An entry's name can have at most %(count)s characters.") % limit
                )
            self.tries[name] = Tries()
        return self.tries[name]
