"""Asks GitHub what is true of pull requests, and obeys maintainers' comments."""

import re
from datetime import timedelta
from typing import Any, TypeVar
from urllib.parse import quote

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from dashboard.accounts.models import Action, Role, role_of
from dashboard.catalog.models import Repository
from dashboard.pulls import pushes
from dashboard.pulls.github import payloads, webhooks
from dashboard.pulls.github.client import GitHub, GitHubError, RateLimited
from dashboard.pulls.models import Check, Hint, Options, Pull
from runner import SetupError

Payload = TypeVar("Payload", bound=BaseModel)

HINTS_LAST = timedelta(days=7)  # GitHub redelivers for three


def parse(kind: type[Payload], answer: Any) -> Payload:
    try:
        return kind.model_validate(answer)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise GitHubError(f"GitHub's answer has no usable '{where}'.") from None


def refresh(github: GitHub, repository: Repository, number: int) -> Pull:
    return store(repository, parse(payloads.PullRequest, github.read(f"pulls/{number}")))


def store(repository: Repository, payload: payloads.PullRequest) -> Pull:
    facts = {
        "title": payload.title,
        "author": payload.user.login if payload.user else "",
        "is_open": payload.state == "open",
        "is_fork": payload.is_fork,
        "head_sha": payload.head.sha,
        "base_ref": payload.base.ref,
        "updated_at": payload.updated_at,
    }
    with transaction.atomic():
        pull, _ = Pull.objects.select_for_update(no_key=True).get_or_create(
            repository=repository, number=payload.number
        )
        is_news = any(getattr(pull, name) != value for name, value in facts.items())
        if not is_news or (pull.updated_at and pull.updated_at > payload.updated_at):
            return pull
        has_moved = pull.head_sha != payload.head.sha or (pull.is_open and payload.state != "open")
        Pull.objects.filter(id=pull.id).update(**facts, problem="", retry_at=None)
    pull.refresh_from_db()
    if has_moved:
        pushes.supersede(pull)
    repository.touch()
    return pull


def poll(github: GitHub, repository: Repository) -> None:
    open_pulls = [parse(payloads.PullRequest, each) for each in github.read_all("pulls?state=open")]
    for payload in open_pulls:
        store(repository, payload)
    known = repository.pulls.filter(is_open=True).exclude(updated_at=None)
    for pull in known.exclude(number__in=[payload.number for payload in open_pulls]):
        try:
            refresh(github, repository, pull.number or 0)
        except GitHubError as error:
            if error.status != 404:
                raise
            Pull.objects.filter(id=pull.id).update(is_open=False)
    poll_comments(github, Options.of(repository))
    Hint.objects.filter(created_at__lt=timezone.now() - HINTS_LAST).delete()


def poll_comments(github: GitHub, options: Options) -> None:
    since = max(options.comments_read_at, timezone.now() - HINTS_LAST / 2).replace(microsecond=0)
    newest = options.comments_read_at
    for each in github.read_all(
        f"issues/comments?sort=updated&direction=asc&since={since:%Y-%m-%dT%H:%M:%SZ}"
    ):
        comment = parse(payloads.Comment, each)
        newest = max(newest, comment.updated_at)
        if on_pull := re.search(r"/pull/(\d{1,9})#", comment.html_url):
            webhooks.note_comment(comment, int(on_pull[1]))
    Options.objects.filter(id=options.id).update(comments_read_at=newest)


def take_hints(github: GitHub, repository: Repository) -> None:
    for hint in Hint.objects.filter(done=False).order_by("id"):
        try:
            pull = refresh(github, repository, hint.number)
            if hint.login and pull.is_open and is_maintainer(github, hint):
                obey(pull, hint)
        except GitHubError as error:
            if isinstance(error, RateLimited) or error.status not in (403, 404, 410):
                raise  # and the hint waits
        Hint.objects.filter(id=hint.id).update(done=True)


def is_maintainer(github: GitHub, hint: Hint) -> bool:
    """Here, or on GitHub, where they could as well push a branch that runs unasked."""
    linked = {"socialaccount__provider": "github", "socialaccount__uid": str(hint.github_user)}
    if any(role_of(user) >= Role.MAINTAINER for user in User.objects.filter(**linked)):
        return True
    answer = github.read(f"collaborators/{quote(hint.login, safe='')}/permission")
    return isinstance(answer, dict) and answer.get("permission") in ("admin", "write")


def obey(pull: Pull, hint: Hint) -> None:
    """A comment approves only the commit that it names, since a push may have come after it."""
    if not pull.head_sha.startswith(hint.sha):
        return
    who = f"{hint.login} on GitHub"
    Action.objects.create(actor=who, verb="asked to run", subject=f"{pull} at {pull.head_sha[:10]}")
    try:
        check = pushes.check_push(pull)
    except SetupError as error:
        Pull.objects.filter(id=pull.id).update(problem=str(error))
        return
    if hint.sha and check.status == Check.Status.UNAPPROVED:
        pushes.approve(check, who)
