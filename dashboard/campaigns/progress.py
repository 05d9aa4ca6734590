"""How far a campaign has come, file by file, and who brought it there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet, TextChoices
from django.utils.translation import gettext_lazy as _

from dashboard.campaigns import claims
from dashboard.campaigns.models import Campaign
from dashboard.history.models import Change, History, HistoryStep, SourceTest
from dashboard.history.selection import Selection
from dashboard.history.source.modes import EnabledModes
from dashboard.history.subjects import series_key
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.files import FileStatus, file_statuses
from dashboard.progress.overview.totals import StateCounts
from dashboard.progress.trends.burnup import BurnUp, BurnupPoint
from dashboard.progress.trends.disagreements import findings
from dashboard.progress.trends.proven import proven
from dashboard.runs.models import Platform


class WorkStatus(TextChoices):
    OPEN = "open", _("open to claim")
    CLAIMED = "claimed", _("claimed")
    IN_REVIEW = "in_review", _("has a PR")
    DONE = "done", _("done")
    NOT_APPLICABLE = "not_applicable", _("not applicable")

    @property
    def symbol(self) -> str:
        return dict(zip(WorkStatus, "🔵🙋🚧✅⚪", strict=True))[self]


LEFT = (WorkStatus.OPEN, WorkStatus.CLAIMED, WorkStatus.IN_REVIEW)


@dataclass
class CampaignFile:
    """A file of a campaign."""

    id: int  # of the TestFile
    status: FileStatus
    tally: StateCounts
    live_claim: claims.LiveClaim | None
    listed_claim: claims.ListedClaim | None

    @property
    def stage(self) -> WorkStatus:
        """Done is measured. No claim or merged PR makes it so."""
        if self.tally.counts and not self.tally.left:
            return WorkStatus.DONE if self.tally.applicable else WorkStatus.NOT_APPLICABLE
        if self.live_claim:
            return WorkStatus.IN_REVIEW if self.live_claim.pr else WorkStatus.CLAIMED
        if self.listed_claim:
            return WorkStatus.IN_REVIEW if self.listed_claim.is_in_review else WorkStatus.CLAIMED
        return WorkStatus.OPEN


class Enabling(NamedTuple):
    step: int
    path: str
    tests: int


@dataclass
class Contributor:
    name: str  # as git gives the author
    tests: int = 0
    steps: list[HistoryStep] = field(default_factory=list)


@dataclass
class CampaignProgress:
    campaign: Campaign
    platform: Platform | None
    statuses: dict[str, FileStatus] | None = None  # of all registered files, if they are known

    @classmethod
    def of_each(
        cls, campaigns: Sequence[Campaign], platform: Platform | None
    ) -> list["CampaignProgress"]:
        statuses = file_statuses(Filter(campaigns[0].repository, platform)) if campaigns else {}
        return [cls(campaign, platform, statuses) for campaign in campaigns]

    @cached_property
    def chosen(self) -> Filter:
        campaign = self.campaign
        return Filter(campaign.repository, self.platform, mode=campaign.mode, q=campaign.term)

    @cached_property
    def history(self) -> History | None:
        history = History.objects.shown(self.campaign.repository)
        return history if history and history.read else None

    @cached_property
    def files(self) -> list[CampaignFile]:
        """Files whose tests are unknown are included, since they may have some of its tests."""
        campaign, statuses = self.campaign, self.statuses or file_statuses(self.chosen)
        live, listed = claims.live_claims(campaign), claims.listed_claims(campaign)
        files = {
            pk: CampaignFile(
                pk, statuses[path], StateCounts(campaign.mode), live.get(pk), listed.get(pk)
            )
            for path, pk in sorted(campaign.files().values_list("path", "id"))
            if path in statuses
        }
        for file, state, count in self.counts_by_file():
            if file in files:
                files[file].tally.counts[state] = count
        return [file for file in files.values() if file.tally.counts or file.status.is_unknown]

    def counts_by_file(self) -> QuerySet[Any]:
        """Whole files have subtotals, which are far fewer than their cells."""
        if not self.campaign.has_only_whole_files():
            return self.chosen.counts("file", "state")
        counts = replace(self.chosen, q="").counts("file", "state")
        return counts.filter(file__in=self.campaign.members.values("file"))

    @cached_property
    def tally(self) -> StateCounts:
        counts: Counter[str] = Counter()
        for file in self.files:
            counts.update(file.tally.counts)
        return StateCounts(self.campaign.mode, counts)

    def files_at(self, stage: str) -> list[CampaignFile]:
        """The files at one stage, those that are `left`, or for any other word all of them."""
        wanted = (
            LEFT if stage == "left" else [stage] if stage in WorkStatus.values else list(WorkStatus)
        )
        return [file for file in self.files if file.stage in wanted]

    @property
    def unknown_files(self) -> int:
        return sum(not file.tally.counts for file in self.files)

    @cached_property
    def stages(self) -> list[tuple[WorkStatus, int]]:
        counts = Counter(file.stage for file in self.files)
        return [(stage, counts[stage]) for stage in WorkStatus]

    @cached_property
    def source_tests(self) -> QuerySet[SourceTest]:
        return SourceTest.objects.filter(self.campaign.holds("file"), history=self.history)

    def burnup(self, history: History) -> tuple[BurnUp, list[BurnupPoint]]:
        mode, found = self.campaign.mode, findings(history, mode=self.campaign.mode)
        own = set(
            self.source_tests.filter(id__in=[f.test.id for f in found]).values_list("id", flat=True)
        )
        lines = BurnUp.of_tests(self.source_tests, mode, [f for f in found if f.test.id in own])
        if not self.platform:
            return lines, []
        return lines, proven(history, mode, Selection(), self.platform, self.campaign.holds())

    @cached_property
    def enablings(self) -> list[Enabling]:
        """The commits that turned the mode on for some of its tests, oldest first."""
        changes = Change.objects.filter(kind=Change.Kind.CHANGED, test__in=self.source_tests)
        changes = changes.exclude(modes=F("old_modes")).order_by("step")
        rows = changes.values_list("step", "test__file", "old_modes", "modes").annotate(Count("id"))
        mode = self.campaign.mode
        return [
            Enabling(step, path, count)
            for step, path, old, new, count in rows
            if EnabledModes.parse(new).has(mode) and EnabledModes.parse(old).has(mode) is False
        ]

    @cached_property
    def steps(self) -> dict[int, HistoryStep]:
        """The commits that enabled the mode, and those with the campaign's tag."""
        tagged = Q(tags__series=series_key(self.campaign.tag)) if self.campaign.tag else Q()
        enabling = Q(id__in={each.step for each in self.enablings})
        steps = HistoryStep.objects.filter(enabling | tagged, history=self.history, is_start=False)
        return {step.id: step for step in steps.distinct()}

    def contributors(self) -> list[Contributor]:
        found: dict[str, Contributor] = {}
        for step in self.steps.values():
            found.setdefault(step.author, Contributor(step.author)).steps.append(step)
        for enabling in self.enablings:
            found[self.steps[enabling.step].author].tests += enabling.tests
        return sorted(found.values(), key=lambda each: (-each.tests, -len(each.steps), each.name))

    def merged_prs(self) -> dict[str, list[int]]:
        """The merged pull requests that enabled the mode, by the path of each file."""
        found: dict[str, dict[int, None]] = {}
        for enabling in self.enablings:
            if pr := self.steps[enabling.step].pr:
                found.setdefault(enabling.path, {})[pr] = None
        return {path: list(prs) for path, prs in found.items()}
