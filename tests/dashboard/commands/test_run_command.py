"""`pirboard run`, as a process, with real Paddle."""

import json
import re
import sys
import venv
from xml.etree import ElementTree

import pytest

from tests.support.processes import PROGRAM_TESTS, Pirboard
from tests.support.system import Hanging, alive, eventually

FILE = "test/test_scale.py"
CONTRACT = """file class case variant mode enabled outcome proof observed max_abs_diff max_rel_diff
tolerance_used comparisons cause order_dependent seconds""".split()  # noqa: SIM905

AWKWARD_NAME = """
import unittest
import numpy as np

def test_nan(self):
    np.testing.assert_allclose([np.nan], [1.0])

globals()["[red]A, b\\x1b"] = type("[red]A, b\\x1b", (unittest.TestCase,), {"test_nan": test_nan})
"""


@pytest.fixture
def run(pirboard, checkout):
    checkout.commit({FILE: PROGRAM_TESTS})
    return lambda *args: pirboard("run", "--repo", checkout.folder, *args)


def read(file):
    return json.loads(file.read_text(), parse_constant=pytest.fail)


def test_it_runs_a_directory_and_reports_every_file(run, pirboard, checkout, tmp_path):
    checkout.commit({"test/test_empty.py": "", "test/test_name.py": AWKWARD_NAME})
    done = run("--mode", "PIR", "--mode", "cinn", "--json=out.json", "--junit=out.xml", ".\\test\\")
    assert done.returncode == 1, done.stderr
    document = read(tmp_path / "out.json")
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("failures") == "2"
    found = {(each["case"], each["mode"]): each for each in document["results"]}
    assert {key: each["state"] for key, each in found.items() if key[1] == "pir"} == {
        ("test_right", "pir"): "migrated",
        ("test_wrong", "pir"): "broken",
        ("test_nan", "pir"): "broken",
    }
    assert found["test_right", "cinn"]["outcome"] == "unavailable"
    assert [found[case, "pir"]["max_abs_diff"] for case in ("test_wrong", "test_nan")] == [1, "NaN"]
    assert all(each.keys() >= set(CONTRACT) for each in found.values())
    assert [file["status"] for file in document["files"]] == ["no_cases", "ok", "ok"]
    assert "[red]A, b\\x1b::test_nan" in done.stdout
    assert "test/test_empty.py has no cases" in done.stdout
    assert checkout.git("status", "--porcelain", "--ignored") == ""
    # The first run chooses what the site shows, and a later one changes nothing by itself.
    assert "Registered test, since nothing was" in done.stdout
    assert pirboard("register").stdout == "test  (3 files)\n"
    pirboard("register", FILE)
    pirboard("register", "--remove", "test")
    assert "not registered: 1." in run("--mode=cinn", "test/test_empty.py").stdout
    assert pirboard("register").stdout == f"{FILE}  (1 file)\n"


def test_one_passing_method_in_a_user_defined_mode_exits_0(run, pirboard, checkout):
    check = "    def test_flag(self):\n"
    check += "        assert doubled([1, 2])[0] == int(os.environ['MIN_GRAPH_SIZE'])\n"
    checkout.commit({FILE: PROGRAM_TESTS + check})
    assert (
        "MIN_GRAPH_SIZE=2"
        in pirboard("mode", "mine", "--base=pir", "--flag=MIN_GRAPH_SIZE=2").stdout
    )
    done = run("--mode", "mine", f"{FILE}::TestScale::test_flag")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"TestScale::test_flag +(✓ migrated|↑ ready)", done.stdout)
    assert "test_wrong" not in done.stdout


def test_a_file_that_fails_to_import_exits_1_on_any_terminal(run, pirboard, checkout):
    checkout.commit({FILE: "raise ModuleNotFoundError('\\u2713')"})
    pirboard.env["PYTHONIOENCODING"] = "ascii"
    done = run("--mode", "pir", FILE)
    assert done.returncode == 1
    assert "fails to import: ModuleNotFoundError" in done.stdout


def test_each_mistake_gets_one_line_and_exit_2(run, tmp_path):
    venv.create(tmp_path / "bare")
    mistakes = {
        "no folder 'nowhere'": ["--repo", "nowhere", FILE],
        "not a git repository": ["--repo", tmp_path / "bare", FILE],
        "no commit '--all'": ["--rev=--all", FILE],
        "no mode 'new'": ["--mode", "new", FILE],
        "'tests' names no test file": ["tests"],
        "no test 'TestScale::test_it'": ["--mode", "pir", f"{FILE}::TestScale::test_it"],
        "Cannot write to": ["--json", "missing/out.json", FILE],
        "no-python": ["--python", "no-python", FILE],
        "bare/bin/python": ["--python", tmp_path / "bare/bin/python", FILE],
    }
    for words, args in mistakes.items():
        done = run(*args)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        assert words in done.stderr


def test_ctrl_c_keeps_the_results_so_far_and_leaves_no_process(pirboard, checkout, tmp_path):
    hanging = Hanging()
    checkout.commit({FILE: PROGRAM_TESTS, "test/test_slow.py": hanging.source})
    options = ["--repo", checkout.folder, "--mode=pir", "--jobs=1", "--json=out.json", "test"]
    with pirboard.started("run", *options) as running:
        eventually(hanging.children)
        children = running.descendants()
        assert running.interrupt() == 130
    assert children
    eventually(lambda: not alive(children))
    document = read(tmp_path / "out.json")
    assert [file["status"] for file in document["files"]] == ["ok", "cancelled"]
    assert {each["case"] for each in document["results"]} == {"test_right", "test_wrong"}


def test_a_worker_needs_no_database(tmp_path):
    pirboard = Pirboard(tmp_path)
    pirboard.command = [sys.executable, "-X", "importtime", "-m", "dashboard"]
    done = pirboard("worker", "--server", "http://127.0.0.1:1")
    assert done.returncode == 2
    assert "pirboard: A worker needs BROKER_URL to be set." in done.stderr
    assert " runner.worker.command" in done.stderr
    assert " django.db" not in done.stderr
    assert list(tmp_path.iterdir()) == []
