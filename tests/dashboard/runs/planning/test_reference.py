from dashboard.accounts.models import Role
from dashboard.runs import chores
from dashboard.runs.jobs import workers
from dashboard.runs.models import Environment, Platform, Run, Schedule
from dashboard.runs.planning import reference
from tests.support.records import measured
from tests.support.world import FILE, collection, presence, probed, result


def build(version):
    return Environment.objects.record(probed(paddle=version))


def reference_version():
    return Platform.objects.get().reference_version


def test_a_run_with_another_build_moves_no_figure(world, maintainer):
    world.run(measured(diff=1e-9), result(mode="legacy"))
    before = maintainer.get("/api/v1/overview").json()
    other = collection("test_x", "test_new"), measured(diff=1.0)
    run = world.run(*other, paddle="2.6.2").run
    assert (run.scratch, world.states()) == ("build", {"test_x": "migrated"})
    assert world.states("legacy") == {"test_x": "migrated"}
    assert run.jobs.get().results.get().test.call_sites.get().max_abs_diff == 1e-9
    after = maintainer.get("/api/v1/overview").json()
    assert [mode["counts"] for mode in after["modes"]] == [m["counts"] for m in before["modes"]]
    assert "This run is scratch" in maintainer.get(run.get_absolute_url()).text
    compared = maintainer.get(f"/compare/?first=platform:cpu&second=run:{run.id}")
    assert [row[3] for row in compared.context["rows"] if row[1] == "broke"] == ["build-specific"]


def test_the_same_build_at_another_path_counts_and_so_does_a_commits_own_wheel(world):
    world.run(result())
    tip, installed = world.repository.tip, build("3.3.1")
    elsewhere = Environment.objects.record(probed().model_copy(update={"interpreter": "/other"}))
    assert reference.counts(elsewhere, tip)
    assert reference.counts(installed.with_wheel(tip.sha), tip)
    assert not reference.counts(installed.with_wheel("f" * 40), tip)


def test_a_pinned_build_counts_from_then_on_and_outlasts_up(world, maintainer, signed_in):
    world.run(result("test_x"), result("test_y"))
    url = f"/builds/{build('3.4.0').id}/pin/"
    assert signed_in(Role.VIEWER).post(url).status_code == 403
    maintainer.post(url)
    reference.adopt(build("3.3.1"))
    world.run(collection("test_x", "test_y"), result(outcome="fail"), paddle="3.4.0")
    assert world.states() == {"test_x": "broken", "test_y": "migrated"}
    assert "Measured with Paddle 3.3.1, 3.4.0" in maintainer.get("/").text
    assert "reference, pinned" in maintainer.get("/workers/").text
    maintainer.post(url, {"unpin": ""})
    reference.adopt(build("3.3.1"))
    assert reference_version() == "3.3.1"


def test_a_schedule_keeps_to_the_reference_while_a_worker_has_it(world, maintainer):
    world.run(result())
    world.offer(probed(paddle="3.4.0"))
    fields = {"platform": Platform.objects.get(), "tests": [], "modes": ["pir"]}
    world.repository.schedules.create(trigger="commit", **fields)
    world.checkout.commit({FILE: "# edited"})
    chores.follow_branch()
    assert {run.environment.paddle for run in Run.objects.all()} == {"3.3.1"}

    maintainer.post(url := f"/builds/{build('3.3.1').id}/pin/")
    workers.hear(world.worker, presence(probed(paddle="3.4.0")))
    world.checkout.commit()
    chores.follow_branch()
    assert "pinned as the reference" in Schedule.objects.get().problem

    maintainer.post(url, {"unpin": ""})
    chores.follow_branch()
    assert (reference_version(), Schedule.objects.get().last_run.scratch) == ("3.4.0", "")
