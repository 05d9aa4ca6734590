"""Turn the operands of one numeric check into a comparison of the running case."""

from __future__ import annotations

import linecache
import math
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any, Iterator

import numpy as np

from . import arrays, diffs, evidence, tracing, tree
from .worst_comparisons import FIGURES, NEEDED, Comparison, is_near_miss


@dataclass
class Check:
    name: str
    actual: Any
    desired: Any
    atol: Any = 0
    rtol: Any = 0
    equal_nan: bool = False
    # OpTest's gradient check divides by a denominator of its own; its figure is the one kept.
    relative_diff: float | None = None
    diff_of_zeros: float | None = None  # likewise, had the gradient been all zeros


def record(check: Check, passed: bool, frame: FrameType) -> list[Comparison]:
    """Return what was measured, which is nothing if there were no numbers to compare."""
    filename = frame.f_code.co_filename
    site = {
        "file": tree.relative(filename),
        "line": frame.f_lineno,
        "caller": next(tree.test_stack(frame), None) if tree.is_harness(filename) else None,
        "function": frame.f_code.co_name,
        "source": linecache.getline(filename, frame.f_lineno).strip()[:200],
        "check": check.name,
        "passed": passed,
    }
    with np.errstate(all="ignore"):
        pairs = _pairs(check.actual, check.desired)
        measured = [{**site, **_compare(check, *pair, passed)} for pair in pairs]
    for comparison in measured:
        evidence.current.comparisons.add(comparison)
    with suppress(Exception):
        tracing.keep_operands(check.actual, check.desired, frame)
    return measured


def let_through(measured: list[Comparison]) -> bool:
    failed = [comparison for comparison in measured if not comparison["passed"]]
    return evidence.current.lenient and bool(failed) and all(map(is_near_miss, failed))


def _pairs(actual: Any, desired: Any) -> Iterator[tuple[Any, Any]]:
    """The numeric operands, looking inside dicts and ragged lists as numpy's asserts do."""
    pair = arrays.as_array(actual), arrays.as_array(desired)
    if pair[0] is not None and pair[1] is not None:
        yield pair
    elif isinstance(actual, dict) and isinstance(desired, dict):
        for key in actual.keys() & desired.keys():
            yield from _pairs(actual[key], desired[key])
    elif isinstance(actual, (list, tuple)) and isinstance(desired, (list, tuple)):
        for pair in zip(actual, desired):
            yield from _pairs(*pair)


def _compare(check: Check, actual: Any, desired: Any, passed: bool) -> Comparison:
    shapes = [list(actual.shape), list(desired.shape)]
    dtype = arrays.compared_dtype(actual, desired)
    figures = _figures(check, dtype, *_unmasked(actual, desired))
    if not passed and shapes[0] != shapes[1] and (figures["tolerance_used"] or 0) <= 1:
        figures = dict.fromkeys(figures)  # it failed on the shapes, and compared no values
    tolerance = {"atol": float(np.max(check.atol)), "rtol": float(np.max(check.rtol))}
    if passed and (figures["tolerance_used"] or 0) > 1:
        # The check worked in a narrower type, where float32(0.1) equals 0.1.
        exact = not any(tolerance.values())
        figures.update(dict.fromkeys(FIGURES, 0.0) if exact else {"tolerance_used": 1.0})
        figures.update(dict.fromkeys(NEEDED))
    zeros_pass = passed and _zeros_pass(check, figures["scale"] or 0)
    return {"dtype": dtype, "shapes": shapes, **tolerance, **figures, "zeros_pass": zeros_pass}


def _figures(check: Check, dtype: str, actual: Any, desired: Any) -> dict[str, Any]:
    figures = diffs.measure(actual, desired, check.atol, check.rtol, check.equal_nan)
    if dtype == "bfloat16" and actual.dtype == desired.dtype == np.uint16:
        # The tolerance was applied to the bits, but only the values have a distance.
        values = diffs.measure(diffs.decode_bf16(actual), diffs.decode_bf16(desired), 0, 0, True)
        figures = {
            **values,
            **dict.fromkeys([*NEEDED, "scale"]),
            "tolerance_used": figures["tolerance_used"],
        }
    if check.relative_diff is not None:
        own = diffs.measure(np.asarray(check.relative_diff), np.zeros(()), check.rtol, 0, False)
        figures.update(max_rel_diff=check.relative_diff, tolerance_used=own["tolerance_used"])
        figures.update(needed_atol=None, needed_rtol=check.relative_diff)
    return figures


def _zeros_pass(check: Check, scale: float) -> bool:
    """Not where zeros are the right answer."""
    if check.relative_diff is not None:
        return check.diff_of_zeros is not None and 0 < check.diff_of_zeros <= check.rtol
    return 0 < scale < math.inf and bool(scale * (1 - np.min(check.rtol)) <= np.min(check.atol))


def _unmasked(actual: Any, desired: Any) -> tuple[Any, Any]:
    if not (np.ma.is_masked(actual) or np.ma.is_masked(desired)):
        return actual, desired
    masks = np.ma.getmaskarray(actual) | np.ma.getmaskarray(desired)
    return np.where(masks, 0, actual), np.where(masks, 0, desired)
