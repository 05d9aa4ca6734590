from datetime import UTC, datetime, time, timedelta

import pytest
from django.utils import timezone

from dashboard.runs import chores
from dashboard.runs.jobs import leases, workers
from dashboard.runs.models import Platform, Run, Schedule
from runner.worker.protocol import Presence
from tests.support.world import FILE, collection, new_claim, presence, probed, result


@pytest.fixture
def add(world, maintainer):
    def add(trigger, **fields):
        form = {
            "trigger": trigger,
            "at": "2:30",
            "platform": Platform.objects.get().id,
            "modes": "pir",
        }
        return maintainer.post("/schedules/", form | fields)

    return add


def started():
    chores.follow_branch()
    return Run.objects.count()


@pytest.mark.parametrize("hour, day", [(2, 1), (3, 2)])
def test_the_next_night_is_the_first_after_the_last_one(hour, day):
    schedule = Schedule(
        trigger="nightly", at=time(2, 30), fired_at=datetime(2027, 1, 1, hour, tzinfo=UTC)
    )
    assert schedule.next_at == datetime(2027, 1, day, 2, 30, tzinfo=UTC)


def test_missed_nights_give_one_run_and_a_double_click_one_schedule(add):
    add("nightly"), add("nightly")
    assert started() == 0
    Schedule.objects.update(created_at=timezone.now() - timedelta(days=3))
    assert started() == 1
    leases.cancel(Run.objects.get())
    assert (started(), Schedule.objects.count()) == (1, 1)
    assert (Run.objects.get().priority, Run.objects.get().modes) == (
        Run.Priority.SCHEDULED,
        ["pir"],
    )


def test_commits_that_arrive_during_a_run_share_the_next(world, add, maintainer):
    add("commit")
    assert started() == started() == 1
    world.checkout.commit()
    newest = world.checkout.commit()
    assert started() == 1
    assert "is still under way" in maintainer.get("/schedules/").text
    leases.cancel(Run.objects.get())
    assert (started(), Run.objects.first().commit.sha) == (2, newest)
    assert Schedule.objects.get().problem == ""


def test_it_waits_for_a_worker_and_says_so(world, add):
    add("commit")
    workers.hear(world.worker, Presence())
    assert (started(), "No worker" in Schedule.objects.get().problem) == (0, True)
    world.offer(probed())
    assert started() == 1


def test_it_can_be_paused_resumed_and_removed(add, maintainer):
    add("commit", tests=f"./{FILE}")
    url = f"/schedules/{Schedule.objects.get().id}/"
    maintainer.post(url, {"action": "pause"})
    assert started() == 0
    maintainer.post(url, {"action": "resume"})
    assert started() == 1
    maintainer.post(url, {"action": "remove"})
    assert (Schedule.objects.count(), Run.objects.count()) == (0, 1)


def test_a_wrong_name_is_refused_when_it_is_typed(add):
    assert "names no test file" in add("nightly", tests="test/nope").text
    assert not Schedule.objects.exists()


def test_a_run_whose_environment_is_gone_is_replaced(world, add):
    add("commit")
    started()
    workers.hear(world.worker, presence(probed(paddle="newer")))
    world.checkout.commit()
    started()
    new, old = Run.objects.all()
    assert (new.environment.paddle, new.finished_at, bool(old.cancelled_at)) == (
        "newer",
        None,
        True,
    )


def test_it_can_follow_the_commits_that_have_a_wheel(world, add, tmp_path):
    Platform.objects.update(wheel_template=f"{tmp_path}/{{sha}}.whl")
    built = world.checkout.commit()
    (tmp_path / f"{built}.whl").touch()
    world.checkout.commit()
    add("commit", follows_builds="on")
    assert started() == 1
    assignment = leases.claim(new_claim(), world.worker)
    assert (Run.objects.get().commit.sha, assignment.wheel.commit) == (built, built)
    assert assignment.wheel.source == f"{tmp_path}/{built}.whl"
    world.report(assignment.lease, collection("test_x"), result())
    world.finish(assignment.lease)
    assert (started(), world.states()) == (1, {"test_x": "migrated"})


def scheduled_files():
    return sorted(job.path for job in Schedule.objects.get().last_run.jobs.all())


def test_it_follows_moves_runs_the_rest_and_warns_on_the_overview(world, add, maintainer):
    texts = {name: f"# {name}\n" * 9 for name in ("test_b.py", "test_c.py", "old/test_d.py")}
    world.advance({f"test/{name}": text for name, text in texts.items()})
    add("commit", tests="test/test_b.py::TestB\ntest/test_c.py\ntest/old")
    moved = {"test/test_new.py": texts["test_b.py"], "test/new/test_d.py": texts["old/test_d.py"]}
    world.checkout.commit({f"test/{name}": None for name in texts} | moved)
    started()
    assert Schedule.objects.get().tests == ["test/test_new.py::TestB", "test/test_c.py", "test/new"]
    assert scheduled_files() == sorted(moved)
    assert "no longer names a test: test/test_c.py." in maintainer.get("/").text

    leases.cancel(Run.objects.get())
    world.checkout.commit(dict.fromkeys(moved))
    started()
    assert "cannot run. None of its names" in maintainer.get("/").text


def test_a_wheel_from_before_a_move_runs_the_file_by_its_old_name(world, add, tmp_path):
    Platform.objects.update(wheel_template=f"{tmp_path}/{{sha}}.whl")
    (tmp_path / f"{world.advance({FILE: '# a'})}.whl").touch()
    world.advance({FILE: None, "test/test_a.py": "# a"})
    add("commit", follows_builds="on", tests="test/test_a.py")
    started()
    assert (scheduled_files(), Schedule.objects.get().warning) == ([FILE], "")


def test_only_a_nightly_schedule_needs_a_time_and_an_edit_starts_none_early(add, maintainer):
    assert "needs a time" in add("nightly", at="").text
    add("commit", at="")
    assert started() == 1
    leases.cancel(Run.objects.get())
    Schedule.objects.update(fired_at=timezone.now() - timedelta(days=2))
    url = f"/schedules/{Schedule.objects.get().id}/edit/"
    assert maintainer.get(url).context["form"]["trigger"].value() == "commit"
    form = {"trigger": "nightly", "at": "4:00", "platform": Platform.objects.get().id}
    maintainer.post(url, form | {"modes": "pt"})
    assert (started(), Schedule.objects.get().at) == (1, time(4))
    maintainer.post(url, form | {"modes": "pt", "trigger": "commit"})
    assert (started(), Run.objects.first().modes) == (2, ["pt"])
