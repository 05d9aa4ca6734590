"""How a campaign came this far, and who brought it there."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet

from dashboard.campaigns.models import Campaign
from dashboard.history.models import Change, History, HistoryStep, SourceTest
from dashboard.history.selection import Selection
from dashboard.history.source.modes import EnabledModes
from dashboard.history.subjects import series_key
from dashboard.id_lists import id_list
from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.trends.burnup import Additions, BurnUp, Line
from dashboard.progress.trends.disagreements import findings
from dashboard.progress.trends.proven import proven


class Enabling(NamedTuple):
    position: int  # of the step
    path: str
    tests: int


@dataclass
class Contributor:
    name: str  # as git gives the author
    tests: int = 0
    steps: list[HistoryStep] = field(default_factory=list)


@dataclass(eq=False)
class Past:
    """What git says of a campaign."""

    campaign: Campaign
    history: History | None

    @cached_property
    def source_tests(self) -> QuerySet[SourceTest]:
        return SourceTest.objects.filter(self.campaign.holds("file"), history=self.history)

    @cached_property
    def additions(self) -> Additions:
        return Additions.of_tests(self.source_tests, self.campaign.mode)

    @cached_property
    def enablings(self) -> list[Enabling]:
        """The commits that turned the mode on for some of its tests, oldest first."""
        changes = Change.objects.filter(kind=Change.Kind.CHANGED, test__in=self.source_tests)
        changes = changes.exclude(modes=F("old_modes")).order_by("step__position")
        rows = changes.values_list("step__position", "test__file", "old_modes", "modes")
        mode = self.campaign.mode
        return [
            Enabling(position, path, count)
            for position, path, old, new, count in rows.annotate(Count("id"))
            if EnabledModes.parse(new).has(mode) and EnabledModes.parse(old).has(mode) is False
        ]

    @cached_property
    def steps(self) -> dict[int, HistoryStep]:
        """The commits that enabled the mode, and those with the campaign's tag."""
        tagged = Q(tags__series=series_key(self.campaign.tag)) if self.campaign.tag else Q()
        enabling = Q(position__in=id_list({each.position for each in self.enablings}))
        steps = HistoryStep.objects.filter(enabling | tagged, history=self.history, is_start=False)
        return {step.position: step for step in steps.distinct()}

    @cached_property
    def contributors(self) -> list[Contributor]:
        found: dict[str, Contributor] = {}
        for step in self.steps.values():
            found.setdefault(step.author, Contributor(step.author)).steps.append(step)
        for enabling in self.enablings:
            found[self.steps[enabling.position].author].tests += enabling.tests
        return sorted(found.values(), key=lambda each: (-each.tests, -len(each.steps), each.name))

    @cached_property
    def merged_prs(self) -> dict[str, list[int]]:
        """The merged pull requests that enabled the mode, by the path of each file."""
        found: dict[str, dict[int, None]] = {}
        for enabling in self.enablings:
            if pr := self.steps[enabling.position].pr:
                found.setdefault(enabling.path, {})[pr] = None
        return {path: list(prs) for path, prs in found.items()}


@kept()
def past_of(campaign: Campaign, history: History | None) -> Past:
    return Past(campaign, history)


@kept()
def burnup_of(past: Past, chosen: Filter, changes: int) -> tuple[BurnUp, Line]:
    """The lines from git, and the one from runs. It reads jobs, so it is kept by `changes` too."""
    history, campaign = past.history, past.campaign
    assert history
    found = findings(history, mode=campaign.mode)
    tests = past.source_tests.filter(id__in=[finding.test.id for finding in found])
    own = set(tests.values_list("id", flat=True))
    lines = BurnUp.corrected(past.additions, [each for each in found if each.test.id in own])
    if not chosen.platform:
        return lines, ()
    return lines, proven(history, campaign.mode, Selection(), chosen.platform, campaign.holds())
