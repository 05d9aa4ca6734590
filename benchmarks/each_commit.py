"""Compare a schedule on each commit with full runs, over real test-only commits of Paddle.

    python -m benchmarks.each_commit --repo PADDLE --rev REV --python P

The last 20 such commits before REV are replayed on one branch, each as its own files. `pirboard up`
follows that branch. The full run is made before the first commit and after the last.
"""

import os
import random
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

import django
import httpx
import psutil

from benchmarks.figures import Figure, report
from dashboard.catalog.git import Git
from tests.e2e.deployment import api_client
from tests.support.processes import Pirboard

COMMITS = 20
MODES = ["legacy", "pir"]
DRAWN = {"test/legacy_test": 30, "test/dygraph_to_static": 3}
EDITED = 3  # further files that the commits edit, so that some results have to change
MAX_BYTES = 4000  # a small file is mostly a quick one


def test_only_commits(git: Git, rev: str) -> list[str]:
    found: list[str] = []
    for sha in git.call("rev-list", "--first-parent", "-2000", rev).split():
        paths = git.changed_paths(f"{sha}^", sha) - {""}
        if paths and all(path.startswith("test/") for path in paths):
            found.insert(0, sha)
        if len(found) == COMMITS:
            break
    return found


def sample(git: Git, commits: list[str]) -> list[str]:
    rows = (row.split() for row in git.call("ls-tree", "-rl", f"{commits[0]}^", "test").split("\n"))
    small = [
        row[4]
        for row in rows
        if "/test_" in row[4] and row[4].endswith(".py") and int(row[3]) <= MAX_BYTES
    ]
    by_folder = {folder: [p for p in small if os.path.dirname(p) == folder] for folder in DRAWN}
    edited = {path for sha in commits for path in git.changed_paths(f"{sha}^", sha)}
    dice = random.Random(0)
    files = [
        path for folder, count in DRAWN.items() for path in dice.sample(by_folder[folder], count)
    ]
    others = sorted(edited.intersection(sum(by_folder.values(), [])) - set(files))
    return sorted(files + dice.sample(others, min(EDITED, len(others))))


class Replay:
    """A bare repository that borrows Paddle's objects, so Paddle's own is never written to."""

    def __init__(self, folder: Path, paddle: Git, start: str) -> None:
        Git(folder.parent).call("init", "-q", "--bare", "-b", "main", str(folder))
        objects = Path(paddle.call("rev-parse", "--absolute-git-dir"), "objects")
        (folder / "objects/info/alternates").write_text(f"{objects}\n")
        self.git, self.parents = Git(folder), list[str]()
        self.git.call("read-tree", start)
        self.commit("Start")

    def apply(self, sha: str) -> str:
        rows = self.git.call("diff-tree", "-r", "--no-renames", f"{sha}^", sha).split("\n")
        entries = (row.split(None, 5) for row in rows)
        feed = "".join(f"{mode} {blob}\t{path}\n" for _, mode, _, blob, _, path in entries)
        self.git.call("update-index", "--index-info", feed=feed)
        return self.commit(self.git.describe(sha)[1])

    def commit(self, subject: str) -> str:
        identity = ["-c", "user.name=Replay", "-c", "user.email=replay@example.invalid"]
        tree = self.git.call("write-tree")
        sha = self.git.call(*identity, "commit-tree", tree, *self.parents, "-m", subject)
        self.git.call("update-ref", "refs/heads/main", sha)
        self.parents = ["-p", sha]
        return sha


def cpu_below(worker: psutil.Process) -> float:
    """Seconds, of all that the worker has started. Wall time is too noisy on a shared host."""
    seconds = sum(worker.cpu_times()[2:4])
    for process in worker.children(recursive=True):
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def measure(
    api: httpx.Client, worker: psutil.Process, replay: Replay, commits: list[str], files: list[str]
) -> list[Figure]:
    from dashboard.runs.branch.impact import Impact
    from dashboard.runs.models import Cell, Job, Schedule

    def settle(is_started: Callable[[], bool]) -> float:
        """The tests' CPU seconds until the jobs have ended."""
        seconds, last = 0.0, cpu_below(worker)
        while not is_started() or Job.objects.open().exists():
            time.sleep(0.25)
            now = cpu_below(worker)
            seconds, last = seconds + max(now - last, 0), now  # it drops when a process is killed
        return seconds

    def states() -> set[tuple[Any, ...]]:
        return set(Cell.objects.filter(mode__in=MODES).values_list("test", "mode", "state"))

    api.post("/registered", json={"patterns": files}).raise_for_status()
    asked = {"platform": "cpu", "trigger": "commit", "modes": MODES}
    api.post("/schedules", json=asked).raise_for_status()
    full, at_first = [settle(Job.objects.exists)], states()
    running = planning = 0.0
    for sha in commits:
        before, tip = replay.parents[1], replay.apply(sha)
        seconds = settle(Schedule.objects.filter(last_commit__sha=tip).exists)
        start = sum(os.times()[:4])
        Impact(replay.git, before, tip).can_change_results(files[0], [])
        running, planning = running + seconds, planning + sum(os.times()[:4]) - start
        print(f"{sha[:10]}: {seconds:.1f} s", flush=True)
    kept, jobs = states(), Job.objects.exclude(run=Job.objects.earliest("id").run).count()
    replay.commit("Nothing")  # a newer commit, so that the full run's results stand alone
    api.post("/runs", json={"modes": MODES}).raise_for_status()
    full.append(settle(lambda: True))
    print(f"{len(files)} files, {len(kept)} cells, of which {len(kept - at_first)} changed")
    print(f"Full runs: {full[0]:.0f} s and {full[1]:.0f} s")
    print(
        f"{len(commits)} commits: {running:.0f} s in {jobs} jobs, {planning:.0f} s to choose them"
    )
    share = (running + planning) / len(commits) / fmean(full)
    return [
        Figure("of the CPU time of a full run on each commit", share, 0, 0.1),
        Figure(
            "states that differ from a full run's", len({row[:2] for row in states() ^ kept}), 0, 0
        ),
    ]


def run(options: Namespace, folder: Path) -> list[Figure]:
    paddle, pirboard = Git(Path(options.repo).resolve()), Pirboard(folder)
    commits = test_only_commits(paddle, options.rev)
    files = sample(paddle, commits)
    print(*files)
    replay = Replay(folder / "replay.git", paddle, f"{commits[0]}^")
    up = ["up", "--repo", replay.git.folder, "--python", options.python, "--port=0", "--jobs=1"]
    with pirboard.started(*up) as site:
        api = api_client(site.address, site.link)
        os.environ["PIRBOARD_HOME"] = pirboard.env["PIRBOARD_HOME"]
        os.environ.update(DATABASE_URL="", DJANGO_SETTINGS_MODULE="dashboard.settings")
        django.setup()
        worker = next(each for each in site.descendants() if "worker" in each.cmdline())
        return measure(api, worker, replay, commits, files)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--repo", required=True)
    parser.add_argument("--rev", default="HEAD")
    parser.add_argument("--python", default=sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        report(run(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()
