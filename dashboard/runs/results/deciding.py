"""The one place where results become states. Nothing here touches the database."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import runner
from dashboard.grouping import grouped
from dashboard.runs import models
from dashboard.runs.states import WORST_FIRST, State
from runner import FAILING

NOT_EXECUTED = {
    "skip": State.SKIPPED,
    "unavailable": State.UNAVAILABLE,
    "not_applicable": State.NOT_APPLICABLE,
}


# The fields that `decide` reads. The runner's results and stored ones both have them.
DECIDING = "mode variant enabled outcome proof value_check flaky assertions asked observed".split()  # noqa: SIM905
R = TypeVar("R", bound="runner.Result | models.Result")


@dataclass(frozen=True)
class Decision(Generic[R]):
    state: State
    result: R  # the result that explains the state


def decide(results: Sequence[R]) -> dict[str, Decision[R]]:
    """One test's state in each mode that has a result.

    `results` come oldest first, and those of one mode share a commit and an environment.
    """
    needs_program = any(result.asked or result.observed for result in results)
    return {
        mode: worst([of_variant(repeats, needs_program) for repeats in by_variant(part)])
        for mode, part in grouped(results, lambda result: result.mode).items()
    }


def worst(variants: list[Decision[R]]) -> Decision[R]:
    absent = (State.UNAVAILABLE, State.NOT_APPLICABLE)
    present = [decision for decision in variants if decision.state not in absent] or variants
    counted = [decision for decision in present if decision.result.enabled] or present
    counted = [decision for decision in counted if not ran_eagerly(decision)] or counted
    # Among equals, one that wrong numbers would not fail explains the cell.
    return min(
        counted, key=lambda d: (WORST_FIRST.index(d.state), d.result.value_check == "checked")
    )


def ran_eagerly(decision: Decision[R]) -> bool:
    """`sot_mgs10` exists to run small functions eagerly, so its pass needs no program."""
    result = decision.result
    return (
        result.variant == "sot_mgs10" and decision.state == State.UNPROVEN and not result.observed
    )


def of_variant(repeats: list[R], needs_program: bool) -> Decision[R]:
    failures = [result for result in repeats if result.outcome in FAILING]
    if failures and any(result.outcome == "pass" or result.flaky for result in repeats):
        return Decision(State.FLAKY, failures[-1])
    latest = (failures or repeats)[-1]  # a later skip does not undo a failure
    return Decision(of_result(latest, needs_program), latest)


def of_result(result: R, needs_program: bool) -> State:
    if result.outcome in NOT_EXECUTED:
        return NOT_EXECUTED[result.outcome]
    if result.outcome in FAILING:
        return State.BROKEN if result.enabled else State.BLOCKED
    if result.proof == "proven":
        return State.MIGRATED if result.enabled else State.READY
    if result.assertions and not needs_program:
        return State.NOT_APPLICABLE
    return State.UNPROVEN


def by_variant(results: list[R]) -> Iterable[list[R]]:
    groups = grouped(results, lambda result: result.variant)
    return [groups[variant] for variant in sorted(groups)]
