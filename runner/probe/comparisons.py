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

MAX_SINGLE_SCALARS = 300  # checks of two numbers in a case, before the rest are batched
BATCH_SIZE = 4096
SCALARS = {float, int, bool, np.float64, np.float32, np.float16, np.int64, np.int32}


@dataclass
class NumericCheck:
    name: str
    actual: Any
    desired: Any
    atol: Any = 0
    rtol: Any = 0
    equal_nan: bool = False
    # OpTest's gradient check divides by a denominator of its own; its figure is the one kept.
    relative_diff: float | None = None
    diff_of_zeros: float | None = None  # likewise, had the gradient been all zeros


def record(check: NumericCheck, passed: bool, frame: FrameType) -> list[Comparison]:
    """Return what was measured, which is nothing if there were no numbers, or not yet."""
    scalars = evidence.current.scalars
    if passed and type(check.actual) in SCALARS and type(check.desired) in SCALARS:
        key = tree.place(frame), type(check.actual), type(check.desired), check.name
        if key in scalars.batches:
            return _put_off(check, scalars.batches[key])
        scalars.measured += 1
        if scalars.measured > MAX_SINGLE_SCALARS and tree.is_test_code(frame.f_code.co_filename):
            evidence.current.trace.partial = True
            scalars.batches[key] = _site(check, passed, frame), []
    measured = _measure(check, _site(check, passed, frame))
    with suppress(Exception):
        tracing.keep_operands(check.actual, check.desired, frame)
    return measured


def _site(check: NumericCheck, passed: bool, frame: FrameType) -> Comparison:
    filename = frame.f_code.co_filename
    return {
        "file": tree.relative(filename),
        "line": frame.f_lineno,
        "caller": next(tree.test_stack(frame), None) if tree.is_harness(filename) else None,
        "function": frame.f_code.co_name,
        "source": linecache.getline(filename, frame.f_lineno).strip()[:200],
        "check": check.name,
        "passed": passed,
    }


def _measure(check: NumericCheck, site: Comparison, count: int = 1) -> list[Comparison]:
    with np.errstate(all="ignore"):
        pairs = _pairs(check.actual, check.desired)
        measured = [{**site, **_compare(check, *pair, site["passed"])} for pair in pairs]
    is_itself = site["passed"] and _is_itself(check.actual, check.desired)
    for comparison in measured:
        comparison["void"] = "itself" if is_itself else comparison["void"]
        if not comparison["void"]:
            evidence.current.comparisons.add(comparison, count)
    return measured


def _is_itself(actual: Any, desired: Any) -> bool:
    """Python may share one object between two equal numbers or tuples, so those tell nothing."""
    if isinstance(actual, np.ndarray) and isinstance(desired, np.ndarray):
        same_view = actual.__array_interface__ == desired.__array_interface__
        return actual is desired or (same_view and actual.size > 0)
    return actual is desired and not isinstance(actual, (int, float, tuple, np.bool_))


def _put_off(check: NumericCheck, batch: evidence.Batch) -> list[Comparison]:
    """numpy takes as long over one number as over thousands, so loops are measured in batches."""
    batch[1].append(check)
    if len(batch[1]) >= BATCH_SIZE:
        _measure_batch(*batch)
    return []


def measure_batches() -> None:
    """Call it when the case has ended."""
    for batch in evidence.current.scalars.batches.values():
        _measure_batch(*batch)


def _measure_batch(site: Comparison, checks: list[NumericCheck]) -> None:
    """Only the checks that hold one of the batch's extremes can change the site's figures."""
    extremes = {0} if checks else set()
    with suppress(Exception), np.errstate(all="ignore"):
        rows = [(check.actual, check.desired, check.atol, check.rtol) for check in checks]
        a, b, atol, rtol = np.array(rows, np.float64).T
        scale = np.maximum(abs(a), abs(b))
        differ = (a != b) & np.isfinite(a - b)  # a NaN that passed was expected
        figures = diffs.distances(a, b, atol, rtol).values()
        extremes |= {int(np.where(differ, each, -np.inf).argmax()) for each in figures}
        # The one where a result of zero comes closest to passing.
        room = np.where((scale > 0) & (scale < np.inf), atol - scale * (1 - rtol), -np.inf)
        extremes.add(int(room.argmax()))
    for number, place in enumerate(sorted(extremes)):
        _measure(checks[place], site, 1 if number else len(checks) - len(extremes) + 1)
    checks.clear()


def let_through(measured: list[Comparison]) -> bool:
    failed = [comparison for comparison in measured if not comparison["passed"]]
    return evidence.current.lenient and bool(failed) and all(map(is_near_miss, failed))


def _pairs(actual: Any, desired: Any) -> Iterator[tuple[Any, Any]]:
    """The numeric operands, looking inside dicts and ragged lists as numpy's asserts do.

    Where an output is missing there is no diff, since the others may well be equal.
    """
    pair = arrays.as_array(actual), arrays.as_array(desired)
    if pair[0] is not None and pair[1] is not None:
        yield pair
    elif isinstance(actual, dict) and isinstance(desired, dict):
        for key in actual if actual.keys() == desired.keys() else ():
            yield from _pairs(actual[key], desired[key])
    elif isinstance(actual, (list, tuple)) and isinstance(desired, (list, tuple)):
        for pair in zip(actual, desired) if len(actual) == len(desired) else ():
            yield from _pairs(*pair)


def _compare(check: NumericCheck, actual: Any, desired: Any, passed: bool) -> Comparison:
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
    void = "nothing" if passed and _compares_nothing(actual, desired) else ""
    found = {"dtype": dtype, "shapes": shapes, "zeros_pass": zeros_pass, "void": void}
    return {**found, **tolerance, **figures}


def _compares_nothing(actual: Any, desired: Any) -> bool:
    """Two empty arrays do check that an output is empty."""
    if not (actual.size and desired.size):
        return bool(actual.size or desired.size)
    is_masked = np.ma.is_masked(actual) or np.ma.is_masked(desired)
    return is_masked and bool((np.ma.getmaskarray(actual) | np.ma.getmaskarray(desired)).all())


def _figures(check: NumericCheck, dtype: str, actual: Any, desired: Any) -> dict[str, Any]:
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


def _zeros_pass(check: NumericCheck, scale: float) -> bool:
    """Whether an all-zero output would pass this check, although zeros are not the answer."""
    if check.relative_diff is not None:
        return check.diff_of_zeros is not None and 0 < check.diff_of_zeros <= check.rtol
    return 0 < scale < math.inf and bool(scale * (1 - np.min(check.rtol)) <= np.min(check.atol))


def _unmasked(actual: Any, desired: Any) -> tuple[Any, Any]:
    if not (np.ma.is_masked(actual) or np.ma.is_masked(desired)):
        return actual, desired
    masks = np.ma.getmaskarray(actual) | np.ma.getmaskarray(desired)
    return np.where(masks, 0, actual), np.where(masks, 0, desired)
