import pytest

from runner import Selector
from tests.support.trees import run, sample

MODES = ["legacy", "pt", "pir", "prim"]
WHITE_LIST = "test/white_list/pir_op_test_white_list"
FORCED = [Selector(class_name="Plain", case="test_forced")]


@pytest.fixture(scope="module")
def results(tmp_path_factory, paddle):
    return run(tmp_path_factory.mktemp("operators"), paddle, sample("operators"), MODES)


@pytest.mark.parametrize(
    ("case", "verdicts", "enabled"),
    [
        ("test_forced", "proven proven proven proven", "legacy"),
        ("test_gradient", "proven proven proven not_applicable", "legacy pir"),
        ("test_enabled_by_attribute", "proven proven proven proven", "legacy pir"),
        ("test_one_call_of_two", "proven proven proven error", "legacy pir"),
        ("test_skipped", "skip skip skip skip", "legacy pir"),
        ("test_wrong_in_legacy", "fail fail proven proven", "legacy pir prim"),
        ("test_wrong_in_pir", "proven proven fail fail", "legacy pir"),
        ("test_crashes_in_legacy", "crash proven proven proven", "legacy pir"),
        ("test_expects_a_failure", "proven proven proven not_applicable", "legacy"),
        ("test_primitive", "proven proven proven not_applicable", "legacy"),
    ],
)
def test_each_mode_is_judged_alone(results, case, verdicts, enabled):
    assert [results.verdict(f"{case} {mode}") for mode in MODES] == verdicts.split()
    assert [mode for mode in MODES if results[f"{case} {mode}"].enabled] == enabled.split()


def test_pir_shows_only_its_own_work(results):
    result = results["test_forced pir"]
    assert (result.observed, len(result.comparisons)) == (["pir"], 1)


def test_the_gradient_keeps_the_harness_figure(results):
    (comparison,) = results["test_gradient pir"].comparisons
    assert (comparison.check, comparison.rtol, comparison.atol) == ("gradient", 1e-4, 0)
    assert 0 < comparison.max_rel_diff < 1e-4
    assert comparison.tolerance_used == pytest.approx(comparison.max_rel_diff / 1e-4)


def test_enabled_only_finds_modes_that_the_source_does_not_spell_out(paddle, tmp_path):
    plain = [Selector(class_name="Plain")]
    results = run(
        tmp_path, paddle, sample("operators"), ["pir"], selectors=plain, enabled_only=True
    )
    assert "test_forced pir" not in results
    assert results.verdict("test_enabled_by_attribute pir") == "proven"


def test_the_white_list_enables_pt(paddle, tmp_path):
    others = {WHITE_LIST: "test_sample\n"}
    results = run(tmp_path, paddle, sample("operators"), ["pt"], others=others, selectors=FORCED)
    assert (results["test_forced pt"].enabled, results["test_forced pt"].proof) == (True, "proven")


def test_a_waived_comparison_proves_nothing(paddle, tmp_path):
    flags = "FLAGS_PIR_OPTEST_WHITE_LIST=True FLAGS_PIR_NO_CHECK=True"
    cmake = f"py_test_modules(test_sample MODULES test_sample ENVS {flags})"
    others = {"test/legacy_test/CMakeLists.txt": cmake}
    results = run(tmp_path, paddle, sample("operators"), ["pt"], others=others, selectors=FORCED)
    result = results["test_forced pt"]
    assert (result.proof, result.max_abs_diff) == ("unchecked", None)
    assert "waives" in result.note
