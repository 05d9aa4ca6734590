"""A test's source around the line at which it failed, from git at the commit that was run."""

import re
from functools import lru_cache
from typing import NamedTuple

from dashboard.catalog.git import Git, GitError
from dashboard.runs.models import Result
from runner.causes import failing_frame

BEFORE, AFTER = 7, 3  # lines
MAX_WIDTH = 300  # characters


class Excerpt(NamedTuple):
    path: str
    line: int
    lines: list[tuple[int, str]]


def source_of(result: Result) -> Excerpt | None:
    """None if no line of the test is known, or git no longer has it."""
    frame = failing_frame(result.traceback, result.log, result.job.path)
    if not (result.has_failed and frame):
        return None
    try:
        return _excerpt(result.commit.repository.git, result.commit.sha, frame.file, frame.line)
    except GitError:
        return None


@lru_cache(maxsize=256)  # an open page refreshes often, and a commit never changes
def _excerpt(git: Git, sha: str, path: str, number: str) -> Excerpt | None:
    lines, line = (
        re.split(r"\r\n?|\n", git.call("cat-file", "blob", f"{sha}:{path}")),
        int(number[:10]),
    )
    if not 0 < line <= len(lines):
        return None
    around = range(max(line - BEFORE, 1), min(line + AFTER, len(lines)) + 1)
    return Excerpt(path, line, [(each, lines[each - 1][:MAX_WIDTH]) for each in around])
