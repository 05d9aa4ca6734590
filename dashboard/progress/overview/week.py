"""What changed in the last seven days. A test's first result is no change."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery, TextChoices
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.runs.models import Cell, Flip, Platform
from dashboard.runs.modes import all_modes
from dashboard.runs.states import State

WEEK = timedelta(days=7)


class WeeklyChange(TextChoices):
    GAINED = "gained", _("newly migrated")
    LOST = "lost", _("no longer migrated")
    BROKE = "broke", _("newly broken")


def turns(platform: Platform | None, turn: str) -> QuerySet[Any]:
    """The cells whose state has changed in this way since the week began.

    Each row is the cell's first flip of the week, with the cell's id as `cell`.
    """
    state = State.BROKEN if turn == WeeklyChange.BROKE else State.MIGRATED
    was, now = Q(was=state), ~Q(state=state)
    was, now = (was, now) if turn == WeeklyChange.LOST else (~was, ~now)
    same = {"platform": platform, "test": OuterRef("test"), "mode": OuterRef("mode")}
    recent = Flip.objects.filter(at__gte=timezone.now() - WEEK).exclude(was="")
    earlier = recent.filter(**same, id__lt=OuterRef("id"))
    first = recent.filter(was, platform=platform).exclude(Exists(earlier))
    cell = Subquery(Cell.objects.filter(now, **same).values("id"))
    return first.annotate(cell=cell).filter(cell__isnull=False)


def counts(repository: Repository, platform: Platform | None) -> dict[str, dict[str, int]]:
    """The number of cells that changed, by kind of change and by mode."""
    registered = Q(file__repository=repository, file__registered=True, mode__in=list(all_modes()))
    rows = {turn.value: turns(platform, turn).filter(registered) for turn in WeeklyChange}
    return {turn: dict(own.values_list("mode").annotate(Count("id"))) for turn, own in rows.items()}
