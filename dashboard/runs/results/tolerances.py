"""Arithmetic on comparisons and their tolerances. Nothing here touches the database."""

import math
from collections.abc import Iterable

from dashboard.grouping import grouped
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
    """The worst at each. A test that passes has expected any check that came out false."""
    counted = [each for each in comparisons if each.passed or not test_passed]
    sites = grouped(counted, lambda each: each.site or each.function)
    return {name: same[0] if len(same) == 1 else _worst(same) for name, same in sites.items()}


def _worst(same: list[Comparison]) -> Comparison:
    zeros_pass = any(each.zeros_pass for each in same)
    return max(same, key=badness).model_copy(update={"zeros_pass": zeros_pass})


def rescue(now: Comparison, atol: float, rtol: float) -> str:
    """What grew, if a check that passes would certainly fail its former `atol` and `rtol`."""
    needs_atol = rtol <= now.rtol and (now.needed_atol or 0) > atol
    needs_rtol = atol <= now.atol and (now.needed_rtol or 0) > rtol
    return growth(now, atol, rtol) if now.passed and (needs_atol or needs_rtol) else ""


def growth(now: Comparison, atol: float, rtol: float) -> str:
    grown = [
        f"{name} grew {new / old:,.3g} times" if old else f"{name} grew from 0 to {new:.3g}"
        for name, old, new in (("atol", atol, now.atol), ("rtol", rtol, now.rtol))
        if new > old
    ]
    return " and ".join(grown)


def share_at_most(abs_diff: float, rel_diff: float, now: Comparison) -> float:
    """Of this tolerance, by diffs that were measured under another."""
    bounds = [d / limit for d, limit in ((abs_diff, now.atol), (rel_diff, now.rtol)) if limit]
    return min(bounds, default=math.inf if abs_diff else 0)


def slack(now: Comparison, peak_used: float) -> float:
    """A tolerance cannot usefully be tighter than one rounding error, even where diffs are 0."""
    if now.dtype not in EPSILON or not now.scale or not (now.atol or now.rtol):
        return 0
    rounding = EPSILON[now.dtype] * now.scale / (now.atol + now.rtol * now.scale)
    floor = max(peak_used, rounding)
    return 1 / floor if 0 < floor < math.inf else 0
