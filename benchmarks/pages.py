"""Pages, API lists and storing at Paddle's size, after 3 full runs and after 30.

python -m benchmarks.pages [--postgresql] [--tests N]
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from contextlib import nullcontext
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import NamedTuple

import django
import psutil
from django.db import connection, connections
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.memory import peak_megabytes
from tests.dashboard.processes import postgresql_server

REQUESTS = 20
SMALL = 6  # about what a slot has to report each second


class Timing(NamedTuple):
    median: float
    p95: float
    queries: int


def milliseconds(client: Client, url: str) -> float:
    start = time.perf_counter()
    status = client.get(url).status_code
    assert status == 200, (url, status)
    return 1000 * (time.perf_counter() - start)


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def timed(client: Client, url: str) -> Timing:
    milliseconds(client, url)
    with CaptureQueriesContext(connection) as captured:
        milliseconds(client, url)
    queries = len(captured)
    times = [milliseconds(client, url) for _ in range(REQUESTS)]
    return Timing(statistics.median(times), p95(times), queries)


def keep_reading(client: Client, done: Event) -> None:
    times = []
    while not done.wait(0.5):
        times.append(milliseconds(client, "/"))
    print(f"  meanwhile, the overview's p95 is {p95(times):.0f} ms")


def visit(pages: dict[str, str]) -> None:
    """In a process of its own, since this one has also read the history, as a scheduler does."""
    django.setup()
    from pirboard.dashboard.web.owner import owner

    client = Client(headers={"Host": "localhost"})
    client.force_login(owner())
    for url in pages.values():
        milliseconds(client, url)
    print(f"\nA process that serves all of these peaks at {peak_megabytes(os.getpid()):.0f} MB")


def measure(folder: Path, tests: int) -> None:
    from benchmarks.big_site import Site

    site = Site(folder, tests)
    for number in (1, 2):
        rate, memory = site.store_run(), psutil.Process().memory_info().rss >> 20
        print(f"Run {number} is stored at {rate:,.0f} results a second, in {memory} MB")
    connections.close_all()
    done = multiprocessing.Event()
    reader = multiprocessing.get_context("fork").Process(
        target=keep_reading, args=(site.client, done)
    )
    reader.start()
    print(f"Run 3 is stored at {site.store_run():,.0f} results a second, and", flush=True)
    done.set()
    reader.join()
    few = {name: timed(site.client, url) for name, url in site.pages().items()}
    site.copy_last_run(26)
    print(f"Run 30 is stored at {site.store_run():,.0f} results a second")
    print(f"\n{'':34}p95 at 3   at 30  ratio of medians  queries")
    for name, url in site.pages().items():
        a, b = few[name], timed(site.client, url)
        times = f"{a.p95:5.0f} ms{b.p95:5.0f} ms{b.median / a.median:18.2f}"
        print(f"{name:34}{times}  {a.queries:3} {b.queries:3}")
    fresh = multiprocessing.get_context("spawn").Process(target=visit, args=(site.pages(),))
    fresh.start()
    fresh.join()
    print(f"A report of {SMALL} results takes {1000 * site.small_report_seconds(SMALL):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--tests", type=int, default=23_000)
    options = parser.parse_args()
    server = postgresql_server() if options.postgresql else nullcontext("")
    with tempfile.TemporaryDirectory() as folder, server as url:
        os.environ.update(PIRBOARD_HOME=folder, DATABASE_URL=url, BROKER_URL="")
        os.environ.update(DJANGO_SETTINGS_MODULE="pirboard.dashboard.settings")
        os.environ.update(PIRBOARD_SECRET_KEY="only for a benchmark")
        django.setup()
        measure(Path(folder), options.tests)


if __name__ == "__main__":
    main()
