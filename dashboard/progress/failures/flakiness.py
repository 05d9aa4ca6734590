"""How steady a test is: over its attempts, over seeds, and between environments."""

import math
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dashboard.catalog.models import Test
from dashboard.grouping import grouped
from dashboard.messages import translated
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Cell, Environment, Result
from dashboard.runs.models.results import BULKY
from dashboard.runs.results.deciding import DECIDING, decide
from dashboard.runs.states import FAILED, State
from runner import FAILING
from runner.messages import sentences

PASSED = (State.MIGRATED, State.READY, State.UNPROVEN)


@dataclass(frozen=True)
class Repeats:
    """One variant's results in a mode, at one commit in one environment."""

    mode: str
    variant: str
    results: list[Result]

    def __str__(self) -> str:
        runs, failed = len(self.results), len(self.failures)
        if runs == 1:
            return _("It both failed and passed with the same seed.")
        values = {
            "failed": failed,
            "runs": runs,
            "share": f"{failed / runs:.0%}",
            "seeds": self.seeds,
        }
        if self.seeds > 1:
            rate = _("It failed %(failed)s of %(runs)s runs (%(share)s) with %(seeds)s seeds.")
        else:
            rate = _("It failed %(failed)s of %(runs)s runs (%(share)s) with one seed.")
        retried = _("Of those, %(count)s passed on another attempt.") % {
            "count": self.passed_on_retry
        }
        return translated(
            sentences(rate % values, retried if self.passed_on_retry else "", self.diffs)
        )

    @property
    def diffs(self) -> str:
        nans = {"count": self.nans}
        if not self.spread:
            return (
                _("The diff was NaN in %(count)s.") % nans
                if self.nans
                else _("No diff was measured.")
            )
        least, median, most = (f"{diff:.3g}" for diff in self.spread)
        if self.varies:
            spread = _("The max abs diff ran from %(least)s to %(most)s, median %(median)s.")
        else:
            spread = _("The max abs diff was always %(least)s.")
        spread %= {"least": least, "median": median, "most": most}
        return sentences(spread, _("It was NaN in %(count)s.") % nans if self.nans else "")

    @property
    def varies(self) -> bool:
        return self.spread is not None and self.spread[0] != self.spread[2]

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.outcome in FAILING]

    @property
    def is_flaky(self) -> bool:
        return bool(self.passed_on_retry) or 0 < len(self.failures) < len(self.results)

    @property
    def passed_on_retry(self) -> int:
        return sum(result.flaky for result in self.results)

    @property
    def seeds(self) -> int:
        return len({result.seed for result in self.results})

    @property
    def nans(self) -> int:
        return sum(math.isnan(result.max_abs_diff or 0) for result in self.results)

    @property
    def spread(self) -> tuple[float, float, float] | None:
        """The least, median and greatest max abs diff."""
        measured = [r.max_abs_diff for r in self.results if r.max_abs_diff is not None]
        diffs = [diff for diff in measured if not math.isnan(diff)]
        return (min(diffs), statistics.median_low(diffs), max(diffs)) if diffs else None


def repeats_of(results: Iterable[Result]) -> list[Repeats]:
    executed = [result for result in results if result.outcome in {"pass", *FAILING}]
    groups = grouped(executed, lambda result: (result.mode, result.variant))
    found = [Repeats(*place, own) for place, own in groups.items()]
    return [each for each in found if each.seeds > 1 or each.is_flaky or each.varies]


def repeats_behind(cells: list[Cell]) -> dict[int, list[Repeats]]:
    """The repeats on which each cell's state rests, by the cell's id."""
    sources = {
        (c.test_id, c.mode, c.result.commit_id, c.result.environment_id): c.id
        for c in cells
        if c.result
    }
    results = Result.objects.brief().filter(
        test__in={key[0] for key in sources}, commit__in={key[2] for key in sources}
    )
    groups = grouped(results, lambda r: (r.test_id, r.mode, r.commit_id, r.environment_id))
    return {cell: repeats_of(groups.get(key, [])) for key, cell in sources.items()}


def flaky_cells(chosen: Filter) -> QuerySet[Cell]:
    cells = chosen.cells().filter(state=State.FLAKY).select_related("test__file", "result")
    brief = cells.defer(*(f"result__{name}" for name in BULKY))
    return brief.order_by("file__path", "test", "id")


@dataclass(frozen=True)
class StateWithResult:
    state: str
    result: Result


@dataclass(frozen=True)
class EnvironmentDifference:
    """A mode in which the test passes in one environment and fails in another."""

    mode: str
    differing: list[str]  # as `what_differs` gives them
    states: list[StateWithResult]

    @property
    def name(self) -> str:
        return name_of(self.differing)


def differences(test: Test, cells: list[Cell]) -> Iterator[EnvironmentDifference]:
    """Between one platform's cells, with their results, and other platforms or builds."""
    everywhere = test.cells.exclude(result=None).filter(mode__in=[cell.mode for cell in cells])
    states = list(everywhere.order_by("platform").values_list("mode", "state", "result"))
    shas = {cell.mode: cell.result.commit.sha for cell in cells if cell.result}
    results = Result.objects.committed().filter(test=test, commit__sha__in=shas.values())
    # Scratch runs count too.
    here = results.filter(environment__platform__in={cell.platform_id for cell in cells})
    rows: Any = here.values_list("commit__sha", "environment", "id", *DECIDING, named=True)
    at = grouped(rows, lambda row: row.commit__sha)
    candidates = []
    for mode in (cell.mode for cell in cells):
        candidates.append((mode, [row[1:] for row in states if row[0] == mode]))
        candidates.append((mode, _builds(mode, at.get(shas.get(mode), []))))
    mixed = [(mode, own) for mode, own in candidates if _is_mixed({state for state, _ in own})]
    results = Result.objects.brief().select_related("commit", "environment__platform")
    found = results.in_bulk([result for _, own in mixed for _, result in own])
    for mode, own in mixed:
        with_results = [StateWithResult(state, found[result]) for state, result in own]
        yield EnvironmentDifference(mode, _least_difference(with_results), with_results)


def _is_mixed(states: set[str]) -> bool:
    return not (states.isdisjoint(PASSED) or states.isdisjoint(FAILED))


def _builds(mode: str, rows: list[Any]) -> list[tuple[str, int]]:
    """The state in each environment, with the id of its result."""
    decisions = (decide(own).get(mode) for own in grouped(rows, lambda r: r.environment).values())
    return [(decision.state, decision.result.id) for decision in decisions if decision]


def _least_difference(states: list[StateWithResult]) -> list[str]:
    """What differs between the pass and the failure that have most in common."""
    pairs = [
        (a.result, b.result)
        for a in states
        if a.state in PASSED
        for b in states
        if b.state in FAILED
    ]
    gaps = [
        what_differs(a.environment, b.environment, a.commit.sha == b.commit.sha) for a, b in pairs
    ]
    return min(gaps, key=len)


def what_differs(one: Environment, other: Environment, same_commit: bool) -> list[str]:
    same_platform = one.platform_id == other.platform_id
    same_paddle = (one.paddle, one.paddle_commit) == (other.paddle, other.paddle_commit)
    same = {
        "platform": same_platform,
        "build": one.id == other.id if same_platform else same_paddle,
        "commit": same_commit,
    }
    return [name for name, holds in same.items() if not holds]


def name_of(differing: list[str]) -> str:
    return {
        "": _("flaky"),
        "platform": _("hardware-specific"),
        "build": _("build-specific"),
        "commit": _("differs by commit"),
        "platform build": _("differs by platform or build"),
        "platform commit": _("differs by platform or commit"),
        "build commit": _("differs by build or commit"),
        "platform build commit": _("differs by platform or build or commit"),
    }[" ".join(differing)]
