import sys

import pytest

from runner import Mode, build_flags, probe_environment
from tests.support.trees import run

STRICT = Mode(name="strict", base="pir", flags={"FLAGS_check_nan_inf": "1", "MIN_GRAPH_SIZE": "3"})
UNKNOWN = Mode(name="unknown", base="pir", flags={"FLAGS_no_such_flag": "1"})
SPARING = Mode(name="sparing", base="prim", flags={"FLAGS_prim_forward_blacklist": "pd_op.softmax"})
OVERRIDDEN = Mode(name="overridden", base="pir", flags={"FLAGS_enable_pir_api": "0"})
SOURCE = """
import os, unittest
import paddle

def body(x):
    return paddle.nn.functional.gelu(x)

def gelu():
    function = paddle.jit.to_static(body, full_graph=True)
    assert function(paddle.zeros([1])).item() == 0

class Flags(unittest.TestCase):
    def test_kept(self):
        gelu()

    def test_flag_turned_off(self):
        paddle.set_flags({"FLAGS_check_nan_inf": False})
        gelu()
        paddle.set_flags({"FLAGS_check_nan_inf": True})

    def test_variable_changed(self):
        os.environ["MIN_GRAPH_SIZE"] = "0"
        gelu()

    def test_off_only_for_the_reference(self):
        self.test_flag_turned_off()
        gelu()
"""
CMAKE = "test/legacy_test/CMakeLists.txt"


@pytest.fixture(scope="module")
def environment():
    return probe_environment(sys.executable, [STRICT, UNKNOWN, SPARING, OVERRIDDEN])


def test_a_mode_is_unavailable_if_its_flags_cannot_hold(environment):
    assert set(environment.unavailable) == {"unknown", "overridden"}
    assert environment.unavailable["unknown"].endswith("has no flag FLAGS_no_such_flag.")
    assert "FLAGS_enable_pir_api" in environment.unavailable["overridden"]


def test_a_pass_is_proven_only_if_a_program_ran_with_the_flags(tmp_path, environment):
    results = run(tmp_path, environment, SOURCE, [STRICT, SPARING])
    assert {r.case: r.proof for r in results.values() if r.mode == "strict"} == {
        "test_kept": "proven",
        "test_flag_turned_off": "unexercised",
        "test_variable_changed": "unexercised",
        "test_off_only_for_the_reference": "proven",
    }
    assert "Whether they had any effect was not seen" in results["test_kept strict"].note
    assert "MIN_GRAPH_SIZE" in results["test_variable_changed strict"].note
    assert results.verdict("test_kept sparing") == "proven"
    assert not any(result.enabled for result in results.values())


def test_a_launch_that_sets_all_of_the_flags_enables_the_mode(tmp_path, environment):
    flags = "FLAGS_check_nan_inf=true MIN_GRAPH_SIZE=3 FLAGS_prim_forward_blacklist=pd_op.softmax"
    others = {CMAKE: f"py_test_modules(test_sample MODULES test_sample ENVS {flags})"}
    other_value = Mode(name="other", base="pir", flags=STRICT.flags | {"MIN_GRAPH_SIZE": "4"})
    modes = [STRICT, SPARING, other_value]
    results = run(tmp_path, environment, SOURCE, modes, others=others, enabled_only=True)
    assert {result.mode for result in results.values()} == {"strict"}


def test_a_build_has_the_flags_that_it_reads_and_no_part_of_one(tmp_path):
    (tmp_path / "empty.so").touch()
    (tmp_path / "libcinn.so.1").write_bytes(b"\0_ZN5flags12FLAGS_nativeE\0FLAGS_from_env\0")
    (tmp_path / "core.py").write_text("os.getenv(\n'FLAGS_python')  # unlike 'FLAGS_removed'")
    known = ["FLAGS_native", "FLAGS_from_env", "FLAGS_python", "CUDA_LAUNCH_BLOCKING"]
    unknown = ["FLAGS_nat", "FLAGS_from", "from_env", "FLAGS_removed", "flags_python"]
    assert build_flags.lacking(tmp_path, known + unknown) == unknown
