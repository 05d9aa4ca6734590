"""The scheduler's chores for regressions, bisections, the strip of commits and messages."""

from contextlib import suppress
from functools import lru_cache

from django.db import IntegrityError

from dashboard.catalog.git import Git
from dashboard.catalog.models import Repository
from dashboard.watch.bisection import advancing, starting
from dashboard.watch.notices import announcing, delivering
from dashboard.watch.regressions import closing, opening, suspects
from dashboard.watch.strip import tallying

files_at = lru_cache(maxsize=1)(Git.python_files)


def track_regressions() -> None:
    repository = Repository.objects.current()
    if not (repository and repository.tip):
        return
    paths = files_at(repository.git, repository.tip.sha)
    closing.close_recovered(repository, paths)
    with suppress(IntegrityError):  # a second scheduler opened it
        opening.open_new(repository, paths)
    for regression in repository.regressions.filter(commit_count=None):
        suspects.rank(regression)


def advance_bisections() -> None:
    if repository := Repository.objects.current():
        with suppress(IntegrityError):
            starting.start_unasked(repository)
        advancing.advance_all(repository)
        advancing.sweep_abandoned(repository)


def tally_commits() -> None:
    if repository := Repository.objects.current():
        tallying.tally_ended_runs(repository)


def send_messages() -> None:
    if repository := Repository.objects.current():
        announcing.announce(repository)
    delivering.deliver_due()
