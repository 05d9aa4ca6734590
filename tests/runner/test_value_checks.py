"""Which checks could have failed a test, and whether wrong numbers would."""

import re

import pytest

from runner import Selector
from tests.support.trees import run, sample

NAMED = re.findall(r"def (test_\w+__\w+)", sample("soundness"))
IMPORTING = """
import unittest
class Importing(unittest.TestCase):
    def test_a(self):
        from soundness import check, roots
        check(roots())
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory, paddle):
    folder = tmp_path_factory.mktemp("soundness")
    found = run(folder, paddle, sample("soundness"), ["pir"], follow_ups=True, retries=0)
    return {result.case: result for result in found.values()}


@pytest.mark.parametrize("case", NAMED)
def test_a_pass_gets_the_proof_and_the_value_check_of_its_name(results, case):
    result = results[case]
    assert [result.proof, result.value_check] == case.split("__")[1:], result.traceback
    assert result.checks_values == case.endswith("__checked")
    assert bool(result.note) == (result.proof != "proven")


def test_a_diff_is_shown_only_if_its_values_came_from_the_mode(results):
    assert results["test_shape__proven__not_compared"].max_abs_diff is None
    assert results["test_loose__proven__wide_tolerance"].max_abs_diff == 0


def test_a_child_that_was_not_watched_may_have_run_a_program(results):
    assert (results["test_unseen_child"].asked, results["test_idle_child"].asked) == (True, False)


def test_a_test_whose_subtests_all_skip_is_skipped(results):
    result = results["test_every_part_skips"]
    assert (result.outcome, result.ledger.subtests) == ("skip", {"skipped": 2})


def test_a_failures_figures_are_those_of_the_check_that_failed(results):
    names = "test_fails_on_a_shape", "test_fails_after_a_caught_miss", "test_output_missing"
    assert [results[name].max_abs_diff for name in names] == [None, 0.25, None]
    assert [each.max_abs_diff for each in results[names[1]].comparisons] == [0.25]


def test_the_ledger_says_what_ran_and_where(results):
    lines = sample("soundness").splitlines()
    ledger = results["test_fails_on_a_shape"].ledger
    found = [(c.kind, c.failed, c.elements, c.bound, c.after) for c in ledger.checks]
    assert found == [
        ("assert_allclose", False, 2, None, ["pir"]),
        ("assertLess", True, None, 2, ["pir"]),
    ]
    assert "assertLess(len(roots())" in lines[ledger.programs[1].stack[0][1] - 1]
    _, failed = results["test_fails_after_a_caught_miss"].ledger.checks
    assert failed.source == "assert np.allclose(roots(), [1, 2.25])"


def test_only_the_modes_own_programs_are_made_wrong(paddle, tmp_path):
    source = """
import unittest, numpy as np, paddle
def softmax(x):
    return paddle.nn.functional.softmax(x)
def computed(prim):
    paddle.base.core._set_prim_all_enabled(prim)
    return paddle.jit.to_static(softmax, full_graph=True)(paddle.to_tensor([1.0, 2.0])).numpy()
class Both(unittest.TestCase):
    def test_a(self):
        np.testing.assert_allclose(computed(False), computed(True), rtol=1e-5)
"""
    results = run(tmp_path, paddle, source, ["pir", "prim"], follow_ups=True)
    assert [result.value_check for result in results.values()] == ["both_sides", "checked"]


def test_an_answer_is_remembered_until_the_code_changes(paddle, tmp_path):
    def again(name, helper, **options):
        others = {"test/legacy_test/soundness.py": helper}
        options |= {"others": others, "follow_ups": True}
        return run(tmp_path / name, paddle, IMPORTING, ["pir"], **options)["test_a pir"]

    first = again("first", sample("soundness"))
    known = {first.value_key: "both_sides"}  # which no execution would find
    same = again("same", sample("soundness"), known_value_checks=known)
    edited = again("edited", sample("soundness") + "# edited", known_value_checks=known)
    assert [r.value_check for r in (first, same, edited)] == ["checked", "both_sides", "checked"]


def test_an_op_test_needs_no_second_execution(paddle, tmp_path):
    only = [Selector(class_name="TestSoftmaxOp")]
    source = "from test_softmax_op import *"
    results = run(tmp_path, paddle, source, ["legacy", "pir"], selectors=only)
    assert {result.value_check for result in results.values()} == {"checked"}
