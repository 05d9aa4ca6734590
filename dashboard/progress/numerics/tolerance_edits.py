"""The changes to a call site's written tolerance, placed among the commits that were measured."""

from dashboard.grouping import grouped
from dashboard.history import queries
from dashboard.history.models import HistoryStep, ToleranceChange
from dashboard.progress.numerics.tolerance_history import Column, ToleranceHistory


def tolerance_edits_of(
    in_git: queries.TestInGit, history: ToleranceHistory, site: str
) -> list[ToleranceChange] | None:
    """The edits to a call site's tolerance, oldest first. None until git has been read.

    They include edits in any other function that the test runs and that holds no other call site.
    """
    if not (in_git.history and in_git.history.read):
        return None
    own = function_of(site)
    changes = set(queries.changes_in(in_git.history, in_git.test.file.path, own))
    if in_git.written:
        elsewhere = {function_of(other) for other in history.call_sites} - {own}
        used = in_git.written.tolerance_changes.exclude(function__in=elsewhere)
        changes.update(used.select_related("step"))
    return sorted(changes, key=lambda change: (change.step.position, change.id))


def function_of(site: str) -> str:
    return site.partition(": ")[0].rpartition(", ")[2]


def edits_by_column(
    changes: list[ToleranceChange], columns: list[Column]
) -> dict[float, list[ToleranceChange]]:
    """Group edits by their x on the chart: half a column before the first that has them."""
    if not changes:
        return {}
    steps = HistoryStep.objects.filter(history=changes[0].step.history_id)
    positions = dict(
        steps.filter(sha__in=[c.commit.sha for c in columns]).values_list("sha", "position")
    )

    def precedes(column: Column, step: HistoryStep) -> bool:
        if column.commit.sha in positions:
            return positions[column.commit.sha] < step.position
        return column.commit.committed_at < step.committed_at

    return grouped(changes, lambda c: sum(precedes(column, c.step) for column in columns) - 0.5)
