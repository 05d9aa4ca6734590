"""Posts what is due, with the newest push first: a status, and one comment edited in place."""

import hashlib
import secrets

from django.db.models import F, Q
from django.utils import translation

from dashboard.catalog.models import Repository
from dashboard.pulls.github import comment, limits, payloads, statuses, syncing
from dashboard.pulls.github.client import GitHub, parse
from dashboard.pulls.github.errors import GitHubError
from dashboard.pulls.models import Check, Options, Pull
from dashboard.pulls.setbacks import Setbacks, Task


@translation.override("en")
def post_all(github: GitHub, repository: Repository) -> None:
    since = Options.of(repository).posting_since
    if not since or not limits.may_write():
        return
    current = Q(
        is_open=True,
        latest__created_at__gte=since,
        latest__head__sha=F("head_sha"),
        latest__base_ref=F("base_ref"),
    ) & ~Q(latest__status=Check.Status.SUPERSEDED)
    pending = Check.objects.filter(posted_pending=True).values("head")
    closed = Q(is_open=False, latest__head__in=pending)
    pulls = repository.pulls.filter(current | closed, updated_at__isnull=False)
    tracker, wanted = Setbacks(repository), statuses.wanted(pulls)
    loaded = pulls.select_related("latest").defer("latest__reading")
    for pull in sorted(loaded, key=lambda pull: urgency(pull, tracker), reverse=True):
        assert pull.number and pull.latest
        if pull.latest.head_id not in wanted:  # it was pushed to between the two queries
            continue
        check, status = wanted[pull.latest.head_id]
        digest = comment_digest(pull, pull.latest)
        if check.posted_status != status["description"] and tracker.is_due(
            Task.STATUS, pull.number
        ):
            if not limits.may_write():
                return
            with tracker.attempt(Task.STATUS, pull.number):
                statuses.post(github, check, status)
        is_stale = pull.is_open and digest != pull.comment_digest
        if is_stale and tracker.is_due(Task.COMMENT, pull.number):
            if not limits.may_write():
                return
            with tracker.attempt(Task.COMMENT, pull.number):
                update_comment(github, pull, digest)


def urgency(pull: Pull, tracker: Setbacks) -> tuple[bool, bool, float]:
    """A first try goes before a retry, and a check that a person waits for before the others."""
    assert pull.number and pull.latest
    is_retry = tracker.has_failed(pull.number, Task.STATUS, Task.COMMENT)
    is_awaited = bool(pull.latest.asked_by_id or pull.latest.approved_by)
    return not is_retry, is_awaited, pull.pushed_at.timestamp() if pull.pushed_at else 0


def comment_digest(pull: Pull, check: Check) -> str:
    """Empty while a comment would only be noise: nothing has run, and there is none to correct."""
    has_news = check.verdict and (check.head_run_id or check.base_run_id or check.gaps)
    if not (pull.comment_mark or has_news or check.status == Check.Status.UNAPPROVED):
        return ""
    decision = f"{check.accepted_reason}{check.problem}" if check.verdict else ""
    return hashlib.sha256(f"{check.id} {check.state}{decision}".encode()).hexdigest()


def update_comment(github: GitHub, pull: Pull, digest: str) -> None:
    """A push that we have not heard of yet must not get this commit's result as its comment."""
    assert pull.number and pull.latest
    is_current = syncing.refresh(github, pull.repository, pull.number).is_checked
    if is_current and post_comment(github, pull, pull.latest):
        Pull.objects.filter(id=pull.id).update(comment_digest=digest)


def post_comment(github: GitHub, pull: Pull, check: Check) -> bool:
    """Make one write, and say whether the comment is now up to date."""
    row = Pull.objects.filter(id=pull.id)
    known = pull.comment_id or (find_comment(github, pull) if pull.comment_mark else None)
    mark = pull.comment_mark or secrets.token_hex(16)
    if known:
        try:
            github.write("PATCH", f"issues/comments/{known}", body(check, mark))
            row.update(comment_id=known)
            return True
        except GitHubError as error:
            if error.status != 404:
                raise
            # It was deleted, and others may have quoted its mark. The next round makes a new one.
            row.update(comment_mark=secrets.token_hex(16), comment_id=None)
            return False
    row.update(comment_mark=mark)  # first, in case the answer is lost
    made = github.write("POST", f"issues/{pull.number}/comments", body(check, mark))
    row.update(comment_id=parse(payloads.Comment, made).id)
    return True


def body(check: Check, mark: str) -> dict[str, str]:
    return {"body": comment.markdown(check, mark)}


def find_comment(github: GitHub, pull: Pull) -> int | None:
    """The first comment with the mark is ours, since nobody knew the mark before."""
    for each in github.read_all(f"issues/{pull.number}/comments"):
        found = parse(payloads.Comment, each)
        if pull.comment_mark in (found.body or ""):
            return found.id
    return None
