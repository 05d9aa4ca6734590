"""Every page and every answer of the API, at Paddle's size.

python -m benchmarks.pages [--postgresql] [--keep FOLDER] [--runs N] [PATTERN...]
"""

import argparse
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.web import Web, database, p95, serving

LIMIT = 100  # ms
WARM_UP = 4  # so that each process has most likely answered once
PATCH = "/ready/patch"  # a download that edits every file of the suite, and has no limit


class Timing(NamedTuple):
    first: float
    changed: float  # right after new results, when no figure is kept
    median: float
    p95: float
    cpu: float


def timed(web: Web, url: str, requests: int) -> Timing:
    first = 1000 * web.seconds("GET", url)
    with ThreadPoolExecutor(2) as pool:  # or one process could take them all
        list(pool.map(partial(web.seconds, "GET"), [url] * min(requests, WARM_UP)))
    cpu = web.cpu_seconds()
    times = [1000 * web.seconds("GET", url) for _ in range(requests)]
    cpu = 1000 * (web.cpu_seconds() - cpu) / requests
    changed = [1000 * after_new_results(web, url) for _ in range(min(requests, 3))]
    return Timing(first, statistics.median(changed), statistics.median(times), p95(times), cpu)


def after_new_results(web: Web, url: str) -> float:
    from dashboard.runs.models import Subtotal
    from dashboard.runs.results import subtotals

    subtotals.recount(Subtotal.objects.earliest("file").file_id)  # as each report does
    return web.seconds("GET", url)


def build(folder: Path, tests: int, runs: int) -> None:
    """A site that was kept only gets the runs that it lacks."""
    from benchmarks import big_site_users
    from benchmarks.big_site import Site
    from dashboard.progress.trends import disagreements

    site = Site(folder, tests)
    if not site.checkout.exists():
        site.create()
        site.run()
        site.run()
        big_site_users.add_all(site)
    if site.runs < runs:
        site.copy_last_run(runs - site.runs - 1)
        site.run()
    disagreements.settle()  # as the scheduler does


def measure(web: Web, patterns: list[str], requests: int) -> list[str]:
    """Returns the pages that are over the limit."""
    from benchmarks.addresses import addresses, queries_of, signed_in

    client, over = signed_in(), []
    print(f"{'first':>8}{'changed':>8}{'median':>8}{'p95':>8}{'CPU':>8}{'queries':>8}")
    for url in addresses():
        is_asked = not patterns or any(re.search(pattern, url) for pattern in patterns)
        if is_asked and (queries := queries_of(client, url)) is not None:
            timing = timed(web, url, 2 if PATCH in url else requests)
            over += [url] * (timing.p95 >= LIMIT and PATCH not in url)
            figures = "".join(f"{figure:8,.0f}" for figure in timing)
            print(f"{figures}{len(queries):8}  {url[:70]}{' OVER' * (url in over)}", flush=True)
    print(f"\n{len(over)} over {LIMIT} ms. The site has peaked at {web.peak_megabytes():.0f} MB")
    return over


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="time only addresses that match one of these")
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--keep", type=Path, help="keep the site here, or use the one that is")
    parser.add_argument("--tests", type=int, default=23_000)
    parser.add_argument("--runs", type=int, default=2, help="full runs that the site holds")
    parser.add_argument("--requests", type=int, default=20, help="for each page")
    options = parser.parse_args()
    with database(options.postgresql, options.keep) as folder:
        build(folder, options.tests, options.runs)
        with serving() as web:
            sys.exit(bool(measure(web, options.patterns, options.requests)))


if __name__ == "__main__":
    main()
