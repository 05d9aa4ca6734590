import pytest

from tests.support.trees import run, sample

MODES = ["legacy", "pt", "pir"]


@pytest.fixture(scope="module")
def results(tmp_path_factory, paddle):
    others = {"test/legacy_test/utils.py": sample("utils")}
    return run(
        tmp_path_factory.mktemp("decorated"), paddle, sample("decorated"), MODES, others=others
    )


@pytest.mark.parametrize(
    ("case", "verdicts", "enabled"),
    [
        ("test_both", "proven proven proven", "legacy pir"),
        ("test_fails_on_the_old_ir", "fail fail proven", "legacy pir"),
        ("test_old_only", "proven proven proven", "legacy"),
        ("test_through_a_helper", "proven proven proven", "legacy pir"),
        ("test_compared", "unchecked proven unchecked", "legacy pt"),
        ("test_nothing_to_compare", "unchecked unchecked unchecked", "legacy pt"),
        ("test_legacy_half_fails", "fail proven proven", "legacy pt"),
        ("test_translates", "not_applicable proven not_applicable", "pt"),
        ("test_misses_its_operator", "not_applicable fail not_applicable", "pt"),
    ],
)
def test_verdicts(results, case, verdicts, enabled):
    assert [results.verdict(f"{case} {mode}") for mode in MODES] == verdicts.split()
    assert [mode for mode in MODES if results[f"{case} {mode}"].enabled] == enabled.split()


@pytest.mark.parametrize("mode", MODES)
def test_the_body_runs_once(results, mode):
    result = results[f"test_both {mode}"]
    assert (result.log.count("body"), result.observed) == (1, [mode])


def test_a_forced_mode_covers_the_undecorated_part(results):
    assert results["test_partly_decorated pt"].observed == ["pt"]


def test_a_decorator_that_is_not_reached_enables_nothing(results):
    families = {test.case: test.family for test in results.collection.tests}
    assert families["test_overridden"] == families["test_names_a_namesake"] == "plain"


GUARDED = """
import unittest
import numpy as np
import paddle

def doubled():
    with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
        out = paddle.full([1], 2.0) * 2
        return paddle.static.Executor().run(fetch_list=[out])[0]

class TestA(unittest.TestCase):
    def test_guarded(self):
        paddle.enable_static()
        assert not paddle.framework.use_pir_api()
        with paddle.pir_utils.IrGuard():
            np.testing.assert_allclose(doubled(), [4.0])
"""


def test_a_guard_enables_pir_and_leaves_the_rest_in_the_old_ir(tmp_path, paddle):
    cmake = "py_test_modules(a MODULES test_sample ENVS FLAGS_enable_pir_api=0)"
    others = {"test/legacy_test/CMakeLists.txt": cmake}
    results = run(tmp_path, paddle, GUARDED, ["pir"], others=others)
    assert (results.verdict("test_guarded pir"), results["test_guarded pir"].enabled) == (
        "proven",
        True,
    )
