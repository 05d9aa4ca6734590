import re

import pytest

from runner import MODES, Selector
from tests.support.trees import run, sample


@pytest.fixture(scope="module")
def results(tmp_path_factory, paddle):
    return run(tmp_path_factory.mktemp("proof"), paddle, sample("proof"), MODES)


@pytest.mark.parametrize("case", ["test_static", "test_to_static"])
@pytest.mark.parametrize(
    ("mode", "observed"),
    [("legacy", ["legacy"]), ("pt", ["pt"]), ("pir", ["pir"]), ("prim", ["pir", "prim"])],
)
def test_each_mode_runs_its_own_program(results, case, mode, observed):
    result = results[f"{case} {mode}"]
    assert (result.proof, result.observed) == ("proven", observed)


@pytest.mark.parametrize(
    ("key", "verdict"),
    [
        ("test_bare_assert pir", "proven"),
        ("test_no_assert pir", "unchecked"),
        ("test_no_assert legacy", "unchecked"),
        ("test_eager pir", "unexercised"),
        ("test_flag_read_back pir", "unexercised"),
        ("test_empty_program pir", "unexercised"),
        ("test_empty_program legacy", "unexercised"),
        ("test_only_moves_data pir", "unexercised"),
        ("test_only_moves_data legacy", "unexercised"),
        ("test_single_fetch prim", "proven"),
        ("test_only_builds pir", "proven"),
        ("test_only_builds legacy", "proven"),
        ("test_only_builds pt", "unexercised"),
        ("test_only_builds prim", "unexercised"),
        ("test_builds_here_runs_there legacy", "proven"),
        ("test_after_a_guard pt", "proven"),
        ("test_after_a_guard prim", "proven"),
        ("test_to_static_off pir", "unexercised"),
        ("test_too_small_for_sot pir", "unexercised"),
        ("test_assert_keeps_the_sot_graph_whole pir", "proven"),
        ("test_checks_inside_to_static pir", "proven"),
        ("test_primitive prim", "not_applicable"),
        ("test_backward prim", "proven"),
        ("test_backward_never_run prim", "not_applicable"),
    ],
)
def test_verdict(results, key, verdict):
    assert results.verdict(key) == verdict


def test_a_program_that_ran_outweighs_one_that_was_built(results):
    assert results["test_builds_here_runs_there legacy"].observed == ["legacy"]


def test_an_empty_to_static_program_is_reported_but_proves_nothing(results):
    result = results["test_identity pir"]
    assert (result.observed, result.proof) == (["pir"], "unexercised")
    assert "empty" in result.note


def test_asking_for_a_program_is_told_from_never_asking(results):
    assert results["test_to_static_off pir"].asked
    assert not results["test_eager pir"].asked


def test_only_the_default_ir_is_enabled(results, paddle):
    own_modes = re.compile("cinn|guard|builds_here")
    others = [result for result in results.values() if not own_modes.search(result.case)]
    assert {result.mode for result in others if result.enabled} == {paddle.default_mode}


@pytest.mark.parametrize("case", ["test_sets_the_cinn_flag", "test_asks_for_cinn"])
def test_a_request_for_cinn_is_turned_off_when_pir_is_forced(results, paddle, case):
    expected = "not_applicable" if paddle.default_mode == "pir" else "proven"
    assert results.verdict(f"{case} pir") == expected


def test_cinn_is_never_a_pass_without_cinn(results, paddle):
    if paddle.platform.cinn:
        pytest.skip("this build has CINN")
    cinn = [result for result in results.values() if result.mode == "cinn"]
    assert {result.outcome for result in cinn} == {"unavailable"}
    assert "CINN" in cinn[0].note


def test_cinn_is_not_proven_without_a_kernel_even_past_the_self_check(paddle, tmp_path):
    if paddle.platform.cinn:
        pytest.skip("this build has CINN")
    unchecked = paddle.model_copy(update={"unavailable": {}})
    cases = [Selector(class_name="Proof", case=c) for c in ("test_static", "test_to_static")]
    results = run(tmp_path, unchecked, sample("proof"), ["cinn"], selectors=cases)
    assert len(results) == 2
    assert not any(r.proof == "proven" or "cinn" in r.observed for r in results.values())
