"""A maintainer's decision that a verdict short of success may stand, for one exact commit."""

from django.db import transaction
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.progress.effects.verdicts import ACCEPTABLE, Verdict
from dashboard.pulls import wordings
from dashboard.pulls.models import Check
from runner import SetupError

MAX_REASON = 500
FIELDS = ("accepted_by", "accepted_reason", "accepted_at")


def accept(check: Check, by: str, reason: str) -> None:
    reason = " ".join(reason.split())[:MAX_REASON]
    if not check.is_current:
        raise SetupError(wordings.ACCEPT_ONLY_LATEST())
    if check.verdict not in ACCEPTABLE:
        raise SetupError(wordings.NOT_ACCEPTABLE())
    if not reason:
        raise SetupError(wordings.ACCEPT_NEEDS_REASON())
    with transaction.atomic():
        if Check.objects.filter(id=check.id, accepted_at=None).update(
            accepted_by=by, accepted_reason=reason, accepted_at=timezone.now(), problem=""
        ):
            commit = actions.OF(part=check.head.sha, whole=check.pull)
            subject = actions.ACCEPTANCE(verdict=check.verdict, commit=commit, reason=reason)
            record(by, actions.ACCEPTED, subject)
            check.head.repository.touch()
    check.refresh_from_db()


def withdraw(check: Check, by: str) -> None:
    """From every check of the commit, or a re-run would take the acceptance over again."""
    accepted = Check.objects.filter(pull=check.pull, head=check.head).exclude(accepted_at=None)
    with transaction.atomic():
        if accepted.update(accepted_by="", accepted_reason="", accepted_at=None):
            subject = actions.OF(part=check.head.sha, whole=check.pull)
            record(by, actions.WITHDREW, subject)
            check.head.repository.touch()
    check.refresh_from_db()


def carry_over(check: Check) -> None:
    """A re-run of the commit keeps its acceptance, unless it found something that was not seen."""
    if check.pull is None or check.verdict not in ACCEPTABLE:
        return
    accepted = check.pull.checks.filter(head=check.head, base=check.base).exclude(accepted_at=None)
    earlier = accepted.first()
    if earlier and concerns(check) <= concerns(earlier):
        Check.objects.filter(id=check.id).update(**{f: getattr(earlier, f) for f in FIELDS})


def concerns(check: Check) -> set[tuple[str, ...]]:
    findings = check.findings.exclude(verdict=Verdict.SUCCESS)
    named = findings.values_list("file", "class_name", "case", "mode", "change", "detail")
    return {*named, *map(tuple, check.gaps)}
