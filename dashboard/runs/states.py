"""The states that a test can have in a mode. `results/deciding.py` chooses among them."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class State(TextChoices):
    MIGRATED = "migrated", _("migrated")
    READY = "ready", _("ready")
    UNPROVEN = "unproven", _("unproven")
    FLAKY = "flaky", _("flaky")
    BLOCKED = "blocked", _("blocked")
    BROKEN = "broken", _("broken")
    SKIPPED = "skipped", _("skipped")
    UNAVAILABLE = "unavailable", _("unavailable")
    NOT_RUN = "not_run", _("not run")
    NOT_APPLICABLE = "not_applicable", _("not applicable")

    @property
    def symbol(self) -> str:
        return SYMBOLS[self]

    @property
    def meaning(self) -> str:
        return str(MEANINGS[self])


SYMBOLS = dict(zip(State, "✓↑?~■✕»∅…○", strict=True))
MEANINGS = {
    State.MIGRATED: _("Enabled, and passes with proof that the mode ran."),
    State.READY: _("Not enabled, but passes with proof when forced."),
    State.UNPROVEN: _("Passes, but the mode never ran or no check could have failed."),
    State.FLAKY: _("Both passed and failed at one commit in one environment."),
    State.BLOCKED: _("Not enabled, and fails when forced."),
    State.BROKEN: _("Enabled, and fails."),
    State.SKIPPED: _("The test skipped itself."),
    State.UNAVAILABLE: _("The environment cannot run this mode."),
    State.NOT_RUN: _("No result."),
    State.NOT_APPLICABLE: _("The test cannot have this mode. It is left out of progress."),
}
WORST_FIRST = [
    State.BROKEN,
    State.BLOCKED,
    State.FLAKY,
    State.UNPROVEN,
    State.SKIPPED,
    State.READY,
    State.MIGRATED,
    State.UNAVAILABLE,
    State.NOT_APPLICABLE,
]
MOST_WORK_FIRST = [
    *WORST_FIRST[: WORST_FIRST.index(State.READY)],
    State.NOT_RUN,
    *WORST_FIRST[WORST_FIRST.index(State.READY) :],
]
FAILED = (State.BLOCKED, State.BROKEN)
WORKING = (State.MIGRATED, State.READY)
UNMEASURED = (State.NOT_RUN, State.UNAVAILABLE, State.NOT_APPLICABLE)
