"""How far apart two arrays are, and how much of a tolerance that uses."""

from __future__ import annotations

from typing import Any

import numpy as np

from .worst_comparisons import FIGURES, NEEDED, severity

CHUNK = 1 << 16  # so that measuring a large array cannot exhaust the test's memory
MEASURED = (*FIGURES, *NEEDED, "scale")


def decode_bf16(bits: Any) -> Any:
    return np.asarray(bits.astype(np.uint32) << np.uint32(16)).view(np.float32)


def measure(actual: Any, desired: Any, atol: Any, rtol: Any, equal_nan: bool) -> dict[str, Any]:
    """Each figure is the worst element's, or None where no elements could be paired."""
    figures: dict[str, Any] = dict.fromkeys(MEASURED)
    wide = _wide_type(actual, desired)
    try:
        chunks = np.nditer(
            [actual, desired, atol, rtol],
            flags=["external_loop", "buffered", "zerosize_ok"],
            op_dtypes=[wide, wide, np.float64, np.float64],
            casting="unsafe",
            buffersize=CHUNK,
        )
    except ValueError:  # the shapes do not broadcast
        return figures
    with np.errstate(all="ignore"):
        for a, b, chunk_atol, chunk_rtol in chunks:
            for name, values in zip(MEASURED, _elements(a, b, chunk_atol, chunk_rtol, equal_nan)):
                if values.size:
                    figures[name] = max(figures[name], float(values.max()), key=severity)
    if figures["max_rel_diff"] is None and figures["max_abs_diff"] is not None:
        figures["max_rel_diff"] = float("inf")
    return figures


def _wide_type(actual: Any, desired: Any) -> Any:
    kinds = {actual.dtype.kind, desired.dtype.kind}
    if "c" in kinds:
        return np.complex128
    return np.float64 if "f" in kinds else np.longdouble  # float64 would round large integers


def _elements(a: Any, b: Any, atol: Any, rtol: Any, equal_nan: bool) -> tuple[Any, ...]:
    same = a == b
    if equal_nan:
        same |= np.isnan(a) & np.isnan(b)
    diff = np.where(same, 0, np.abs(a - b))
    plain = ~same & np.isfinite(diff)
    size = np.abs(b)
    # As numpy does, leave differences from an exact zero out of the relative figure.
    relative = np.where(plain, diff / size, diff)[~plain | (size != 0)]
    used = np.where(plain, diff / (atol + rtol * size), diff)
    needed_atol = np.where(plain, np.maximum(diff - rtol * size, 0), diff)
    needed_rtol = np.where(plain, np.where(diff > atol, (diff - atol) / size, 0), diff)
    return diff, relative, used, needed_atol, needed_rtol, np.maximum(np.abs(a), size)
