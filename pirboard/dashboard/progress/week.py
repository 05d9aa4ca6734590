"""What changed in the last seven days. A test's first result is no change."""

from datetime import timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, TextChoices
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pirboard.dashboard.runs.models import Cell, Flip, Platform
from pirboard.dashboard.runs.states import State

WEEK = timedelta(days=7)


class Turn(TextChoices):
    GAINED = "gained", _("newly migrated")
    LOST = "lost", _("no longer migrated")
    BROKE = "broke", _("newly broken")


def turned(platform: Platform | None, turn: str) -> Q:
    """The cells whose state now, against that of a week ago, is such a turn."""
    state = State.BROKEN if turn == Turn.BROKE else State.MIGRATED
    was, now = (
        (Q(was=state), ~Q(state=state)) if turn == Turn.LOST else (~Q(was=state), Q(state=state))
    )
    flips = first_flips(platform).filter(was)
    own = flips.filter(test=OuterRef("test"), mode=OuterRef("mode"))
    return Q(now, Exists(own), test__in=flips.values("test"))


def first_flips(platform: Platform | None) -> QuerySet[Flip]:
    recent = Flip.objects.filter(platform=platform, at__gte=timezone.now() - WEEK).exclude(was="")
    earlier = recent.filter(test=OuterRef("test"), mode=OuterRef("mode"), id__lt=OuterRef("id"))
    return recent.exclude(Exists(earlier))


def counts(cells: QuerySet[Cell], platform: Platform | None) -> dict[str, dict[str, int]]:
    """By turn and mode."""
    return {
        turn.value: dict(
            cells.filter(turned(platform, turn)).values_list("mode").annotate(Count("id"))
        )
        for turn in Turn
    }
