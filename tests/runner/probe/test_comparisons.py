import json
import math

import pytest

from runner import Result
from tests.support.trees import FILE, run, sample

INF, NAN = math.inf, math.nan


@pytest.fixture(scope="module")
def results(tmp_path_factory, paddle):
    results = run(tmp_path_factory.mktemp("numbers"), paddle, sample("numbers"), ["pt"])
    return {result.case.removeprefix("test_"): result for result in results.values()}


@pytest.mark.parametrize(
    ("case", "outcome", "diff", "used"),
    [
        ("default_tolerance", "pass", 5e-8, 0.5),
        ("positional_tolerance", "fail", 6e5, 30),
        ("helper_lifts_tolerance", "pass", 0.005, 0.5),
        ("allclose", "pass", 0.25, 0.5),
        ("paddle_allclose", "pass", 0.25, 0.5),
        ("tensor_method", "pass", 0.25, 0.5),
        ("joined", "fail", 0.25, INF),
        ("narrow_type", "pass", 0, 0),
        ("warnings_are_left_alone", "pass", 0, 0),
        ("almost_equal", "pass", 0.0075, 0.5),
        ("places", "pass", 0.0025, 0.5),
        ("all", "fail", 0.25, INF),
        ("all_on_tensors", "fail", 0.5, INF),
        ("complex", "pass", 1, 0.5),
        ("nan_then_clean", "fail", NAN, NAN),
        ("nan_on_both_sides", "pass", 0, 0),
        ("broadcast", "pass", 0.5, 0.5),
        ("bf16_bits", "fail", 0.0078125, INF),
        ("large_integers", "fail", 1, INF),
        ("nested", "fail", 2, INF),
        ("expected_to_differ", "pass", 0.25, 0.5),
        ("loop", "pass", 0.5, 0.5),
        ("many_sites", "pass", 299, 1),
        ("operands_are_left_alone", "pass", 0, 0),
        ("operands_are_evaluated_once", "pass", 0, 0),
    ],
)
def test_figures(results, case, outcome, diff, used):
    result = results[case]
    assert result.outcome == outcome
    assert [result.max_abs_diff, result.tolerance_used] == pytest.approx(
        [diff, used], rel=1e-3, nan_ok=True
    )


@pytest.mark.parametrize(("case", "outcome"), [("empty", "pass"), ("wrong_shape", "fail")])
def test_no_values_compared_is_not_zero(results, case, outcome):
    result = results[case]
    assert (result.outcome, len(result.comparisons)) == (outcome, 1)
    assert (result.max_abs_diff, result.tolerance_used) == (None, None)


def test_equal_shapes_are_no_comparison(results):
    assert (results["only_shapes"].assertions, results["only_shapes"].comparisons) == (1, [])


def test_a_comparison_says_where_and_how(results):
    (comparison,) = results["helper_lifts_tolerance"].comparisons
    assert (comparison.file, comparison.function) == (FILE, "close")
    assert comparison.source == sample("numbers").splitlines()[comparison.line - 1].strip()
    assert (comparison.atol, comparison.rtol) == (1e-2, 0)


def test_dtype_and_shapes(results):
    assert results["bf16_bits"].comparisons[0].dtype == "bfloat16"
    assert results["complex"].comparisons[0].dtype == "complex128"
    assert results["broadcast"].comparisons[0].shapes == [[2, 2], []]


def test_a_site_keeps_its_worst(results):
    (comparison,) = results["loop"].comparisons
    assert (comparison.count, comparison.max_abs_diff) == (1500, 0.5)


def test_only_the_worst_sites_are_kept(results):
    diffs = [comparison.max_abs_diff for comparison in results["many_sites"].comparisons]
    assert diffs == list(range(200, 300))


def test_json_is_strict_and_comes_back(results):
    text = results["nan_then_clean"].model_dump_json()
    assert json.loads(text, parse_constant=pytest.fail)["max_abs_diff"] == "NaN"
    assert math.isnan(Result.model_validate_json(text).max_abs_diff)
    assert json.loads(results["all"].model_dump_json())["tolerance_used"] == "Infinity"


def test_a_long_loop_of_scalar_checks_gives_the_figures_of_its_worst(paddle, tmp_path):
    source = """
import random
import numpy as np
from measuring import InAMode
chance = random.Random(5)
PAIRS = [(x + chance.uniform(-1e-3, 1e-3), x) for x in (chance.uniform(1, 9) for _ in range(9000))]
PAIRS[5000], PAIRS[8000] = (np.nan, np.nan), (1e-4, 2e-4)
class Loops(InAMode):
    def test_one_by_one(self):
        for got, wanted in PAIRS:
            assert np.allclose(got, wanted, atol=2e-3, equal_nan=True)
    def test_at_once(self):
        assert np.allclose(*np.array(PAIRS).T, atol=2e-3, equal_nan=True)
"""
    results = run(
        tmp_path, paddle, source, ["pir"], others={"test/measuring.py": sample("numbers")}
    )
    loop, once = results["test_one_by_one pir"], results["test_at_once pir"]
    for name in ("max_abs_diff", "max_rel_diff", "tolerance_used"):
        assert getattr(loop, name) == getattr(once, name) > 0
    (site,) = loop.comparisons
    assert (loop.assertions, site.count, site.zeros_pass) == (9000, 9000, True)
    assert site.needed_atol == once.comparisons[0].needed_atol
