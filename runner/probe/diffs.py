"""How far apart two arrays are, and how much of a tolerance that uses."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

from .worst_comparisons import FIGURES, NEEDED, severity

CHUNK = 1 << 16  # so that measuring a large array cannot exhaust the test's memory
WIDE_CHUNK = 1 << 13  # arrays of this many float64 stay in the cache, and need no new pages
DISTANCES = (*FIGURES, *NEEDED)


def decode_bf16(bits: Any) -> Any:
    return np.asarray(bits.astype(np.uint32) << np.uint32(16)).view(np.float32)


def measure(actual: Any, desired: Any, atol: Any, rtol: Any, equal_nan: bool) -> dict[str, Any]:
    """Each figure is the worst element's, or None where no elements could be paired."""
    figures: dict[str, Any] = dict.fromkeys([*DISTANCES, "scale"])
    with np.errstate(all="ignore"):
        for chunk in _chunks(actual, desired, atol, rtol):
            for name, figure in _figures(*chunk, equal_nan=equal_nan):
                figures[name] = max(figures[name], float(figure), key=severity)
    if figures["max_rel_diff"] is None and figures["max_abs_diff"] is not None:
        figures["max_rel_diff"] = float("inf")
    return figures


def distances(a: Any, b: Any, atol: Any, rtol: Any) -> dict[str, Any]:
    """Each figure for each element, where `a` and `b` are finite and differ."""
    diff, size = np.abs(a - b), np.abs(b)
    allowed = rtol * size
    return {
        "max_abs_diff": diff,
        # As numpy does, leave differences from an exact zero out of the relative figure.
        "max_rel_diff": diff / size if size.all() else np.where(size == 0, -1, diff / size),
        "tolerance_used": diff / (atol + allowed),
        "needed_atol": diff - allowed,
        "needed_rtol": np.fmax((diff - atol) / size, 0),
    }


def _chunks(*operands: Any) -> Iterator[tuple[Any, Any, Any, Any]]:
    """A tolerance that is one number stays one. Shapes that do not broadcast give no chunk."""
    arrays = [np.asarray(operand) for operand in operands]
    varying = [at for at, array in enumerate(arrays) if at < 2 or array.ndim]
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    try:
        chunks: Any = np.nditer([arrays[at] for at in varying], flags=flags, buffersize=CHUNK)
    except ValueError:
        return
    for chunk in chunks:
        for at, part in zip(varying, chunk):
            arrays[at] = part
        yield arrays[0], arrays[1], arrays[2], arrays[3]


def _figures(a: Any, b: Any, atol: Any, rtol: Any, equal_nan: bool) -> Iterator[tuple[str, Any]]:
    """Elements that are equal cost little, since only those that differ are widened."""
    if a.dtype != b.dtype or a.dtype.kind not in "biuf":
        a, b = _widened(a, b)
    differs = a != b
    if equal_nan and a.dtype.kind in "fc":
        differs &= (a == a) | (b == b)
    count = np.count_nonzero(differs)
    yield "scale", _magnitude(a)
    if count:
        yield "scale", _magnitude(b)
    if count < a.size:
        yield from ((name, 0) for name in DISTANCES)
        a, b, atol, rtol = _only(np.flatnonzero(differs), a, b, atol, rtol)
    for start in range(0, count, WIDE_CHUNK):
        part = _only(slice(start, start + WIDE_CHUNK), a, b, atol, rtol)
        yield from _of_differences(*_widened(*part[:2]), *part[2:])


def _of_differences(a: Any, b: Any, atol: Any, rtol: Any) -> Iterator[tuple[str, Any]]:
    found = distances(a, b, atol, rtol)
    if not np.isfinite(worst := found["max_abs_diff"].max()):
        yield from ((name, worst) for name in DISTANCES)  # no tolerance covers it
        return
    for name, values in found.items():
        if (worst := values.max()) >= 0 or name != "max_rel_diff":
            yield name, max(worst, 0)


def _only(places: Any, *arrays: Any) -> list[Any]:
    return [array[places] if array.ndim else array for array in arrays]


def _magnitude(array: Any) -> float:
    if array.dtype.kind == "c":
        return float(np.abs(array).max())
    return max(float(array.max()), -float(array.min()))


def _widened(a: Any, b: Any) -> tuple[Any, Any]:
    kinds = {a.dtype.kind, b.dtype.kind}
    wide: Any = np.float64
    if "c" in kinds:
        wide = np.complex128
    elif np.longdouble in (a.dtype, b.dtype):
        wide = np.longdouble
    elif kinds <= set("biu") and max(_magnitude(a), _magnitude(b)) >= 2**53:
        wide = np.longdouble  # float64 would round these
    return a.astype(wide, copy=False), b.astype(wide, copy=False)
