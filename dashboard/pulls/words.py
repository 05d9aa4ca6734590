"""The words for what a pull request did."""

from django.db.models import TextChoices


class Effect(TextChoices):
    """Of a test in a mode: the first that fits."""

    REMOVED = "removed", "removed"
    FLAKY = "flaky", "flaky"
    UNKNOWN = "unknown", "unknown"
    NEW_FAILURE = "new_failure", "new failure"
    STILL_FAILING = "still_failing", "still failing"
    ADDED = "added", "added"
    SKIPPED = "skipped", "skipped"
    OPTED_OUT = "opted_out", "opted out"
    UNCHECKED = "unchecked", "unchecked"
    LOOSENED = "loosened", "loosened"
    ENABLED = "enabled", "enabled"
    FIXED = "fixed", "fixed"
    UNCHANGED = "unchanged", "unchanged"


class Verdict(TextChoices):
    """The first that fits."""

    FAILURE = "failure", "failure"
    INCOMPLETE = "incomplete", "incomplete"
    NEEDS_REVIEW = "needs_review", "needs review"
    SUCCESS = "success", "success"


RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}
