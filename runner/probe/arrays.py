"""Read a test's values as arrays, without disturbing them."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import paddle

from . import evidence


def as_array(value: Any) -> Any:
    """The value as a numeric array, or None.

    Only known types are converted, since indexing a static Variable would add operators.
    """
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
    arrays = [as_array(item) for item in items]
    if any(array is None for array in arrays) or len({array.shape for array in arrays}) > 1:
        return None
    return np.array(arrays)


def is_bf16(array: Any) -> bool:
    seen = evidence.current
    return (
        array.dtype.name == "bfloat16"
        or (seen.bf16 and array.dtype == np.uint16)
        or any(array is decoded for decoded in seen.decoded_bf16)
    )


def compared_dtype(actual: Any, desired: Any) -> str:
    """The dtype under test. Of two floats it is the narrower, since the wider is the reference."""
    if is_bf16(actual) or is_bf16(desired):
        return "bfloat16"
    if actual.dtype.kind == desired.dtype.kind == "f" and desired.itemsize < actual.itemsize:
        return str(desired.dtype.name)
    return str(actual.dtype.name)
