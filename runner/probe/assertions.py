"""Count the test's assertions and measure its numeric checks, without changing their outcome."""

from __future__ import annotations

import builtins
import functools
import inspect
import sys
import unittest
from contextlib import suppress
from types import FrameType
from typing import Any, Callable, Dict

import numpy as np
import paddle

from . import checks, comparisons, rewrite, tree
from .comparisons import NumericCheck
from .hooks import Function
from .worst_comparisons import Comparison

Arguments = Dict[str, Any]
Reader = Callable[[str, Arguments, FrameType], "NumericCheck | None"]


def _operands(arguments: Arguments) -> list[Any]:
    return [*arguments.values()][:2]


def _close(name: str, arguments: Arguments, frame: FrameType) -> NumericCheck:
    actual, desired = _operands(arguments)
    return NumericCheck(
        name, actual, desired, *(arguments[key] for key in ("atol", "rtol", "equal_nan"))
    )


def _equal(name: str, arguments: Arguments, frame: FrameType) -> NumericCheck:
    actual, desired = _operands(arguments)
    return NumericCheck(
        name, actual, desired, equal_nan=arguments.get("equal_nan", name != "array_equiv")
    )


def _decimals(name: str, arguments: Arguments, frame: FrameType) -> NumericCheck:
    actual, desired = _operands(arguments)
    return NumericCheck(
        name, actual, desired, atol=1.5 * 10.0 ** -arguments["decimal"], equal_nan=True
    )


def _significant(name: str, arguments: Arguments, frame: FrameType) -> NumericCheck:
    actual, desired = _operands(arguments)
    scale = 10.0 ** np.floor(np.log10(0.5 * (abs(actual) + abs(desired)) or 1))
    return NumericCheck(
        name, actual, desired, scale * 10.0 ** (1 - arguments["significant"]), 0, True
    )


def _places(name: str, arguments: Arguments, frame: FrameType) -> NumericCheck:
    actual, desired = _operands(arguments)
    places, delta = arguments["places"], arguments["delta"]
    atol = 0.5 * 10.0 ** -(7 if places is None else places) if delta is None else delta
    return NumericCheck(name, actual, desired, atol)


def _equal_values(name: str, arguments: Arguments, frame: FrameType) -> NumericCheck | None:
    """Read an equality check, unless it is of plain integers: those are shapes and counts."""
    actual, desired = _operands(arguments)
    if _holds_values(actual) or _holds_values(desired):
        return NumericCheck(name, actual, desired, equal_nan=name == "assert_equal")
    return None


def _holds_values(operand: Any) -> bool:
    if isinstance(operand, dict):
        operand = list(operand.values())
    if isinstance(operand, (list, tuple)):
        return any(map(_holds_values, operand))
    numeric = (float, complex, np.ndarray, np.inexact)
    return isinstance(operand, numeric) or type(operand).__name__.endswith("Tensor")


def _gradient(name: str, arguments: Arguments, frame: FrameType) -> NumericCheck | None:
    if frame.f_code.co_name != "_assert_is_close":
        return None
    diff, limit = _operands(arguments)
    analytic, numeric = frame.f_locals["b"], frame.f_locals["a"]
    check = NumericCheck("gradient", analytic, numeric, rtol=limit, relative_diff=float(diff))
    if "abs_a" in frame.f_locals:  # the denominator, which is 1 wherever the gradient is small
        check.diff_of_zeros = float(np.max(np.abs(numeric) / frame.f_locals["abs_a"], initial=0))
    return check


NUMPY_ASSERTS: dict[str, Reader | None] = {
    "assert_allclose": _close,
    "assert_array_equal": _equal,
    "assert_equal": _equal_values,
    "assert_almost_equal": _decimals,
    "assert_array_almost_equal": _decimals,
    "assert_approx_equal": _significant,
    **dict.fromkeys(
        [
            "assert_",
            "assert_array_less",
            "assert_array_max_ulp",
            "assert_array_almost_equal_nulp",
            "assert_raises",
            "assert_raises_regex",
            "assert_string_equal",
            "assert_warns",
        ]
    ),
}
NUMPY_PREDICATES: dict[str, Reader] = {
    "allclose": _close,
    "isclose": _close,
    "array_equal": _equal,
    "array_equiv": _equal,
}
UNITTEST_CHECKS: dict[str, Reader] = {
    "assertEqual": _equal_values,
    "assertListEqual": _equal_values,
    "assertTupleEqual": _equal_values,
    "assertSequenceEqual": _equal_values,
    "assertAlmostEqual": _places,
    "assertLessEqual": _gradient,
}


def install() -> None:
    for name, reader in NUMPY_ASSERTS.items():
        _watch(np.testing, name, reader, asserts=True)
    for name, reader in NUMPY_PREDICATES.items():
        _watch(np, name, reader, asserts=False)
    for name in dir(unittest.TestCase):
        if name.startswith("assert"):
            _watch(unittest.TestCase, name, UNITTEST_CHECKS.get(name), asserts=True)
    vars(builtins).update(
        {
            rewrite.LIVE: True,
            rewrite.ASSERTED: _asserted,
            rewrite.EQUALS: _equals,
            rewrite.PADDLE_PREDICATE: _paddle_predicate,
        }
    )


def _watch(owner: Any, name: str, reader: Reader | None, asserts: bool) -> None:
    original = getattr(owner, name)
    parameters = inspect.signature(original).parameters if reader else {}
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    names = [name for name in defaults if name != "self"]
    skipped = int(owner is unittest.TestCase)  # its `self`
    defaults.pop("self", None)
    live, switches = rewrite.LIVE, vars(builtins)

    def observe(args: Any, kwargs: Any, passed: bool, error: Any, caller: FrameType) -> bool:
        """Return whether to let it through."""
        # numpy's asserts count even when handed to a helper such as map_structure.
        frame = tree.nearest_frame(caller) if owner is np.testing else caller
        if frame is None or tree.relative(frame.f_code.co_filename) is None:
            return False
        compared: list[Comparison] = []
        operands = args[skipped:]
        try:
            if reader:
                arguments = {**defaults, **kwargs}  # Signature.bind takes ten times as long
                arguments.update(zip(names, operands))
                check = reader(name, arguments, frame)
                compared = comparisons.record(check, passed, frame) if check else []
        except Exception:  # measuring never changes an outcome
            pass
        if not passed and comparisons.let_through(compared):
            return True
        # A harness's other asserts only keep its own books.
        in_harness = tree.is_harness(frame.f_code.co_filename)
        if (compared and (asserts or passed)) if in_harness else asserts:
            checks.note_assertion(name, frame, operands, compared, error)
        else:
            checks.note_predicate(frame, compared)
        return False

    @functools.wraps(original)
    def watched(*args: Any, **kwargs: Any) -> Any:
        if not switches[live]:
            return original(*args, **kwargs)
        try:
            answer = original(*args, **kwargs)
        except AssertionError as error:
            if observe(args, kwargs, False, error, sys._getframe(1)):
                return None
            raise
        passed = asserts or _all_true(answer)
        let_through = observe(args, kwargs, passed, None, sys._getframe(1))
        return _made_true(answer) if let_through else answer

    setattr(owner, name, watched)


def _all_true(answer: Any) -> bool:
    if isinstance(answer, paddle.Tensor):
        answer = answer.numpy()
    return bool(np.all(answer)) if isinstance(answer, (bool, np.bool_, np.ndarray)) else True


def _made_true(answer: Any) -> Any:
    if isinstance(answer, paddle.Tensor):
        return paddle.ones_like(answer)
    return answer | True


def _asserted() -> None:
    checks.note_assertion("assert", sys._getframe(1))


def _equals(actual: Any, desired: Any, whole_arrays: bool) -> Any:
    """Stands for `actual == desired` in rewritten code."""
    answer = actual == desired
    with suppress(Exception):
        if whole_arrays or _holds_values(actual) or _holds_values(desired):
            return _recorded(NumericCheck("==", actual, desired), answer, sys._getframe(1))
    return answer


def _recorded(check: NumericCheck, answer: Any, frame: FrameType) -> Any:
    compared = comparisons.record(check, _all_true(answer), frame)
    checks.note_predicate(frame, compared)
    return _made_true(answer) if comparisons.let_through(compared) else answer


def _paddle_predicate(predicate: Function) -> Function:
    """Stands for Paddle's `allclose`, `isclose` or `equal_all` in rewritten code."""
    owner = getattr(predicate, "__self__", None)
    bound = (owner,) if isinstance(owner, paddle.Tensor) else ()
    if not (bound or predicate in (paddle.allclose, paddle.isclose, paddle.equal_all)):
        return predicate

    def read(
        x: Any, y: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False, **_: Any
    ) -> NumericCheck:
        name = f"paddle.{predicate.__name__}"
        if name == "paddle.equal_all":
            return NumericCheck(name, x, y)
        return NumericCheck(name, x, y, float(atol), float(rtol), equal_nan)

    def watched(*args: Any, **kwargs: Any) -> Any:
        answer = predicate(*args, **kwargs)
        with suppress(Exception):
            if isinstance(answer, paddle.Tensor):  # not a node of a static program
                return _recorded(read(*bound, *args, **kwargs), answer, sys._getframe(1))
        return answer

    return watched


def without_measuring(function: Function) -> Function:
    """Wrap a function that runs under SOT, which would trace our hooks as the test's own code."""

    @functools.wraps(function)
    def quiet(*args: Any, **kwargs: Any) -> Any:
        switches = vars(builtins)
        before, switches[rewrite.LIVE] = switches[rewrite.LIVE], False
        try:
            return function(*args, **kwargs)
        finally:
            switches[rewrite.LIVE] = before

    return quiet
