"""What the demo sets up and starts. The scheduler then bisects and explains, as on any site."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Self

from django.utils import timezone

from dashboard.accounts.owner import owner
from dashboard.campaigns import saving
from dashboard.campaigns.lists.names import ListedName
from dashboard.campaigns.models import Campaign
from dashboard.catalog.models import Repository
from dashboard.catalog.names import TestName
from dashboard.catalog.registry import register
from dashboard.catalog.sources import open_repository
from dashboard.example.history import COMMITS, LATER_COMMITS, PULL, PULL_NUMBER
from dashboard.example.repository import branch_off, build
from dashboard.pulls import branches, pushes
from dashboard.pulls.models import Pull
from dashboard.runs.branch import tracking
from dashboard.runs.models import Environment, Platform, Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import specs_for_names, start_run

MERGED = (*COMMITS, *LATER_COMMITS)
PULL_BRANCH = "hardswish"
EARLIER_MODES = ["pir", "prim"]  # enough for a trend, in half the time
TARGET_IN = timedelta(weeks=12)


@dataclass
class Demo:
    repository: Repository
    to_run: list[str]  # commits, oldest first

    @classmethod
    def prepared(cls, home: Path) -> Self:
        *hashes, _ = build(folder := home / "example", (*MERGED, PULL), first_day(home))
        branch_off(folder, PULL_BRANCH)
        repository = open_repository(str(folder), "HEAD")
        repository.is_example = True
        repository.save(update_fields=["is_example"])
        tracking.serve(repository, "HEAD")
        register(repository, ["test"])
        return cls(repository, [sha for sha, c in zip(hashes, MERGED, strict=True) if c.is_run])

    def start(self, environment: Environment) -> None:
        """The tip goes first, and then what finds its regression. A restart repeats nothing."""
        *earlier, last_good, tip = self.to_run
        self.run(tip, environment, [], Run.Priority.PERSON)
        self.run(last_good, environment, EARLIER_MODES, Run.Priority.CHECK)
        for sha in reversed(earlier):
            self.run(sha, environment, EARLIER_MODES, Run.Priority.SPARE)
        if not self.repository.pulls.filter(number=PULL_NUMBER).exists():
            self.add_plans(environment)
            pull = Pull(repository=self.repository, number=PULL_NUMBER)
            vars(pull).update(facts := branches.facts_of(self.repository, PULL_BRANCH))
            pushes.new_check(pull, self.repository.rev, [], facts=facts)

    def run(self, sha: str, environment: Environment, modes: list[str], priority: int) -> None:
        commit = self.repository.commit_at(sha)
        if not commit.runs.filter(environment=environment).exists():
            paths = self.repository.git.python_files(sha)
            specs = specs_for_names([TestName("test")], paths, modes_named(modes))
            origin = Run.Origin.SCHEDULER
            start_run(commit, environment, specs, title="test", origin=origin, priority=priority)

    def add_plans(self, environment: Environment) -> None:
        """A target date and a campaign, as a maintainer would set them."""
        undated = Platform.objects.filter(id=environment.platform_id, target_date=None)
        undated.update(target_date=timezone.localdate() + TARGET_IN)
        if not self.repository.campaigns.exists():
            campaign = Campaign(
                repository=self.repository, name="Dy2St under prim", mode="prim", tag="[Prim]"
            )
            saving.save(campaign, [ListedName("test/dygraph_to_static")], owner())


def first_day(home: Path) -> date:
    """The history ends the day before the first start. Later starts keep it, and so the hashes."""
    file = home / "first_day"
    if not file.exists():
        file.write_text(str(timezone.localdate() - timedelta(MERGED[-1].days + 1)))
    return date.fromisoformat(file.read_text())
