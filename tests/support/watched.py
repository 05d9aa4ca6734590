"""A branch whose helper file says how its tests fare, and a played worker that obeys it."""

import json

from dashboard.runs import chores as runs
from dashboard.runs.models import Job, Platform
from dashboard.watch import chores
from tests.support.records import measured
from tests.support.world import collection, result

HELPER = "test/unit/helper.py"
CASES = ("test_x", "test_y")
KERNEL = "paddle/phi/kernels/cpu/softmax_kernel.cc"


class Watched:
    """A case's fate is a diff, "fail: CAUSE", another outcome, or a list to take in turn."""

    def __init__(self, world):
        self.world, self.repository = world, world.repository
        self.fates, self.prs, self.by_build = {}, 0, {}
        self.commit()
        fields = {"platform": Platform.objects.get(), "tests": [], "modes": ["pir"]}
        self.schedule = self.repository.schedules.create(trigger="commit", **fields)
        self.settle()

    def commit(self, files=None, title="Change", **fates):
        self.prs += 1
        edit = {HELPER: json.dumps(self.fates | fates)} if fates or self.prs == 1 else {}
        self.fates |= fates
        other = {"test/other.py": f"# {self.prs}"}
        return self.world.checkout.commit(other | edit | (files or {}), f"{title} (#{self.prs})")

    def commits(self, count):
        return [self.commit() for _ in range(count)]

    def events(self, job):
        fates = json.loads(self.repository.git.call("show", f"{job.run.commit.sha}:{HELPER}"))
        fates |= self.by_build.get(job.run.environment.paddle, {})
        if fates.get("imports") is False:
            return [collection(status="import_error", cause="SyntaxError")]
        there = [case for case in CASES if fates.get(case) != "absent"]
        spec = job.job_spec()
        asked = [each.case for each in spec.selectors] or (there if spec.modes else [])
        results = [outcome(case, fates.get(case, 0.0), job) for case in asked if case in there]
        return [collection(*there, depends_on=[HELPER]), *results]

    def work(self):
        jobs = list(Job.objects.filter(status="queued"))
        for job in jobs:
            lease = self.world.claim(job)
            self.world.report(lease, *self.events(job))
            self.world.finish(lease)
        return bool(jobs)

    def measure(self):
        """The schedule's run at the tip, and the regressions that follow from it."""
        runs.follow_branch()
        self.work()
        chores.track_regressions()
        self.repository.refresh_from_db()
        return self.repository.regressions.first()

    def settle(self):
        """Go on until no bisection is left. Returns the newest."""
        self.measure()
        while chores.advance_bisections() or self.work():
            pass
        chores.track_regressions()
        chores.advance_bisections()
        return self.repository.bisections.first()


def outcome(case, fate, job):
    fate = fate[job.id % len(fate)] if isinstance(fate, list) else fate
    if isinstance(fate, float):
        return measured(case, fate, atol=1, operators={"softmax_grad": True})
    name, _, cause = fate.partition(": ")
    return result(case, name, cause=cause or None)
