import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.runs.results.deciding import decide
from dashboard.runs.states import State
from runner import FAILING, Attempt
from tests.support.world import result

IDLE = {"proof": "unexercised", "observed": [], "asked": False}


def state(*results):
    return decide(results)["pir"].state


@pytest.mark.parametrize(
    ("fields", "if_enabled", "if_forced"),
    [
        ({}, "migrated", "ready"),
        ({"proof": "unchecked", "assertions": 0}, "unproven", "unproven"),
        ({"proof": "unexercised", "observed": ["legacy"]}, "unproven", "unproven"),
        *(({"outcome": outcome}, "broken", "blocked") for outcome in sorted(FAILING)),
        ({"outcome": "skip"}, "skipped", "skipped"),
        ({"outcome": "unavailable"}, "unavailable", "unavailable"),
        ({"outcome": "not_applicable"}, "not_applicable", "not_applicable"),
    ],
)
def test_one_result(fields, if_enabled, if_forced):
    assert state(result(**fields)) == if_enabled
    assert state(result(enabled=False, **fields)) == if_forced


def test_the_worst_enabled_variant_shows():
    ast, crash = result(variant="ast"), result(outcome="crash", variant="sot_mgs10", enabled=False)
    assert state(ast, crash) == "migrated"
    assert state(ast, crash, result(variant="sot", proof="unchecked")) == "unproven"


def test_sot_mgs10_may_pass_without_a_program_and_no_other_variant_may():
    ast, eager = result(variant="ast"), result(variant="sot_mgs10", **IDLE | {"asked": True})
    assert state(ast, eager) == "migrated"
    assert state(eager) == state(result(variant="ast", enabled=False), eager) == "unproven"
    assert state(ast, result(variant="sot", **IDLE)) == "unproven"
    assert state(ast, result(variant="sot_mgs10", outcome="fail")) == "broken"
    other_mode = result(variant="sot_mgs10", proof="unexercised", observed=["legacy"])
    assert state(ast, other_mode) == "unproven"


def test_the_worst_forced_variant_shows_where_none_is_enabled():
    failing = result(outcome="error", variant="sot", enabled=False)
    verdict = decide([result(variant="ast", enabled=False), failing])["pir"]
    assert (verdict.state, verdict.result) == ("blocked", failing)


@pytest.mark.parametrize("outcome", ["unavailable", "not_applicable"])
def test_a_variant_that_cannot_run_gives_way_to_one_that_did(outcome):
    assert (
        state(result(outcome=outcome, variant="sot"), result(variant="ast", enabled=False))
        == "ready"
    )


def test_repeats_that_disagree_are_flaky():
    assert state(result(outcome="fail"), result()) == "flaky"
    assert state(result(), result(outcome="timeout")) == "flaky"
    assert state(result(outcome="fail"), result(outcome="crash")) == "broken"
    assert state(result(variant="ast"), result(outcome="fail", variant="sot")) == "broken"


def test_order_dependence_is_not_flakiness():
    assert (
        state(result(order_dependent=True, other_attempts=[Attempt(outcome="fail")])) == "migrated"
    )


def test_a_test_that_never_asks_for_a_program_is_not_applicable():
    assert state(result(**IDLE), result(mode="legacy", **IDLE)) == "not_applicable"


def test_it_stays_unproven_if_it_asks_anywhere_or_asserts_nothing():
    assert state(result(**IDLE), result(mode="legacy")) == "unproven"
    assert state(result(**IDLE | {"asked": True})) == "unproven"
    assert state(result(**IDLE, assertions=0)) == "unproven"


SHAPES = [{}, {"proof": "unchecked"}, IDLE] + [
    {"outcome": outcome} for outcome in [*sorted(FAILING), "skip", "unavailable", "not_applicable"]
]
results = st.builds(
    lambda shape, variant: result(variant=variant, enabled=variant != "sot_mgs10", **shape),
    st.sampled_from(SHAPES),
    st.sampled_from(["ast", "sot", "sot_mgs10"]),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(results, min_size=1, max_size=5))
def test_green_needs_proof_and_no_enabled_failure(history):
    verdict = decide(history)["pir"]
    if verdict.state in (State.MIGRATED, State.READY):
        assert verdict.result.proof == "proven"
    if verdict.state == State.MIGRATED:
        assert not any(each.enabled and each.outcome in FAILING for each in history)
