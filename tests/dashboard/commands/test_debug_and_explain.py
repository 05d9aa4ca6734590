"""`pirboard debug` and `pirboard explain`, as processes, with real Paddle."""

import json
import subprocess
import sys

from tests.support.processes import PROGRAM_TESTS
from tests.support.system import PATIENCE, need
from tests.support.trees import sample

FILE = "test/test_scale.py"
STOPS = """
    def test_stops(self):
        print("mine is", os.environ.get("MINE"), "and GLOG_v is", os.environ.get("GLOG_v"))
        got = doubled([1, 2])
        breakpoint()
        np.testing.assert_allclose(got, [2, 5])
"""


def debug(pirboard, checkout, *args, typed=""):
    command = [*pirboard.command, "debug", "--repo", checkout.folder, "--mode=prim", *args]
    variables = pirboard.env | {"MINE": "here", "GLOG_v": "0"}
    options = {"env": variables, "cwd": pirboard.folder, "timeout": PATIENCE}
    return subprocess.run(command, input=typed, capture_output=True, text=True, **options)


def test_debug_has_the_terminal_the_variables_and_the_edits(pirboard, checkout):
    checkout.commit({FILE: PROGRAM_TESTS})
    (checkout.folder / FILE).write_text(PROGRAM_TESTS + STOPS)
    typed = "p 'at the breakpoint', got.sum()\nc\np 'at the failure', got.max()\nc\n"
    test = f"{FILE}::TestScale::test_stops"
    done = debug(pirboard, checkout, "--pdb", "--dump-ir=ir", test, typed=typed)
    assert (done.returncode, "Outcome: fail" in done.stderr) == (1, True), done.stderr
    assert "mine is here" in done.stdout
    assert "('at the breakpoint', " in done.stdout and "('at the failure', " in done.stdout
    dumps = sorted((pirboard.folder / "ir").iterdir())
    assert [file.stem[4:] for file in dumps] == ["before-prim", "after-prim", "pir-static"]
    assert "pd_op.scale" in dumps[-1].read_text()


def test_a_strangers_commit_is_debugged_in_the_sandbox_without_our_variables(pirboard, checkout):
    need("bwrap")
    checkout.commit({FILE: PROGRAM_TESTS})
    checkout.git("switch", "-q", "--detach")
    looks = STOPS.replace("breakpoint()", f"print('sees', os.path.exists('{checkout.folder}'))")
    sha = checkout.commit({FILE: PROGRAM_TESTS + looks})
    checkout.git("switch", "-q", "main")
    done = debug(pirboard, checkout, f"--rev={sha}", f"{FILE}::TestScale::test_stops")
    assert "mine is None and GLOG_v is 0" in done.stdout and "sees False" in done.stdout


def test_a_crash_is_a_failure_and_ctrl_c_shows_where_the_test_was(pirboard, checkout):
    ends = "    def test_{}(self):\n        os.kill(os.getpid(), {})\n        time.sleep(9)\n"
    checkout.commit({FILE: PROGRAM_TESTS + ends.format("crash", 9) + ends.format("stopped", 2)})
    crash, stopped = (
        debug(pirboard, checkout, f"{FILE}::TestScale::test_{n}") for n in ("crash", "stopped")
    )
    assert (crash.returncode, "no outcome (Killed)" in crash.stderr) == (1, True)
    assert (stopped.returncode, ", in test_stopped" in stopped.stderr) == (130, True)


def test_explain_writes_a_script_that_shows_the_diff(pirboard, checkout):
    checkout.commit({FILE: sample("diffs")})
    options = ["--repo", checkout.folder, "--mode=prim", "--json=out.json", "--scripts=scripts"]
    done = pirboard("explain", *options, f"{FILE}::Diffs::test_static")
    assert (done.returncode, "main         pd_op.softmax" in done.stdout) == (0, True), done.stderr
    (found,) = json.loads((pirboard.folder / "out.json").read_text())["explanations"]
    assert (found["class"], found["against"]) == ("Diffs", "pir")
    shown = subprocess.check_output([sys.executable, "-I", pirboard.folder / found["script"]])
    assert shown.decode().endswith(f"max abs diff: {found['main']['diff']}\n")
