"""`pirboard run` on a full disk, suspended, and with a very long name."""

import json
import signal
import time
from contextlib import suppress

import psutil
import pytest

from runner.long_names import shortened
from tests.support.system import eventually, named, need

FILE = "test/test_gated.py"
GATED = """
import subprocess, unittest

class TestGated(unittest.TestCase):
    def test_1_before(self):
        pass

    def test_2_waits(self):
        wait = "until [ -e '{gate}' ]; do sleep 0.2; done"
        subprocess.run(["{gate}", "-c", wait], executable="sh", check=True)
        print("x" * 30_000)
"""
LONG = """
import unittest

class TestLong(unittest.TestCase):
    pass

for end in "ab":
    setattr(TestLong, "test_" + "x" * 7000 + end, lambda self: None)
"""


@pytest.fixture
def gate(pirboard, checkout, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    pirboard.env |= {"PIRBOARD_SHARE": str(shared), "PIRBOARD_LEASE_SECONDS": "5"}
    checkout.commit({FILE: GATED.format(gate=shared / "gate")})
    return shared / "gate"


def arguments(checkout, test=FILE):
    return "run", "--repo", checkout.folder, "--mode=pir", "--json=out.json", test


def written(tmp_path):
    return json.loads((tmp_path / "out.json").read_text())


def test_a_full_data_folder_gives_one_line_exit_2_and_the_json(pirboard, checkout, gate, tmp_path):
    home = pirboard.env["PIRBOARD_HOME"]
    small = ["--dev-bind", "/", "/", "--size", str(2**28 + 2**25), "--tmpfs", str(home)]
    # Migrating in the same process would leave SQLite a log with room enough for the whole run.
    migrate_first = ["sh", "-c", '"$1" -m dashboard link >/dev/null && exec "$@"', "sh"]
    pirboard.command = [need("bwrap"), *small, *migrate_first, *pirboard.command]
    with pirboard.started(*arguments(checkout)) as running:
        eventually(lambda: named(str(gate)))
        time.sleep(2)  # for the first result's report
        (inside,) = psutil.Process(running.process.pid).children()
        with suppress(OSError), open(f"/proc/{inside.pid}/root{home}/filler", "wb", 0) as filler:
            while filler.write(bytes(2**20)):
                pass
        gate.touch()
        assert running.process.wait() == 2
        assert running.output.splitlines()[2:] == [
            f"pirboard: The disk of the data folder {home} is full."
        ]
    document = written(tmp_path)
    assert [file["status"] for file in document["files"]] == ["lost"]
    assert [each["case"] for each in document["results"]] == ["test_1_before"]
    assert "is full" in document["error"]


def test_a_suspended_run_keeps_its_job_and_a_killed_one_does_not(
    pirboard, checkout, gate, tmp_path
):
    def statuses():
        code = "print(*Job.objects.values_list('status', flat=True))"
        return pirboard(
            "shell", "-v0", "-c", f"from dashboard.runs.models import Job; {code}"
        ).stdout

    with pirboard.started(*arguments(checkout)) as suspended:
        eventually(lambda: named(str(gate)))
        suspended.process.send_signal(signal.SIGTSTP)
        eventually(lambda: psutil.Process(suspended.process.pid).status() == psutil.STATUS_STOPPED)
        try:
            with pirboard.started("scheduler"), pirboard.started(*arguments(checkout)) as killed:
                eventually(lambda: len(named(str(gate))) == 2)
                killed.process.kill()
                eventually(lambda: "lost" in statuses(), pause=3)
                assert statuses().split() == ["running", "lost"]
        finally:
            gate.touch()
            suspended.process.send_signal(signal.SIGCONT)
        assert suspended.process.wait() == 0
    assert len(written(tmp_path)["results"]) == 2


def test_a_test_with_a_very_long_name_goes_by_a_short_one(pirboard, checkout, tmp_path):
    checkout.commit({FILE: LONG})
    short = shortened("test_" + "x" * 7000 + "b")
    assert pirboard(*arguments(checkout, f"{FILE}::TestLong::{short}")).returncode == 0
    assert [each["case"] for each in written(tmp_path)["results"]] == [short]
