"""Removes old logs. Outcomes, figures, comparisons, tracebacks and history stay."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from dashboard.runs.models import Collection, FileState, Job, Result, Subtotal

REMOVED = "[This log was old, and has been removed.]"


def remove_old_logs() -> None:
    """A job keeps its logs for as long as any state rests on it."""
    if not settings.LOG_DAYS:
        return
    cutoff = timezone.now() - timedelta(days=settings.LOG_DAYS)
    old = set(
        Job.objects.filter(finished_at__lt=cutoff, logs_removed=False).values_list("id", flat=True)
    )
    if old:
        old -= set(Subtotal.objects.values_list("job", flat=True).distinct())
        old -= set(FileState.objects.values_list("collection__job", flat=True))
    for job in sorted(old):
        remove_logs(job)


@transaction.atomic
def remove_logs(job: int) -> None:
    results = Result.objects.filter(job=job)
    results.exclude(log="").update(log=REMOVED)
    for result in results.exclude(other_attempts=[]).only("other_attempts"):
        for attempt in result.other_attempts:
            attempt["log"] = attempt["log"] and REMOVED
        result.save(update_fields=["other_attempts"])
    Collection.objects.filter(job=job).exclude(log="").update(log=REMOVED)
    Job.objects.filter(id=job).update(logs_removed=True)
