"""A pull request that changes only Paddle's Python is tested without a wheel."""

from dashboard.runs.jobs import leases
from runner.worker.protocol import Assignment
from runner.worker.wordings import DOES_NOT_APPLY
from tests.dashboard.pulls.test_findings import PASS
from tests.support.checks import finish, report
from tests.support.rounds import tick
from tests.support.world import FILE

SOURCE = "python/paddle/jit/api.py"


def started(github, files):
    github.push(1, {FILE: "x = 1", **files})
    return tick(poll=True)


def test_the_head_runs_with_the_change_and_the_check_says_so(world, posting, maintainer):
    check = started(posting, {SOURCE: "y = '改'"})
    sent = leases.assignment(check.head_run.jobs.get().id).model_dump_json()
    (file,) = Assignment.model_validate_json(sent).python_change
    assert (file.path, file.before, file.after) == ("paddle/jit/api.py", None, "y = '改'".encode())
    assert not leases.assignment(check.base_run.jobs.get().id).python_change
    assert finish(world, check, [PASS], [PASS]).verdict == "success"
    assert "was laid over a copy of Paddle 3.3.1" in maintainer.get(check.get_absolute_url()).text


def test_a_change_that_a_worker_cannot_lay_stays_untested(world, posting):
    check = started(posting, {SOURCE: "y = 1"})
    report(world, check.base_run, [PASS])
    lease = world.claim(check.head_run.jobs.get())
    world.finish(lease, "refused", DOES_NOT_APPLY(path="paddle/jit/api.py"))
    tick()
    check = finish(world, tick(), [PASS], [PASS])
    assert (check.verdict, check.sentence) == ("incomplete", "Source changes were not tested.")
    assert "does not apply cleanly" in check.source_note


def test_nothing_is_laid_if_part_of_the_change_is_compiled(world, posting):
    check = started(posting, {SOURCE: "y = 1", "paddle/a.cc": "int a;"})
    assert finish(world, check, [PASS], [PASS]).verdict == "incomplete"
    assert check.source_note == "Only a build can test the change to paddle/a.cc."
