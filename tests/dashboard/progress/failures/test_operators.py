from dashboard.progress.failures.operators import rank
from dashboard.progress.filtering.filter import Filter
from dashboard.pulls import checks
from dashboard.runs.explaining import starting
from dashboard.runs.models import OperatorSet, Platform
from runner import Across
from tests.dashboard.runs.test_explaining import answer, explanation
from tests.support.checks import branch
from tests.support.world import FILE, collection, result

SOFTMAX, RELU = {"softmax": True, "scale": False}, {"log_softmax": True, "scale": False}


def chosen(world, **fields):
    return Filter(world.repository, Platform.objects.get(), **fields)


def found(world, search):
    return {test.case for test in chosen(world, q=search).tests()}


def test_operators_are_ranked_by_the_tests_that_are_put_down_to_them(world, maintainer):
    differs = Across(mode="legacy", values=1, max_abs_diff=1e-7)
    job = world.run(
        result("test_x", "fail", operators=SOFTMAX, cause="AssertionError"),
        result("test_error", "error", operators=SOFTMAX, cause="Bad (operator pd_op.softmax)"),
        result("test_unnamed", "fail", operators=SOFTMAX, cause="operator precedence"),
        result("test_op", operators=RELU, operator="log_softmax", across=differs),
        result("test_unexplained", operators=RELU, across=differs),
    )
    starting.explain([job.results.get(test__case="test_x")], maintainer.user)
    answer(world, explanation())
    ranking = rank(chosen(world, mode="pir"))
    rows = [(o.name, len(o.blocks), len(o.differs), o.tests, o.has_rule) for o in ranking.operators]
    assert rows == [
        ("softmax", 2, 0, 3, True),
        ("log_softmax", 0, 1, 2, True),
        ("scale", 0, 0, 5, False),
    ]
    assert (ranking.unnamed, OperatorSet.objects.count()) == (1, 2)
    assert "1 failing test names none" in maintainer.get("/operators/?mode=pir").text
    assert maintainer.get("/api/v1/operators").json()["items"][0]["name"] == "softmax"


def test_search_finds_what_the_latest_commit_ran_in_any_variant(world):
    variants = collection("test_x", "test_y", variants=("ast", "sot"))
    ast, sot = (
        result(variant="ast", operators=SOFTMAX),
        result(variant="sot", operators={"gelu_grad": None}),
    )
    world.advance({FILE: "second = 1"})
    job = world.queue()
    lease = world.claim(job)
    for event in (variants, ast, sot, result("test_y", variant="ast", operators=RELU)):
        world.report(lease, event)
    world.finish(lease)
    assert found(world, "op:pd_op.Softmax") == found(world, "op:gelu") == {"test_x"}
    assert found(world, "-op:softmax") == {"test_y"} and not found(world, "op:%")
    world.run(variants, result(variant="ast", operators=RELU), rev=world.first)
    world.run(variants, result(variant="ast", operators=RELU), paddle="9.9")
    assert found(world, "op:softmax") == {"test_x"}
    world.advance({FILE: "third = 1"})
    world.run(result(operators=RELU))
    assert not found(world, "op:softmax")


def test_a_check_picks_the_files_that_run_a_changed_operator(world):
    world.run(result(operators=SOFTMAX))
    for name, wanted in {"softmax": [FILE], "max": []}.items():
        head = branch(world, {f"paddle/phi/kernels/cpu/{name}_kernel.cc": "int a;"})
        _, picks = checks.plan(world.repository, "main", head, [], [])
        assert [pick.path for pick in picks] == wanted
