import pytest

from dashboard.runs import chores as runs
from dashboard.watch import chores
from dashboard.watch.models import Regression
from tests.support.watched import HELPER, KERNEL
from tests.support.world import FILE, collection, probed, result

BOOM = "fail: ValueError: boom"


def endings(regression):
    return dict(regression.cells.values_list("test__case", "ending"))


def test_tests_that_break_together_are_one_regression_until_all_pass_again(watched, maintainer):
    good = watched.commit(test_x=0.1)
    assert watched.measure() is None
    watched.commit()
    bad = watched.commit(test_x=BOOM, test_y=BOOM)
    regression = watched.measure()
    assert (regression.good_commit.sha, regression.bad_commit.sha) == (good, bad)
    assert "1 open regression" in maintainer.get("/").text
    test = regression.cells.first().test_id
    assert f"last migrated at <code>{good[:10]}" in maintainer.get(f"/tests/{test}/").text

    watched.commit(test_x=0.0, test_y="fail: another cause")
    assert (watched.measure(), endings(regression)) == (
        regression,
        {"test_x": "fixed", "test_y": ""},
    )
    watched.commit(test_y=0.0)
    assert watched.measure().closed_at
    (closed,) = maintainer.get("/api/v1/regressions?closed=true").json()["items"]
    assert (closed["is_fixed"], closed["tests"], closed["first_bad"]) == (True, 2, bad)

    watched.commit(test_x=BOOM)
    assert watched.measure() != regression


def test_one_error_at_each_tests_own_line_is_one_cause(watched, maintainer):
    watched.commit(test_x=f"{BOOM} (at test_a.py:3)", test_y=f"{BOOM} (at test_a.py:9)")
    regression = watched.measure()
    assert (regression.cause, regression.cells.count()) == ("ValueError: boom", 2)
    maintainer.post(f"/regressions/{regression.id}/triage/", {"status": "known", "owner": "ann"})
    assert maintainer.get("/blockers/").text.count("known, ann") == 2


def test_two_causes_are_two_regressions(watched, maintainer):
    watched.commit(test_x=BOOM, test_y="crash: SIGSEGV")
    watched.measure()
    found = maintainer.get("/regressions/?q=sigsegv+TEST_Y").context["rows"]
    assert (Regression.objects.count(), [row.regression.cause for row in found]) == (2, ["SIGSEGV"])


@pytest.mark.parametrize("fate, ending", [("skip", "silenced"), ("absent", "gone")])
def test_a_test_that_is_skipped_or_deleted_has_not_recovered(watched, maintainer, fate, ending):
    watched.commit(test_x=BOOM)
    watched.measure()
    watched.commit(test_x=fate)
    regression = watched.measure()
    assert (endings(regression), bool(regression.closed_at)) == ({"test_x": ending}, True)
    assert "recovered" not in maintainer.get(regression.get_absolute_url()).text
    back = watched.commit(test_x=BOOM)
    again = watched.measure()
    assert (again.closed_at, again.good_commit) == (None, regression.good_commit)
    assert again.bad_commit.sha == (back if fate == "skip" else regression.bad_commit.sha)


def test_a_deleted_file_and_a_force_push_close_it(watched):
    watched.commit(test_x=BOOM)
    first = watched.measure()
    watched.world.checkout.git("reset", "-q", "--hard", "HEAD^")
    watched.measure()
    watched.commit(test_x="fail: again")
    second = watched.measure()
    watched.commit({FILE: None})
    watched.measure()
    assert endings(first) == endings(second) == {"test_x": "gone"}
    assert Regression.objects.exclude(closed_at=None).count() == Regression.objects.count() == 2


def test_a_file_that_stops_importing_is_one_regression(watched):
    bad = watched.commit(imports=False)
    regression = watched.measure()
    assert (regression.is_import_error, regression.bad_commit.sha) == (True, bad)
    watched.commit(test_x=0.1)
    assert (watched.measure(), set(endings(regression).values())) == (regression, {""})
    watched.commit(imports=True)
    assert watched.measure().closed_at


def test_nothing_regresses_that_was_not_migrated_or_is_scratch_or_flaky(world):
    world.run(result("test_a", "fail"), result("test_b"), result("test_c"), result("test_d"))
    world.advance()
    world.run(result("test_b", "fail"), paddle="2.6.2")
    everything = collection("test_a", "test_b", "test_c", "test_d")
    forced, flaky = result("test_c", "fail", enabled=False), result("test_d", "fail", flaky=True)
    world.run(everything, result("test_a", "fail"), forced, flaky)
    chores.track_regressions()
    assert not Regression.objects.exists()


def test_it_waits_for_the_end_of_the_run(watched):
    watched.commit(test_x=BOOM)
    runs.follow_branch()
    watched.schedule.refresh_from_db()
    job = watched.schedule.last_run.jobs.get()
    watched.world.report(lease := watched.world.claim(job), *watched.events(job))
    chores.track_regressions()
    assert not Regression.objects.exists()
    watched.world.finish(lease)
    assert watched.measure().cause == "ValueError: boom"


@pytest.mark.parametrize("build, order", [("3.3.1", [4, 5, 2, 3, 6]), ("3.4.0", [4, 3, 5, 6, 2])])
def test_suspects_are_ranked_by_file_imports_and_the_operators_of_a_new_build(
    watched, build, order
):
    watched.commit()
    watched.commit({KERNEL: "softmax"})
    watched.commit({FILE: "# edited"})
    watched.commit(test_x=BOOM)
    watched.commit({"paddle/phi/kernels/cpu/relu_kernel.cc": "relu"})
    watched.world.offer(probed(paddle=build))
    watched.world.upgrade(build)
    suspects = watched.measure().suspects
    assert [each["pr"] for each in suspects] == order
    reasons = {each["pr"]: each["reasons"] for each in suspects}
    assert reasons[5] == [f"edits {HELPER}, which is imported"]
    assert reasons[3] == ([f"edits the operator softmax in {KERNEL}"] if build == "3.4.0" else [])
