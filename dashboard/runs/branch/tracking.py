"""Follows the tracked branch as it moves."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Commit, Repository, TestFile
from dashboard.catalog.registry import mark_registered
from dashboard.runs.branch import moved_files
from dashboard.runs.models import Schedule
from dashboard.runs.planning import scheduled_tests
from dashboard.runs.results import call_sites, cells


def serve(repository: Repository, rev: str) -> None:
    """Make this the repository that the site shows, and `rev` its tracked branch."""
    repository.rev, repository.served_at = rev, timezone.now()
    repository.save(update_fields=["rev", "served_at"])
    follow(repository)


def follow(repository: Repository) -> Commit:
    tip = repository.commit_at(repository.rev)
    if tip.id != repository.tip_id:
        move_tip(repository, tip)
        tip.refresh_from_db()
    moved_files.place_strays(repository, tip)
    return tip


def chosen_commit(repository: Repository, rev: str) -> Commit:
    """The commit that `rev` names. With no `rev`, the tracked tip."""
    if not rev:
        return follow(repository)
    commit = repository.commit_at(rev)  # created first, so that `follow` gives it its depth
    with suppress(GitError):  # the tracked branch may be gone, which need not stop this
        follow(repository)
    commit.refresh_from_db(fields=["depth", "on_branch"])
    return commit


def move_tip(repository: Repository, tip: Commit) -> None:
    """The new tip need not descend from the old: a force-push, or `up` on another branch."""
    ancestors = repository.git.ancestors(tip.sha)
    blobs = repository.git.python_files(tip.sha)
    moved = moved_files.moved_since_tip(repository, tip)
    schedules = scheduled_tests.renamed(repository, tip)
    with transaction.atomic():
        Schedule.objects.bulk_update(schedules, ["tests"])
        repository.tip = tip
        repository.save(update_fields=["tip"])
        joined_or_left = repository.place_commits(ancestors)
        moved_files.move_files(repository, moved)
        mark_registered(repository, blobs)
        for file in TestFile.objects.filter(jobs__run__commit__in=joined_or_left).distinct():
            cells.rebuild(file)
            call_sites.rebuild(file)
