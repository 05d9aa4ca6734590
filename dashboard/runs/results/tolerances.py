"""Arithmetic on comparisons and their tolerances. Nothing here touches the database."""

import math
from collections.abc import Iterable

from dashboard.grouping import grouped
from dashboard.runs import wordings
from runner import FAILING, Comparison

EPSILON = {"float64": 2**-52, "float32": 2**-23, "float16": 2**-10, "bfloat16": 2**-7}
EPSILON |= {"complex128": EPSILON["float64"], "complex64": EPSILON["float32"]}


def severity(figure: float | None) -> tuple[int, float]:
    """Orders figures: not measured, then the numbers, then NaN."""
    if figure is None:
        return 0, 0
    return (2, 0) if math.isnan(figure) else (1, figure)


def badness(comparison: Comparison) -> tuple[bool, tuple[int, float], tuple[int, float]]:
    used, diff = comparison.tolerance_used, comparison.max_abs_diff
    return not comparison.passed, severity(used), severity(diff)


def fails_otherwise(comparison: Comparison) -> bool:
    """Whether it failed on something other than its diff, such as a shape or a dtype."""
    diff, used = comparison.max_abs_diff, comparison.tolerance_used or 0
    return not comparison.passed and not (diff and (used >= 1 or not math.isfinite(diff)))


def limit_of(comparison: Comparison) -> float | None:
    """The max abs diff at which the check would begin to fail, or None where that is not known.

    Each element has its own limit, atol + rtol × |expected|, and the one that uses most of it
    decides. So this is the diff divided by that share, as if all errors grew alike. With no diff to
    go by, it is the limit of the largest value.
    """
    diff, used = comparison.max_abs_diff, comparison.tolerance_used
    if diff is None or used is None or fails_otherwise(comparison):
        return None
    if comparison.passed and not (math.isfinite(diff) and used <= 1):
        return None  # such as a NaN that the check let through
    if 0 < diff < math.inf and used:
        return diff / used
    atol, rtol, scale = comparison.atol, comparison.rtol, comparison.scale
    if not (atol or rtol):
        return 0
    if scale is None:  # bfloat16 that was compared as bits has none
        return None
    limit = atol + (rtol and rtol * scale)
    return limit if math.isfinite(limit) else None


def by_call_site(comparisons: Iterable[Comparison], test_passed: bool) -> dict[str, Comparison]:
    """The worst comparison at each call site. A passing test expected its false ones."""
    counted = [each for each in comparisons if each.passed or not test_passed]
    groups = grouped(counted, lambda each: each.site or each.function)
    return {name: same[0] if len(same) == 1 else _worst(same) for name, same in groups.items()}


def stored_by_call_site(comparisons: list[object], outcome: str) -> dict[str, Comparison]:
    return by_call_site(map(Comparison.model_validate, comparisons), outcome not in FAILING)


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
