"""Pages, API lists and storing at Paddle's size, after 3 full runs and after 30.

python -m benchmarks.pages [--postgresql] [--tests N]
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import django
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.web import Web, serving
from tests.support.processes import postgresql_server

if TYPE_CHECKING:
    from benchmarks.big_site import Site

REQUESTS, WARM_UP = 20, 4
SMALL = 6  # about what a slot has to report each second
SENDERS = 4


class Timing(NamedTuple):
    median: float
    p95: float
    queries: int


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def timed(site: "Site", url: str) -> Timing:
    site.client.get(url)
    with CaptureQueriesContext(connection) as captured:
        site.client.get(url)
    times = [1000 * site.web.seconds("GET", url) for _ in range(WARM_UP + REQUESTS)][WARM_UP:]
    return Timing(statistics.median(times), p95(times), len(captured))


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


def store(site: "Site", senders: int, read: bool = False) -> None:
    rate = site.store_run(senders, partial(reading_the_overview, site.web) if read else nullcontext)
    stored = (
        f"Run {site.runs} is stored at {rate:,.0f} results a second, {senders} report(s) at a time"
    )
    print(f"{stored}. The site has peaked at {site.web.peak_megabytes():.0f} MB", flush=True)


def measure(folder: Path, tests: int, web: Web) -> None:
    from benchmarks.big_site import Site

    site = Site(folder, tests, web)
    store(site, SENDERS)
    store(site, 1)
    store(site, SENDERS, read=True)
    few = {name: timed(site, url) for name, url in site.pages().items()}
    site.copy_last_run(26)
    store(site, SENDERS)
    print(f"\n{'':34}p95 at 3   at 30  ratio of medians  queries")
    for name, url in site.pages().items():
        a, b = few[name], timed(site, url)
        times = f"{a.p95:5.0f} ms{b.p95:5.0f} ms{b.median / a.median:18.2f}"
        print(f"{name:34}{times}  {a.queries:3} {b.queries:3}")
    print(f"\nThe site has peaked at {web.peak_megabytes():.0f} MB")
    print(f"A report of {SMALL} results takes {1000 * site.small_report_seconds(SMALL):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--tests", type=int, default=23_000)
    options = parser.parse_args()
    server = postgresql_server() if options.postgresql else nullcontext("")
    with tempfile.TemporaryDirectory() as folder, server as url:
        os.environ.update(PIRBOARD_HOME=folder, DATABASE_URL=url, BROKER_URL="")
        os.environ.update(DJANGO_SETTINGS_MODULE="dashboard.settings")
        os.environ.update(PIRBOARD_SECRET_KEY="only for a benchmark")
        django.setup()
        call_command("migrate", verbosity=0)
        with serving(2 if options.postgresql else 1) as web:  # as Compose does, and `up`
            measure(Path(folder), options.tests, web)


if __name__ == "__main__":
    main()
