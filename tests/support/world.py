"""A git repository and a worker's side of the protocol, for tests that need no Paddle."""

import uuid
from collections import Counter

import runner
from dashboard.catalog.registry import register
from dashboard.catalog.sources import open_repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.totals import progress
from dashboard.runs.branch import tracking
from dashboard.runs.jobs import leases, reports, workers
from dashboard.runs.models import Environment, Job, Platform, Run, Worker
from dashboard.runs.planning import reference
from dashboard.runs.planning.starting import start_run
from runner.worker.protocol import (
    Ending,
    JobReport,
    JobRequest,
    Presence,
    SlotFacts,
    environment_key,
)
from tests.support.checkout import Checkout

FILE = "test/unit/test_a.py"
AS_RESULT = {
    "✓": {},
    "↑": {"enabled": False},
    "?": {"proof": "unchecked"},
    "■": {"outcome": "fail", "enabled": False},
    "✕": {"outcome": "fail"},
    "∅": {"outcome": "unavailable"},
    "○": {"outcome": "not_applicable"},
}


def probed(platform="cpu", paddle="3.3.1", network_off=True, sandboxed=True, unavailable=()):
    return runner.Environment(
        interpreter="/opt/paddle/bin/python",
        platform=runner.Platform(name=platform, device=platform, cuda=None, cinn=False),
        build=runner.Build(paddle=paddle, commit="abc", numpy="2.0", python="3.11"),
        default_mode="pir",
        can_fork=True,
        network_off=network_off,
        sandbox=runner.Sandbox(program="bwrap", shared=[]) if sandboxed else None,
        unavailable=dict(unavailable),
    )


def presence(*environments, slots=2, **fields):
    slot = SlotFacts(environments=list(map(environment_key, environments)))
    return Presence(environments=environments, slots=[slot] * slots, **fields)


def joined(name, *environments, **fields):
    workers.issue_token(name)
    worker = Worker.objects.get(name=name)
    workers.hear(worker, presence(*environments, **fields))
    return worker


def new_claim(slot=0):
    return JobRequest(ticket=uuid.uuid4().hex, slot=slot)


def result(case="test_x", outcome="pass", **fields):
    """By default, a proven pass of an enabled test in `pir`."""
    usual = {"file": FILE, "class": "TestA", "variant": "", "mode": "pir", "enabled": True}
    if outcome == "pass":
        usual |= {"proof": "proven", "observed": ["pir"], "assertions": 1, "asked": True}
    return runner.Result(case=case, outcome=outcome, **usual | fields)


def collection(*cases, class_name="TestA", variants=("",), status="ok", enabled=("pir",), **fields):
    shared = {"class": class_name, "family": "plain", "variants": variants, "enabled": enabled}
    tests = [runner.CollectedTest(case=case, **shared) for case in cases]
    return runner.Collection(file=FILE, status=status, tests=tests, **fields)


class World:
    def __init__(self, checkout: Checkout):
        self.checkout = checkout
        self.first = checkout.commit({FILE: "", "test/unit/helper.py": ""})
        self.repository = open_repository(str(checkout.folder), "main")
        tracking.serve(self.repository, "main")
        register(self.repository, ["test"])
        self.token = workers.issue_token("tester")
        self.worker = Worker.objects.get(name="tester")
        self.offered = {}
        self.offer(probed())

    def offer(self, environment):
        self.offered[environment_key(environment)] = environment
        workers.hear(self.worker, presence(*self.offered.values()))

    def upgrade(self, paddle="3.3.1"):
        """Make this build the reference, as starting `up` with it would."""
        reference.adopt(Environment.objects.record(probed(paddle=paddle)))

    def advance(self, files=None, subject="Change", **facts):
        sha = self.checkout.commit(files, subject, **facts)
        tracking.follow(self.repository)
        return sha

    def queue(self, rev="main", file=FILE, origin=Run.Origin.SITE, **environment):
        self.offer(probed(**environment))
        run = start_run(
            self.repository.commit_at(rev),
            Environment.objects.record(probed(**environment)),
            [runner.JobSpec(file=file, modes=list(runner.MODES.values()))],
            title=file,
            origin=origin,
        )
        return run.jobs.get()

    def claim(self, job):
        """This job, whether or not it is its turn."""
        queued = Job.objects.filter(id=job.id, status="queued")
        return leases.assignment(leases.take(queued, new_claim(), self.worker)).lease

    def report(self, lease, *events):
        report = JobReport(attempt=lease.attempt, events=list(events))
        return reports.report(lease.job, report, self.worker).held

    def finish(self, lease, status="done", error=""):
        ending = Ending(attempt=lease.attempt, status=status, error=error)
        reports.finish(lease.job, ending, self.worker)

    def run(self, *events, **where):
        """A whole job. Unless it is given, the collection lists the cases of the results."""
        if not isinstance(events[0], runner.Collection):
            cases = dict.fromkeys(event.case for event in events)
            events = (collection(*cases, class_name=events[0].class_name), *events)
        job = self.queue(**where)
        lease = self.claim(job)
        self.report(lease, *events)
        self.finish(lease)
        return job

    def measure(self, day, states, **where):
        """A commit of that day, at which test_0, test_1… get the states of these symbols."""
        sha = self.advance(day=day)
        self.run(*(result(f"test_{n}", **AS_RESULT[s]) for n, s in enumerate(states)), **where)
        return sha

    def states(self, mode="pir", platform="cpu"):
        chosen = Filter(self.repository, Platform.objects.get(name=platform))
        cells, alike = chosen.cells(), ("file", "mode", "state", "commit", "job")
        assert {row[:-1]: row[-1] for row in chosen.counts(*alike)} == Counter(
            cells.values_list(*alike)
        )
        return dict(cells.filter(mode=mode).values_list("test__case", "state"))

    def progress(self, mode="pir", platform="cpu"):
        modes = progress(Filter(self.repository, Platform.objects.get(name=platform)))
        return next(each for each in modes if each.mode == mode)
