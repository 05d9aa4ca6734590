"""The tests that keep the old IR alive: they work in it, and were seen not to work in `pir`."""

from django.db.models import Count

from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Cell
from dashboard.runs.states import WORKING, State

# A pass in `pir` that is unproven, of a test that the old IR proves, never left the old IR.
HELD_BACK = (State.BLOCKED, State.BROKEN, State.SKIPPED, State.UNPROVEN)


def search_for(mode: str) -> str:
    return f"{mode}:{','.join(WORKING)} pir:{','.join(HELD_BACK)}"


def counts(everything: Filter, modes: list[str]) -> dict[str, int]:
    """How many tests each mode's search finds, in one query for all."""
    held_back = everything.all_cells("pir").filter(state__in=HELD_BACK).values("test")
    own = Cell.objects.filter(platform=everything.platform, mode__in=modes, test__in=held_back)
    return dict(own.filter(state__in=WORKING).values_list("mode").annotate(Count("id")))
