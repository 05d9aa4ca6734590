"""Time a sample of Paddle's Dy2St tests in each way of running them, side by side.

    python -m benchmarks.running --repo Paddle --python P [--only fork|slots|workers]

P has Paddle 2.6.2. It needs ctest and two idle cores, and takes about ten minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.figures import Figure, report
from benchmarks.memory import peak_megabytes
from tests.e2e.deployment import api_client
from tests.support.processes import Pirboard

REV = "f7cb3e3b488ee406e08efe060d250b6f995763e9"
FOLDER = "test/dygraph_to_static"
SAMPLE = """
backward_without_params break_continue convert_call_generator cpu_cuda_to_tensor
decorator_transform deepcopy dict drop_path duplicate_output fetch_feed full_name_usage grad
gradient_aggregation ifelse inplace_assign isinstance len list multi_forward no_gradient
partial_program place print reinforcement_learning rollback save_load slice tensor_hook
tensor_memcpy_on_gpu to_tensor
"""
FILES = [f"{FOLDER}/test_{name}.py" for name in SAMPLE.split()]
# As the folder's CMakeLists.txt sets them, and one thread as in pirboard.
VARIABLES = """
SOT_LOG_LEVEL=0 COST_MODEL=False MIN_GRAPH_SIZE=0 STRICT_MODE=False DY2ST_TEST=True
FLAGS_eager_delete_tensor_gb=0.0 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
"""
PYTEST = ("pytest", "_pytest", "py", "xdist", "execnet", "pluggy", "iniconfig", "packaging")
VERDICT = ("file", "class", "case", "variant", "mode", "outcome", "proof", "observed")
MOST_MEGABYTES = 300


class Time(NamedTuple):
    wall: float
    cpu: float  # of the whole machine, since a sandbox hides its processes from their parent


def timed(name: str, work: Callable[[], object]) -> Time:
    def now() -> Time:
        cpu = psutil.cpu_times()
        return Time(time.monotonic(), cpu.user + cpu.nice + cpu.system)

    start = now()
    work()
    taken = Time(*(end - begin for end, begin in zip(now(), start, strict=True)))
    print(f"{taken.wall:7.1f} s  {taken.cpu:7.1f} s of CPU  {name}", flush=True)
    return taken


@dataclass
class Upstream:
    """The tests with nothing measured and no isolation within a file."""

    repo: str
    python: str
    folder: Path

    def __post_init__(self) -> None:
        archive = subprocess.check_output(["git", "-C", self.repo, "archive", REV, "test"])
        subprocess.run(["tar", "-x", "-C", self.folder], input=archive, check=True)
        tests = (f'add_test({Path(file).stem} "{self.python}" {Path(file).name})' for file in FILES)
        (self.folder / FOLDER / "CTestTestfile.cmake").write_text("\n".join(tests))

    def ctest(self, jobs: int) -> Time:
        """A second run has the first one's durations, and starts the longest first."""
        return timed(f"ctest -j{jobs}", lambda: self.call(["ctest", f"-j{jobs}"], []))

    def xdist(self, *options: str) -> Time:
        """Paddle's interpreter borrows our pytest."""
        tools = Path(tempfile.mkdtemp(dir=self.folder))
        for spec in filter(None, map(find_spec, [*PYTEST, "pygments"])):
            source = Path(next(iter(spec.submodule_search_locations or [str(spec.origin)])))
            (tools / source.name).symlink_to(source)
        pytest = [self.python, "-m", "pytest", "-q", "-p", "xdist.plugin", "--tb=no", *options]
        command = [*pytest, *(Path(file).name for file in FILES)]
        name = f"pytest {' '.join(options)}"
        return timed(name, lambda: print(" " * 30 + self.call(command, [tools], allowed=1)))

    def call(self, command: list[str], paths: list[Path], allowed: int = 0) -> str:
        """Its last line. `allowed` is a second exit status that is no reason to stop."""
        paths = [self.folder / "test", self.folder / "test/legacy_test", *paths]
        variables = dict(word.split("=") for word in VARIABLES.split())
        variables |= {"HOME": str(self.folder), "PATH": os.environ["PATH"]}
        variables |= {"PYTHONPATH": os.pathsep.join(map(str, paths))}
        variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(
            command, cwd=self.folder / FOLDER, env=variables, capture_output=True, text=True
        )
        if done.returncode not in (0, allowed):
            sys.exit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout.strip().rpartition("\n")[2]


class Bench:
    def __init__(self, repo: str, python: str, folder: Path) -> None:
        self.upstream, self.pirboard = Upstream(repo, python, folder), Pirboard(folder)
        self.source = ["--repo", repo, "--rev", REV, "--python", python]
        self.verdicts: list[object] = []

    def run(self, *options: str) -> Time:
        """The first has an empty data folder. The others have its durations and its tree."""
        out = self.pirboard.folder / "results.json"
        command = [*self.pirboard.command, "run", *self.source, "--enabled-only", *options]
        command += ["--json", str(out), *FILES]
        quiet = {"env": self.pirboard.env, "stdout": subprocess.DEVNULL}
        name = f"pirboard run {' '.join(options)}"
        taken = timed(name, lambda: subprocess.run(command, check=True, **quiet))
        results = json.loads(out.read_text())["results"]
        self.verdicts.append(sorted(str([each[name] for name in VERDICT]) for each in results))
        if self.verdicts[0] != self.verdicts[-1]:
            sys.exit(f"{name} gave other verdicts than the first run.")
        return taken

    @cached_property
    def process_per_file(self) -> Time:
        return self.upstream.ctest(1)

    @cached_property
    def cold(self) -> Time:
        return self.run("--jobs=1")

    @cached_property
    def warm(self) -> Time:
        assert self.cold
        return self.run("--jobs=1")

    def fork(self) -> Iterator[Figure]:
        baseline = self.process_per_file.wall
        yield Figure("forking, times as fast as ctest -j1", baseline / self.cold.wall, 2.5)
        spares = self.run("--jobs=1", "--no-fork")
        yield Figure("--no-fork, times as fast as ctest -j1", baseline / spares.wall, 2)

    def slots(self) -> Iterator[Figure]:
        assert self.process_per_file  # for ctest's durations
        one, two = self.warm.wall, self.run("--jobs=2").wall
        yield Figure("2 slots, times as fast as 1", one / two, 1.8)
        yield Figure("2 slots, times as fast as ctest -j2", self.upstream.ctest(2).wall / two, 1)
        xdist = min(self.upstream.xdist("-n2", f"--dist={way}") for way in ("load", "loadfile"))
        yield Figure("2 slots, times as fast as xdist at its best", xdist.wall / two, 1)

    def workers(self) -> Iterator[Figure]:
        """Both by the run's own clock, which leaves out the start of the command or the site."""
        assert self.warm
        self.pirboard("history", *self.source[:4])  # or `up` would read it during the run
        with self.pirboard.started("up", *self.source, "--port=0", "--jobs=1") as site:
            api = api_client(site.address, site.link)
            direct = duration(api.get("/runs/2").json())  # the warm one
            run = api.post("/runs", json={"tests": FILES, "enabled_only": True}).json()

            def wait() -> None:
                while not run["finished_at"]:
                    time.sleep(1)
                    run.update(api.get(f"/runs/{run['id']}").json())

            timed("through Celery and HTTP, 1 slot", wait)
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
    parts = ["workers", "fork", "slots"]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--repo", required=True, type=os.path.abspath)
    parser.add_argument("--python", required=True, type=os.path.abspath)
    parser.add_argument("--only", action="append", choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.repo, options.python, Path(folder))
        chosen = [part for part in parts if part in (options.only or parts)]
        figures = [figure for part in chosen for figure in getattr(bench, part)()]
    report(figures)


if __name__ == "__main__":
    main()
