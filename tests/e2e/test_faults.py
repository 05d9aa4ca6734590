"""Each fault strikes a job in mid-run, with real Paddle, Redis and PostgreSQL."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from runner.worker import broker
from runner.worker.protocol import WAKE, job_queue
from tests.e2e.deployment import WORKERS, Deployment, api_client
from tests.e2e.gated import WHOLE, Gated
from tests.support.system import alive, eventually

SHORT_LEASE = {"PIRBOARD_LEASE_SECONDS": "7"}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("fleet"), **SHORT_LEASE) as deployment:
        yield deployment


@pytest.fixture
def gated(fleet):
    gated = Gated(fleet)
    yield gated
    gated.gate.touch()
    for name in fleet.processes:
        print(f"== {name}", fleet.log(name)[-3000:], sep="\n")


def test_a_message_delivered_twice_runs_the_job_once(fleet, gated):
    ((key,),) = fleet.rows("SELECT key FROM runs_environment")
    app = broker.create_app(fleet.pirboard.env["BROKER_URL"])
    gated.halfway()
    for words in (key, key, "no such environment"):
        app.send_task(WAKE, [words], queue=job_queue(key))
    eventually(lambda: not broker.declare(app, job_queue(key)))
    assert len(gated.processes()) == 1
    gated.completes()


@pytest.mark.parametrize("part", ["web", "scheduler", "postgres"])
def test_a_job_outlives_a_part_of_the_site(fleet, gated, part):
    gated.halfway()
    fleet.kill(part)
    gated.gate.touch()
    eventually(lambda: not gated.processes())
    fleet.start(part)
    gated.completes()


def test_jobs_outlive_a_redis_that_comes_back_empty(fleet, gated):
    gated.halfway()
    fleet.kill("redis")
    unannounced = Gated(fleet)
    assert "broker is not answering" in fleet.api.get(f"{fleet.address}/health/").text
    fleet.start("redis")
    unannounced.completes()
    gated.completes()


def test_a_worker_that_comes_back_after_its_lease_is_not_heard(fleet, gated):
    first = gated.halfway()
    worker, old = psutil.Process(fleet.processes[first].pid), gated.processes()
    worker.suspend()
    try:
        assert gated.halfway(attempt=2) != first
    finally:
        worker.resume()
    eventually(lambda: not alive(old))
    gated.completes()
    assert gated.job["worker"] != first


def test_cancelling_leaves_no_process(fleet, gated):
    gated.halfway()
    fleet.api.post(f"/runs/{gated.run}/cancel").raise_for_status()
    assert (gated.ended(), gated.results()) == ("cancelled", WHOLE[:1])


def test_a_job_that_kills_every_worker_is_lost_and_can_be_run_again(fleet, gated):
    for attempt in (1, 2, 3):
        worker, testing = gated.halfway(attempt), gated.processes()
        fleet.kill(worker)
        eventually(lambda testing=testing: not alive(testing))
        fleet.start(worker, wait=False)
    assert (gated.ended(), gated.job["attempt"], gated.results()) == ("lost", 3, WHOLE[:1])
    again = {"tests": [f"test/test_{gated.name}.py"], "modes": ["pir"]}
    gated.run = fleet.api.post("/runs", json=again).json()["id"]
    gated.completes()


def test_a_full_disk_blames_no_test_and_its_worker_stands_aside(fleet):
    for name in WORKERS:
        fleet.processes[name].terminate()
        assert fleet.processes[name].wait() == 0
    fill = fleet.start_on_small_disk("cpu")
    gated = Gated(fleet)
    gated.halfway()
    fleet.start("second", wait=False)
    fill()
    gated.gate.touch()
    eventually(lambda: "disk is full" in fleet.log("cpu"))
    gated.completes()
    assert gated.job["worker"] == "second"
    eventually(lambda: "MB of disk is free" in fleet.api.get("/workers").text)


def test_the_embedded_default_goes_on_after_a_kill(pirboard, checkout, tmp_path):
    (tmp_path / "shared").mkdir()
    pirboard.env |= SHORT_LEASE | {"PIRBOARD_SHARE": str(tmp_path / "shared")}
    checkout.commit()

    def rows(query):
        with closing(sqlite3.connect(Path(pirboard.env["PIRBOARD_HOME"]) / "pirboard.db")) as db:
            return db.execute(query).fetchall()

    up = ["up", "--repo", checkout.folder, "--port=0", "--jobs=1"]
    with pirboard.started(*up) as first:
        api = api_client(first.address, first.link)
        gated = Gated(
            SimpleNamespace(checkout=checkout, shared=tmp_path / "shared", api=api, rows=rows)
        )
        gated.halfway()
        everything = first.descendants()
        for process in psutil.Process(first.process.pid).children():
            os.killpg(process.pid, signal.SIGKILL)
        first.process.kill()
        eventually(lambda: not alive(everything))
    with pirboard.started(*up):
        gated.completes()
    assert gated.job["attempt"] == 2


def test_up_restarts_its_worker_and_its_scheduler_with_back_off(pirboard, checkout):
    checkout.commit({"test/test_a.py": ""})
    with pirboard.started("up", "--repo", checkout.folder, "--port=0", "--jobs=1") as up:
        api = api_client(up.address, up.link)

        def child(word):
            for each in psutil.process_iter(["ppid", "cmdline"], ad_value=[]):  # [] for a zombie
                if each.info["ppid"] == up.process.pid and word in each.info["cmdline"]:
                    return each
            return None

        child("worker").kill()
        for pause in (1, 2):
            eventually(lambda: child("scheduler")).kill()
            up.printed(rf"(The scheduler stopped with status -9. Restarting in {pause} s)")
        api.post("/registered", json={"patterns": ["test"]}).raise_for_status()
        api.post("/schedules", json={"platform": "cpu", "trigger": "commit"}).raise_for_status()
        eventually(
            lambda: [run["status"] for run in api.get("/runs").json()["items"]] == ["finished"]
        )
        everything = up.descendants()
        assert up.interrupt() == 0
    eventually(lambda: not alive(everything))
