"""Which job goes where, and what the pages say of one that waits."""

from datetime import timedelta
from threading import Event

import pytest
from django.utils import timezone

from dashboard.accounts.models import Action
from dashboard.progress.activity.fleet import waiting
from dashboard.pulls.checks import is_whole
from dashboard.runs.jobs import leases, workers
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.jobs.local import LocalDashboard
from dashboard.runs.models import Environment, Job, Run, Worker
from dashboard.runs.planning import starting
from dashboard.runs.results.storing import store
from runner import MODES, JobSpec, Part, SetupError
from runner.worker.executor import Executor
from runner.worker.interpreter import Interpreter
from runner.worker.protocol import Card
from runner.worker.slots import Slot
from tests.support.world import World, collection, joined, new_claim, presence, probed

FILES = [f"test/test_{number}.py" for number in range(4)]
NO_CINN = {"cinn": "It was built without CINN."}


@pytest.fixture
def start(world):
    world.advance(dict.fromkeys(FILES, ""))

    def start(files=FILES[:1], origin="site", mode="pir", rev="main", user=None, **environment):
        specs = [JobSpec(file=file, modes=[MODES[mode]]) for file in files]
        commit, where = (
            world.repository.commit_at(rev),
            Environment.objects.record(probed(**environment)),
        )
        return starting.start_run(commit, where, specs, title="Run", origin=origin, user=user)

    return start


def taken(worker, slot=0):
    assignment = leases.claim(new_claim(slot), worker)
    return assignment and Job.objects.get(id=assignment.lease.job).run


def test_people_go_before_checks_and_checks_before_schedules(world, start):
    runs = [
        start([file], origin)
        for file, origin in zip(FILES, ["scheduler", "check", "site"], strict=False)
    ]
    assert [line.run for line in waiting()] == runs[::-1]
    assert waiting()[-1].why == "2 more urgent jobs go first."
    assert [taken(world.worker) for _ in runs] == runs[::-1]


def test_a_small_run_need_not_wait_for_a_big_one(world, start):
    big, small = start(FILES[:3]), start(FILES[3:])
    assert [taken(world.worker) for _ in FILES] == [big, small, big, big]


def test_asking_for_what_is_scheduled_moves_it_up(world, start):
    scheduled = start(origin="scheduler")
    start(FILES[1:], "check")
    assert start() == scheduled == taken(world.worker)


def test_a_slot_takes_only_jobs_of_its_own_environments(world, start):
    mixed = presence(probed(), probed("A100"))
    mixed.slots = [presence(probed(name)).slots[0] for name in ("cpu", "A100")]
    workers.hear(world.worker, mixed)
    on_card, _ = start(platform="A100"), start(origin="command")
    assert [taken(world.worker, slot) for slot in (0, 2, 1)] == [None, None, on_card]


def test_a_job_goes_only_where_its_mode_can_run(world, start):
    lame = joined("lame", probed(unavailable=NO_CINN))
    cinn, pir = start(mode="cinn"), start(mode="pir")
    assert [taken(lame), taken(lame), taken(world.worker)] == [pir, None, cinn]


def test_where_no_worker_can_run_a_mode_its_job_still_ends(world, start):
    world.offer(probed(unavailable=NO_CINN))
    assert start(mode="cinn") == taken(world.worker)


def test_a_rerun_picks_the_build_that_can_run_its_mode(world):
    world.offer(probed(paddle="newer", unavailable=NO_CINN))
    platform = Environment.objects.first().platform
    assert [best_environment(platform, [mode]).paddle for mode in ("pir", "cinn")] == [
        "newer",
        "3.3.1",
    ]


def test_a_pull_requests_code_runs_only_in_a_sandbox(world, start, maintainer):
    bare = joined("bare", probed(sandboxed=False))
    sha = world.checkout.git("commit-tree", "-p", "main", "-m", "A stranger's", "main^{tree}")
    world.checkout.git("update-ref", "refs/pull/1/head", sha)
    with pytest.raises(SetupError, match="only in a sandbox"):
        start(rev=sha, sandboxed=False)
    run = start(rev=sha, user=maintainer.user)
    assert Action.objects.first().verb == f"approved {sha[:10]} and started"
    assert (taken(bare), taken(world.worker)) == (None, run)
    own = start(sandboxed=False)
    Run.objects.filter(id=own.id).update(untrusted=True)
    assert (taken(bare), waiting()[0].why) == (
        None,
        "bare has no sandbox, which this commit needs.",
    )


def test_a_last_try_does_not_share_a_worker_with_another_suspect(world, start):
    start(FILES[:2]).jobs.update(setbacks=2)
    fresh = start(FILES[2:3], "scheduler")
    assert [taken(world.worker) for _ in range(3)][1:] == [fresh, None]
    assert taken(joined("other", probed()))


def test_the_pages_say_why_a_job_waits(world, start, maintainer):
    run = start(FILES)

    def says(words):
        return all(
            words in maintainer.get(page).text for page in ("/workers/", run.get_absolute_url())
        )

    assert says("about to take it")
    Job.objects.update(queued_at=timezone.now() - timedelta(minutes=5))
    assert says("may not be reaching the broker")
    taken(world.worker, 0), taken(world.worker, 1)
    assert says("All 2 slots that fit are busy.")
    workers.hear(world.worker, presence(probed(), problem="The <disk> is full."))
    assert says("tester takes no jobs. The &lt;disk&gt; is full.")
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    assert says("No worker is online with Paddle 3.3.1 on cpu")


def test_cards_and_waits_are_shown(world, start, maintainer):
    shared = presence(probed(), slots=1)
    shared.slots[0].card, shared.slots[0].cap_mb = (
        Card(index=3, name="A100", memory_mb=40960),
        19880,
    )
    workers.hear(world.worker, shared)
    start().jobs.update(queued_at=timezone.now() - timedelta(minutes=7))
    taken(world.worker)
    page = maintainer.get("/workers/").text
    assert all(words in page for words in ["GPU 3: A100, 19,880 of 40,960 MB", "7 min", FILES[0]])
    (slot,) = maintainer.get("/api/v1/workers").json()["items"][0]["slots"]
    assert (slot["card"]["index"], slot["job"]) == (3, Job.objects.get().id)


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_WAITING"])
def test_too_much_work_is_refused(start, monkeypatch, limit):
    monkeypatch.setattr(starting, limit, 3)
    with pytest.raises(SetupError, match="(?i)at most 3"):
        start(FILES)
    assert not Run.objects.exists()


def test_a_job_does_not_go_back_to_the_worker_that_failed_it(world, start):
    run, other = start(), joined("other", probed())
    world.finish(leases.claim(new_claim(), world.worker).lease, "failed", "No Paddle.")
    assert (taken(world.worker), taken(other)) == (None, run)


def test_a_host_on_which_job_after_job_fails_stands_aside(transactional_db, checkout):
    world = World(checkout)
    world.advance(dict.fromkeys(FILES, ""))
    specs = [JobSpec(file=file, modes=[]) for file in FILES]
    run = starting.start_run(
        world.repository.tip, Environment.objects.get(), specs, title="", origin="command"
    )
    executor = Executor(LocalDashboard(run), Event())
    gone = Interpreter(probed(sandboxed=False).model_copy(update={"interpreter": "/gone"}), [])
    executor.drain(Slot(0, interpreters={run.environment.key: gone}))
    assert list(run.jobs.values_list("status", flat=True)) == ["lost"] * 3 + ["queued"]
    assert "Its last jobs all failed: Cannot start /gone" in executor.problem()


def took(run, seconds):
    now = timezone.now()
    for job, each in zip(run.jobs.all(), seconds, strict=True):
        store(job, [collection("test_x", expected=1)])
        ended = {"started_at": now - timedelta(seconds=each), "finished_at": now}
        Job.objects.filter(id=job.id).update(status="done", **ended)
    leases.settle(Run.objects.all())


def parts(run):
    return [(FILES.index(job.path), *dict(job.job_spec().part).values()) for job in run.jobs.all()]


def test_the_longest_go_first_and_a_slow_file_is_split_among_the_slots(world, start):
    took(start(FILES[:3]), [1, 8, 200])
    run = start(FILES)  # the last has no record
    assert parts(run) == [(2, 0, 2), (2, 1, 2), (3, 0, 1), (1, 0, 1), (0, 0, 1)]
    assert leases.claim(new_claim(), world.worker).spec.part == Part(index=0, count=2)
    took(run, [1, 1, 1, 5, 2])
    assert parts(start(FILES[:3])) == [(1, 0, 1), (0, 0, 1), (2, 0, 1)]


def test_a_check_has_one_job_for_each_file_and_takes_no_part_for_its_baseline(world, start):
    took(start(FILES[:2]), [1, 200])
    assert parts(start(FILES[:2], "check")) == [(1, 0, 1), (0, 0, 1)]
    usual = JobSpec(file="", modes=[MODES["pir"]])
    specs = [job.job_spec() for job in start(FILES[1:3]).jobs.all()]
    assert [spec.file for spec in specs if is_whole(spec, usual)] == [FILES[2]]
