"""Running again, at the tip, what a page shows."""

from collections.abc import Callable, Iterable

from django.contrib.auth.models import User
from django.db.models import Max, QuerySet

from dashboard.campaigns.models import Campaign
from dashboard.catalog.models import Repository, Test, TestFile
from dashboard.catalog.names import TestName
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.branch.tracking import follow
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import Platform, Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import specs_for_cells, specs_for_names, start_run, with_seeds
from runner import MAX_SEED, JobSpec

REPEATS = 20

Work = tuple[str, list[JobSpec]]  # a title and its jobs


def start(
    repository: Repository, platform: Platform | None, plan: Callable[[Platform], Work], user: User
) -> Run:
    platform = best_environment(platform, []).platform
    tip = follow(repository)
    title, specs = plan(platform)
    environment = best_environment(platform, {mode.name for spec in specs for mode in spec.modes})
    return start_run(tip, environment, specs, title=title, origin=Run.Origin.SITE, user=user)


def of_test(test: Test, modes: Iterable[str], platform: Platform) -> Work:
    cells = test.cells.filter(platform=platform, mode__in=[m.name for m in modes_named(modes)])
    return f"{test.file}::{test}", specs_for_cells(cells)


def repeats_of(test: Test, modes: Iterable[str], platform: Platform) -> Work:
    """With seeds that it has not had. A repeat under way does not count, so two clicks are one."""
    title, specs = of_test(test, modes, platform)
    ended = test.results.filter(environment__platform=platform).exclude(job__run__finished_at=None)
    first = ended.aggregate(last=Max("seed", default=0))["last"] % MAX_SEED + 1
    once = [spec.model_copy(update={"retries": 0}) for spec in specs]
    return f"{title}, {REPEATS} times", with_seeds(once, first, REPEATS)


def of_filter(chosen: Filter) -> Work:
    title = chosen.path or "All registered tests"
    if chosen.picks_tests:
        picked = [f"matching “{chosen.q}”" if chosen.q else "", chosen.state.replace("_", " ")]
        return ", ".join(filter(None, [title, *picked])), specs_for_cells(chosen.cells())
    return title, whole(chosen.files(), chosen.mode)


def of_campaign(campaign: Campaign) -> Work:
    return campaign.name, whole(campaign.files(), campaign.mode)


def whole(files: QuerySet[TestFile], mode: str) -> list[JobSpec]:
    """So that tests that were never collected run too."""
    paths = set(files.values_list("path", flat=True))
    names = [TestName(path) for path in paths]
    return specs_for_names(names, paths, modes_named([mode] if mode else []))
