"""Turn the operands of one numeric check into a comparison of the running case."""

from __future__ import annotations

import linecache
import numbers
from dataclasses import dataclass
from types import FrameType
from typing import Any, Iterator

import numpy as np
import paddle

from . import diffs, evidence, tree
from .sites import FIGURES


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


def record(check: Check, passed: bool, frame: FrameType) -> bool:
    """Return whether there were any numbers to compare."""
    site = {
        "file": tree.relative(frame.f_code.co_filename),
        "line": frame.f_lineno,
        "function": frame.f_code.co_name,
        "source": linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()[:200],
        "check": check.name,
        "passed": passed,
    }
    with np.errstate(all="ignore"):
        measured = [_compare(check, *pair, passed) for pair in _pairs(check.actual, check.desired)]
    for figures in measured:
        evidence.current.sites.add({**site, **figures})
    return bool(measured)


def _pairs(actual: Any, desired: Any) -> Iterator[tuple[Any, Any]]:
    """The numeric operands, looking inside dicts and ragged lists as numpy's asserts do."""
    arrays = _as_array(actual), _as_array(desired)
    if arrays[0] is not None and arrays[1] is not None:
        yield arrays
    elif isinstance(actual, dict) and isinstance(desired, dict):
        for key in actual.keys() & desired.keys():
            yield from _pairs(actual[key], desired[key])
    elif isinstance(actual, (list, tuple)) and isinstance(desired, (list, tuple)):
        for pair in zip(actual, desired):
            yield from _pairs(*pair)


def _as_array(value: Any) -> Any:
    """Only types known to convert quietly: indexing a static Variable would add operators."""
    if isinstance(value, paddle.Tensor):
        evidence.current.bf16 |= value.dtype == paddle.bfloat16
        value = value.numpy() if value._is_initialized() and value.is_dense() else None
    elif type(value).__name__ in ("Tensor", "LoDTensor", "DenseTensor"):
        value = np.array(value) if value._is_initialized() else None
    elif isinstance(value, (list, tuple)):
        value = _stack(value)
    if not isinstance(value, (np.ndarray, np.generic, numbers.Number)):
        return None
    array = np.asanyarray(value)
    return array if array.dtype.kind in "biufc" or array.dtype.name == "bfloat16" else None


def _stack(items: Any) -> Any:
    if all(isinstance(item, numbers.Number) for item in items):
        return np.array(items)
    arrays = [_as_array(item) for item in items]
    if any(array is None for array in arrays) or len({array.shape for array in arrays}) > 1:
        return None
    return np.array(arrays)


def _compare(check: Check, actual: Any, desired: Any, passed: bool) -> dict[str, Any]:
    shapes = [list(actual.shape), list(desired.shape)]
    dtype = "bfloat16" if _is_bf16(actual) or _is_bf16(desired) else actual.dtype.name
    actual, desired = _unmasked(actual, desired)
    figures = diffs.measure(actual, desired, check.atol, check.rtol, check.equal_nan)
    if dtype == "bfloat16" and actual.dtype == desired.dtype == np.uint16:
        # The tolerance was applied to the bits, but only the values have a distance.
        values = diffs.decode_bf16(actual), diffs.decode_bf16(desired)
        figures = {
            **diffs.measure(*values, 0, 0, True),
            "tolerance_used": figures["tolerance_used"],
        }
    if check.relative_diff is not None:
        figures["max_rel_diff"] = check.relative_diff
        figures["tolerance_used"] = diffs.measure(
            np.asarray(check.relative_diff), np.zeros(()), check.rtol, 0, False
        )["tolerance_used"]
    if not passed and shapes[0] != shapes[1] and (figures["tolerance_used"] or 0) <= 1:
        figures = dict.fromkeys(FIGURES)  # it failed on the shapes, and compared no values
    tolerance = {"atol": float(np.max(check.atol)), "rtol": float(np.max(check.rtol))}
    if passed and (figures["tolerance_used"] or 0) > 1:
        # The check worked in a narrower type, where float32(0.1) equals 0.1.
        exact = not any(tolerance.values())
        figures.update(dict.fromkeys(FIGURES, 0.0) if exact else {"tolerance_used": 1.0})
    return {"dtype": dtype, "shapes": shapes, **tolerance, **figures}


def _is_bf16(array: Any) -> bool:
    seen = evidence.current
    return (
        array.dtype.name == "bfloat16"
        or (seen.bf16 and array.dtype == np.uint16)
        or any(array is decoded for decoded in seen.decoded_bf16)
    )


def _unmasked(actual: Any, desired: Any) -> tuple[Any, Any]:
    if not (np.ma.is_masked(actual) or np.ma.is_masked(desired)):
        return actual, desired
    masks = np.ma.getmaskarray(actual) | np.ma.getmaskarray(desired)
    return np.where(masks, 0, actual), np.where(masks, 0, desired)
