"""Retries, tolerances that would pass, and one mode against another, with real Paddle."""

import pytest

from tests.support.measured import store


def retries(result):
    return [attempt.outcome for attempt in result.other_attempts if attempt.start == "retry"]


def test_a_steady_failure_is_retried_once_and_is_not_flaky(reported):
    assert (retries(reported["test_tight pir"]), reported["test_tight pir"].flaky) == (
        ["fail"],
        False,
    )
    assert retries(reported["test_before pir"]) == []


def test_a_known_failure_is_not_retried(reported):
    known = reported["test_large_values pir"]
    assert (known.outcome, retries(known)) == ("fail", [])


def test_the_passing_tolerance_covers_checks_that_the_failure_hid(reported):
    measured = reported["test_a_later_check_needs_more pir"]
    assert (measured.outcome, measured.max_abs_diff) == ("fail", 0.25)
    assert (measured.passing_tolerance.atol, measured.passing_tolerance.rtol) == (0.5, 0.25)


@pytest.mark.parametrize("case", ["test_a_later_assertion_fails_too", "test_wrong_integers"])
def test_no_tolerance_is_offered_for_another_kind_of_failure(reported, case):
    measured = reported[f"{case} pir"]
    assert (measured.outcome, measured.passing_tolerance) == ("fail", None)


@pytest.mark.parametrize(
    ("case", "diff", "partial"),
    [("test_same", 0, False), ("test_other_values", 0.5, False), ("test_large", 1, True)],
)
def test_a_mode_is_compared_with_the_nearest_that_ran(reported, case, diff, partial):
    across = reported[f"{case} pir"].across
    assert (across.mode, across.max_abs_diff, across.partial) == ("legacy", diff, partial)
    assert reported[f"{case} legacy"].across is None


@pytest.mark.parametrize(
    ("case", "found"),
    [
        ("test_other_shape", ("shape", "shape [2]", "shape [1, 2]")),
        ("test_no_gradient", ("none", "shape [2]", "None")),
    ],
)
def test_a_mismatch_is_reported_though_both_modes_pass(reported, case, found):
    assert {reported.verdict(f"{case} {mode}") for mode in ("legacy", "pir")} == {"proven"}
    (mismatch,) = reported[f"{case} pir"].across.mismatches
    assert (mismatch.kind, mismatch.there, mismatch.here) == found


def test_a_test_that_does_not_repeat_has_no_difference(reported):
    across = reported["test_unseeded pir"].across
    assert (across.repeats, across.max_abs_diff, across.mismatches) == (False, None, [])


def test_the_page_puts_mismatches_first_and_leaves_agreement_out(world, maintainer, reported):
    store(world, reported)
    page = maintainer.get("/numerics/across/?q=Across::").context["page"]
    cases = [result.test.case.removeprefix("test_") for result in page]
    assert (set(cases[:2]), cases[2:]) == (
        {"other_shape", "no_gradient"},
        ["large", "other_values", "unseeded"],
    )


def test_tracing_leaves_sots_graph_as_it_was(reported):
    assert reported["test_sot_still_traces_a_gradient pir"].outcome == "pass"
