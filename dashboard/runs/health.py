"""Whether the parts of the site answer. Each check gives its problem, or nothing."""

from collections.abc import Callable

from django.core.cache import cache
from django.db import DatabaseError
from django.utils.translation import gettext as _

from dashboard.runs.jobs import waking
from dashboard.runs.models import Run
from runner import SetupError
from runner.worker import broker

HEARTBEAT = "stuck_chores"
HEARTBEAT_SECONDS = 30


def scheduler_was_here(stuck_chores: list[str]) -> None:
    cache.set(HEARTBEAT, stuck_chores, HEARTBEAT_SECONDS)


def check_database() -> str:
    try:
        Run.objects.exists()
    except DatabaseError:
        return _("The database is not answering.")
    return ""


def check_broker() -> str:
    try:
        broker.reach(waking.app())
    except SetupError:  # not shown, since its text has the broker's address
        return _("The broker is not answering, so idle workers do not hear of new jobs.")
    return ""


def check_scheduler() -> str:
    if check_database() or (stuck := cache.get(HEARTBEAT)) is None:
        return _(
            "The scheduler is not running, so no lost job is recovered and no schedule starts."
        )
    if stuck:
        text = _("The scheduler has chores that hang or keep failing: %(names)s. See its log.")
        return text % {"names": ", ".join(stuck)}
    return ""


CHECKS: dict[str, Callable[[], str]] = {
    "database": check_database,
    "broker": check_broker,
    "scheduler": check_scheduler,
}
