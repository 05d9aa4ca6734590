"""A case's account of its checks, its programs and its subtests, by where each is written."""

from __future__ import annotations

import linecache
import unittest
from collections import Counter
from types import FrameType
from typing import Any, Dict, Iterator

from . import tree

MAX_ENTRIES = 200
MAX_DEPTH = 8
SUITE = unittest.TestSuite.run.__code__  # above it are only the frames that called `unittest.main`
RUNS_A_CASE = unittest.TestCase.run.__code__

Entry = Dict[str, Any]


class Ledger:
    def __init__(self) -> None:
        self.latest_modes: tuple[str, ...] = ()  # of the program that ran last
        self.subtests: Counter[str] = Counter()
        self._checks: dict[Any, Entry] = {}
        self._by_way: dict[Any, Entry] = {}  # the same entries, by each chain of calls to them
        self._programs: dict[Any, Entry] = {}
        self._is_partial = False

    def add_check(self, frame: FrameType, kind: str, failed: bool, void: str) -> Entry:
        """Return its entry, to which the caller adds what it compared."""
        key = tree.place(frame), _calls(frame), failed, void, self.latest_modes
        entry = self._by_way.get(key)
        if entry is None:
            filename, line = frame.f_code.co_filename, frame.f_lineno
            entry = {
                "file": tree.relative(filename) or "",
                "line": line,
                "function": frame.f_code.co_name,
                "source": linecache.getline(filename, line).strip()[:200],
                "stack": _stack(frame),
                **{"kind": kind, "failed": failed, "void": void, "after": self.latest_modes},
            }
            alike = (key[0], entry["stack"], *key[2:])
            self._keep(self._checks, alike, entry)
            entry = self._by_way[key] = self._checks.get(alike, entry)
        entry["count"] = entry.get("count", 0) + 1
        return entry

    def add_program(self, frame: FrameType, modes: set[str], raised: bool) -> None:
        self.latest_modes = tuple(sorted(modes))
        key = self.latest_modes, _stack(frame), raised
        entry: Entry = dict(zip(("modes", "stack", "raised"), key))
        self._keep(self._programs, key, entry)
        entry = self._programs.get(key, entry)
        entry["count"] = entry.get("count", 0) + 1

    def _keep(self, entries: dict[Any, Entry], key: Any, entry: Entry) -> None:
        if len(entries) < MAX_ENTRIES:
            entries.setdefault(key, entry)
        else:
            self._is_partial |= key not in entries

    def first_void_reason(self) -> str:
        reasons = (c["void"] or "swallowed" * c["failed"] for c in self._checks.values())
        return next(filter(None, reasons), "")

    def report(self) -> dict[str, Any]:
        entries = {"checks": [*self._checks.values()], "programs": [*self._programs.values()]}
        return {**entries, "subtests": self.subtests, "partial": self._is_partial}


def _test_frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None and frame.f_code is not SUITE:
        if tree.is_test_code(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def _calls(frame: FrameType | None) -> tuple[int, ...]:
    """Tells one way to a check from another, far quicker than `_stack`, for a loop of checks."""
    calls: list[int] = []
    while frame is not None and frame.f_code is not RUNS_A_CASE:
        calls += frame.f_code.co_firstlineno, frame.f_lasti
        frame = frame.f_back
    return tuple(calls)


def _stack(frame: FrameType) -> tuple[tuple[str, int], ...]:
    """The lines of test code that led here, from the test method or its fixture inwards."""
    places = [(str(tree.relative(f.f_code.co_filename)), f.f_lineno) for f in _test_frames(frame)]
    once = list(dict.fromkeys(reversed(places)))  # recursion repeats them
    return (*once[:-1][: MAX_DEPTH - 1], *once[-1:])
