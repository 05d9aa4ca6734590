import subprocess
import sys

import pytest

from runner import JobSpec, Mode, Selector, SetupError, execute, probe_environment
from tests.support.trees import run

CHECKS_ITS_LAUNCH = """
import os, unittest, paddle
STATIC = not paddle.in_dynamic_mode()
class Launch(unittest.TestCase):
    def test_launch(self):
        print(STATIC, os.environ.get("FROM_CMAKE"), os.environ.get("FLAGS_ours"))
for name in ("Made[1, 2]", "Made[3]"):
    globals()[name] = type("Made", (unittest.TestCase,), {"test_" + name: lambda self: None})
"""
LAUNCH = [Selector(class_name="Launch")]


@pytest.mark.parametrize(
    ("source", "status", "cause"),
    [
        ("import unittest\nclass Empty(unittest.TestCase): pass", "no_cases", ""),
        ("def broken(:", "import_error", "SyntaxError"),
        ("import sys; sys.exit(0)", "import_error", "SystemExit"),
        ("import os; os.abort()", "import_error", "SIGABRT"),
    ],
)
def test_a_file_that_gives_no_tests_says_why(paddle, tmp_path, source, status, cause):
    results = run(tmp_path, paddle, source, ["pir"])
    assert (results.collection.status, results) == (status, {})
    assert results.collection.cause.startswith(cause)


def test_it_is_launched_as_upstream_launches_it(paddle, tmp_path):
    flags = "FROM_CMAKE=1 FLAGS_enable_pir_in_executor=1 FLAGS_enable_pir_api=0"
    cmake = f"py_test_modules(test_sample MODULES test_sample ENVS {flags})"
    others = {
        "test/legacy_test/CMakeLists.txt": cmake,
        "tools/static_mode_white_list.py": "STATIC_MODE_TESTING_LIST = ['test_sample']",
    }
    wrong = Selector(class_name="Launch", case="test_missing")
    results = run(
        tmp_path,
        paddle,
        CHECKS_ITS_LAUNCH,
        ["legacy", "pt"],
        others=others,
        selectors=[*LAUNCH, wrong],
    )
    assert results["test_launch pt"].log == "True 1 None\n"
    assert [key for key, result in results.items() if result.enabled] == ["test_launch pt"]
    assert results.collection.unmatched == [wrong]
    assert {test.class_name for test in results.collection.tests} == {
        "Launch",
        "Made[1, 2]",
        "Made[3]",
    }


def test_a_users_mode_has_its_flags_and_is_forced(paddle, tmp_path):
    mode = Mode(name="ours", base=paddle.default_mode, flags={"FLAGS_ours": "on"})
    results = run(tmp_path, paddle, CHECKS_ITS_LAUNCH, [mode, "pt"], selectors=LAUNCH)
    assert (results["test_launch ours"].log, results["test_launch ours"].enabled) == (
        "False None on\n",
        False,
    )
    assert results["test_launch pt"].log == "False None None\n"


def test_a_file_that_runs_a_program_at_import_is_not_forked(paddle, tmp_path):
    source = """
import os, unittest, paddle
paddle.enable_static()
def ones():
    with paddle.static.program_guard(paddle.static.Program()):
        return paddle.static.Executor().run(fetch_list=[paddle.ones([2]) * 2])[0]
ones()
IMPORTER = os.getpid()
class Late(unittest.TestCase):
    def test_late(self):
        self.assertEqual((ones().sum(), os.getpid()), (4, IMPORTER))
"""
    assert run(tmp_path, paddle, source, ["pt"], timeout=20).verdict("test_late pt") == "proven"


def test_a_tree_from_another_time_is_warned_of(paddle, tmp_path):
    others = {"python/paddle/pir_utils.py": "class IrGuard: pass\nclass FutureGuard: pass"}
    (warning,) = run(tmp_path, paddle, "", [], others=others).collection.warnings
    assert "do not match" in warning and paddle.build.paddle in warning


def test_an_import_that_the_build_lacks_is_warned_of(paddle, tmp_path):
    source = "from paddle.pir_utils import FutureGuard"
    (warning,) = run(tmp_path, paddle, source, []).collection.warnings
    assert "do not match" in warning


@pytest.mark.parametrize("file", ["missing.py", "../outside.py", "/etc/passwd"])
def test_only_the_trees_files_run(paddle, tmp_path, file):
    (tmp_path / "outside.py").touch()
    (tmp_path / "tree").mkdir()
    with pytest.raises(SetupError, match="not a file of this commit"):
        next(execute(JobSpec(file=file, modes=[]), tmp_path / "tree", paddle))


@pytest.mark.parametrize(
    ("python", "message"), [("/no/such/python", "can be run"), ("true", "cannot import")]
)
def test_a_wrong_interpreter_is_one_line(python, message):
    with pytest.raises(SetupError, match=rf"\A.*{message}.*\Z"):
        probe_environment(python, [])


def test_an_interpreter_without_paddle_is_one_line(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    with pytest.raises(SetupError, match=r"\A.*No module named 'paddle'\Z"):
        probe_environment(str(tmp_path / "bin/python"), [])


def test_the_self_check_passes_on_paddles_advice(paddle):
    if not paddle.build.paddle.startswith("3.3"):
        assert set(paddle.unavailable) <= {"cinn"}
    else:
        assert "FLAGS_enable_pir_api=1" in paddle.unavailable["legacy/sot"]
