"""Closes a regression once none of its tests is broken."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone

from dashboard.catalog.models import Repository
from dashboard.grouping import grouped
from dashboard.id_lists import id_list
from dashboard.runs.models import Cell
from dashboard.runs.modes import all_modes
from dashboard.runs.states import State
from dashboard.watch.models import RegressedCell
from dashboard.watch.regressions.opening import SAME_CELL

Ending = RegressedCell.Ending
# None of these states shows that the failure is over.
UNDECIDED = (State.BROKEN, State.FLAKY, State.UNAVAILABLE, State.NOT_RUN)


def close_recovered(repository: Repository, paths: Collection[str]) -> None:
    """`paths` are the tip's."""
    still_open = RegressedCell.objects.filter(regression__repository=repository, ending="")
    cell = Cell.objects.filter(mode__in=list(all_modes()), **SAME_CELL)
    now = {f"now_{name}": Subquery(cell.values(name)) for name in ("state", "cleared", "commit")}
    rows = still_open.annotate(**now).values_list(
        "id", "test__file__path", "regression__bad_commit__on_branch", *now
    )
    endings = {
        pk: (ending_of(state, cleared), commit)
        if path in paths and on_branch
        else (Ending.GONE, None)
        for pk, path, on_branch, state, cleared, commit in rows
    }
    with transaction.atomic():
        for (ending, commit), ids in grouped(endings, endings.__getitem__).items():
            if ending:
                still_open.filter(id__in=id_list(ids)).update(ending=ending, ended_by=commit)
        unbroken = repository.regressions.filter(closed_at=None).exclude(
            Exists(still_open.filter(regression=OuterRef("id")))
        )
        if unbroken.update(closed_at=timezone.now()) or any(each[0] for each in endings.values()):
            repository.touch()


def ending_of(state: str | None, cleared: str | None) -> str:
    if state is None:
        return Ending.GONE
    if state == State.MIGRATED:
        return Ending.FIXED
    return "" if state in UNDECIDED and cleared != Cell.Cleared.OPTED_OUT else Ending.SILENCED
