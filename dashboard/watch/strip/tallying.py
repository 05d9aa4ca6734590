"""Counts the states that were measured at each recent commit."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.db.models import Count, QuerySet

from dashboard.catalog.models import Repository
from dashboard.grouping import grouped
from dashboard.runs.models import Collection, Job, Result, Run
from dashboard.runs.results.deciding import DECIDING, decide
from dashboard.runs.states import State
from dashboard.watch.models import CommitTally
from dashboard.watch.strip.commits import recent


def runs_in_strip(repository: Repository) -> QuerySet[Run]:
    shas = [commit.sha for commit in recent(repository)]
    return Run.objects.filter(commit__in=repository.commits.filter(sha__in=shas, on_branch=True))


def tally_ended_runs(repository: Repository) -> None:
    runs = runs_in_strip(repository).exclude(finished_at=None).order_by()
    tallies = CommitTally.objects.filter(commit__in=runs.values("commit"))
    counted = set(tallies.values_list("commit", "platform", "runs"))
    ended = runs.values_list("commit", "environment__platform").annotate(Count("id"))
    for commit, platform, count in set(ended) - counted:
        jobs = Job.objects.filter(
            run__in=runs.filter(commit=commit, environment__platform=platform)
        )
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for _, mode, state, _ in states_among(Result.objects.filter(job__in=jobs)):
            counts[mode][state] += 1
        statuses = dict(
            jobs.filter(collection__isnull=False).values_list("file", "collection__status")
        )
        import_errors = list(statuses.values()).count(Collection.Status.IMPORT_ERROR)
        CommitTally.objects.update_or_create(
            commit_id=commit,
            platform_id=platform,
            defaults={"states": counts, "import_errors": import_errors, "runs": count},
        )
        repository.touch()


def states_among(results: QuerySet[Result]) -> Iterator[tuple[int, str, State, int]]:
    """For each commit, test and mode: the commit, the mode, its state and the deciding result.

    As for a cell, the build that reported last decides. Jobs that were cut short are left out.
    """
    done = results.filter(job__status=Job.Status.DONE).order_by("commit", "test", "id")
    rows: Any = done.values_list("commit", "test", "environment", "id", *DECIDING, named=True)
    for (commit, _), own in groupby(rows.iterator(5000), lambda row: row[:2]):
        builds = sorted(grouped(own, lambda row: row.environment).values(), key=lambda b: b[-1].id)
        decisions = {mode: each for build in builds for mode, each in decide(build).items()}
        for mode, decision in decisions.items():
            yield commit, mode, decision.state, decision.result.id
