"""Remembers what failed for each pull request, so that it backs off and holds up no other."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db.models import QuerySet
from django.utils import timezone

from dashboard.catalog.models import Repository
from dashboard.pulls import wordings
from dashboard.pulls.checks import Uncheckable
from dashboard.pulls.github import limits
from dashboard.pulls.github.errors import GitHubError, RateLimited
from dashboard.pulls.models import Options, Pull, Setback
from runner import SetupError
from runner.messages import sentences

logger = logging.getLogger(__name__)

Task = Setback.Task
ALL = 0  # in place of a pull request's number

FIRST_WAIT = timedelta(seconds=30)  # it doubles with each failure
MAX_FAILURES = 12  # which takes 17 hours
LONGEST_POLL_WAIT, REFUSED_POLL_WAIT = timedelta(minutes=5), timedelta(hours=1)
REFUSALS_IN_A_ROW = 10  # of different pull requests, after which the token is taken to be at fault
POLLS = (Task.LIST_PULLS, Task.LIST_COMMENTS)
TOKEN_NEEDS = {
    Task.STATUS: wordings.STATUS_NEEDS,
    Task.COMMENT: wordings.COMMENT_NEEDS,
    Task.PERMISSION: wordings.PERMISSION_NEEDS,
}


class Setbacks:
    """A repository's setbacks, loaded once for a round of a chore."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.rows = Setback.objects.filter(repository=repository)
        self.known = {(row.task, row.number): row for row in self.rows}

    def is_due(self, task: Task, number: int = ALL) -> bool:
        listing = self.known.get((Task.LIST_PULLS, ALL))
        if listing and listing.is_refusal and task not in (Task.LIST_PULLS, Task.PLAN):
            return False  # the token is bad, or does not reach the repository
        rows = filter(None, (self.known.get((task, whose)) for whose in (number, ALL)))
        return all(row.retry_at and row.retry_at <= timezone.now() for row in rows)

    def has_failed(self, number: int, *tasks: Task) -> bool:
        return any((task, number) in self.known for task in tasks)

    @contextmanager
    def attempt(self, task: Task, number: int = ALL) -> Iterator[None]:
        """Store an error of the block instead of raising it. A rate limit is nobody's failure."""
        try:
            yield
        except RateLimited:
            raise
        except GitHubError as error:
            self._note_github_error(task, number, error)
        except SetupError as error:
            self._note(task, number, str(error), is_refusal=isinstance(error, Uncheckable))
        except Exception as error:
            logger.exception("Task '%s' failed for pull request %s", task, number)
            self._note(task, number, wordings.UNEXPECTED(kind=type(error).__name__), False)
        else:
            if task in TOKEN_NEEDS:
                cache.delete(streak_key(task))
            if self.known.pop((task, number), None):
                forget(self.repository, number, task)

    def _note_github_error(self, task: Task, number: int, error: GitHubError) -> None:
        problem = str(error)
        if error.status == 401 and settings.GITHUB_TOKEN:  # with none, public reads still work
            task, number = Task.LIST_PULLS, ALL
        elif task in TOKEN_NEEDS and is_tokens_fault(task, error):
            number, problem = ALL, sentences(TOKEN_NEEDS[task](), problem)
        self._note(task, number, problem, error.is_refusal)

    def _note(self, task: Task, number: int, problem: str, is_refusal: bool) -> None:
        earlier = self.known.get((task, number))
        failures = earlier.failures + 1 if earlier else 1
        wait = wait_after(task, failures, is_refusal)
        facts = {
            "failures": failures,
            "problem": problem,
            "is_refusal": is_refusal,
            "retry_at": timezone.now() + wait if wait else None,
        }
        self.known[task, number], _ = self.rows.update_or_create(
            repository=self.repository, task=task, number=number, defaults=facts
        )
        publish(self.repository, number)


def wait_after(task: Task, failures: int, is_refusal: bool) -> timedelta | None:
    """None means stop. A poll never stops, so that the site recovers from an outage by itself."""
    doubled = FIRST_WAIT * (1 << min(failures - 1, MAX_FAILURES))
    if task in POLLS:
        return REFUSED_POLL_WAIT if is_refusal else min(doubled, LONGEST_POLL_WAIT)
    return None if is_refusal or failures >= MAX_FAILURES else doubled


def is_tokens_fault(task: Task, error: GitHubError) -> bool:
    if error.is_about_token or (task == Task.PERMISSION and error.status == 403):
        return True
    streak = cache.get(streak_key(task), 0) + error.may_be_about_token
    cache.set(streak_key(task), streak, None)
    return bool(error.may_be_about_token and streak >= REFUSALS_IN_A_ROW)


def streak_key(task: Task) -> str:
    return f"github:refused:{task}"


def forget(repository: Repository, number: int, *tasks: Task) -> None:
    """Let these tasks be tried at once, or every task if none is given."""
    rows = Setback.objects.filter(repository=repository, number=number)
    (rows.filter(task__in=tasks) if tasks else rows).delete()
    publish(repository, number)


def forget_all(repository: Repository) -> None:
    Setback.objects.filter(repository=repository).delete()
    cache.delete_many([streak_key(task) for task in TOKEN_NEEDS])
    repository.pulls.exclude(problem="").update(problem="")
    publish(repository, ALL)
    repository.touch()


def publish(repository: Repository, number: int) -> None:
    """Copy the problems to where pages read them: the pull request, or the site's options."""
    rows = Setback.objects.filter(repository=repository, number=number)
    problems = list(rows.values_list("problem", flat=True))
    shown: QuerySet[Options] | QuerySet[Pull] = repository.pulls.filter(number=number)
    if number == ALL:
        problems.append(str(limits.pause(is_write=True) or ""))
        shown = Options.objects.filter(repository=repository)
    if shown.exclude(problem=sentences(*problems)).exists():  # most rounds need no write lock
        shown.update(problem=sentences(*problems))
        repository.touch()
