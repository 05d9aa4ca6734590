"""Runs hundreds of real jobs on two workers while faults strike, then counts every result.

Meanwhile a test keeps breaking and recovering, and its bisections and messages are counted too.

    python -m benchmarks.soak [--jobs 500] [--faults 20] [--seed 0]

It needs what the tests need: Redis, PostgreSQL and bubblewrap.
"""

import os
import random
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.soak_watch import Watch
from runner.worker import broker
from runner.worker.protocol import WAKE, job_queue
from tests.e2e.deployment import WORKERS, Deployment
from tests.e2e.gated import Gated
from tests.support.inbox import Inbox
from tests.support.system import eventually

SOURCE = """
import unittest

class TestSoak(unittest.TestCase):
    def test_fails(self):
        self.assertEqual(1, 2)

    def test_passes(self):
        with open("weights", "wb") as file:
            file.write(bytes(100_000))
"""
EXPECTED = {("test_fails", "fail"), ("test_passes", "pass")}
RESULTS = """
SELECT r.job_id, t."case", r.outcome FROM runs_result r JOIN catalog_test t ON t.id = r.test_id
JOIN runs_job j ON j.id = r.job_id WHERE j.run_id = %s
"""
HELD = """
SELECT j.id, j.attempt FROM runs_job j JOIN runs_worker w ON w.id = j.worker_id
WHERE w.name = %s AND j.status = 'running'
"""


class Soak:
    def __init__(self, fleet: Deployment, dice: random.Random, watch: Watch) -> None:
        self.fleet, self.dice, self.watch = fleet, dice, watch
        self.recoveries: list[float] = []
        self.batch = 0  # jobs that are added at a time
        self.runs: list[int] = []
        self.killers: list[Gated] = []
        self.faults: dict[str, Callable[[], None]] = {
            "worker killed": self.kill_worker,
            "worker frozen past its lease": self.freeze_worker,
            "job that kills every worker": self.run_killer,
            "disk full": self.fill_disk,
            "messages doubled": self.double_messages,
            "chat down": watch.take_chat_down,
            **{
                f"{name} killed": partial(self.restart, name)
                for name in ("web", "scheduler", "postgres")
            },
            "redis emptied": partial(self.restart, "redis"),
        }

    def restart(self, name: str) -> None:
        self.fleet.kill(name)
        time.sleep(self.dice.uniform(0, 10))
        self.fleet.start(name)

    def taken_over(self, job: int, attempt: int) -> None:
        query = "SELECT 1 FROM runs_job WHERE id = %s AND (attempt > %s OR finished_at IS NOT NULL)"
        eventually(lambda: self.fleet.rows(query, job, attempt), pause=0.5)

    def busy_worker(self) -> tuple[str, tuple[int, int]]:
        name = self.dice.choice(WORKERS)
        return name, eventually(lambda: self.fleet.rows(HELD, name) or self.top_up(), pause=0.5)[0]

    def kill_worker(self) -> None:
        name, held = self.busy_worker()
        self.fleet.kill(name)
        start = time.monotonic()
        self.taken_over(*held)
        self.recoveries.append(time.monotonic() - start)
        self.fleet.start(name)

    def freeze_worker(self) -> None:
        name, held = self.busy_worker()
        worker = psutil.Process(self.fleet.processes[name].pid)
        worker.suspend()
        self.taken_over(*held)
        worker.resume()

    def run_killer(self) -> None:
        self.killers.append(killer := Gated(self.fleet))
        for attempt in (1, 2, 3):
            self.restart(killer.halfway(attempt))
        killer.ended()

    def fill_disk(self) -> None:
        self.fleet.kill("cpu")
        fill = self.fleet.start_on_small_disk("cpu")
        time.sleep(self.dice.uniform(2, 5))
        filler = fill()
        eventually(lambda: "MB of disk is free" in self.fleet.api.get("/workers").text, pause=1)
        filler.unlink()
        time.sleep(10)
        self.restart("cpu")

    def double_messages(self) -> None:
        ((key,),) = self.fleet.rows("SELECT key FROM runs_environment")
        app = broker.create_app(self.fleet.pirboard.env["BROKER_URL"])
        for _ in range(10):
            app.send_task(WAKE, [key], queue=job_queue(key))

    def add_jobs(self, count: int) -> None:
        folder = f"test/soak_{self.dice.getrandbits(32):x}"
        self.fleet.checkout.commit({f"{folder}/test_{n}.py": SOURCE for n in range(count)})
        started = self.fleet.api.post("/runs", json={"tests": [folder], "modes": ["pir"]})
        self.runs.append(started.raise_for_status().json()["id"])

    def top_up(self) -> None:
        if self.waiting() < self.batch / 3:
            self.add_jobs(self.batch)

    def waiting(self) -> int:
        return int(self.fleet.rows("SELECT count(*) FROM runs_job WHERE finished_at IS NULL")[0][0])

    def strike(self, jobs: int, faults: int) -> list[str]:
        """Every kind once, and the rest by lot. Jobs are added if they run out first."""
        plan = [*self.faults, *self.dice.choices(list(self.faults), k=faults)][:faults]
        self.dice.shuffle(plan)
        self.batch = max(jobs // 5, 1)
        self.add_jobs(jobs)
        for name in plan:
            time.sleep(self.dice.uniform(2, 10))
            self.watch.advance()
            self.top_up()
            print(f"{self.waiting():5} jobs left: {name}", flush=True)
            self.faults[name]()
        while self.watch.advance(again=False) or self.waiting():
            time.sleep(2)
        return plan

    def count(self) -> dict[str, Any]:
        jobs = self.fleet.rows(
            "SELECT id, status, attempt FROM runs_job WHERE run_id = ANY(%s)", self.runs
        )
        stored = Counter(row for run in self.runs for row in self.fleet.rows(RESULTS, run))
        wanted = Counter((job, *result) for job, *_ in jobs for result in EXPECTED)
        killers = [(killer.job["status"], killer.results()) for killer in self.killers]
        return {
            "jobs": len(jobs),
            "jobs that ran more than once": sum(attempt > 1 for *_, attempt in jobs),
            "results": stored.total(),
            "seconds until a killed worker's job ran again": sorted(map(round, self.recoveries)),
            "regressions": len(self.watch.culprits),
            "messages": len(self.watch.inbox.titles),
            "errors": {
                **self.watch.errors(),
                "jobs not done": sum(status != "done" for _, status, _ in jobs),
                "results lost": (wanted - stored).total(),
                "results doubled or wrong": (stored - wanted).total(),
                "killers not lost, or blamed": sum(
                    each != ("lost", [("test_1_before", "pass")]) for each in killers
                ),
                "recoveries over 60 s": sum(seconds > 60 for seconds in self.recoveries),
            },
        }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name, default in (("jobs", 500), ("faults", 20), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    os.environ["no_proxy"] = "*"  # the chat's stand-in is on loopback
    options, start = parser.parse_args(), time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(Path(folder)) as fleet,
        Inbox() as inbox,
    ):
        soak = Soak(fleet, random.Random(options.seed), Watch(fleet, inbox))
        plan = soak.strike(options.jobs, options.faults)
        figures = {"faults": dict(Counter(plan)), **soak.count()}
        figures["tracebacks logged"] = {
            name: fleet.log(name).count("Traceback") for name in fleet.processes
        }
    for name, value in (figures | {"minutes": round((time.monotonic() - start) / 60)}).items():
        print(f"{name}: {value}")
    sys.exit(any(figures["errors"].values()))


if __name__ == "__main__":
    main()
