"""Arithmetic on comparisons and their tolerances. Nothing here touches the database."""

import math
from collections.abc import Iterable

from dashboard.grouping import grouped
from dashboard.runs import wordings
from runner import Comparison

EPSILON = {"float64": 2**-52, "float32": 2**-23, "float16": 2**-10, "bfloat16": 2**-7}
EPSILON |= {"complex128": EPSILON["float64"], "complex64": EPSILON["float32"]}


def severity(figure: float | None) -> tuple[int, float]:
    """Orders figures: not measured, then the numbers, then NaN."""
    if figure is None:
        return 0, 0
    return (2, 0) if math.isnan(figure) else (1, figure)


def badness(comparison: Comparison) -> tuple[tuple[int, float], tuple[int, float]]:
    return severity(comparison.tolerance_used), severity(comparison.max_abs_diff)


def by_call_site(comparisons: Iterable[Comparison], test_passed: bool) -> dict[str, Comparison]:
    """The worst comparison at each call site. A passing test expected its false ones."""
    counted = [each for each in comparisons if each.passed or not test_passed]
    groups = grouped(counted, lambda each: each.site or each.function)
    return {name: same[0] if len(same) == 1 else _worst(same) for name, same in groups.items()}


def _worst(same: list[Comparison]) -> Comparison:
    zeros_pass = any(each.zeros_pass for each in same)
    return max(same, key=badness).model_copy(update={"zeros_pass": zeros_pass})


def rescue(now: Comparison, atol: float, rtol: float) -> str:
    """How the tolerance grew, if a passing check would surely fail the former one."""
    needs_atol = rtol <= now.rtol and (now.needed_atol or 0) > atol
    needs_rtol = atol <= now.atol and (now.needed_rtol or 0) > rtol
    return growth(now, atol, rtol) if now.passed and (needs_atol or needs_rtol) else ""


def growth(now: Comparison, atol: float, rtol: float) -> str:
    grown = [
        wordings.GREW(name=name, factor=f"{new / old:,.3g}")
        if old
        else wordings.GREW_FROM_ZERO(name=name, new=f"{new:.3g}")
        for name, old, new in (("atol", atol, now.atol), ("rtol", rtol, now.rtol))
        if new > old
    ]
    return wordings.BOTH(first=grown[0], second=grown[1]) if grown[1:] else next(iter(grown), "")


def share_at_most(abs_diff: float, rel_diff: float, now: Comparison) -> float:
    """An upper bound on the share of this tolerance that earlier diffs would have used."""
    bounds = [d / limit for d, limit in ((abs_diff, now.atol), (rel_diff, now.rtol)) if limit]
    return min(bounds, default=math.inf if abs_diff else 0)


def slack(now: Comparison, peak_used: float) -> float:
    """How many times tighter a tolerance could be, and still allow one rounding error."""
    if now.dtype not in EPSILON or not now.scale or not (now.atol or now.rtol):
        return 0
    rounding = EPSILON[now.dtype] * now.scale / (now.atol + now.rtol * now.scale)
    floor = max(peak_used, rounding)
    return 1 / floor if 0 < floor < math.inf else 0
