"""Time `pirboard history` against merely parsing each Python blob once.

python benchmarks/history.py --repo Paddle --rev 75a7883494 --since 2023-03-01
"""

import argparse
import ast
import gc
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from dashboard.catalog.git import Git
from dashboard.history import mainline, objects

MOST_TIMES_PARSING, MOST_GIGABYTES, MOST_SECONDS_FOR_ONE = 3, 2, 2
SINGLE_COMMITS = 10  # the last ones that touch a Python test are each read on their own


class Time(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU)"


def timed(work: Callable[[], object]) -> Time:
    wall, cpu = time.monotonic(), sum(os.times()[:4])
    work()
    return Time(time.monotonic() - wall, sum(os.times()[:4]) - cpu)


def parse_each(git: Git, blobs: set[str]) -> None:
    """As fast as it goes: with no garbage collector, and nothing done with the trees."""
    gc.disable()
    with closing(objects.GitBlobs(git)) as reader, warnings.catch_warnings(action="ignore"):
        for blob in blobs:
            with suppress(SyntaxError, ValueError):
                ast.parse(reader.read(blob) or b"")
    gc.enable()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repo", required=True, type=Path)
    parser.add_argument("--rev", default="HEAD")
    parser.add_argument("--since", default=mainline.MIGRATION_BEGAN)
    options = parser.parse_args()
    git = Git(options.repo)
    whole = mainline.mainline_since(git, git.resolve(options.rev), options.since)
    shas = [commit.sha for commit in whole.commits]
    changes = objects.differences(git, whole.start, shas)
    entries = [*objects.entries_at(git, whole.start), *(e for c in changes.values() for e in c)]
    blobs = {entry.blob for entry in entries if entry.blob and entry.path.endswith(".py")}
    last = [sha for sha in shas if any(e.path.endswith(".py") for e in changes[sha])]
    last = last[-SINGLE_COMMITS:]

    with tempfile.TemporaryDirectory() as home:
        # A copy that borrows the objects, so that its branch can be moved.
        copy = Git(Path(home, "copy.git"))
        git.call("clone", "--quiet", "--bare", "--shared", ".", str(copy.folder))

        def read(rev: str) -> Time:
            copy.call("update-ref", "refs/heads/timed", rev)
            command = [sys.executable, "-m", "dashboard", "history", f"--repo={copy.folder}"]
            command += ["--rev=timed", f"--since={options.since}"]
            env = os.environ | {"PIRBOARD_HOME": home, "DATABASE_URL": ""}
            return timed(lambda: subprocess.run(command, env=env, check=True, capture_output=True))

        parsing = timed(lambda: parse_each(git, blobs))
        backfill = read(shas[-1])
        read(shas[shas.index(last[0]) - 1])  # as after a force-push
        singles = [read(sha) for sha in last]

    ratio, slowest = backfill.wall / parsing.wall, max(singles)
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"Parsing {len(blobs):,} blobs: {parsing}")
    print(f"Reading {len(shas):,} commits: {backfill}, {gigabytes:.2f} GB")
    print(f"That is {ratio:.2f} times as long ({backfill.cpu / parsing.cpu:.2f} times the CPU)")
    print(f"One new commit: median {statistics.median_low(singles)}, slowest {slowest}")
    is_quick = ratio <= MOST_TIMES_PARSING and slowest.wall < MOST_SECONDS_FOR_ONE
    sys.exit(not (is_quick and gigabytes < MOST_GIGABYTES))


if __name__ == "__main__":
    main()
