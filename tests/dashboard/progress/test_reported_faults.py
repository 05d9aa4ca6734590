"""Faults that were reported in Paddle, each as a small input, from real Paddle to the page."""

import json

import pytest

from dashboard.progress.filtering.filter import Filter
from dashboard.progress.numerics.precision import coverage
from dashboard.runs.models import Cell, Platform, Result
from runner import MODES, JobSpec, Selector, execute
from tests.support.measured import address, one_paddle, store, store_as
from tests.support.trees import FILE as SAMPLE
from tests.support.trees import Results, make_tree, run, run_afresh, sample
from tests.support.world import collection, result

pytestmark = pytest.mark.django_db

COMPILED = """
import os, unittest
import numpy as np
import paddle

def squash(x):
    return paddle.nn.functional.softmax(x)

class Compiled(unittest.TestCase):
    def check(self, **options):
        x = paddle.rand([2, 3])
        static = paddle.jit.to_static(squash, full_graph=True, **options)
        np.testing.assert_allclose(static(x).numpy(), squash(x).numpy(), atol=1e-6)

    def test_no_backend(self):
        self.check(backend=None)

    def test_default(self):
        self.check()
        assert "FLAGS_use_cinn" not in os.environ and os.environ["ENABLE_CINN_IN_DY2ST"] == "False"
"""


FAILS_ONCE = """
import unittest

class Lucky(unittest.TestCase):
    def test_fails_once(self):
        assert open("../luck").read()
"""


def listed(response):
    return [row.test.case for row in response.context["page"]]


def test_green_with_only_eager_code_is_not_migrated(world, reported):
    store(world, reported, "test_only_eager")
    assert reported.verdict("test_only_eager pir") == "unexercised"
    assert (world.states()["test_only_eager"], world.progress().migrated) == ("unproven", 0)


@one_paddle
def test_going_back_to_the_old_ir_is_an_opt_out_not_a_fix(world, maintainer, reported):
    after = reported["test_back_on_the_old_ir pir"]
    assert (after.observed, after.proof) == (["legacy"], "unexercised")
    first = world.run(result(after.case, "error", **{"class": "Reported"}))
    world.advance()
    second = store(world, reported, after.case)
    sides = {"first": f"run:{first.run_id}", "second": f"run:{second.run_id}"}
    counts = maintainer.get("/compare/", sides).context["compared"].counts
    assert (counts["opted_out"], counts["fixed"]) == (1, 0)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory, paddle):
    """As if the build had CINN, which no CPU wheel has."""
    claims_cinn = paddle.model_copy(update={"unavailable": {}})
    cases = [Selector(class_name="Compiled", case="test_default", modes=["pir"])]
    cases.append(Selector(class_name="Compiled", case="test_no_backend", modes=["cinn"]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLAGS_use_cinn", "1")
        folder = tmp_path_factory.mktemp("compiled")
        return run_afresh(folder, claims_cinn, COMPILED, ["pir", "cinn"], selectors=cases)


@one_paddle
def test_a_cinn_case_that_never_selects_cinn_is_not_exercised(compiled):
    assert compiled.verdict("test_no_backend cinn") == "unexercised"


def test_cinn_is_unavailable_on_a_build_without_it(world, reported):
    store(world, reported, "test_same")
    assert world.states("cinn")["test_same"] == "unavailable"
    assert world.progress("cinn").percent is None


@one_paddle
def test_the_workers_own_cinn_flag_does_not_reach_another_mode(compiled):
    default = compiled["test_default pir"]
    assert (default.proof, default.observed) == ("proven", ["pir"])


def test_no_cases_is_no_pass_and_a_lost_case_is_listed(world, maintainer):
    jobs = [world.run(result("test_x"), result("test_y"))]
    for events in ([result("test_x")], [collection(status="no_cases")]):
        world.advance()
        jobs.append(world.run(*events))
    assert world.progress().migrated == 0
    for job, lost in zip(jobs[1:], (["test_y"], ["test_x", "test_y"]), strict=True):
        sides = {"first": f"run:{jobs[0].run_id}", "second": f"run:{job.run_id}"}
        rows = maintainer.get("/compare/", sides).context["rows"]
        assert sorted((words, test.case) for _, words, test, _ in rows) == [
            ("went", c) for c in lost
        ]


def test_no_comparison_is_not_a_diff_of_zero(world, maintainer, reported):
    store(world, reported, "test_asserts_nothing")
    stored = Result.objects.get(mode="pir")
    assert (stored.proof, stored.comparisons, stored.max_abs_diff) == ("unchecked", [], None)
    assert "not measured" in maintainer.get(stored.get_absolute_url()).text


@pytest.fixture(scope="module")
def operators(tmp_path_factory, paddle):
    cmake = "py_test_modules(test_sample MODULES test_sample ENVS FLAGS_PIR_NO_CHECK=True {})"
    listed = cmake.format("FLAGS_PIR_OPTEST_WHITE_LIST=True")
    others = {"test/legacy_test/CMakeLists.txt": listed}
    source = sample("follow_up_operators")
    for name in ("BF16", "Half"):  # so that each has a case of its own name
        source = source.replace(
            f"{name}(TestSoftmax):\n",
            f"{name}(TestSoftmax):\n    test_{name}, test_output = TestSoftmax.test_output, None\n",
        )
    return run(tmp_path_factory.mktemp("ops"), paddle, source, ["pt", "pir"], others=others)


@one_paddle
def test_a_waived_check_stands_apart_from_verified_passes(world, maintainer, operators):
    store(world, operators)
    assert (world.states("pt")["test_output"], world.progress("pt").migrated) == ("unproven", 0)
    assert (
        "Upstream waives the comparison" in maintainer.get(address("test_output", "?mode=pt")).text
    )


@pytest.mark.parametrize("case", ["test_nan_first", "test_nan_last"])
def test_nan_fails_in_either_order_and_is_marked(world, maintainer, reported, case):
    measured = reported[f"{case} pir"]
    strict = json.loads(measured.model_dump_json(), parse_constant=pytest.fail)
    assert (strict["outcome"], strict["max_abs_diff"]) == ("fail", "NaN")
    assert measured.passing_tolerance is None
    store(world, reported, case)
    chart = maintainer.get(address(case)).context["chart"]
    (trace,) = [trace for trace in chart["data"] if trace["name"] == "pir"]
    assert trace["marker"]["symbol"] == ["x"]
    axis = chart["layout"]["yaxis"]
    assert axis["ticktext"][axis["tickvals"].index(trace["y"][0])].strip() == "NaN"
    json.dumps(chart, allow_nan=False)


def test_a_pass_that_a_wider_tolerance_bought_says_so(world, maintainer, reported):
    first = store_as(world, reported["test_tight pir"], "test_x")
    world.advance()
    second = store_as(world, reported["test_loosened pir"], "test_x")
    sides = {"first": f"run:{first.run_id}", "second": f"run:{second.run_id}"}
    assert "only because atol grew 100 times" in maintainer.get("/compare/", sides).text
    page = maintainer.get(address("test_x"))
    assert "passes only because atol grew 100 times" in page.text
    assert listed(maintainer.get("/numerics/loosened/")) == ["test_x"]


def test_history_shows_the_tolerance_that_a_helper_applied(world, maintainer, reported):
    store(world, reported, "test_lifted_by_a_helper")
    chart = maintainer.get(address("test_lifted_by_a_helper")).context["chart"]
    limits = [y for trace in chart["data"] if trace["mode"] == "lines" for y in trace["y"] if y]
    assert (min(limits), max(limits)) == pytest.approx((1e-2, 1e-2), rel=0.01)


def test_an_absolute_diff_misleads_neither_way(world, maintainer, reported):
    large = reported["test_large_values pir"]
    assert (large.outcome, large.tolerance_used) == ("fail", pytest.approx(30))
    assert large.passing_tolerance.rtol == pytest.approx(3e-6)
    assert reported.verdict("test_small_values pir") == "proven"
    store(world, reported)
    assert listed(maintainer.get("/numerics/zeros/?mode=pir")) == ["test_small_values"]
    assert "zeros would pass too" in maintainer.get(address("test_small_values")).text


@one_paddle
def test_a_bf16_test_that_runs_float32_covers_only_float32(world, maintainer, operators):
    store(world, operators)
    (softmax,) = coverage(Filter(world.repository, Platform.objects.get(), mode="pir"))
    assert (softmax.name, softmax.gaps) == ("softmax", 2)
    assert {name: dict(fates) for name, fates in softmax.fates.items()} == {
        "float64": {"compared": 1},
        "float32": {"compared": 1},
        "float16": {"skipped": 1},
        "bfloat16": {"ran another dtype": 1},
    }
    assert "meant for bfloat16, compared float32" in maintainer.get(address("test_BF16")).text


def test_bf16_bits_are_compared_as_values(reported):
    (comparison,) = reported["test_bf16_bits pir"].comparisons
    assert (comparison.dtype, comparison.max_abs_diff) == ("bfloat16", 0.0078125)


def test_a_segfault_in_one_mode_spares_its_neighbours(world, maintainer, reported):
    verdicts = [reported.verdict(f"test_{case} pir") for case in ("before", "crash", "later")]
    assert verdicts == ["proven", "crash", "proven"]
    crash = reported["test_crash pir"]
    assert (crash.signal, "about to crash" in crash.log) == ("SIGSEGV", True)
    # Whoever keeps a table marks a test done once it has enabled the mode.
    world.run(reported.collection, crash.model_copy(update={"enabled": True}))
    (blocker,) = maintainer.get("/blockers/").context["page"]
    assert (blocker.cause.startswith("SIGSEGV"), len(blocker.broken)) == (True, 1)


def test_a_leaked_flag_does_not_reach_the_next_case(reported):
    follower = reported["test_b_follows pir"]
    assert (follower.proof, follower.observed) == ("proven", ["pir"])


def test_fail_then_pass_is_flaky_and_both_attempts_are_kept(world, maintainer, paddle, tmp_path):
    """No state outlives an attempt, so the test's luck is changed from outside."""
    tree = make_tree(tmp_path, FAILS_ONCE, others={"test/luck": ""})
    events = []
    for event in execute(JobSpec(file=SAMPLE, modes=[MODES["pir"]]), tree, paddle):
        events.append(event)
        if event.kind == "doubt":
            (tree / "test/luck").write_text("good")
    store(world, Results(events), "test_fails_once")
    stored = Result.objects.get(mode="pir").record()
    assert [(a.start, a.outcome) for a in (stored, *stored.other_attempts)] == [
        ("clean", "fail"),
        ("retry", "pass"),
    ]
    assert world.states()["test_fails_once"] == "flaky"
    assert listed(maintainer.get("/flaky/")) == ["test_fails_once"]


def test_failing_on_one_build_and_passing_on_the_next_is_a_fix(world, maintainer):
    first = world.run(result(outcome="fail"), paddle="3.0.0")
    world.upgrade("3.1.0")
    second = world.run(result(), paddle="3.1.0")
    assert world.states() == {"test_x": "migrated"}
    sides = {"first": f"run:{first.run_id}", "second": f"run:{second.run_id}"}
    ((_, change, _, nature),) = maintainer.get("/compare/", sides).context["rows"]
    assert (change, nature) == ("fixed", "build-specific")
    assert "build-specific" in maintainer.get(address("test_x")).text


def test_a_failure_on_one_card_is_hardware_specific(world, maintainer):
    for platform, outcome in {"V100": "pass", "H100": "fail", "cpu": "skip"}.items():
        world.run(collection("test_x"), result(outcome=outcome), platform=platform)
    states = dict(Cell.objects.filter(mode="pir").values_list("platform__name", "state"))
    assert states == {"V100": "migrated", "H100": "broken", "cpu": "skipped"}
    page = maintainer.get(address("test_x"))
    (difference,) = page.context["section"].differences
    assert (difference.name, len(difference.states)) == ("hardware-specific", 3)
    for first, change in (("V100", "broke"), ("cpu", "changed")):
        sides = {"first": f"platform:{first}", "second": "platform:H100"}
        ((_, words, _, nature),) = maintainer.get("/compare/", sides).context["rows"]
        assert (words, nature) == (change, "hardware-specific")
