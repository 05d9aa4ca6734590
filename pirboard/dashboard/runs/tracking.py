"""Follows the tracked branch as it moves."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from pirboard.dashboard.catalog.models import Commit, Repository, TestFile
from pirboard.dashboard.catalog.registry import mark_registered
from pirboard.dashboard.runs import cells
from pirboard.dashboard.runs.models import Environment, FileState, Job, Run
from pirboard.dashboard.runs.planning import start_run
from pirboard.runner import JobSpec


def serve(repository: Repository, rev: str) -> None:
    """Make this the repository that the site shows, and `rev` its tracked branch."""
    repository.rev, repository.served_at = rev, timezone.now()
    repository.save(update_fields=["rev", "served_at"])
    follow(repository)


def follow(repository: Repository) -> Commit:
    tip = repository.commit_at(repository.rev)
    if tip.id != repository.tip_id:
        move_tip(repository, tip)
        tip.on_branch = True
    return tip


def move_tip(repository: Repository, tip: Commit) -> None:
    """It may move anywhere: a force-push, or `up` on another branch."""
    ancestors = repository.git.ancestors(tip.sha)
    blobs = repository.git.python_files(tip.sha)
    with transaction.atomic():
        repository.tip = tip
        repository.save(update_fields=["tip"])
        flipped = [c for c in repository.commits.all() if c.on_branch != (c.sha in ancestors)]
        for commit in flipped:
            commit.on_branch = commit.sha in ancestors
        Commit.objects.bulk_update(flipped, ["on_branch"])
        mark_registered(repository, blobs)
        for file in TestFile.objects.filter(jobs__run__commit__in=flipped).distinct():
            cells.rebuild(file)


def collect_changed(tip: Commit) -> None:
    """List the tests of edited files again, so that deleted ones stop counting."""
    for environment in {
        env.platform: env for env in Environment.objects.online().reverse()
    }.values():
        asked = Job.objects.filter(run__commit=tip, run__environment__platform=environment.platform)
        stale = FileState.objects.filter(
            platform=environment.platform, file__repository=tip.repository, file__registered=True
        ).exclude(collection__job__blob=F("file__blob"))
        paths = stale.exclude(file__in=asked.values("file")).values_list("file__path", flat=True)
        if specs := [JobSpec(file=path, modes=[]) for path in sorted(paths)]:
            title = "Collect the files that changed"
            start_run(tip, environment, specs, title=title, origin=Run.Origin.SCHEDULER)
