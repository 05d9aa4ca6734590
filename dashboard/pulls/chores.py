"""The scheduler's chores for pull requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from filelock import FileLock

from dashboard.catalog.models import Repository
from dashboard.pulls import pushes
from dashboard.pulls.github import client, posting, syncing
from dashboard.pulls.models import Check, Options, Pull
from runner import SetupError

POLL_SECONDS = 60
POLLED, RESTING = "github:polled", "github:resting"
TRY_AGAIN = timedelta(minutes=1)
PLANS_AT_A_TIME = 5  # so that a long backlog does not hold up a new push


def advance_checks() -> None:
    if repository := Repository.objects.current():
        pushes.advance_all(repository)


def look_for_wheels() -> None:
    if repository := Repository.objects.current():
        pushes.use_new_wheels(repository)


def check_pushes() -> None:
    if not (repository := Repository.objects.current()) or not client.is_configured():
        return
    superseded = Q(latest__status=Check.Status.SUPERSEDED)
    current = Q(latest__head__sha=F("head_sha"), latest__base_ref=F("base_ref")) & ~superseded
    for pull in due(repository).exclude(current)[:PLANS_AT_A_TIME]:
        with blamed_on(pull):
            pushes.check_push(pull)


def talk_to_github() -> None:
    if not (repository := Repository.objects.current()) or not client.is_configured():
        return
    if cache.get(RESTING):
        return
    options, problem = Options.of(repository), ""
    try:
        # Under a lock, or two schedulers would each post the comment.
        with FileLock(settings.HOME / "github.lock"), client.GitHub() as github:
            syncing.take_hints(github, repository)
            post_all(github, options)
            if not cache.get(POLLED):
                syncing.poll(github, repository)
                cache.set(POLLED, True, POLL_SECONDS)
    except client.GitHubError as error:
        problem = str(error)
        if not isinstance(error, client.RateLimited):  # which has a wait of its own
            cache.set(RESTING, True, POLL_SECONDS / 2)
    if problem != options.problem:
        Options.objects.filter(id=options.id).update(problem=problem)
        repository.touch()


def post_all(github: client.GitHub, options: Options) -> None:
    if options.posting_since:
        pulls = due(options.repository).filter(latest__created_at__gte=options.posting_since)
        for pull in pulls.select_related("latest__head").defer("latest__reading"):
            with blamed_on(pull):
                posting.post(github, pull)


def due(repository: Repository) -> QuerySet[Pull]:
    pulls = repository.pulls.filter(is_open=True).exclude(updated_at=None)
    return pulls.exclude(retry_at__gt=timezone.now()).order_by("-updated_at")


@contextmanager
def blamed_on(pull: Pull) -> Iterator[None]:
    """Store an error on the pull request, so that it does not hold up the others."""
    row = Pull.objects.filter(id=pull.id)
    try:
        yield
    except client.RateLimited:
        raise
    except SetupError as error:
        row.update(problem=str(error), retry_at=timezone.now() + TRY_AGAIN)
        pull.repository.touch()
    else:
        if pull.retry_at:
            row.update(problem="", retry_at=None)
