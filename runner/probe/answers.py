"""Stands where a program's answers come back: notes whose they are, and can make them wrong."""

from __future__ import annotations

import builtins
import sys
import unittest
from typing import Any

import numpy as np
import paddle
from paddle.base import executor
from paddle.jit.dy2static import partial_program, pir_partial_program, program_translator

from . import arrays, children, evidence, rewrite
from .hooks import Function, wrap

# The same change each time, as a wrong kernel would make. No usual number is left as it is.
SCALE, SHIFT = 1.37, 0.61
BF16_DOUBLED = 0x80  # added to a uint16, which is how numpy holds a bfloat16

_stages: dict[int, tuple[Any, set[str]]] = {}  # by a program's id; holding it keeps the id its own


def install() -> None:
    wrap(executor.Executor, "run", _run_executor)
    for module in (partial_program, pir_partial_program):
        for name in ("__call__", "sot_call"):
            wrap(module.PartialProgramLayer, name, _call_layer)
    wrap(program_translator.StaticFunction, "__call__", _noting_errors())
    wrap(vars(unittest.case)["_AssertRaisesContext"], "__exit__", _assert_raised)


def _run_executor(original: Function, runner: Any, *args: Any, **kwargs: Any) -> Any:
    program = args[0] if args else kwargs.get("program")
    owner = runner if program is None else program
    return _answered(owner, original, runner, *args, **kwargs)


def _call_layer(original: Function, layer: Any, *args: Any, **kwargs: Any) -> Any:
    return _answered(layer, original, layer, *args, **kwargs)


def _answered(owner: Any, run: Function, /, *args: Any, **kwargs: Any) -> Any:
    seen = evidence.current
    seen.fell_back |= seen.has_raised
    seen.has_raised, seen.running = False, ""
    try:
        answer = run(*args, **kwargs)
    except paddle.base.core.EOFException:  # which only ends a reader's loop
        raise
    except Exception:
        seen.has_raised = True
        seen.ledger.add_program(sys._getframe(), {seen.running} - {""}, raised=True)
        raise
    if not seen.running:
        return answer
    values = paddle.utils.flatten(answer)
    modes = {seen.running, *(_stages_of(owner, bool(values)) if seen.running == "pir" else ())}
    seen.ledger.add_program(sys._getframe(), modes, raised=False)
    seen.finished |= modes
    seen.fetched |= modes if values else set()
    seen.answered |= modes if any(map(_has_elements, values)) else set()
    children.report()
    if seen.wrong_mode in modes and values:
        return paddle.utils.map_structure(_wrong, answer)
    return answer


def _stages_of(owner: Any, has_answers: bool) -> set[str]:
    """A program is decomposed or compiled once, just before or during its first run."""
    fresh = evidence.current.fresh_stages
    if fresh and has_answers:
        _stages.setdefault(id(owner), (owner, set()))[1].update(fresh)
        fresh.clear()
    return _stages.get(id(owner), (None, set()))[1]


def _has_elements(value: Any) -> bool:
    shape = getattr(value, "shape", None)
    return shape is not None and 0 not in (shape() if callable(shape) else shape)


def _wrong(value: Any) -> Any:
    if not _has_elements(value):
        return value
    if isinstance(value, paddle.Tensor):
        return _wrong_tensor(value)
    array = arrays.as_array(value)
    if array is None:
        return value
    if array.dtype.kind in "fc":
        wrong = array * SCALE + SHIFT
    else:
        step = BF16_DOUBLED if array.dtype == np.uint16 else 1
        wrong = ~array if array.dtype.kind == "b" else array + np.array(step, array.dtype)
    wrong = np.asarray(wrong, array.dtype)
    if isinstance(value, np.ndarray):
        return wrong
    value.set(wrong, value._place())  # as fetched with return_numpy=False
    return value


def _wrong_tensor(tensor: Any) -> Any:
    """By Paddle's own operators, so that gradients still flow, and come out wrong too."""
    if not (tensor._is_initialized() and tensor.is_dense()):
        return tensor
    if tensor.dtype == paddle.bool:
        wrong = paddle.logical_not(tensor)
    elif tensor.is_complex():
        wrong = tensor * SCALE + SHIFT
    elif tensor.is_floating_point():
        wrong = (tensor.astype("float64") * SCALE + SHIFT).astype(tensor.dtype)
    else:
        wrong = (tensor.astype("int64") + 1).astype(tensor.dtype)
    wrong.name, wrong.stop_gradient = tensor.name, tensor.stop_gradient
    return wrong


def _noting_errors() -> Function:
    """to_static can also raise as it builds its program."""
    live, switches = rewrite.LIVE, vars(builtins)

    def hook(original: Function, *args: Any, **kwargs: Any) -> Any:
        if not switches[live]:  # SOT inlines this hook, and the rest would break its graph
            return original(*args, **kwargs)
        try:
            return original(*args, **kwargs)
        except Exception:
            evidence.current.has_raised = True
            raise

    return hook


def _assert_raised(original: Function, *args: Any) -> Any:
    was_expected = original(*args)
    if was_expected:
        evidence.current.has_raised = False
    return was_expected
