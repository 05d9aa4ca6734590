"""Keeps the stored pull requests in step with GitHub's."""

import hashlib
import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.git import GitError
from dashboard.catalog.models import Repository
from dashboard.pulls import pushes, setbacks
from dashboard.pulls.github import payloads, webhooks
from dashboard.pulls.github.client import GitHub, parse
from dashboard.pulls.github.errors import GitHubError
from dashboard.pulls.models import Hint, Options, Pull
from dashboard.pulls.setbacks import Setbacks, Task

POLL_SECONDS = 45  # so that without a webhook too, a push is picked up within a minute
POLLED = "github:polled"
HINTS_LAST = timedelta(days=7)  # GitHub redelivers for three


def refresh(github: GitHub, repository: Repository, number: int) -> Pull:
    return store(repository, parse(payloads.PullRequest, github.read(f"pulls/{number}")))


def facts_of(payload: payloads.PullRequest) -> dict[str, Any]:
    return {
        "title": payload.title,
        "author": payload.user.login if payload.user else "",
        "is_open": payload.state == "open",
        "is_draft": payload.draft,
        "is_fork": payload.is_fork,
        "head_sha": payload.head.sha,
        "base_ref": payload.base.ref,
        "updated_at": payload.updated_at,
    }


def is_news(pull: Pull, payload: payloads.PullRequest) -> bool:
    if pull.updated_at and pull.updated_at > payload.updated_at:
        return False
    differs = any(getattr(pull, name) != value for name, value in facts_of(payload).items())
    return differs or pull.pushed_at is None


def store(repository: Repository, payload: payloads.PullRequest) -> Pull:
    facts = facts_of(payload)
    with transaction.atomic():
        pull, _ = Pull.objects.select_for_update(no_key=True).get_or_create(
            repository=repository, number=payload.number
        )
        if not is_news(pull, payload):
            return pull
        has_moved = pull.head_sha != payload.head.sha or (pull.is_open and not facts["is_open"])
        # Being reopened, retargeted or marked as ready asks for a check, as a push does.
        like_a_push = ("head_sha", "base_ref", "is_open", "is_draft")
        if pull.pushed_at is None:
            recent = timezone.now() - timedelta(days=Options.of(repository).recent_days)
            is_old = bool(payload.created_at and payload.created_at < recent)
            facts |= {"pushed_at": payload.updated_at, "pushed_at_is_guess": is_old}
        elif any(getattr(pull, name) != facts[name] for name in like_a_push):
            facts |= {"pushed_at": payload.updated_at, "pushed_at_is_guess": False}
        Pull.objects.filter(id=pull.id).update(**facts)
        if "pushed_at" in facts:
            setbacks.forget(repository, payload.number)
    pull.refresh_from_db()
    if has_moved:
        pushes.supersede(pull)
    repository.touch()
    return pull


def poll(github: GitHub, repository: Repository) -> None:
    options = Options.of(repository)
    if options.connection != connection_digest():
        Options.objects.filter(id=options.id).update(connection=connection_digest(), github_id=None)
        try_again(repository)
    if cache.get(POLLED):
        return
    cache.set(POLLED, True, POLL_SECONDS)
    tracker = Setbacks(repository)
    for task, step in ((Task.LIST_PULLS, poll_pulls), (Task.LIST_COMMENTS, poll_comments)):
        if tracker.is_due(task):
            with tracker.attempt(task):
                step(github, options)
    closed = repository.pulls.filter(is_open=False).values("number")
    Hint.objects.filter(done=False, number__in=closed).exclude(login="").update(done=True)
    Hint.objects.filter(done=True, created_at__lt=timezone.now() - HINTS_LAST).delete()


def connection_digest() -> str:
    """It changes with the token or the repository, and then earlier refusals no longer hold."""
    connection = f"{settings.GITHUB_API} {settings.GITHUB_REPO} {settings.GITHUB_TOKEN}"
    return hashlib.sha256(connection.encode()).hexdigest()[:16]


def try_again(repository: Repository, by: User | None = None) -> None:
    setbacks.forget_all(repository)
    cache.delete(POLLED)
    if by:
        record(by, actions.RETRIED, actions.SETBACKS())


def poll_pulls(github: GitHub, options: Options) -> None:
    repository, listed = options.repository, []
    unseen = {p.number: p for p in repository.pulls.filter(is_open=True).exclude(updated_at=None)}
    try:
        for item in github.read_all("pulls?state=open"):
            with suppress(GitHubError):  # one unusable item must not hide the others
                listed.append(payload := parse(payloads.PullRequest, item))
                known = unseen.pop(payload.number, None)
                if known is None or is_news(known, payload):
                    store(repository, payload)
    finally:
        note_repository(options, listed[0].base.repo if listed else None)
    for number in unseen:  # it was closed, or slipped between two pages
        hint = {"number": number, "done": False}
        Hint.objects.update_or_create(key=f"unlisted {number}", defaults=hint)


def note_repository(options: Options, repo: payloads.Repo | None) -> None:
    """A repository's id outlasts a rename, so webhooks are recognised by that too."""
    branch = tracked_branch(options.repository) or (repo.default_branch if repo else "")
    Options.objects.filter(id=options.id).update(
        branch=branch or F("branch"), github_id=repo.id if repo else F("github_id")
    )


def tracked_branch(repository: Repository) -> str:
    """Empty if the site tracks a tag or a fixed commit."""
    with suppress(GitError):
        options = ["--verify", "--symbolic-full-name", "--end-of-options"]
        ref = repository.git.call("rev-parse", *options, repository.rev)
        if branch := re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", ref):
            return branch[1]
    return ""


def poll_comments(github: GitHub, options: Options) -> None:
    since = max(options.comments_read_at, timezone.now() - HINTS_LAST / 2).replace(microsecond=0)
    newest = options.comments_read_at
    query = f"sort=updated&direction=asc&since={since:%Y-%m-%dT%H:%M:%SZ}"
    for item in github.read_all(f"issues/comments?{query}"):
        with suppress(GitHubError):
            comment = parse(payloads.Comment, item)
            newest = max(newest, comment.updated_at)
            if on_pull := re.search(r"/pull/(\d{1,9})#", comment.html_url):
                webhooks.note_comment(comment, int(on_pull[1]))
    Options.objects.filter(id=options.id).update(comments_read_at=newest)
