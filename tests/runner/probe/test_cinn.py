"""The decisions around CINN, on a stand-in for its build. Nothing here compiles a kernel."""

import sys

import pytest

from runner import MODES, Selector, probe_environment
from tests.support import cinn_stand_in
from tests.support.trees import CINN_TESTS, ENABLED_IN_COMPILED, run, sample

SOT = """
import os, unittest
import numpy as np
import paddle
from paddle.jit.sot import psdb, symbolic_translate

os.environ["MIN_GRAPH_SIZE"] = "0"

def whole(x):
    return paddle.nn.functional.softmax(x) + 1

def broken_twice(x):
    x = x + 1
    psdb.breakgraph()
    return x * 2 if x.sum() > 0 else x

def given_up(x):
    psdb.fallback()
    return x + 1

class Sot(unittest.TestCase):
    def check(self, function):
        x = paddle.ones([2, 3])
        np.testing.assert_allclose(symbolic_translate(function)(x), function(x), rtol=1e-6)

    def test_whole(self):
        self.check(whole)

    def test_broken_twice(self):
        self.check(broken_twice)

    def test_given_up(self):
        self.check(given_up)

    def test_without_sot(self):
        self.fail()
"""
THROUGH_A_MODULE = """
import unittest
import compiled

class Both(unittest.TestCase):
    def test_both(self):
        compiled.check(compiled.converted(False))
        compiled.check(compiled.converted(True))
"""
# As Paddle's harness does since 2025, with a guard whose value Paddle caches.
GUARDED_HARNESS = """
import functools, unittest
from enum import Flag
from paddle.jit.dy2static.utils import ENV_ENABLE_CINN_IN_DY2ST as USE_CINN
from paddle.utils.environments import EnvironmentVariableGuard

ToStaticMode, BackendMode = Flag("ToStaticMode", "AST"), Flag("BackendMode", "PHI CINN")

def in_phi(method):
    @functools.wraps(method)
    def case(self):
        with EnvironmentVariableGuard(USE_CINN, False):
            method(self)
    return case

class Dy2StTestMeta(type):
    def __new__(cls, name, bases, attrs):
        for key in [key for key in attrs if key.startswith("test")]:
            attrs[f"{key}__ast_phi"] = in_phi(attrs.pop(key))
        return super().__new__(cls, name, bases, attrs)

class Dy2StTestBase(unittest.TestCase, metaclass=Dy2StTestMeta):
    pass
"""
DY2ST = """
from compiled import check, core, paddle, softmax
from dygraph_to_static_utils import Dy2StTestBase

class Guarded(Dy2StTestBase):
    def test_bare(self):
        check(paddle.jit.to_static(softmax, full_graph=True))

    def test_prim(self):
        assert not core._is_fwd_prim_enabled()
        core._set_prim_all_enabled(True)
        check(paddle.jit.to_static(softmax, full_graph=True))
"""


@pytest.fixture(scope="module")
def cinn_build(tmp_path_factory):
    python = cinn_stand_in.interpreter(sys.executable, tmp_path_factory.mktemp("cinn"))
    return probe_environment(python, MODES.values())


@pytest.fixture(scope="module")
def results(tmp_path_factory, cinn_build):
    modes = ["legacy", "pir", "prim", "cinn"]
    return run(tmp_path_factory.mktemp("requests"), cinn_build, sample("compiled"), modes)


def enabled(results):
    found = {}
    for result in sorted(results.values(), key=lambda result: list(MODES).index(result.mode)):
        if result.enabled:
            found.setdefault(result.case.removeprefix("test_"), []).append(result.mode)
    return found


def test_the_self_check_finds_cinn(cinn_build):
    assert cinn_build.platform.cinn
    assert not [name for name in cinn_build.unavailable if name.startswith("cinn")]


def test_a_test_enables_what_it_asks_for(results):
    assert enabled(results) == ENABLED_IN_COMPILED


def test_the_source_gives_the_same_answer_where_it_can(results):
    tests = [test for test in results.collection.tests if test.class_name != "OnlyARunCanTell"]
    read = {test.case.removeprefix("test_"): test.enabled for test in tests}
    assert (len(read), read) == (10, {case: ENABLED_IN_COMPILED[case] for case in read})


@pytest.mark.parametrize("case", CINN_TESTS)
def test_a_cinn_test_is_proven_there_and_has_no_other_mode(results, case):
    verdicts = [
        results.verdict(f"test_{case} {mode}") for mode in ("legacy", "pir", "prim", "cinn")
    ]
    assert verdicts == [*["not_applicable"] * 3, "proven"]
    assert results[f"test_{case} cinn"].kernels == 1


def test_no_other_mode_compiles(results):
    assert {result.kernels for result in results.values() if result.mode != "cinn"} == {None}
    assert results["test_bare pir"].observed == ["pir"]


def test_cinn_is_forced_unless_the_test_chose_its_backend(results):
    assert results.verdict("test_static cinn") == "proven"
    assert results.verdict("test_declines cinn") == "unexercised"


def test_a_test_that_turns_prim_on_keeps_its_reference_without_it(results):
    assert results.verdict("test_turns_prim_on prim") == "proven"


def test_what_is_enabled_does_not_depend_on_the_modes_that_are_run(tmp_path, cinn_build):
    only = [Selector(class_name="OnlyARunCanTell")]
    results = run(
        tmp_path, cinn_build, sample("compiled"), ["cinn"], selectors=only, enabled_only=True
    )
    assert set(results) == {"test_decorated_layer cinn", "test_with_and_without cinn"}


def test_a_helper_module_is_read_too_so_that_the_reference_is_not_compiled(tmp_path, cinn_build):
    others = {"test/legacy_test/compiled.py": sample("compiled")}
    results = run(tmp_path, cinn_build, THROUGH_A_MODULE, ["cinn"], others=others)
    assert results.collection.tests[0].enabled == ["cinn"]
    assert (results.verdict("test_both cinn"), results["test_both cinn"].kernels) == ("proven", 1)


def test_without_cinn_a_cinn_test_is_no_pass_and_a_bare_one_enables_only_pir(tmp_path, paddle):
    if paddle.default_mode != "pir" or paddle.platform.cinn:
        pytest.skip("it needs Paddle 3 without CINN")
    only = [Selector(class_name="Requests", case=case) for case in ("test_by_name", "test_bare")]
    results = run(tmp_path, paddle, sample("compiled"), ["pir", "cinn"], selectors=only)
    assert enabled(results) == {"by_name": ["cinn"], "bare": ["pir"]}
    assert results.verdict("test_by_name pir") == "not_applicable"
    assert results.verdict("test_by_name cinn") == "unavailable"


def test_dy2st_is_forced_through_paddles_own_guard_and_may_turn_prim_on(tmp_path, cinn_build):
    folder = "test/dygraph_to_static"
    others = {f"{folder}/dygraph_to_static_utils.py": GUARDED_HARNESS}
    others[f"{folder}/compiled.py"] = sample("compiled")
    results = run(
        tmp_path, cinn_build, DY2ST, ["pir", "prim", "cinn"], f"{folder}/test_a.py", others
    )
    assert enabled(results) == {"bare": ["pir"], "prim": ["pir", "prim"]}
    assert (
        results.verdict("test_bare cinn ast") == results.verdict("test_prim prim ast") == "proven"
    )


def test_symbolic_translate_is_forced_counted_and_unavailable_where_sot_is(tmp_path, cinn_build):
    results = run(tmp_path, cinn_build, SOT, ["legacy", "pir", "cinn"])
    assert (results.verdict("test_whole cinn"), results["test_whole cinn"].enabled) == (
        "proven",
        False,
    )
    counts = {r.case: (r.graph_breaks, r.fallbacks) for r in results.values() if r.mode == "pir"}
    assert counts == {
        "test_whole": (0, 0),
        "test_broken_twice": (2, 0),
        "test_given_up": (0, 1),
        "test_without_sot": (None, None),
    }
    assert results.verdict("test_whole legacy") == "unavailable"
    assert results.verdict("test_without_sot legacy") == "fail"
