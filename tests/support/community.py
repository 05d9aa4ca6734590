"""A small site with some of everything, in which all that users wrote is hostile."""

from io import BytesIO
from xml.sax.saxutils import quoteattr

from django.contrib.auth.models import User

from dashboard.campaigns import claims, saving
from dashboard.campaigns.lists.names import ListedName
from dashboard.campaigns.models import Campaign
from dashboard.history import reading
from dashboard.pulls import manual, pushes
from dashboard.reported import importing, logs
from dashboard.watch import chores as watch
from dashboard.watch.bisection import starting
from dashboard.watch.triage import saving as triage
from tests.support.checks import branch, report
from tests.support.records import measured
from tests.support.story import BASICS, method
from tests.support.world import FILE, result

HOSTILE = "=1+1|<img src=x id=hostile>`@all"
ODD_FILE = "test/odd/test_=<img id=hostile>.py"
CAUSE = f"ValueError: no grad_name {HOSTILE}"


def source(check_pir, atol):
    return method(f"self.check_output(atol={atol}, check_pir={check_pir})", "OpTest")


def failing(case, **fields):
    line = source(True, 0).partition("self.check_output")[0].count("\n") + 1
    traceback = f'  File "{FILE}", line {line}, in {case}\n{HOSTILE}'
    return result(case, "error", cause=CAUSE, log=HOSTILE, traceback=traceback, **fields)


class Community:
    """This week test_x was migrated and test_y broke. test_r is ready, and PR 9 breaks test_x."""

    def __init__(self, world):
        self.world, self.repository = world, world.repository
        ready, blocked = result("test_r", enabled=False), failing(HOSTILE, enabled=False)
        world.advance(BASICS | {FILE: source(False, 0.1), ODD_FILE: ""}, "Add (#1)")
        world.run(result(enabled=False), result("test_y"), ready, blocked)
        world.advance({FILE: source(True, 0.2)}, f"[PIR] Enable {HOSTILE} (#2)")
        rest = [failing("test_y"), ready, blocked]
        world.run(measured(diff=9e-7), *rest)
        world.run(
            result("test_odd", mode="legacy"), failing("test_odd", enabled=False), file=ODD_FILE
        )
        reading.read(self.repository, "main")
        self.repository.refresh_from_db()
        self.lead = User.objects.create_user("lead")
        self.campaign = Campaign(repository=self.repository, name=HOSTILE, mode="pir", tag="[PIR]")
        saving.save(self.campaign, [ListedName("test/unit"), ListedName(ODD_FILE)], self.lead)
        self.odd = self.repository.files.get(path=ODD_FILE)
        claims.claim(self.campaign, self.odd, self.lead, HOSTILE, None)
        self.check = self.checked([measured(diff=9e-7), *rest], [failing("test_x"), *rest])
        log = (
            f"<testsuite><testcase name='test_a'/><testcase name={quoteattr(HOSTILE)}/></testsuite>"
        )
        job = importing.CiJob(self.repository, self.repository.tip.sha, None, HOSTILE, "")
        self.ci_log = importing.store(job, [logs.parse(BytesIO(log.encode()), HOSTILE)], None)[
            0
        ].log
        self.regression, self.bisection = self.watched()
        self.test = self.repository.files.get(path=FILE).tests.get(case="test_x")

    def watched(self):
        watch.track_regressions()
        regression = self.repository.regressions.get()
        words = {
            "status": "known",
            "owner": HOSTILE,
            "note": HOSTILE,
            "link": "https://example.org/1",
        }
        self.triage = triage.save(self.repository, CAUSE, words, self.lead)
        return regression, starting.of_regression(regression, self.lead)

    def checked(self, base, head):
        sha = branch(self.world, {FILE: source(True, 0.3)})
        self.world.checkout.git("update-ref", "refs/pull/9/head", sha)
        check = manual.start_check(self.repository, "9", [], self.lead)
        pushes.approve(check, "lead")
        pushes.advance_all(self.repository)
        check.refresh_from_db()
        self.repository.pulls.update(title=HOSTILE)
        report(self.world, check.base_run, base)
        report(self.world, check.head_run, head)
        pushes.advance_all(self.repository)
        check.refresh_from_db()
        return check
