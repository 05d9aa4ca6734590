"""Sets what a list says of each row beside what was measured."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.db.models import TextChoices
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.campaigns.claims import CLAIM_LASTS
from dashboard.campaigns.models import ListRow, ReportedStatus
from dashboard.campaigns.progress import CampaignFile, CampaignProgress
from dashboard.grouping import grouped
from dashboard.progress.overview.totals import StateCounts
from dashboard.runs.models import Collection
from dashboard.runs.states import State


class AuditFinding(TextChoices):
    BROKEN = "broken", _("marked done, but failing")
    PARTLY_ENABLED = "partly_enabled", _("marked done, but not all enabled")
    UNPROVEN = "unproven", _("marked done, but unproven")
    WORKING = "working", _("not marked done, but working")
    STALE_CLAIM = "stale_claim", _("claimed long ago, with no PR")
    UNMEASURED = "unmeasured", _("marked done, not measured")
    NO_FILE = "no_file", _("matches no single test file")
    CONFIRMED = "confirmed", _("done, as marked")


# Why a row that is marked done is not, worst first.
REASONS = {
    AuditFinding.BROKEN: (State.BROKEN, State.FLAKY),
    AuditFinding.PARTLY_ENABLED: (State.BLOCKED, State.READY),
    AuditFinding.UNPROVEN: (State.UNPROVEN, State.SKIPPED),
    AuditFinding.UNMEASURED: (State.NOT_RUN, State.UNAVAILABLE),
}
DISAGREEMENTS = list(AuditFinding)[:5]


class BriefRow(NamedTuple):
    """What the audit needs of a `ListRow`, of which there may be thousands."""

    id: int
    line: int
    number: str
    file_id: int | None
    cases: list[list[str]]
    status: str
    claimed_since: datetime


@dataclass
class AuditedRow:
    row: ListRow | BriefRow
    file: CampaignFile | None
    tally: StateCounts  # of the cases that the row names, or else of its file

    @property
    def is_narrowed(self) -> bool:
        return self.file is not None and self.tally != self.file.tally

    @cached_property
    def finding(self) -> AuditFinding | None:
        if self.row.status == ReportedStatus.DROPPED:
            return None
        if self.row.status == ReportedStatus.DONE:
            return self.finding_of_done()
        counts, needs_nobody = self.tally.counts, self.row.status != ReportedStatus.IN_REVIEW
        working = counts[State.MIGRATED] + (counts[State.READY] if needs_nobody else 0)
        if working and working == self.tally.applicable:
            return AuditFinding.WORKING
        is_old = self.row.claimed_since + CLAIM_LASTS < timezone.now()
        if self.row.status == ReportedStatus.CLAIMED and is_old:
            return AuditFinding.STALE_CLAIM
        return None if self.file else AuditFinding.NO_FILE

    def finding_of_done(self) -> AuditFinding | None:
        if not self.file:
            return AuditFinding.NO_FILE
        if self.file.status.status == Collection.Status.IMPORT_ERROR:
            return AuditFinding.BROKEN
        for finding, states in REASONS.items():
            if any(self.tally.counts[state] for state in states):
                return finding
        # A file that has changed since may have tests that nobody has seen.
        if not self.tally.counts or self.file.status.trouble:
            return AuditFinding.UNMEASURED
        return AuditFinding.CONFIRMED if self.tally.applicable else None


@dataclass
class Audit:
    progress: CampaignProgress

    @cached_property
    def rows(self) -> list[AuditedRow]:
        """Without what is only shown. `in_full` adds that for a page."""
        campaign = self.progress.campaign
        rows = list(map(BriefRow._make, campaign.rows.values_list(*BriefRow._fields)))
        files = {file.id: file for file in self.progress.files_with(row.file_id for row in rows)}
        narrowed = {row.file_id for row in rows if row.cases}
        cells = self.progress.chosen.cells().filter(file__in=narrowed) if narrowed else None
        fields = ("file", "test__class_name", "test__case", "state")
        tests = grouped(cells.values_list(*fields) if cells is not None else [], lambda t: t[0])
        audited = []
        for row in rows:
            file = files.get(row.file_id or 0)
            counts = row.cases and states_of_cases(row.cases, tests.get(row.file_id, []))
            whole = file.tally if file else StateCounts(campaign.mode)
            tally = StateCounts(campaign.mode, counts) if counts else whole
            audited.append(AuditedRow(row, file, tally))
        return audited

    @cached_property
    def findings(self) -> dict[AuditFinding, int]:
        counts = Counter(row.finding for row in self.rows)
        return {finding: counts[finding] for finding in AuditFinding if counts[finding]}

    @property
    def marked_done(self) -> int:
        return sum(audited.row.status == ReportedStatus.DONE for audited in self.rows)

    @property
    def confirmed(self) -> int:
        return self.findings.get(AuditFinding.CONFIRMED, 0)

    @property
    def disagreements(self) -> int:
        return sum(self.findings.get(finding, 0) for finding in DISAGREEMENTS)

    def rows_with(self, finding: str) -> list[AuditedRow]:
        """The rows with one finding, those that `disagree`, or for any other word all of them."""
        if finding == "disagree":
            return [row for each in DISAGREEMENTS for row in self.rows if row.finding == each]
        if finding in AuditFinding.values:
            return [row for row in self.rows if row.finding == finding]
        return self.rows


def in_full(audited: Iterable[AuditedRow]) -> list[AuditedRow]:
    own = list(audited)
    rows = ListRow.objects.in_bulk([each.row.id for each in own])
    return [replace(each, row=rows[each.row.id]) for each in own]


def states_of_cases(cases: list[list[str]], tests: list[tuple[int, str, str, str]]) -> Counter[str]:
    """Nothing if a case is not among the tests, so that the row answers for its whole file."""
    named = [
        {test for test in tests if class_name in ("", test[1]) and case in ("", test[2])}
        for class_name, case in cases
    ]
    return Counter(test[3] for test in set().union(*named)) if all(named) else Counter()
