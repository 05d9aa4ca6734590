"""Every address of the site, from its URL configuration, so that no page can be forgotten."""

import re
from collections.abc import Iterator
from itertools import product
from urllib.parse import urlencode

from django.db import connection
from django.db.models import Count
from django.test import Client
from django.urls import URLResolver, get_resolver

from benchmarks import suite
from benchmarks.big_site import TITLE
from dashboard.accounts.owner import owner
from dashboard.catalog.models import Repository, Test
from dashboard.history.models import History
from dashboard.progress.numerics.rankings import RANKINGS
from dashboard.pulls.models import Check
from dashboard.reported.models import CiLog
from dashboard.runs.models import CallSite, Cell, Explanation, Run
from dashboard.watch.models import Triage

# A parameter, with the part of the path that says what it stands for.
PARAMETER = re.compile(r"(?:<\w*:?\w+>|\(\?P<\w+>[^)]*\))")
NOT_PAGES = re.compile(r"/(worker|health|github|sign-in/link)/|/api/v1/(docs|openapi.json)?$")
SEARCHES = [
    "op12",
    "TestOp.test_1",
    "pir:blocked legacy:migrated",
    "op:op12",
    "op:scale",
    "is:broke",
    "supported pir:blocked",
    f"ValueError: {suite.error_message(0)}",
]


def routes(resolver: URLResolver, above: str = "/") -> Iterator[str]:
    for each in resolver.url_patterns:
        route = above + str(each.pattern).strip("^$")
        yield from routes(each, route) if isinstance(each, URLResolver) else [route]


def examples() -> dict[str, list[object]]:
    """What to put in a route, by what stands before it. Each is among the largest of its kind."""
    repository = Repository.objects.current()
    history, campaign = History.objects.shown(repository), repository.campaigns.latest("id")
    run, check = Run.objects.filter(title=TITLE).latest("id"), Check.objects.latest("id")
    explanation = Explanation.objects.earliest("id")
    failing = Cell.objects.filter(state="blocked").values_list("result__cause")
    commonest = failing.annotate(cells=Count("id")).latest("cells")[0]
    job = run.jobs.annotate(size=Count("results")).latest("size")
    step = history.steps.filter(is_start=False).annotate(size=Count("changes")).latest("size")
    return {
        "people": [owner().id],
        "history/tests": [history.tests.earliest("id").id],
        "history/prs": [step.pr],
        "commits": [step.sha],
        "tests": [Test.objects.earliest("id").id],
        "results": [Cell.objects.get(test=explanation.test, mode="pir").result_id],
        "blockers": [Cell.objects.filter(result__cause=commonest).earliest("id").result_id],
        "explanations": [explanation.id],
        "call-sites": [CallSite.objects.earliest("id").id],
        "runs": [run.id],
        "jobs": [job.id],
        "pulls": [check.pull.number],
        "checks": [check.id],
        "schedules": [repository.schedules.latest("id").id],
        "reported": [CiLog.objects.latest("id").id],
        "campaigns": [campaign.id],
        "files": [campaign.files().earliest("id").id],
        "export": ["md", "csv"],
        "badges": ["pir"],
        "regressions": [repository.regressions.latest("id").id],
        "bisections": [repository.bisections.latest("id").id],
        "triage": [Triage.objects.latest("id").id],
        "numerics": list(RANKINGS),
    }


def filled(route: str, known: dict[str, list[object]]) -> list[str]:
    """A parameter with no example becomes 1, which is right for a route that takes only POST."""
    *leading, end = PARAMETER.split(route)
    values = (next((v for k, v in known.items() if p.endswith(f"{k}/")), [1]) for p in leading)
    return [
        "".join(f"{part}{value}" for part, value in zip(leading, own, strict=True)) + end
        for own in product(*values)
    ]


def with_queries() -> list[str]:
    """Pages that do other work, or much more, when they are asked for something."""
    older, newer = Run.objects.filter(title=TITLE).order_by("-id")[:2][::-1]
    sides = f"compare/?first=run:{older.id}&second=run:{newer.id}"
    return [
        *(f"/search/?{urlencode({'q': q})}" for q in SEARCHES),
        "/api/v1/search?q=op12",
        "/matrix/?path=test/legacy_test",
        "/matrix/?mode=pir&state=blocked",
        "/matrix/?q=op12",
        "/?mode=pir",
        "/report/?mode=pir&since=2000-01-01",
        "/blockers/?q=op12",
        "/ready/?mode=pir",
        "/ready/?mode=pir&q=op12",
        "/history/?mode=pir",
        "/history/tests/?q=op12",
        "/history/prs/?q=migrate",
        "/history/tolerances/?q=op12",
        "/regressions/?q=op12",
        "/numerics/?q=supported+op:scale",
        f"/checks/{Check.objects.earliest('id').id}/",
        f"/{sides}",
        f"/api/v1/{sides.replace('/', '')}",
        f"/compare/?first=run:{older.id}&second=platform:cpu",
    ]


def addresses() -> list[str]:
    known = examples()
    own = (url for route in routes(get_resolver()) for url in filled(route, known))
    return sorted({url for url in own if not NOT_PAGES.match(url)} | {*with_queries()})


def signed_in() -> Client:
    client = Client(headers={"Host": "localhost"})
    client.force_login(owner())
    return client


def queries_of(client: Client, url: str) -> list[str] | None:
    """A page's SQL, without its values. None where a GET is no page: it is refused, or sent on."""
    statements = []

    def note(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        status = client.get(url).status_code
    assert status != 404, f"{url} needs an example in benchmarks/addresses.py"
    assert status in (200, 302, 405, 422), f"{url} answers {status}"
    return statements if status == 200 else None
