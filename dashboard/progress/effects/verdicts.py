"""What a change can do to a test, and the verdicts that follow."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class Effect(TextChoices):
    """What happened to a test in a mode. The first that fits applies."""

    REMOVED = "removed", _("removed")
    FLAKY = "flaky", _("flaky")
    UNKNOWN = "unknown", _("unknown")
    NEW_FAILURE = "new_failure", _("new failure")
    STILL_FAILING = "still_failing", _("still failing")
    ADDED = "added", _("added")
    SKIPPED = "skipped", _("skipped")
    OPTED_OUT = "opted_out", _("opted out")
    UNCHECKED = "unchecked", _("unchecked")
    LOOSENED = "loosened", _("loosened")
    ENABLED = "enabled", _("enabled")
    FIXED = "fixed", _("fixed")
    UNCHANGED = "unchanged", _("unchanged")


class Verdict(TextChoices):
    """A check gets the first verdict that any of its findings or gaps calls for."""

    FAILURE = "failure", _("failure")
    INCOMPLETE = "incomplete", _("incomplete")
    NEEDS_REVIEW = "needs_review", _("needs review")
    SUCCESS = "success", _("success")


NO_NEWS = (Effect.UNCHANGED, Effect.STILL_FAILING)
ACCEPTABLE = (Verdict.INCOMPLETE, Verdict.NEEDS_REVIEW)  # by a maintainer
RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}
