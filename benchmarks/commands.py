"""Time each command on a small input and on a large one, and print a Markdown table.

    python -m benchmarks.commands [--python P] [--keep FOLDER] [COMMAND...]

A small site has 10 tests, and a large one 23,000, with two runs in five modes. Each timing
starts from a copy of its site. `--keep` shares the large site with `benchmarks.pages`.
"""

import compileall
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import suite
from benchmarks.explaining import DEEP, OPERATORS_IN_BLOCK
from benchmarks.measuring import MANY
from benchmarks.web import database
from dashboard.commands.cli import COMMANDS
from tests.support.checkout import Checkout
from tests.support.processes import PROGRAM_TESTS, Pirboard, Running, redis_server
from tests.support.system import eventually
from tests.support.trees import sample

TESTS = (10, 23_000)
MOST_TIMINGS, ENOUGH_SECONDS = 3, 5  # a quick command is repeated, and its median counts
PASSING = PROGRAM_TESTS.replace("[2, 5]", "[2, 4]")


class Bench:
    """One timing's folder, with a copy of a site."""

    def __init__(self, folder: Path, site: Path, size: int, python: str) -> None:
        self.folder, self.size, self.python = folder, size, f"--python={python}"
        self.pirboard, self.suite = Pirboard(folder), f"--repo={site / 'checkout'}"
        self.home = Path(self.pirboard.env["PIRBOARD_HOME"])
        self.home.mkdir()
        with closing(sqlite3.connect(site / "pirboard.db")) as kept:
            kept.execute("VACUUM INTO ?", [str(self.home / "pirboard.db")])
        self.checkout = Checkout(folder / "checkout")
        self.own = [f"--repo={self.checkout.folder}", self.python]

    def empty(self) -> None:
        shutil.rmtree(self.home)
        self.seconds("mode")  # which makes the tables

    def seconds(self, *args: object, status: int = 0) -> float:
        start = time.monotonic()
        done = self.pirboard(*args)
        assert done.returncode == status, done.stdout + done.stderr
        return time.monotonic() - start

    def seconds_until(self, is_ready: Callable[[Running], object], *args: object) -> float:
        start = time.monotonic()
        with self.pirboard.started(*args, echo=False) as running:
            eventually(lambda: is_ready(running))
            return time.monotonic() - start

    def has(self, rows: str, home: str = ".") -> bool:
        with closing(sqlite3.connect(self.home / home / "pirboard.db")) as db:
            return bool(db.execute(f"SELECT 1 FROM {rows}").fetchone())

    def commit_files(self, source: str) -> None:
        self.checkout.commit({f"test/test_{n}.py": source for n in range(self.size)})


class Case(NamedTuple):
    unit: str
    sizes: tuple[int, int]
    seconds: Callable[[Bench], float]


CASES: dict[str, Case] = {}
Timer = Callable[[Bench], float]


def case(
    name: str, unit: str = "tests", sizes: tuple[int, int] = TESTS
) -> Callable[[Timer], Timer]:
    return lambda timer: CASES.setdefault(name, Case(unit, sizes, timer)).seconds


case("register")(lambda bench: bench.seconds("register", "test/**/test_*_op.py"))
case("mode")(lambda bench: bench.seconds("mode", "nan", "--base=pir", "--flag=FLAGS_a=1"))
case("link")(lambda bench: bench.seconds("link"))
case("token")(lambda bench: bench.seconds("token", "gpu-1"))
case("backup")(lambda bench: bench.seconds("backup", "backup.gz"))


@case("demo", "of its commits run, with all that follows from them", (0, 5))
def demo(bench: Bench) -> float:
    def is_measured(running: Running) -> bool:
        has = partial(bench.has, home="demo")
        is_found = running.link and has("watch_bisection WHERE culprit != ''")
        return is_found and not has("runs_run WHERE finished_at IS NULL")

    is_ready = is_measured if bench.size else lambda running: running.link
    return bench.seconds_until(is_ready, "demo", "--port=0", bench.python)


@case("up", "tests, until the link")
def up(bench: Bench) -> float:
    options = [bench.suite, "--rev=main", "--port=0", bench.python]
    return bench.seconds_until(lambda running: running.link, "up", *options)


@case("run", "files of 2 cases, in `pir`", (1, 100))
def run(bench: Bench) -> float:
    bench.commit_files(PASSING)
    return bench.seconds("run", *bench.own, "--mode=pir", "test")


@case("debug", "cases in its file", (10, 10_000))
def debug(bench: Bench) -> float:
    bench.checkout.commit({"test/test_a.py": MANY.format(bench.size)})
    return bench.seconds("debug", *bench.own, "--mode=pir", "test/test_a.py::Test0::test_0")


@case("explain", "operators", (20, 400))
def explain(bench: Bench) -> float:
    deep = DEEP.format(blocks=bench.size // OPERATORS_IN_BLOCK)
    bench.checkout.commit({"test/test_a.py": sample("diffs") + deep})
    return bench.seconds("explain", *bench.own, "--mode=prim", "test/test_a.py::Deep")


@case("check", "changed files, in `pir`", (1, 50))
def check(bench: Bench) -> float:
    bench.commit_files(PROGRAM_TESTS)
    bench.commit_files(PROGRAM_TESTS.replace("doubled(x)", "doubled(x, unused=None)"))
    return bench.seconds("check", *bench.own, "--mode=pir", "--base=HEAD~", "--head=HEAD")


@case("bisect", "commits", (4, 256))
def bisect(bench: Bench) -> float:
    good = bench.checkout.commit({"test/test_a.py": PASSING})
    for number in range(bench.size):
        source = PASSING if number < bench.size // 3 else PROGRAM_TESTS
        bench.checkout.commit({"test/test_a.py": f"{source}# {number}\n"})
    ends = [f"--good={good}", "--bad=HEAD"]
    return bench.seconds("bisect", *bench.own, *ends, "--mode=pir", "test/test_a.py")


@case("history", "tests, read for the first time")
def history(bench: Bench) -> float:
    bench.empty()
    return bench.seconds("history", bench.suite, "--rev=main")


@case("track", "tests, in an empty site")
def track(bench: Bench) -> float:
    bench.empty()
    return bench.seconds("track", bench.suite, "--rev=main")


@case("import", "cases of JUnit XML")
def import_(bench: Bench) -> float:
    cases = (
        f'<testcase classname="{file.stem}.TestOp" name="test_{number}"/>'
        for file in suite.files(bench.size)
        for number in range(file.tests)
    )
    (bench.folder / "ci.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
    return bench.seconds("import", bench.suite, "--rev=main", "--platform=ci", "ci.xml")


@case("worker", "slots, until it takes jobs", (1, 8))
def worker(bench: Bench) -> float:
    bench.checkout.commit({"test/test_a.py": PASSING})
    token = bench.pirboard("token", "timed").stdout.strip()
    with redis_server() as broker:
        bench.pirboard.env |= {"BROKER_URL": broker}
        with bench.pirboard.started("up", *bench.own, "--port=0", "--jobs=1", echo=False) as site:
            options = [f"--server={site.address}", f"--jobs={bench.size}", bench.python]
            bench.pirboard.env |= {"PIRBOARD_TOKEN": token}
            heard = "runs_worker WHERE name = 'timed' AND seen_at IS NOT NULL"
            return bench.seconds_until(lambda _: bench.has(heard), "worker", *options)


@case("doctor", "modes of one's own", (0, 5))
def doctor(bench: Bench) -> float:
    for number in range(bench.size):
        bench.seconds("mode", f"own{number}", "--base=pir", f"--flag=GLOG_v={number}")
    return bench.seconds("doctor", bench.python)


@case("scheduler", "tests, until its first heartbeat")
def scheduler(bench: Bench) -> float:
    with closing(sqlite3.connect(bench.home / "pirboard.db")) as db, db:
        db.execute("DELETE FROM cache")
    heartbeat = "cache WHERE cache_key LIKE '%stuck_chores'"
    return bench.seconds_until(lambda _: bench.has(heartbeat), "scheduler")


@case("restore")
def restore(bench: Bench) -> float:
    bench.seconds("backup", "backup.gz")
    shutil.rmtree(bench.home)
    return bench.seconds("restore", "backup.gz")


def build_site(folder: Path, tests: int) -> Path:
    """In a process of its own, since Django can be set up for only one data folder."""
    with database(postgresql=False, kept_in=folder) as home:
        from benchmarks.big_site import Site

        site = Site(home, tests)
        if not site.checkout.exists():
            site.create()
        while site.runs < 2:
            site.run()
        return home


def timed(chosen: Case, site: Path, size: int, python: str) -> float:
    times: list[float] = []
    while len(times) < MOST_TIMINGS and sum(times) < ENOUGH_SECONDS:
        with tempfile.TemporaryDirectory() as folder:
            times.append(chosen.seconds(Bench(Path(folder), site, size, python)))
    return median(times)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help="default: all")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument(
        "--keep", type=Path, help="keep the large site here, or use the one that is"
    )
    options = parser.parse_args()
    if unknown := set(options.commands or COMMANDS) - set(CASES):
        parser.error(f"no timing is written for: {', '.join(sorted(unknown))}")
    # A shell's background job ignores Ctrl-C, and so would the servers that are stopped with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for package in ("dashboard", "runner"):  # as an installer does
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "small"), options.keep or Path(scratch, "large")]
        with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
            sites = list(pool.map(build_site, folders, TESTS))
        print("| Command | Input | Small | Large |\n|---|---|---|---|")
        for name in options.commands or COMMANDS:
            chosen = CASES[name]
            inputs = zip(sites, chosen.sizes, strict=True)
            small, large = (timed(chosen, site, size, options.python) for site, size in inputs)
            sizes = " and ".join(f"{size:,}" for size in chosen.sizes)
            print(
                f"| `{name}` | {sizes} {chosen.unit} | {small:.1f} s | {large:.1f} s |", flush=True
            )


if __name__ == "__main__":
    main()
