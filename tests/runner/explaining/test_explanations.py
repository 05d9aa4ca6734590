"""Naming operators, with each real Paddle at hand."""

import sys

import pytest

from runner import MODES, JobSpec, Selector, probe_environment
from runner.explaining import trying
from runner.explaining.job import explain
from tests.support import cinn_stand_in
from tests.support.trees import FILE, make_tree, sample

SOURCE = sample("diffs")


def explained(folder, paddle, mode, *cases):
    selectors = [Selector(class_name="Diffs", case=f"test_{case}") for case in cases]
    spec = JobSpec(file=FILE, modes=[MODES[mode]], selectors=selectors, explain=True)
    found = explain(spec, make_tree(folder, SOURCE), paddle)
    return {each.case.removeprefix("test_"): each for each in found}


def line_of(text):
    return f"{FILE}:{SOURCE[: SOURCE.index(text)].count(chr(10)) + 1}"


@pytest.fixture(scope="module")
def prim(tmp_path_factory, paddle):
    cases = ["static", "to_static", "static_backward", "same", "eager", "outside_programs"]
    cases += ["decomposes_itself", "broken_rule", "asserts_decomposition"]
    return explained(tmp_path_factory.mktemp("prim"), paddle, "prim", *cases)


def test_the_first_operator_need_not_be_the_main_one(prim, paddle):
    found = prim["static"]
    assert (found.first_operator, found.main_operator) == ("pd_op.gelu", "pd_op.softmax")
    assert found.shares["pd_op.gelu"] < found.shares["pd_op.softmax"] == found.test_diff
    assert '= "pd_op.softmax"' in found.before and '= "pd_op.softmax"' not in found.after
    has_lines = not paddle.build.paddle.startswith("2.")
    assert found.main.line == (line_of("axis=0") if has_lines else "")


def test_to_static_is_run_again_with_its_parameters(prim):
    found = prim["to_static"]
    assert found.main_operator == "pd_op.softmax" and found.output_diff == found.test_diff > 0


def test_a_tests_own_blacklist_holds_unless_prim_is_forced(prim, paddle):
    found, is_forced = prim["decomposes_itself"], paddle.default_mode == "legacy"
    assert ("pd_op.softmax" in found.shares) == is_forced and "pd_op.gelu" in found.shares
    assert found.output_diff == found.test_diff


def test_a_rule_that_raises_is_named(prim):
    assert prim["broken_rule"].note == "Decomposing pd_op.softmax raises: a broken rule"


def test_a_test_may_assert_that_its_program_was_decomposed(prim):
    assert prim["asserts_decomposition"].main_operator == "pd_op.softmax"


def test_a_gradients_rule_is_named(prim):
    found = prim["static_backward"]
    assert (found.main_operator, found.main.backward) == ("pd_op.divide_grad", True)


def test_each_script_was_run_and_has_the_operators_own_arguments(prim):
    assert prim["static"].call.arguments[1:] == [0]
    assert prim["static_backward"].call.file_name == "reproduce_divide_grad.py"
    assert prim["same"].call is None


def test_it_says_when_it_cannot_tell(prim):
    assert (prim["same"].finding, prim["same"].first_operator) == ("same", None)
    assert prim["eager"].finding == prim["outside_programs"].finding == "unknown"
    assert prim["eager"].note.code == "explain.nothing_decomposed"
    assert prim["outside_programs"].note.code == "explain.not_reproduced"


def test_no_script_is_offered_that_shows_another_diff(tmp_path, paddle, monkeypatch):
    monkeypatch.setattr(trying, "shown_diff", lambda *args: 1.0)
    (found,) = explained(tmp_path, paddle, "prim", "to_static_backward").values()
    assert (found.main_operator, found.call) == ("pd_op.divide_grad", None)


def test_the_two_irs_are_paired_by_line(tmp_path, paddle):
    found = explained(tmp_path, paddle, "pir", "planted", "planted_to_static", "same")
    assert found.pop("same").finding == "same"
    for each in found.values():
        assert (each.against, each.first_operator) == ("legacy", "pd_op.scale")
        assert each.first.line == line_of("use_pir_api())\n    return")


def test_for_cinn_it_says_whether_prim_alone_gives_the_diff(tmp_path):
    python = cinn_stand_in.interpreter(sys.executable, tmp_path / "cinn")
    build = probe_environment(python, [MODES[name] for name in ("pir", "prim", "cinn")])
    found = explained(tmp_path, build, "cinn", "to_static", "only_in_cinn")
    own, other = found["to_static"], found["only_in_cinn"]
    assert (own.prim_alone, own.main_operator) == (True, "pd_op.softmax")
    assert (other.finding, other.prim_alone, other.main_operator) == ("differs", False, None)
