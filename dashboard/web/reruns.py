"""The title and the job specs for running again, at the tip, what a page shows."""

from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Max, QuerySet

from dashboard.campaigns.models import Campaign
from dashboard.catalog.models import Repository, Test, TestFile
from dashboard.catalog.names import TestName
from dashboard.progress.filtering.filter import Filter
from dashboard.runs import wordings
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import Platform, Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import specs_for_cells, specs_for_names, start_run, with_seeds
from runner import MAX_SEED, JobSpec
from runner.messages import listing

REPEATS = 20


class Rerun(NamedTuple):
    title: str
    specs: list[JobSpec]


def start(repository: Repository, platform: Platform | None, rerun: Rerun, user: User) -> Run:
    """The caller follows the branch before it makes the specs, since files may have moved."""
    modes = {mode.name for spec in rerun.specs for mode in spec.modes}
    environment = best_environment(platform, modes)
    assert repository.tip
    return start_run(
        repository.tip,
        environment,
        rerun.specs,
        title=rerun.title,
        origin=Run.Origin.SITE,
        user=user,
    )


def of_test(test: Test, modes: Iterable[str], platform: Platform | None) -> Rerun:
    cells = test.cells.filter(platform=platform, mode__in=[m.name for m in modes_named(modes)])
    return Rerun(f"{test.file}::{test}", specs_for_cells(cells))


def repeats_of(test: Test, modes: Iterable[str], platform: Platform | None) -> Rerun:
    """Uses new seeds. Those of a repeat under way are used again, so two clicks start one run."""
    title, specs = of_test(test, modes, platform)
    ended = test.results.filter(environment__platform=platform).exclude(job__run__finished_at=None)
    first = ended.aggregate(last=Max("seed", default=0))["last"] % MAX_SEED + 1
    once = [spec.model_copy(update={"retries": 0}) for spec in specs]
    return Rerun(listing([title, wordings.TIMES(count=REPEATS)]), with_seeds(once, first, REPEATS))


def of_filter(chosen: Filter) -> Rerun:
    title = chosen.path or wordings.ALL_TESTS()
    if not chosen.picks_tests:
        return Rerun(title, specs_for_files(chosen.files(), chosen.mode))
    search = chosen.q and wordings.MATCHING(search=chosen.q)
    title = listing([title, search, chosen.state and wordings.STATES[chosen.state]()])
    return Rerun(title, specs_for_cells(chosen.cells()))


def of_campaign(campaign: Campaign) -> Rerun:
    return Rerun(campaign.name, specs_for_files(campaign.files(), campaign.mode))


def specs_for_files(files: QuerySet[TestFile], mode: str) -> list[JobSpec]:
    """Whole files, so that tests that were never collected run too."""
    paths = set(files.values_list("path", flat=True))
    names = [TestName(path) for path in paths]
    return specs_for_names(names, paths, modes_named([mode] if mode else []))
