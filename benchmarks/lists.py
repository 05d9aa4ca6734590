"""Campaigns with many globs and many names, and CI logs of 200 MB, through gunicorn.

python -m benchmarks.lists [--postgresql]
"""

import argparse
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import suite_history
from benchmarks.web import Web, database, serving

NAMES, GLOBS, ENTRIES, LOG_MEGABYTES = 20_000, 100, 2000, 200
REQUESTS = 5
OUTPUT = b"I0102 03:04:05.678 program_interpreter.cc:257] New Executor is Running, x - y.\n"


@contextmanager
def timing(web: Web, what: str, times: int = 1) -> Iterator[None]:
    start, cpu = time.perf_counter(), web.cpu_seconds()
    yield
    wall, cpu = (
        1000 * each / times for each in (time.perf_counter() - start, web.cpu_seconds() - cpu)
    )
    print(f"{what:<40}{wall:>8,.0f} ms{cpu:>8,.0f} ms of the site's CPU", flush=True)


def page(web: Web, what: str, url: str) -> None:
    web.seconds("GET", url)
    with timing(web, what, REQUESTS):
        for _ in range(REQUESTS):
            web.seconds("GET", url)


def save(web: Web, name: str, text: str) -> str:
    """Times the form's two steps, and returns the campaign's address."""
    form = web.client.get("/campaigns/new/").text
    fields = {"name": name, "mode": "pir", "tests": text}
    for step in ("Showing", "Saving"):
        fields |= dict(re.findall(r'name="(csrfmiddlewaretoken|save)" value="(\w+)"', form))
        with timing(web, f"{step} {name}"):
            answer = web.client.post("/campaigns/new/", data=fields, files={"unused": b""})
        form = answer.text
    return answer.headers["Location"]


def log(stems: list[str], is_xml: bool) -> Iterator[bytes]:
    stamp = b"" if is_xml else b"2025-06-01T02:03:04.1234567Z "
    line = stamp + OUTPUT
    output = line * (LOG_MEGABYTES * 2**20 // len(line) // len(stems))
    yield b"<testsuite>" * is_xml
    for stem in map(str.encode, stems):
        if is_xml:
            yield b'<testcase name="%s"><failure>%s</failure></testcase>' % (stem, output)
        else:
            yield b"%sTest #1: %s ....***Failed  1.00 sec\n%s" % (stamp, stem, output)
    yield b"</testsuite>" * is_xml


def measure(folder: Path, web: Web) -> None:
    from benchmarks.big_site import Site
    from benchmarks.big_site_users import add_campaigns
    from dashboard.accounts.models import ApiToken
    from dashboard.accounts.owner import owner
    from dashboard.runs.branch.tracking import follow

    site = Site(folder, 23_000)
    site.create()
    site.run()
    add_campaigns(site)
    stems = [Path(path).stem for path in site.files]
    page(web, "The list of campaigns", "/campaigns/")
    save(web, f"{GLOBS} globs", "\n".join(f"test_*{n:02}_op.py" for n in range(GLOBS)))
    page(web, "The list, with that campaign", "/campaigns/")
    rows = [f"| ✅{n} | {stem} | @login | #{n} |" for n, stem in enumerate(stems[:664], 1)]
    issue = save(web, "664 rows", "\n".join(["| 序号 | 单测 | 认领人 | PR |", "|-|-|-|-|", *rows]))
    page(web, "Its page, with the audit", issue)
    page(web, "Its export", f"{issue}table.md")

    token, before = ApiToken.objects.issue(owner(), "benchmark"), web.peak_megabytes()
    for kind in ("ctest", "JUnit"):
        body = b"".join(log(stems[:ENTRIES], is_xml=kind == "JUnit"))
        with timing(web, f"Importing {LOG_MEGABYTES} MB of {kind}"):
            web.seconds("POST", "/api/v1/reported?platform=ci&rev=HEAD", body, token)
    print(f"The site's peak memory: {before:.0f} MB before, {web.peak_megabytes():.0f} MB after")
    page(web, "A log's page", "/reported/1/")
    page(web, "A test's page", "/tests/1/")

    (site.checkout / "test/many").mkdir()
    for n in range(NAMES):
        (site.checkout / f"test/many/test_many{n}.py").touch()
    site.repository.registrations.all().delete()  # so that saving has to register them
    suite_history.git(site.checkout, "add", ".")
    suite_history.commit(site.checkout, "Add files")
    follow(site.repository)
    names = "\n".join(f"test_many{n}" for n in range(NAMES))
    many = save(web, f"{NAMES:,} names", names)
    asked = {"name": "again", "mode": "pir", "tests": names}
    with timing(web, "Saving them through the API"):
        web.seconds("POST", "/api/v1/campaigns", json.dumps(asked).encode(), token)
    site.repository.campaigns.get(name="again").delete()
    page(web, "Its page", many)
    page(web, "The list, with that campaign too", "/campaigns/")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    with database(parser.parse_args().postgresql) as folder, serving() as web:
        measure(folder, web)


if __name__ == "__main__":
    main()
