"""A check that a person asks for on the site, by a pull request's number or by a branch."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.models import User

from dashboard.catalog.models import Repository
from dashboard.history.models import HistoryStep
from dashboard.history.subjects import pull_number, pull_repository
from dashboard.pulls import branches, fetching, pushes, wordings
from dashboard.pulls.github import client, syncing
from dashboard.pulls.models import Check, Pull
from runner import SetupError

UPSTREAM = "PaddlePaddle/Paddle"


class Asked(NamedTuple):
    """What a name stands for. It is stored only with a check, so a refusal leaves no trace."""

    pull: Pull
    base: str  # the revision to compare it with
    facts: dict[str, Any]  # the pull request's fields that are yet to be stored

    @classmethod
    def of(cls, repository: Repository, base: str, facts: dict[str, Any], **name: Any) -> "Asked":
        pull = repository.pulls.filter(**name).first() or Pull(repository=repository, **name)
        vars(pull).update(facts)
        return cls(pull, base, facts)


def start_check(repository: Repository, typed: str, more_tests: list[str], user: User) -> Check:
    refuse_other_repository(repository, typed)
    number = pull_number(typed)
    pull, base, facts = look_up(repository, number, typed.strip())
    check = pushes.new_check(pull, base, more_tests, user, facts=facts)
    if not number:  # whoever types a branch's name vouches for its present commit
        pushes.approve(check, user.username)
    return check


def run_again(check: Check, more_tests: list[str], user: User) -> Check:
    """A branch may have moved since its check, and then its new commit is what runs."""
    pull = check.pull
    if pull and pull.latest_id == check.id and pull.is_open and not pull.is_on_github:
        pull, base, facts = look_up(pull.repository, pull.number, pull.branch)
        if pull.head_sha != check.head.sha:
            tests = pushes.carried_tests(pull, *more_tests)
            return pushes.new_check(pull, base, tests, user, facts=facts)
    return pushes.again(check, more_tests, user)


def refuse_other_repository(repository: Repository, typed: str) -> None:
    theirs = pull_repository(typed)
    if theirs and theirs.lower() != (ours := name_on_github(repository)).lower():
        raise SetupError(wordings.OTHER_REPOSITORY(theirs=theirs, ours=ours))


def name_on_github(repository: Repository) -> str:
    """A repository that names no host is taken for a copy of Paddle's own."""
    hosted = re.fullmatch(
        r"(?:(?:https?|ssh|git)://.*/|[^/]+@[^/]+:)([^/]+/[^/]+?)(?:\.git)?/?",
        fetching.origin(repository),
    )
    return str(settings.GITHUB_REPO or (hosted[1] if hosted else UPSTREAM))


def look_up(repository: Repository, number: int | None, branch: str) -> Asked:
    return by_number(repository, number) if number else by_branch(repository, branch)


def by_branch(repository: Repository, name: str) -> Asked:
    if not name.isprintable():
        raise SetupError(wordings.NOT_A_BRANCH(name=name))
    facts = branches.facts_of(repository, name)
    return Asked.of(repository, repository.rev, facts, number=None, branch=name)


def by_number(repository: Repository, number: int) -> Asked:
    merged = HistoryStep.objects.filter(history__repository=repository, pr=number).last()
    if merged:
        facts = {"head_sha": merged.sha, "title": merged.title, "is_fork": False, "is_open": False}
        return Asked.of(repository, f"{merged.sha}^", facts, number=number)
    if client.is_configured():
        with client.GitHub() as github:
            pull = syncing.refresh(github, repository, number)
        fetching.fetch_head(repository, number)
        return Asked(pull, fetching.fetch_branch(repository, pull.base_ref), {})
    facts = branches.facts_of(repository, head_without_github(repository, number))
    return Asked.of(repository, repository.rev, facts | {"is_fork": True}, number=number)


def head_without_github(repository: Repository, number: int) -> str:
    with suppress(SetupError):
        return fetching.fetch_head(repository, number)
    with suppress(SetupError):
        return repository.git.resolve(f"refs/pull/{number}/head")
    raise SetupError(wordings.NO_SUCH_PULL(n=number))
