"""Has the operator named behind each new failure of a check that is only one of tolerance."""

from django.utils import timezone

from dashboard.progress.effects.verdicts import Effect
from dashboard.pulls.models import Check, Finding
from dashboard.runs.explaining import starting
from dashboard.runs.models import Result


def explain_checks() -> None:
    recent = Check.objects.filter(finished_at__gt=timezone.now() - starting.NEW_WITHIN)
    findings = Finding.objects.filter(
        of_check__in=recent.exclude(pull=None), change=Effect.NEW_FAILURE
    )
    starting.explain_unasked(Result.objects.filter(id__in=findings.values("head_result")))
