import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from dashboard.catalog.models import Repository
from dashboard.runs.jobs import leases, waking
from dashboard.runs.jobs.dispatch import MAX_SETBACKS
from dashboard.runs.models import Job, Result, Run
from runner import SetupError
from runner.worker import broker
from tests.support.world import World, collection, new_claim, result

LONG_AGO = timezone.now() - timedelta(hours=1)


@pytest.fixture
def committing(transactional_db, checkout, settings, tmp_path):
    """A world whose transactions really commit, with an empty broker."""
    settings.BROKER_URL = broker.embedded_url(tmp_path / "broker.db")
    return World(checkout)


def expire(job):
    Job.objects.filter(id=job.id).update(lease_ends_at=LONG_AGO)
    leases.sweep()
    job.refresh_from_db()


def at_once(action, times=4):
    barrier = Barrier(times)

    def act(_):
        with closing(connection):
            barrier.wait()
            return action()

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(act, range(times)))


def messages(job):
    return broker.declare(waking.app(), job.run.environment.queue)


def test_one_of_many_claims_wins(committing):
    committing.queue()
    assert (
        len(list(filter(None, at_once(lambda: leases.claim(new_claim(), committing.worker))))) == 1
    )


def test_equal_requests_at_once_start_one_run(committing):
    jobs = at_once(committing.queue)
    assert len(set(jobs)) == Run.objects.count() == messages(jobs[0]) == 1


def test_the_same_work_can_run_again_once_it_is_over(world):
    assert world.run(result()).run != world.queue().run


def test_an_expired_lease_is_taken_over_and_its_holder_ignored(world):
    job = world.queue()
    old = world.claim(job)
    world.report(old, collection("test_x", "test_y"), result())
    expire(job)
    new = world.claim(job)
    assert not world.report(old, result("test_y", "fail"))
    world.finish(old)
    assert world.report(new, collection("test_x", "test_y"), result(), result("test_y"))
    world.finish(new)
    assert list(Result.objects.values_list("outcome", flat=True)) == ["pass", "pass"]
    assert Run.objects.get().finished_at


def test_a_report_renews_the_lease(world):
    job = world.queue()
    lease = world.claim(job)
    Job.objects.update(lease_ends_at=LONG_AGO)
    world.report(lease)
    leases.sweep()
    assert Job.objects.get().status == "running"


def test_a_job_that_keeps_losing_its_worker_is_lost_and_blames_no_test(world):
    job = world.queue()
    statuses = []
    for _ in range(MAX_SETBACKS):
        world.report(world.claim(job), collection("test_x"))
        expire(job)
        statuses.append(job.status)
    assert statuses == ["queued", "queued", "lost"]
    assert world.states() == {"test_x": "not_run"}
    assert Run.objects.get().finished_at


def test_failures_count_against_a_job_but_a_clean_stop_does_not(world):
    job = world.queue()
    for status in ["released"] * 5 + ["failed"] * MAX_SETBACKS:
        world.finish(world.claim(job), status, "disk\0 full")
    assert Job.objects.values_list("status", "error").get() == ("lost", "disk full")


def test_cancelling_reaches_the_worker_through_its_next_report(world):
    job = world.queue()
    lease = world.claim(job)
    leases.cancel(job.run)
    assert not world.report(lease, collection("test_x"), result())
    world.finish(lease)
    assert Job.objects.get().status == "cancelled"
    assert not Result.objects.exists()


def test_the_jobs_of_a_killed_command_are_lost_not_sent_to_workers(world):
    job = world.queue(origin=Run.Origin.COMMAND)
    leases.sweep()
    assert Job.objects.get().status == "queued"
    Run.objects.update(seen_at=LONG_AGO)
    expire(job)
    assert job.status == "lost"


def test_a_slot_is_woken_again_only_if_its_message_is_gone(committing, settings, tmp_path):
    job = committing.queue()
    waking.wake_idle()
    assert messages(job) == 1
    settings.BROKER_URL = broker.embedded_url(tmp_path / "empty.db")
    assert messages(job) == 0
    waking.wake_idle()
    assert messages(job) == 1


def test_a_run_starts_while_the_broker_is_down(committing, settings):
    working = settings.BROKER_URL
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        settings.BROKER_URL = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        job = committing.queue()
    settings.BROKER_URL = working
    waking.wake_idle()
    assert messages(job) == 1


def test_a_claim_whose_answer_was_lost_gets_the_same_job_again(world):
    world.queue(), world.queue(file="test/unit/helper.py")
    claim = new_claim()
    assert leases.claim(claim, world.worker) == leases.claim(claim, world.worker)
    assert Job.objects.filter(status="running").count() == 1


def test_pruning_keeps_waiting_messages(committing, settings):
    job = committing.queue()
    broker.prune(settings.BROKER_URL)
    assert messages(job) == 1


def test_a_retry_that_fails_to_import_does_not_undo_the_first_try(world):
    job = world.queue()
    world.report(world.claim(job), collection("test_x"), result())
    expire(job)
    with pytest.raises(SetupError, match="earlier try"):
        world.report(world.claim(job), collection(status="import_error"))
    assert world.states() == {"test_x": "migrated"}


def test_a_commit_that_is_learnt_late_does_not_unseat_a_tip_that_has_moved(world):
    skipped = world.checkout.commit()
    world.advance()
    before = Repository.objects.select_related("tip").get()
    world.advance()
    assert before.commit_at(skipped).on_branch and Repository.objects.get().tip.on_branch
