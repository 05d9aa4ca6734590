"""Decides whether an assertion could have failed its test, and which comparison made one fail."""

from __future__ import annotations

import numbers
import sys
import threading
import traceback
import unittest
from types import FrameType
from typing import Any, Sequence

import numpy as np
import paddle

from . import evidence, idle_checks, tree
from .worst_comparisons import Comparison

# These assert what a predicate such as `np.allclose` has just compared.
OF_PREDICATES = {"assert", "assertTrue", "assertFalse", "assert_"}
BOUNDS = {"assertLess": 1, "assertLessEqual": 1, "assertGreater": 0, "assertGreaterEqual": 0}
BLAMED = "__pirboard_blamed__"  # on an AssertionError: the comparisons that raised it
MAIN_THREAD = threading.get_ident()  # a fork keeps it
TIGHT = 0.1  # no wrong answer of `answers.py` passes a tolerance below this


def note_predicate(frame: FrameType, compared: list[Comparison]) -> None:
    if compared:
        evidence.current.predicates.append((id(frame), compared))  # a frame would hold its locals


def note_assertion(
    name: str,
    frame: FrameType,
    operands: Sequence[Any] = (),
    compared: Sequence[Comparison] = (),
    error: BaseException | None = None,
) -> None:
    seen = evidence.current
    if seen.predicates:
        if name in OF_PREDICATES and not compared:
            compared = [each for _, own in seen.predicates for each in own]
        seen.predicates.clear()
    void = _why_void(name, frame, operands, compared)
    entry = seen.ledger.add_check(frame, name, error is not None, void)
    seen.assertions += 1
    seen.sound_checks += not (void or error)
    if compared:
        sizes = (min(int(np.prod(shape)) for shape in each["shapes"]) for each in compared)
        entry["elements"] = max(entry.get("elements", 0), *sizes)
        if not (void or error) and tree.is_harness(entry["file"]) and "op_test" in entry["file"]:
            _note_harness_check(compared)
    elif seen.has_raised and sys.exc_info()[1] not in (None, error):
        seen.has_raised = False  # the test is checking the error that it caught
    if name in BOUNDS and len(operands) > 1 and isinstance(operands[BOUNDS[name]], numbers.Real):
        entry["bound"] = float(operands[BOUNDS[name]])
    if error:
        setattr(error, BLAMED, compared)


def _note_harness_check(compared: Sequence[Comparison]) -> None:
    """OpTest compares a program's own output with what the test expects."""
    seen = evidence.current
    if any(max(c["atol"], c["rtol"]) < TIGHT and c["max_abs_diff"] is not None for c in compared):
        seen.compared_by_harness.update(seen.ledger.latest_modes)


def _why_void(
    name: str, frame: FrameType, operands: Sequence[Any], compared: Sequence[Comparison]
) -> str:
    if compared and all(each["void"] for each in compared):
        return str(compared[0]["void"])
    if name == "assertTrue" and len(operands) > 1 and _is_value_as_message(*operands[:2]):
        return "value_as_message"
    if threading.get_ident() != MAIN_THREAD and not _is_in_future(frame):
        return "in_thread"
    return idle_checks.why_idle(frame) if idle_checks.by_file else ""


def _is_value_as_message(tested: Any, message: Any) -> bool:
    """`assertTrue(got, 3.0)` was meant as assertEqual, and passes for anything but zero."""
    is_truth = isinstance(tested, bool) or getattr(tested, "dtype", None) in (np.bool_, paddle.bool)
    return not (is_truth or message is None or isinstance(message, (str, BaseException)))


def _is_in_future(frame: FrameType) -> bool:
    """A future hands its thread's exception back, where a bare thread only prints it."""
    names = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    return any(name.startswith(("concurrent.futures", "multiprocessing.pool")) for name in names)


def blamed_for(error: BaseException) -> list[Comparison]:
    """The comparisons that made the test fail with this error. There may be none."""
    link: BaseException | None = error
    for _ in range(10):  # a handler may have added context, and a chain can be a circle
        if link is not None and not hasattr(link, BLAMED):
            link = link.__cause__ or (link.__context__ if _raised_by_test(link) else None)
    compared = getattr(link, BLAMED, None)
    frame = _raised_by_test(error)
    if compared is None and frame:  # a bare `assert`, or `if not np.allclose(...): raise`
        seen = evidence.current
        compared = [each for at, own in seen.predicates if at == id(frame) for each in own]
        seen.predicates.clear()
        if compared or isinstance(error, AssertionError):
            seen.ledger.add_check(frame, "raise", True, "").update(_place(error, frame))
    return [each for each in compared or () if not each["passed"]]


def _raised_by_test(error: BaseException) -> FrameType | None:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [frame for frame in frames if frame.f_globals is not vars(unittest.case)]
    return own[-1] if own and tree.relative(own[-1].f_code.co_filename) else None


def _place(error: BaseException, raising: FrameType) -> dict[str, Any]:
    """Its frames have unwound, so only the traceback still knows their lines."""
    steps = list(traceback.walk_tb(error.__traceback__))
    files = [(frame.f_code.co_filename, line) for frame, line in steps]
    stack = [(tree.relative(file), line) for file, line in files if tree.is_test_code(file)]
    line = next(line for frame, line in steps if frame is raising)
    source = traceback.FrameSummary(raising.f_code.co_filename, line, "").line or ""
    return {"line": line, "stack": stack, "source": source[:200]}
