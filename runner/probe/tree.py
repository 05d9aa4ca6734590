"""Which code belongs to the tests, and which to their harness."""

from __future__ import annotations

import functools
import os
import sys
from types import FrameType, ModuleType
from typing import Iterator

from ..upstream import harnesses

roots: list[str] = []


@functools.lru_cache(maxsize=None)
def relative(filename: str) -> str | None:
    """The repository path of a file, or None for one from elsewhere."""
    if filename.startswith("<"):
        return None
    path = os.path.realpath(filename)
    for root in roots:
        if path.startswith(root + os.sep):
            return path[len(root) + 1 :]
    return None


def imported() -> list[str]:
    modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    files = [vars(module).get("__file__") for module in modules]
    inside = [file for file in files if isinstance(file, str) and file.startswith(tuple(roots))]
    return sorted(filter(None, map(relative, inside)))


@functools.lru_cache(maxsize=None)
def is_harness(filename: str) -> bool:
    """A harness's asserts keep its own books, so only its numeric checks are evidence."""
    return harnesses.is_harness(filename)


def is_test_code(filename: str) -> bool:
    return relative(filename) is not None and not is_harness(filename)


def test_stack(frame: FrameType | None) -> Iterator[tuple[str, int]]:
    """The file and line of each frame of test code, innermost first."""
    while frame is not None:
        if is_test_code(frame.f_code.co_filename):
            yield str(relative(frame.f_code.co_filename)), frame.f_lineno
        frame = frame.f_back


def place(frame: FrameType) -> tuple[str, int, int]:
    """A key for the instruction that a frame is at. A code object takes too long to hash."""
    code = frame.f_code
    return code.co_filename, code.co_firstlineno, frame.f_lasti


def nearest_frame(frame: FrameType | None) -> FrameType | None:
    while frame is not None and relative(frame.f_code.co_filename) is None:
        frame = frame.f_back
    return frame
