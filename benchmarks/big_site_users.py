"""What people add to the made-up site, so that each of its pages has work to do."""

from io import BytesIO

from django.contrib.auth.models import User

from benchmarks import suite, suite_history
from benchmarks.big_site import Site, vacuum
from dashboard.accounts.models import ApiToken, Role, grant
from dashboard.accounts.owner import owner
from dashboard.campaigns import claims, saving
from dashboard.campaigns.lists.reading import Decisions
from dashboard.campaigns.models import Campaign
from dashboard.pulls import manual, pushes
from dashboard.reported import importing, logs
from dashboard.runs.explaining import starting as explaining
from dashboard.runs.models import Cell, Job, Platform
from dashboard.watch.bisection import starting as bisecting
from dashboard.watch.triage import saving as triage
from runner.explaining.records import Explanation
from tests.runner.explaining.test_script import CALL

SEVERAL = suite.BREAKING  # of each kind of thing, which is more than there are modes
CAMPAIGNS = [
    ("test/dygraph_to_static", "pir"),
    ("test/prim", "prim"),
    ("test/ir", "cinn"),
    ("test/mkldnn", "pir"),
    ("test_op1*_op.py", "pt"),
    ("test_op0_op::TestOp::test_0", "pir"),
]
ISSUE_ROWS = 664  # as in one of Paddle's tracking issues


def add_all(site: Site) -> None:
    site.bring_online()
    for add in (add_people, add_campaigns, add_checks, add_explanations, add_logs, add_triage):
        add(site)
    vacuum()


def add_people(site: Site) -> None:
    for number in range(SEVERAL):
        user = User.objects.create_user(f"person{number}")
        grant(user, Role.MAINTAINER, owner())
        ApiToken.objects.issue(user, "token")
        fields = {"platform": Platform.objects.get(), "tests": [], "modes": ["pir"]}
        site.repository.schedules.create(trigger="commit", **fields)


def add_campaigns(site: Site) -> None:
    """The last has the most: a tracking issue's table, and the largest folder."""
    files = list(site.files.values())[:ISSUE_ROWS]
    rows = [f"| ✅{n} | {file.stem} | @login | #{n} |" for n, file in enumerate(files, 1)]
    issue = ["| 序号 | 单测 | 认领人 | PR |", "|-|-|-|-|", *rows, "| 0 | test/legacy_test | | |"]
    for number, (text, mode) in enumerate([*CAMPAIGNS, ("\n".join(issue), "pir")]):
        campaign = Campaign(repository=site.repository, name=f"No. {number}", mode=mode)
        campaign.tag = "[Series1]"
        reading = saving.read_at_tip(site.repository, text, Decisions())
        saving.save_with_list(campaign, reading, None, owner())
        for file in campaign.files()[:SEVERAL]:
            claims.claim(campaign, file, owner(), "", None)


def add_checks(site: Site) -> None:
    """The last pull request edits a tenth of the files, and the others one each."""
    files = list(site.files.values())
    for number in range(SEVERAL):
        site.bring_online()
        edited = files[::10] if number == SEVERAL - 1 else [files[number]]
        suite_history.git(site.checkout, "switch", "-C", "work")
        for file in edited:
            (site.checkout / file.path).write_text(file.source(atol=1e-4))
        suite_history.commit(site.checkout, "Loosen some tests")
        suite_history.git(site.checkout, "update-ref", f"refs/pull/{60_000 + number}/head", "work")
        suite_history.git(site.checkout, "switch", "main")
        check = manual.start_check(site.repository, str(60_000 + number), [], owner())
        pushes.approve(check, "owner")
        pushes.advance_all(site.repository)
        check.refresh_from_db()
        for side, run in enumerate([check.base_run, check.head_run], 1):
            for job in site.take(Job.objects.filter(run=run, status="queued")):
                site.finish(job, site.events(job, side))
        pushes.advance_all(site.repository)


def add_explanations(site: Site) -> None:
    site.bring_online()
    cells = Cell.objects.filter(mode="pir", result__cause__gt="").order_by("-test")
    results = [cell.result for cell in cells[: explaining.MAX_UNASKED]]
    for job in site.take(explaining.explain(results, owner()).jobs.all()):
        suspect = {"operator": "pd_op.scale", "diff": 6e-8, "line": f"{job.path}:5"}
        found = {"file": job.path, "class": "TestOp", "variant": "", "mode": "pir", "call": CALL}
        found |= {"against": "legacy", "finding": "differs", "first": suspect, "main": suspect}
        cases = [selector.case for selector in job.job_spec().selectors]
        site.finish(job, [Explanation(case=case, **found) for case in cases])


def add_logs(site: Site) -> None:
    cases = "".join(f"<testcase name='{file.stem}'/>" for file in site.files.values())
    for number in range(SEVERAL):
        log = logs.parse(BytesIO(f"<testsuite name='{number}'>{cases}</testsuite>".encode()), "log")
        job = importing.CiJob(site.repository, site.repository.tip.sha, None, f"ci{number}", "")
        importing.store(job, [log], None)


def add_triage(site: Site) -> None:
    for regression in site.repository.regressions.all()[:SEVERAL]:
        words = {"status": "known", "owner": "ann", "note": "Being mended", "link": ""}
        triage.save(site.repository, regression.cause, words, owner())
        site.bring_online()
        bisecting.of_regression(regression, owner())
