"""A commit has one status, however many pull requests are at it."""

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import Truncator

from dashboard.grouping import grouped
from dashboard.progress.effects.verdicts import Verdict
from dashboard.pulls.github import comment
from dashboard.pulls.github.client import GitHub
from dashboard.pulls.models import Check, Pull

CONTEXT = "pirboard"
MAX_DESCRIPTION = 140
STATES: dict[str, str] = {
    Verdict.SUCCESS: "success",
    Verdict.FAILURE: "failure",
    Verdict.INCOMPLETE: "error",
    "accepted": "success",
}  # all else is pending: a review, an approval, a run
WORST_FIRST = ["failure", "error", "pending", "success"]

Status = dict[str, str]


def wanted(pulls: QuerySet[Pull]) -> dict[int, tuple[Check, Status]]:
    """By the id of each head commit of these pull requests: the deciding check, and its status."""
    checks = Check.objects.filter(head__in=pulls.values("latest__head"), pull__number__gt=0)
    checks = checks.select_related("pull", "head").defer("reading", "gaps", "remedies")
    in_order = sorted(checks, key=lambda check: (not is_stopped(check), check.id))
    latest = {(check.head_id, check.pull_id): check for check in in_order}
    statuses = {}
    for head, rivals in grouped(latest.values(), lambda check: check.head_id).items():
        rivals = [check for check in rivals if not is_stopped(check)] or rivals
        deciding = min(rivals, key=precedence)
        statuses[head] = deciding, status_of(deciding, names_pull=len(rivals) > 1)
    return statuses


def is_stopped(check: Check) -> bool:
    return check.status == Check.Status.SUPERSEDED


def precedence(check: Check) -> tuple[bool, bool, int, int]:
    """Anyone can open a pull request at a commit, so an unapproved one decides only if alone."""
    is_current = bool(check.pull and check.pull.is_open and check.pull.latest_id == check.id)
    badness = WORST_FIRST.index(STATES.get(check.state, "pending"))
    return check.status == Check.Status.UNAPPROVED, not is_current, badness, check.id


def status_of(check: Check, names_pull: bool) -> Status:
    text = f"{check.state_label.capitalize()}. {comment.summary(check)}"
    state = STATES.get(check.state, "pending")
    if state == "pending" and check.pull and not check.pull.is_open:  # nothing more will come
        state = "error"
        text = f"Closed. {text}" if check.verdict else "Closed before it had a verdict."
    text = f"{check.pull}: {text}" if names_pull else text
    status = {
        "context": CONTEXT,
        "state": state,
        "description": Truncator(text).chars(MAX_DESCRIPTION),
    }
    return status | ({"target_url": comment.link_to(check)} if settings.SITE_URL else {})


def post(github: GitHub, check: Check, status: Status) -> None:
    row, at_commit = Check.objects.filter(id=check.id), Check.objects.filter(head=check.head)
    if not (check.status_in_doubt and is_on_github(github, check, status)):
        with transaction.atomic():  # first, in case the answer is lost
            at_commit.update(posted_status="")
            row.update(status_in_doubt=True, posted_pending=True)
        github.write("POST", f"statuses/{check.head.sha}", status)
    check.posted_status, check.status_in_doubt = status["description"], False
    with transaction.atomic():
        row.update(posted_status=check.posted_status, status_in_doubt=False)
        if status["state"] != "pending":
            at_commit.update(posted_pending=False)


def is_on_github(github: GitHub, check: Check, status: Status) -> bool:
    newest_first = github.read_all(f"commits/{check.head.sha}/statuses")
    ours: Status = next((each for each in newest_first if each.get("context") == CONTEXT), {})
    return all(ours.get(name) == value for name, value in status.items())
