"""Note what a test computes, so that one mode can be compared with another.

A call is known by the test's own stack and by how often that stack has been seen.
"""

from __future__ import annotations

import base64
import builtins
import math
import sys
from contextlib import suppress
from itertools import islice
from types import FrameType
from typing import Any, Callable, Iterator

import numpy as np
import paddle
from paddle.base import executor
from paddle.jit.dy2static.program_translator import StaticFunction

from . import arrays, diffs, evidence, rewrite, tree
from .hooks import Function, wrap

MAX_VALUES = 256  # of a case
MAX_OCCURRENCES = 16  # of a call, or a training loop would crowd out what comes after it
MAX_ELEMENTS = 16_384  # of one value; a larger one is sampled evenly
MIN_ELEMENTS = 16  # of each value, once the case has used up its room


def install() -> None:
    wrap(executor.Executor, "run", _noting("fetched"))
    wrap(StaticFunction, "__call__", _noting("returned", direct=False))
    wrap(paddle.Tensor, "gradient", _noting("gradient"))
    wrap(paddle, "grad", _noting("gradient"))
    wrap(paddle.static, "gradients", _noting("gradient"))
    wrap(paddle.autograd.ir_backward, "grad", _noting("gradient"))
    wrap(paddle.static, "append_backward", _noting("gradient", _present_gradients))
    grad = paddle.Tensor.grad
    paddle.Tensor.grad = property(_reading(grad), grad.__set__, doc=grad.__doc__)


def _present_gradients(pairs: Any) -> list[Any]:
    """The gradients that exist. The old IR leaves the others out, where PIR gives None."""
    return [gradient for _, gradient in pairs if gradient is not None]


def _noting(what: str, pick: Callable[[Any], Any] | None = None, direct: bool = True) -> Function:
    live, switches = rewrite.LIVE, vars(builtins)

    def hook(original: Function, *args: Any, **kwargs: Any) -> Any:
        if not switches[live]:  # SOT inlines this hook, and the rest would break its graph
            return original(*args, **kwargs)
        answer = original(*args, **kwargs)
        with suppress(Exception):  # measuring never changes an outcome
            caller = sys._getframe(2)
            frame = caller if direct else tree.nearest_frame(caller)
            if frame and tree.is_test_code(frame.f_code.co_filename):
                keep(what, pick(answer) if pick else answer, frame)
        return answer

    return hook


def _reading(descriptor: Any) -> Function:
    def read(tensor: Any) -> Any:
        gradient = descriptor.__get__(tensor)
        with suppress(Exception):
            if tree.is_test_code(sys._getframe(1).f_code.co_filename):
                keep("gradient", gradient, sys._getframe(1))
        return gradient

    return read


def keep_operands(actual: Any, desired: Any, frame: FrameType) -> None:
    """Add a check's operands to the trace. A harness's go by name: its path differs by mode."""
    if not tree.is_harness(frame.f_code.co_filename):
        keep("compared", (actual, desired), frame)
    elif not frame.f_code.co_name.startswith("_check_ir"):  # which compares two modes itself
        name = frame.f_locals.get("name")
        name = name if isinstance(name, str) else evidence.current.trace.output
        if name:
            keep(f"{name} compared", actual, frame)


def keep(what: str, value: Any, frame: FrameType) -> None:
    trace = evidence.current.trace
    if not (trace.on and rewrite.is_live()):
        return
    stack = [f"{file}:{line}" for file, line in tree.test_stack(frame)]
    place = " ".join([what, *stack])
    trace.seen[place] += 1
    if not stack or trace.seen[place] > MAX_OCCURRENCES or trace.values >= MAX_VALUES:
        trace.partial |= bool(stack)
        return
    leaves = list(islice(_leaves(value, ""), MAX_VALUES - trace.values + 1))
    if len(leaves) > MAX_VALUES - trace.values:
        trace.partial = True
        return
    trace.values += max(len(leaves), 1)
    bf16 = evidence.current.bf16
    values = {path: _encoded(leaf) for path, leaf in leaves}
    evidence.current.bf16 = bf16  # or tracing would change how the test's checks are read
    call = {"where": stack[0], "what": what, "values": values}
    trace.calls[f"{place} {trace.seen[place]}"] = call


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(key, (str, int)):
                yield from _leaves(item, f"{path}[{key!r:.40}]")
    elif isinstance(value, (list, tuple)) and not _is_numbers(value):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def _is_numbers(items: Any) -> bool:
    return len(items) > 2 and all(isinstance(item, (int, float)) for item in items)


def _encoded(value: Any) -> dict[str, Any] | None:
    """A value's shape and a sample of its numbers. Empty for a node of a static program."""
    if value is None:
        return None
    array = arrays.as_array(value)
    if array is None:
        return {}
    trace = evidence.current.trace
    found = sampled(array, max(min(MAX_ELEMENTS, trace.room), MIN_ELEMENTS))
    trace.room -= math.ceil(array.size / found["step"])
    return found


def sampled(array: Any, most: int) -> dict[str, Any]:
    step = math.ceil(array.size / most) or 1
    sample = np.asarray(array).flat[::step]
    if array.dtype == np.uint16 and arrays.is_bf16(array):
        sample = diffs.decode_bf16(sample)
    is_complex = array.dtype.kind == "c"
    with np.errstate(all="ignore"):
        data = sample.astype(np.complex128 if is_complex else np.float64).tobytes()
    return {
        "shape": list(array.shape),
        "step": step,
        "complex": is_complex,
        "data": base64.b64encode(data).decode(),
    }
