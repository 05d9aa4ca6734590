"""Leaves out of a schedule's run the files whose results cannot have changed."""

from contextlib import suppress

from django.db.models import Max

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Commit
from dashboard.runs.branch.impact import Impact
from dashboard.runs.models import Collection, Environment, Job, Schedule
from runner import JobSpec


def only_affected(
    specs: list[JobSpec], schedule: Schedule, commit: Commit, environment: Environment
) -> list[JobSpec]:
    """Only the change since the schedule's last commit matters.

    Each file that it covered then was either run there, or unaffected up to there.
    """
    git, last = commit.repository.git, schedule.last_commit
    with suppress(GitError):  # if git cannot tell, everything runs
        if last and git.contains(commit.sha, last.sha):
            impact = Impact(git, last.sha, commit.sha)
            if not (environment.host_id and impact.changes_source):
                settled = settled_files(schedule, environment)
                return [
                    spec
                    for spec in specs
                    if spec.file not in settled
                    or impact.can_change_results(spec.file, settled[spec.file])
                ]
    return specs


def settled_files(schedule: Schedule, environment: Environment) -> dict[str, list[str]]:
    """The imports of each covered file whose last jobs all ended, with this kind of build.

    A file that failed to import is not among them, since nobody knows what it depends on.
    """
    jobs = Job.objects.filter(run__schedule=schedule).order_by()
    latest = jobs.values("file").annotate(latest=Max("id")).values("latest")
    unfinished = set(jobs.exclude(status=Job.Status.DONE).values_list("file", "run"))
    build = "run__environment__host" if environment.host_id else "run__environment"
    rows = (
        Job.objects.filter(id__in=latest, collection__isnull=False, **{build: environment.offered})
        .exclude(collection__status=Collection.Status.IMPORT_ERROR)
        .values_list("file__path", "file", "run", "collection__depends_on")
    )
    covered = set(schedule.covered)
    return {
        path: imports
        for path, file, run, imports in rows
        if path in covered and (file, run) not in unfinished
    }
