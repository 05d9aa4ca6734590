"""One status for each commit, and one comment for each pull request, edited in place."""

import hashlib
import secrets

from django.conf import settings
from django.utils import translation

from dashboard.pulls.github import comment, payloads, syncing
from dashboard.pulls.github.client import GitHub, GitHubError
from dashboard.pulls.models import Check, Pull
from dashboard.pulls.verdicts import Verdict

CONTEXT = "pirboard"
STATES: dict[str, str] = {
    Verdict.SUCCESS: "success",
    Verdict.FAILURE: "failure",
    Verdict.INCOMPLETE: "error",
}  # all else is pending: a review, an approval, a run


def link_to(check: Check) -> str:
    return f"{settings.SITE_URL}{check.get_absolute_url()}" if settings.SITE_URL else ""


def status_of(check: Check) -> dict[str, str]:
    description = f"{check.state_label.capitalize()}. {comment.summary(check)}"
    status = {
        "context": CONTEXT,
        "state": STATES.get(check.verdict, "pending"),
        "description": description if len(description) <= 140 else f"{description[:139]}…",
    }
    return status | ({"target_url": link_to(check)} if settings.SITE_URL else {})


def comment_digest(pull: Pull, check: Check) -> str:
    """Empty while a comment would only be noise: nothing has run, and there is none to correct."""
    if not pull.comment_mark and not (check.verdict and (check.runs or check.gaps)):
        return ""
    return hashlib.sha256(f"{check.id} {check.state}".encode()).hexdigest()


@translation.override("en")
def post(github: GitHub, pull: Pull) -> None:
    check = pull.latest
    if not (check and pull.number and pull.is_checked) or check.status == Check.Status.SUPERSEDED:
        return
    status, digest = status_of(check), comment_digest(pull, check)
    if (check.posted_status, pull.comment_digest) == (status["description"], digest):
        return
    if check.posted_status != status["description"]:
        post_status(github, check, status)
    # A push that we have not heard of yet must not get this commit's result as its comment.
    if (
        digest != pull.comment_digest
        and syncing.refresh(github, pull.repository, pull.number).is_checked
    ):
        post_comment(github, pull, check)
        Pull.objects.filter(id=pull.id).update(comment_digest=digest)


def post_status(github: GitHub, check: Check, status: dict[str, str]) -> None:
    row = Check.objects.filter(id=check.id)
    if not (check.status_in_doubt and has_status(github, check, status)):
        row.update(status_in_doubt=True)
        github.write("POST", f"statuses/{check.head.sha}", status)
    row.update(posted_status=status["description"], status_in_doubt=False)


def has_status(github: GitHub, check: Check, status: dict[str, str]) -> bool:
    newest_first = github.read_all(f"commits/{check.head.sha}/statuses")
    ours: dict[str, str] = next(
        (each for each in newest_first if each.get("context") == CONTEXT), {}
    )
    return all(ours.get(name) == value for name, value in status.items())


def post_comment(github: GitHub, pull: Pull, check: Check) -> None:
    row = Pull.objects.filter(id=pull.id)
    known = pull.comment_id or (find_comment(github, pull) if pull.comment_mark else None)
    mark = pull.comment_mark or secrets.token_hex(16)
    if known:
        try:
            github.write("PATCH", f"issues/comments/{known}", body(check, mark))
            row.update(comment_id=known)
            return
        except GitHubError as error:
            if error.status != 404:
                raise
            mark = secrets.token_hex(16)  # it was deleted, and others may have quoted its mark
    row.update(comment_mark=mark, comment_id=None)  # first, in case the answer is lost
    made = github.write("POST", f"issues/{pull.number}/comments", body(check, mark))
    row.update(comment_id=syncing.parse(payloads.Comment, made).id)


def body(check: Check, mark: str) -> dict[str, str]:
    return {"body": comment.markdown(check, link_to(check), mark)}


def find_comment(github: GitHub, pull: Pull) -> int | None:
    """The first that has the mark is ours, since nobody knew it before."""
    for each in github.read_all(f"issues/{pull.number}/comments"):
        found = syncing.parse(payloads.Comment, each)
        if pull.comment_mark in (found.body or ""):
            return found.id
    return None
