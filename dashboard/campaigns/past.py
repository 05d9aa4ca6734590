"""How a campaign came this far, and who brought it there."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum

from dashboard.campaigns.models import Campaign
from dashboard.catalog.models import Repository
from dashboard.history.models import Change, History, HistoryStep, SourceTest
from dashboard.history.selection import Selection
from dashboard.history.source.modes import EnabledModes
from dashboard.history.subjects import series_key
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.trends.burnup import BurnUp, BurnupPoint
from dashboard.progress.trends.disagreements import findings
from dashboard.progress.trends.proven import proven
from dashboard.runs.models import Platform


class Enabling(NamedTuple):
    step: int
    path: str
    tests: int


@dataclass
class Contributor:
    name: str  # as git gives the author
    tests: int = 0
    steps: list[HistoryStep] = field(default_factory=list)


@dataclass(eq=False)
class Past:
    campaign: Campaign
    platform: Platform | None
    history: History | None

    @cached_property
    def source_tests(self) -> QuerySet[SourceTest]:
        return SourceTest.objects.filter(self.campaign.holds("file"), history=self.history)

    @cached_property
    def burnup(self) -> tuple[BurnUp, list[BurnupPoint]]:
        """The lines from git, and the one from runs."""
        history = self.history
        assert history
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

    @cached_property
    def contributors(self) -> list[Contributor]:
        found: dict[str, Contributor] = {}
        for step in self.steps.values():
            found.setdefault(step.author, Contributor(step.author)).steps.append(step)
        for enabling in self.enablings:
            found[self.steps[enabling.step].author].tests += enabling.tests
        return sorted(found.values(), key=lambda each: (-each.tests, -len(each.steps), each.name))

    @cached_property
    def merged_prs(self) -> dict[str, list[int]]:
        """The merged pull requests that enabled the mode, by the path of each file."""
        found: dict[str, dict[int, None]] = {}
        for enabling in self.enablings:
            if pr := self.steps[enabling.step].pr:
                found.setdefault(enabling.path, {})[pr] = None
        return {path: list(prs) for path, prs in found.items()}


def past_of(campaign: Campaign, chosen: Filter, history: History | None) -> Past:
    """It takes every change of every test to work out, so it is kept until anything changes."""
    repository = Repository.objects.get(id=campaign.repository_id)
    version = (
        repository.changes,
        chosen.version(),
        history and (history.tip, history.read, history.reader_version),
        (campaign.created_at, campaign.mode, campaign.tag, campaign.words, campaign.family),
        campaign.members.aggregate(total=Sum("id"))["total"],
    )
    return _kept(campaign, chosen.platform, history, version)


@lru_cache(maxsize=16)
def _kept(
    campaign: Campaign, platform: Platform | None, history: History | None, version: object
) -> Past:
    return Past(campaign, platform, history)
