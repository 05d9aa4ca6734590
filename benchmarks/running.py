"""Time samples of Paddle's tests in pirboard, and with a process for each file, side by side.

    python -m benchmarks.running --repo Paddle --python P [--seed N] [--only PART]

P has Paddle 2.6.2. It needs bubblewrap and two idle cores, and takes about twenty minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path

from benchmarks.figures import Figure, report
from benchmarks.memory import peak_megabytes
from benchmarks.samples import REV, Upstream
from tests.e2e.deployment import api_client
from tests.support.processes import Pirboard

VERDICT = ("file", "class", "case", "variant", "mode", "outcome", "proof", "checks_values")
MOST_MEGABYTES = 300


def timed(name: str, work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    print(f"{(seconds := time.monotonic() - start):7.1f} s  {name}", flush=True)
    return seconds


class Bench:
    def __init__(self, repo: str, python: str, seed: int, folder: Path) -> None:
        self.upstream, self.pirboard = Upstream(repo, python, folder), Pirboard(folder)
        self.source, self.seed = ["--repo", repo, "--rev", REV, "--python", python], seed
        self.verdicts: dict[object, list[str]] = {}

    def run(self, files: list[str], *options: str, enabled_only: bool = True) -> float:
        out = self.pirboard.folder / "results.json"
        command = [*self.pirboard.command, "run", *self.source, *options, "--json", str(out)]
        command += ["--enabled-only"] * enabled_only + files
        quiet = {"env": self.pirboard.env, "stdout": subprocess.DEVNULL}
        seconds = timed(f"pirboard {' '.join(options)}", lambda: subprocess.run(command, **quiet))
        self.results = json.loads(out.read_text())["results"]
        verdicts = sorted(str([each[name] for name in VERDICT]) for each in self.results)
        first = self.verdicts.setdefault((*files, enabled_only), verdicts)
        if differing := set(first) ^ set(verdicts):
            print(f"It gave other verdicts than the first run: {sorted(differing)[:6]}")
        return seconds

    def against_processes(self, name: str, files: list[str], least: float) -> Iterator[Figure]:
        """The first run also finds out which passes check values. Later ones remember that."""
        baseline = sum(self.upstream.seconds[file] for file in files)
        print(f"{baseline:7.1f} s  a process for each of {len(files)} files: {name}")
        first, later = self.run(files, "--jobs=1"), self.run(files, "--jobs=1")
        print(f"{len(self.results):7} cases")
        yield Figure(f"{name}, first run, times as fast", baseline / first, 1)
        yield Figure(f"{name}, later run, times as fast", baseline / later, least)

    @cached_property
    def drawn(self) -> list[str]:
        return self.upstream.at_random(self.seed)

    def random(self) -> Iterator[Figure]:
        yield from self.against_processes("40 at random", self.drawn, 1.5)

    def folders(self) -> Iterator[Figure]:
        yield from self.against_processes("12 folders", self.upstream.from_folders(self.seed), 1.3)

    def dy2st(self) -> Iterator[Figure]:
        yield from self.against_processes("Dy2St", self.upstream.dy2st(), 1.5)

    def slots(self) -> Iterator[Figure]:
        baseline = timed("2 processes at a time", lambda: self.upstream.side_by_side(self.drawn, 2))
        yield Figure("2 slots, times as fast", baseline / self.run(self.drawn, "--jobs=2"), 1)

    def spares(self) -> Iterator[Figure]:
        """Without a fork the cost is Paddle's import, so a few files are enough."""
        self.run(files := self.drawn[::8], "--jobs=1")
        each = self.run(files, "--jobs=1", "--no-fork") / len(self.results)
        yield Figure("--no-fork, seconds for each case", each, 0, 1)

    def modes(self) -> Iterator[Figure]:
        """By the executions that results show. Those that only explain a result are not counted."""
        costs = []
        for enabled_only in (True, False):
            for _ in range(2):
                seconds = self.run(self.drawn[::2], "--jobs=1", enabled_only=enabled_only)
            attempts = [a for each in self.results for a in (each, *each["other_attempts"])]
            costs.append(seconds / sum(attempt["seconds"] > 0 for attempt in attempts))
        yield Figure("all modes, times the cost of an execution", costs[1] / costs[0], 0, 1.5)

    def workers(self) -> Iterator[Figure]:
        """Both by the run's own clock, which leaves out the start of the command or the site."""
        for _ in range(2):
            self.run(self.drawn, "--jobs=1")
        self.pirboard("history", *self.source[:4])  # or `up` would read it during the run
        with self.pirboard.started("up", *self.source, "--port=0", "--jobs=1") as site:
            api = api_client(site.address, site.link)
            direct = duration(api.get("/runs").json()["items"][0])
            run = api.post("/runs", json={"tests": self.drawn, "enabled_only": True}).json()
            while not run["finished_at"]:
                time.sleep(1)
                run = api.get(f"/runs/{run['id']}").json()
            if set(run["jobs"]) != {"done"}:
                sys.exit(f"The run ended with {run['jobs']}.")
            yield Figure("a worker, times as slow as the command", duration(run) / direct, 0, 1.15)
            for name, word in (("worker", "worker"), ("site", "gunicorn")):
                peak = peak_megabytes(site.descendants(), word)
                yield Figure(f"peak MB of the {name}", peak, 0, MOST_MEGABYTES)


def duration(run: dict[str, str]) -> float:
    start, end = (datetime.fromisoformat(run[name]) for name in ("created_at", "finished_at"))
    return (end - start).total_seconds()


def main() -> None:
    parts = ["random", "slots", "spares", "modes", "folders", "dy2st", "workers"]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--repo", required=True, type=os.path.abspath)
    parser.add_argument("--python", required=True, type=os.path.abspath)
    parser.add_argument("--seed", type=int, default=1, help="draws the files")
    parser.add_argument("--only", action="append", choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.repo, options.python, options.seed, Path(folder))
        chosen = [part for part in parts if part in (options.only or parts)]
        figures = [figure for part in chosen for figure in getattr(bench, part)()]
    report(figures)


if __name__ == "__main__":
    main()
