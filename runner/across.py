"""Compare what a test computed in one attempt with what it computed in another."""

import base64
import math
from array import array
from collections.abc import Iterator
from typing import Any

from runner.records import Across, Mismatch

MAX_MISMATCHES = 10

Trace = dict[str, Any]  # as the probe's tracing.py writes it
Value = dict[str, Any] | None


def compare(earlier: Trace, later: Trace, mode: str) -> Across | None:
    """How `later` differs from the trace in `mode`. None if they share no value to compare."""
    found = Across(mode=mode, partial=earlier["partial"] or later["partial"])
    for key, call in later["calls"].items():
        if key in earlier["calls"]:
            _compare_call(found, call, earlier["calls"][key]["values"])
    found.mismatches = _distinct(found.mismatches)
    return found if found.values or found.mismatches else None


def _compare_call(found: Across, call: dict[str, Any], theirs: dict[str, Value]) -> None:
    def report(kind: Any, path: str, there: str, here: str) -> None:
        what = f"{call['what']}{path}"
        mismatch = Mismatch(kind=kind, where=call["where"], what=what, there=there, here=here)
        found.mismatches.append(mismatch)

    ours: dict[str, Value] = call["values"]
    if ours.keys() != theirs.keys():  # so a position need not mean the same on both sides
        report("count", "", _counted(theirs), _counted(ours))
        return
    for path, here in ours.items():
        there = theirs[path]
        if (here is None) != (there is None):
            report("none", path, _described(there), _described(here))
        elif here and there and here["shape"] != there["shape"]:
            report("shape", path, _described(there), _described(here))
        elif here and there:
            _compare_numbers(found, there, here, call["where"])


def _compare_numbers(found: Across, there: dict[str, Any], here: dict[str, Any], at: str) -> None:
    found.partial |= max(here["step"], there["step"]) > 1
    if here["step"] != there["step"] or not here["data"]:
        return
    found.values += 1
    diff = 0.0 if here == there else max(_diffs(there, here), key=_severity)
    if found.max_abs_diff is None or _severity(diff) > _severity(found.max_abs_diff):
        found.max_abs_diff, found.where = diff, at


def max_abs_diff(there: dict[str, Any], here: dict[str, Any]) -> float | None:
    """Of two values that are known to differ. None if their samples do not show it."""
    if there["shape"] != here["shape"]:
        return math.inf
    if there["step"] != here["step"]:
        return None
    return max(_diffs(there, here), key=_severity, default=0.0) or None


def _diffs(there: dict[str, Any], here: dict[str, Any]) -> Iterator[float]:
    for a, b in zip(_numbers(there), _numbers(here), strict=True):
        both_nan = a != a and b != b
        yield 0.0 if a == b or both_nan else math.hypot((a - b).real, (a - b).imag)


def _numbers(value: dict[str, Any]) -> Iterator[complex]:
    parts = array("d", base64.b64decode(value["data"]))
    return map(complex, parts[::2], parts[1::2]) if value["complex"] else iter(parts)


def _severity(diff: float) -> tuple[bool, float]:
    return (True, 0) if math.isnan(diff) else (False, diff)


def _counted(values: dict[str, Value]) -> str:
    present = sum(value is not None for value in values.values())
    return f"{present} value{'' if present == 1 else 's'}" if present else "None"


def _described(value: Value) -> str:
    if value is None:
        return "None"
    return f"shape {value['shape']}" if value else "a value"


def _distinct(mismatches: list[Mismatch]) -> list[Mismatch]:
    """The first few different mismatches, since a loop repeats the same one."""
    return list({each.model_dump_json(): each for each in mismatches}.values())[:MAX_MISMATCHES]
