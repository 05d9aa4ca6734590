"""A check that a person asks for on the site, by a pull request's number or by a branch."""

from contextlib import suppress

from django.contrib.auth.models import User

from dashboard.catalog.models import Repository
from dashboard.history.models import HistoryStep
from dashboard.history.subjects import pull_number
from dashboard.pulls import fetching, pushes, wordings
from dashboard.pulls.github import client, syncing
from dashboard.pulls.models import Check, Pull
from runner import SetupError


def start_check(repository: Repository, typed: str, more_tests: list[str], user: User) -> Check:
    number = pull_number(typed)
    pull, base = by_number(repository, number) if number else by_branch(repository, typed.strip())
    return pushes.new_check(pull, base, more_tests, user)


def by_branch(repository: Repository, name: str) -> tuple[Pull, str]:
    facts = facts_from_git(repository, name, is_fork=False)
    pull, _ = repository.pulls.update_or_create(number=None, branch=name, defaults=facts)
    return pull, repository.rev


def by_number(repository: Repository, number: int) -> tuple[Pull, str]:
    """The pull request, and the revision to compare it with."""
    merged = HistoryStep.objects.filter(history__repository=repository, pr=number).last()
    if merged:
        facts = {"head_sha": merged.sha, "title": merged.title, "is_fork": False, "is_open": False}
        return repository.pulls.update_or_create(number=number, defaults=facts)[0], f"{merged.sha}^"
    if client.is_configured():
        with client.GitHub() as github:
            pull = syncing.refresh(github, repository, number)
        fetching.fetch_head(repository, number)
        return pull, fetching.fetch_branch(repository, pull.base_ref)
    facts = facts_from_git(repository, head_without_github(repository, number), is_fork=True)
    return repository.pulls.update_or_create(number=number, defaults=facts)[0], repository.rev


def facts_from_git(repository: Repository, rev: str, is_fork: bool) -> dict[str, object]:
    head = repository.commit_aside(rev)
    return {
        "head_sha": head.sha,
        "title": head.subject,
        "is_fork": is_fork,
        "base_ref": repository.rev,
    }


def head_without_github(repository: Repository, number: int) -> str:
    with suppress(SetupError):
        return fetching.fetch_head(repository, number)
    with suppress(SetupError):
        return repository.git.resolve(f"refs/pull/{number}/head")
    raise SetupError(wordings.NO_SUCH_PULL(n=number))
