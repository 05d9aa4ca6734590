"""How far a campaign has come, file by file, and who brought it there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, TextChoices
from django.utils.translation import gettext_lazy as _

from pirboard.dashboard.campaigns import claims
from pirboard.dashboard.campaigns.models import Campaign
from pirboard.dashboard.history.models import Change, History, Step, Test
from pirboard.dashboard.history.selection import Selection
from pirboard.dashboard.history.source.modes import Modes
from pirboard.dashboard.history.subjects import series_key
from pirboard.dashboard.progress.burnup import BurnUp, Point
from pirboard.dashboard.progress.files import FileStatus, file_statuses
from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.progress.findings import findings
from pirboard.dashboard.progress.proven import proven
from pirboard.dashboard.progress.totals import Tally
from pirboard.dashboard.runs.models import Platform


class Stage(TextChoices):
    OPEN = "open", _("open to claim")
    CLAIMED = "claimed", _("claimed")
    IN_REVIEW = "in_review", _("has a PR")
    DONE = "done", _("done")
    NOT_APPLICABLE = "not_applicable", _("not applicable")

    @property
    def symbol(self) -> str:
        return dict(zip(Stage, "🔵🙋🚧✅⚪", strict=True))[self]


LEFT = (Stage.OPEN, Stage.CLAIMED, Stage.IN_REVIEW)


@dataclass
class Task:
    """A file of a campaign."""

    id: int  # the file's
    file: FileStatus
    tally: Tally
    held: claims.Held | None

    @property
    def stage(self) -> Stage:
        """Done is measured. No claim or merged PR makes it so."""
        if self.tally.counts and not self.tally.left:
            return Stage.DONE if self.tally.applicable else Stage.NOT_APPLICABLE
        if self.held:
            return Stage.IN_REVIEW if self.held.pr else Stage.CLAIMED
        return Stage.OPEN


class Enabling(NamedTuple):
    step: int
    path: str
    tests: int


@dataclass
class Contributor:
    name: str  # as the author of commits
    tests: int = 0
    steps: list[Step] = field(default_factory=list)


@dataclass
class Standing:
    campaign: Campaign
    platform: Platform | None
    statuses: dict[str, FileStatus] | None = None  # of all registered files, if they are known

    @classmethod
    def of_each(cls, campaigns: Sequence[Campaign], platform: Platform | None) -> list["Standing"]:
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
    def tasks(self) -> list[Task]:
        """A file whose tests are unknown is one, since it may have some of the campaign's."""
        statuses, held = self.statuses or file_statuses(self.chosen), claims.held(self.campaign)
        tasks = {
            file: Task(file, statuses[path], Tally(self.campaign.mode), held.get(file))
            for file, path in self.campaign.files().order_by("path").values_list("id", "path")
            if path in statuses
        }
        for file, state, count in self.chosen.counts("file", "state"):
            if file in tasks:
                tasks[file].tally.counts[state] = count
        return [task for task in tasks.values() if task.tally.counts or task.file.is_unknown]

    @cached_property
    def tally(self) -> Tally:
        counts: Counter[str] = Counter()
        for task in self.tasks:
            counts.update(task.tally.counts)
        return Tally(self.campaign.mode, counts)

    def tasks_at(self, stage: str) -> list[Task]:
        """A stage, `left` or, for anything else, all."""
        wanted = LEFT if stage == "left" else [stage] if stage in Stage.values else list(Stage)
        return [task for task in self.tasks if task.stage in wanted]

    @property
    def unknown_files(self) -> int:
        return sum(not task.tally.counts for task in self.tasks)

    @cached_property
    def stages(self) -> list[tuple[Stage, int]]:
        counts = Counter(task.stage for task in self.tasks)
        return [(stage, counts[stage]) for stage in Stage]

    @cached_property
    def in_git(self) -> QuerySet[Test]:
        return Test.objects.filter(self.campaign.holds("file"), history=self.history)

    def burnup(self, history: History) -> tuple[BurnUp, list[Point]]:
        mode, found = self.campaign.mode, findings(history, mode=self.campaign.mode)
        own = set(
            self.in_git.filter(id__in=[f.test.id for f in found]).values_list("id", flat=True)
        )
        lines = BurnUp.of_tests(self.in_git, mode, [f for f in found if f.test.id in own])
        if not self.platform:
            return lines, []
        return lines, proven(history, mode, Selection(), self.platform, self.campaign.holds())

    @cached_property
    def enablings(self) -> list[Enabling]:
        """The commits that turned the mode on for some of its tests, oldest first."""
        changes = Change.objects.filter(kind=Change.Kind.CHANGED, test__in=self.in_git)
        changes = changes.exclude(modes=F("old_modes")).order_by("step")
        rows = changes.values_list("step", "test__file", "old_modes", "modes").annotate(Count("id"))
        mode = self.campaign.mode
        return [
            Enabling(step, path, count)
            for step, path, old, new, count in rows
            if Modes.parse(new).has(mode) and Modes.parse(old).has(mode) is False
        ]

    @cached_property
    def steps(self) -> dict[int, Step]:
        """Those, and the PRs with its tag."""
        tagged = Q(tags__series=series_key(self.campaign.tag)) if self.campaign.tag else Q()
        enabling = Q(id__in={each.step for each in self.enablings})
        steps = Step.objects.filter(enabling | tagged, history=self.history, is_start=False)
        return {step.id: step for step in steps.distinct()}

    def contributors(self) -> list[Contributor]:
        found: dict[str, Contributor] = {}
        for step in self.steps.values():
            found.setdefault(step.author, Contributor(step.author)).steps.append(step)
        for enabling in self.enablings:
            found[self.steps[enabling.step].author].tests += enabling.tests
        return sorted(found.values(), key=lambda each: (-each.tests, -len(each.steps), each.name))

    def merged_prs(self) -> dict[str, list[int]]:
        """By the file's path."""
        found: dict[str, dict[int, None]] = {}
        for enabling in self.enablings:
            if pr := self.steps[enabling.step].pr:
                found.setdefault(enabling.path, {})[pr] = None
        return {path: list(prs) for path, prs in found.items()}
