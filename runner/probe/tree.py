"""Which code belongs to the tests, and which to their harness."""

from __future__ import annotations

import functools
import os
import re
import sys
from types import FrameType, ModuleType
from typing import Iterator

# Their asserts keep the harness's own books, so only their numeric checks are evidence.
HARNESS = re.compile(
    r"(\w+_)?op_test(_\w+)?|op|testsuite|gradient_checker|dygraph_to_static_util\w*"
)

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
    if filename.endswith("legacy_test/utils.py"):
        return True
    stem = os.path.splitext(os.path.basename(filename))[0]
    return not stem.startswith("test_") and HARNESS.fullmatch(stem) is not None


def is_test_code(filename: str) -> bool:
    return relative(filename) is not None and not is_harness(filename)


def test_stack(frame: FrameType | None) -> Iterator[tuple[str, int]]:
    """The file and line of each frame of test code, innermost first."""
    while frame is not None:
        if is_test_code(frame.f_code.co_filename):
            yield str(relative(frame.f_code.co_filename)), frame.f_lineno
        frame = frame.f_back


def nearest_frame(frame: FrameType | None) -> FrameType | None:
    while frame is not None and relative(frame.f_code.co_filename) is None:
        frame = frame.f_back
    return frame
