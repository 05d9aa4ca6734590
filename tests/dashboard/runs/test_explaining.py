"""Explanations on the site. The tests play the worker's part."""

import runner
from dashboard.accounts.models import Role
from dashboard.pulls.explaining import explain_checks
from dashboard.runs import chores
from dashboard.runs.branch import moved_files
from dashboard.runs.explaining import starting
from dashboard.runs.models import Explanation, Job, Result, Run
from runner.explaining import records, wordings
from tests.runner.explaining.test_script import CALL
from tests.support.checks import finish
from tests.support.rounds import tick
from tests.support.world import FILE, result

TOO_FAR = {"passing_tolerance": runner.Tolerance(atol=1e-4, rtol=None)}


def explanation(**fields):
    softmax = {"operator": "pd_op.softmax", "diff": 6e-8, "line": "test/<img>.py:3"}
    place = {"file": FILE, "class": "TestA", "case": "test_x", "variant": "", "mode": "pir"}
    found = {
        "finding": "differs",
        "first": softmax,
        "main": softmax,
        "call": CALL,
        "before": "<img",
    }
    return records.Explanation.model_validate(place | {"against": "legacy"} | found | fields)


def answer(world, *events):
    lease = world.claim(Job.objects.get(status="queued"))
    for _ in range(2):
        world.report(lease, *events)
    world.finish(lease)


def test_one_click_names_the_operator_and_changes_no_result(world, maintainer, signed_in):
    failure = world.run(result(outcome="fail")).results.get()
    page, button = f"/tests/{failure.test_id}/", f"/results/{failure.id}/explain/"
    assert button in maintainer.get(page).text and "pirboard debug" in maintainer.get(page).text
    assert signed_in(Role.VIEWER).post(button).status_code == 403
    maintainer.post(button), maintainer.post(button)
    assert "Looking for the operator" in maintainer.get(page).text
    answer(world, explanation(note=wordings.ONLY_SOME()), result())
    assert world.states() == {"test_x": "broken"} and Result.objects.count() == 1
    stored = Explanation.objects.get()
    urls = [page, *(each.get_absolute_url() for each in (failure, stored, stored.job))]
    for url in urls:
        text = maintainer.get(url, headers={"Accept-Language": "zh-hans"}).text
        assert "pd_op.softmax" in text and "<img" not in text and "只重新运行了" in text
    assert maintainer.get(stored.job.run.get_absolute_url()).status_code == 200
    (listed,) = maintainer.get(f"/api/v1/results/{failure.id}/explanations").json()["items"]
    assert listed["main_operator"] == "pd_op.softmax"
    assert "OPERATOR = 'softmax'" in maintainer.get(listed["script"]).text
    world.advance({FILE: "edited = 1"})
    world.run(result(outcome="fail"))
    assert "pd_op.softmax" not in maintainer.get(page).text


def test_a_strangers_code_gets_no_script(world, maintainer):
    job = world.run(result(outcome="fail"))
    Run.objects.update(untrusted=True)
    starting.explain([Result.objects.get(job=job)], maintainer.user)
    answer(world, explanation())
    stored = Explanation.objects.get()
    assert stored.call is None
    assert maintainer.get(f"/explanations/{stored.id}/script/").status_code == 404


def test_a_file_that_no_longer_imports_is_reported_and_not_tried_again(world, maintainer):
    failure = world.run(result(outcome="fail")).results.get()
    job = starting.explain([failure], maintainer.user).jobs.get()
    world.finish(world.claim(job), "refused", "It does not import.")
    assert "It does not import." in maintainer.get(failure.get_absolute_url()).text
    assert not Job.objects.open().exists()


def test_only_a_new_enabled_failure_on_tolerance_is_explained_unasked_and_once(world):
    cases = ["test_x", "test_wrong", "test_forced"]
    world.run(*map(result, cases), result("test_old", "fail", **TOO_FAR))
    world.advance({FILE: "edited = 1"})
    forced = result("test_forced", "fail", enabled=False, **TOO_FAR)
    near = [result(case, "fail", **TOO_FAR) for case in ("test_x", "test_old")]
    world.run(*near, result("test_wrong", "fail"), forced)
    chores.explain_new_failures()
    spec = Job.objects.get(status="queued").job_spec()
    assert (spec.explain, [each.case for each in spec.selectors]) == (True, ["test_x"])
    answer(world, explanation())
    chores.explain_new_failures()
    assert not Job.objects.open().exists()


def test_so_is_a_checks_new_failure(world, github):
    github.push(1, {FILE: "edited = 1"})
    check = finish(world, tick(poll=True), [result()], [result(outcome="fail", **TOO_FAR)])
    explain_checks()
    job = Job.objects.get(status="queued")
    assert (job.spec["explain"], job.run.commit.sha) == (True, check.head.sha)


def test_an_explanation_follows_its_test_when_two_files_are_merged(world, maintainer):
    failure = world.run(result(outcome="fail")).results.get()
    starting.explain([failure], maintainer.user)
    answer(world, explanation())
    moved = world.repository.files_named(["test/moved.py"])["test/moved.py"]
    twin = moved.tests.create(class_name="TestA", case="test_x")
    moved_files.merge(failure.test.file, moved)
    assert Explanation.objects.get().test == twin
