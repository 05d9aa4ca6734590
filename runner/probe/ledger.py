"""A case's account of its checks, its programs and its subtests, by where each is written."""

from __future__ import annotations

import linecache
import traceback
import unittest
from collections import Counter
from types import FrameType
from typing import Any, Dict

from . import tree

MAX_ENTRIES = 200

Entry = Dict[str, Any]


class Ledger:
    def __init__(self) -> None:
        self.latest_modes: tuple[str, ...] = ()  # of the program that ran last
        self.subtests: Counter[str] = Counter()
        self._checks: dict[Any, Entry] = {}
        self._programs: dict[Any, Entry] = {}
        self._is_partial = False

    def add_check(self, frame: FrameType, kind: str, failed: bool, void: str) -> Entry:
        """Return its entry, to which the caller adds what it compared."""
        caller = frame.f_back or frame
        key = frame.f_code, frame.f_lasti, caller.f_lasti, failed, void, self.latest_modes
        entry = self._checks.get(key)
        if entry is None:
            filename, line = frame.f_code.co_filename, frame.f_lineno
            entry = {
                "file": tree.relative(filename) or "",
                "line": line,
                "function": frame.f_code.co_name,
                "source": linecache.getline(filename, line).strip()[:200],
                "test_line": _test_line(frame),
                **{"kind": kind, "failed": failed, "void": void, "after": self.latest_modes},
            }
            self._keep(self._checks, key, entry)
        entry["count"] = entry.get("count", 0) + 1
        return entry

    def add_program(self, frame: FrameType, modes: set[str], raised: bool) -> None:
        self.latest_modes = tuple(sorted(modes))
        key = self.latest_modes, _test_line(frame), raised
        entry: Entry = dict(zip(("modes", "test_line", "raised"), key))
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


def _test_line(frame: FrameType) -> int:
    """The line of the test method, or of its fixture, that led here."""
    line = 0
    for each, own in traceback.walk_stack(frame):
        # Above it are only a script's own frames, which called `unittest.main`.
        if each.f_code is unittest.TestSuite.run.__code__:
            break
        line = own if tree.is_test_code(each.f_code.co_filename) else line
    return line
