"""The scheduler's chores for pull requests."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from filelock import FileLock

from dashboard.catalog.models import Repository
from dashboard.pulls import branches, following, pushes, setbacks
from dashboard.pulls.github import client, hints, posting, syncing
from dashboard.pulls.github.errors import RateLimited

PLANS_AT_A_TIME = 5


def advance_checks() -> None:
    if repository := Repository.objects.current():
        pushes.advance_all(repository)


def follow_branches() -> None:
    if repository := Repository.objects.current():
        branches.follow_all(repository)


def look_for_wheels() -> None:
    if repository := Repository.objects.current():
        pushes.use_new_wheels(repository)


def check_pushes() -> None:
    if repository := connected_repository():
        for _ in range(PLANS_AT_A_TIME):
            if not following.check_next(repository):
                return


def poll_github() -> None:
    if repository := connected_repository():
        with talking(repository, "polling") as github:
            syncing.poll(github, repository)


def take_hints() -> None:
    if repository := connected_repository():
        with talking(repository, "hints") as github:
            hints.take_all(github, repository)


def post_to_github() -> None:
    if repository := connected_repository():
        with talking(repository, "posting") as github:
            posting.post_all(github, repository)


def connected_repository() -> Repository | None:
    return Repository.objects.current() if client.is_configured() else None


@contextmanager
def talking(repository: Repository, chore: str) -> Iterator[client.GitHub]:
    """The lock keeps two schedulers from each posting a comment, or obeying one."""
    lock = FileLock(settings.HOME / f"github-{chore}.lock")
    with lock, client.GitHub() as github, suppress(RateLimited):
        yield github
    setbacks.publish(repository, setbacks.ALL)  # which shows a rate limit, and its end
