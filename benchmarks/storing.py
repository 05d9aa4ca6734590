"""Storing full runs of Paddle's size, which are sent to the workers' endpoint.

python -m benchmarks.storing [--postgresql] [--tests N]
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import mean
from threading import Event
from typing import TYPE_CHECKING

from benchmarks.web import Web, database, p95, serving
from runner.batching import batches
from runner.worker.protocol import JobReport

if TYPE_CHECKING:
    from benchmarks.big_site import Site
    from dashboard.runs.models import Job

SMALL = 6  # about what a slot has to report each second
SENDERS = 4

Sent = tuple[int, bytes]  # a job, and a report on it


@contextmanager
def reading_the_overview(web: Web) -> Iterator[None]:
    done = Event()

    def keep_reading() -> list[float]:
        return [1000 * web.seconds("GET", "/") for _ in iter(partial(done.wait, 0.5), True)]

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(keep_reading)
        try:
            yield
        finally:
            done.set()
    print(f"While it is stored, the overview's p95 is {p95(reader.result()):.0f} ms")


class Sender:
    def __init__(self, site: "Site", web: Web, token: str) -> None:
        self.site, self.web, self.token = site, web, token

    def reports(self, jobs: Iterable["Job"], size: int | None = None) -> Iterator[Sent]:
        """With no `size`, a file is one report."""
        for job in self.site.take(jobs):
            events = self.site.events(job, self.site.runs)
            for some in batches(events, size or len(events)):
                yield job.id, JobReport(attempt=1, events=some).model_dump_json().encode()

    def send(self, report: Sent) -> float:
        return self.web.seconds("POST", f"/worker/jobs/{report[0]}/report", report[1], self.token)

    def store_run(self, senders: int, read: bool = False) -> None:
        """The reports are made first, then sent as fast as they are taken."""
        run = self.site.start()
        made = list(self.reports(run.jobs.all()))
        meanwhile = reading_the_overview(self.web) if read else nullcontext()
        with meanwhile, ThreadPoolExecutor(senders) as pool:
            start = time.perf_counter()
            list(pool.map(self.send, made))
            rate = self.site.results / (time.perf_counter() - start)
        for job in run.jobs.all():
            self.site.finish(job, [])
        self.site.settle(run)
        print(f"Run {self.site.runs}: {rate:,.0f} results a second, {senders} report(s) at a time")


def measure(folder: Path, tests: int, web: Web) -> None:
    from benchmarks.big_site import Site
    from dashboard.runs.jobs.workers import issue_token

    site = Site(folder, tests)
    site.create()
    sender = Sender(site, web, issue_token("worker"))
    sender.store_run(SENDERS)
    sender.store_run(1)
    sender.store_run(SENDERS, read=True)
    site.copy_last_run(26)
    sender.store_run(SENDERS)
    small = mean(map(sender.send, sender.reports(site.start().jobs.all()[:100], SMALL)))
    print(f"A report of {SMALL} results takes {1000 * small:.1f} ms")
    print(f"The site has peaked at {web.peak_megabytes():.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--tests", type=int, default=23_000)
    options = parser.parse_args()
    with database(options.postgresql) as folder, serving() as web:
        measure(folder, options.tests, web)


if __name__ == "__main__":
    main()
