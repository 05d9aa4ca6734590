"""The one place where results become states. Nothing here touches the database."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from pirboard.dashboard.grouping import grouped
from pirboard.runner import FAILING

if TYPE_CHECKING:
    from pirboard import runner
    from pirboard.dashboard.runs import models


class State(TextChoices):
    MIGRATED = "migrated", _("migrated")
    READY = "ready", _("ready")
    UNPROVEN = "unproven", _("unproven")
    FLAKY = "flaky", _("flaky")
    BLOCKED = "blocked", _("blocked")
    BROKEN = "broken", _("broken")
    SKIPPED = "skipped", _("skipped")
    UNAVAILABLE = "unavailable", _("unavailable")
    NOT_RUN = "not_run", _("not run")
    NOT_APPLICABLE = "not_applicable", _("not applicable")

    @property
    def symbol(self) -> str:
        return SYMBOLS[self]

    @property
    def meaning(self) -> str:
        return str(MEANINGS[self])


SYMBOLS = dict(zip(State, "✓↑?~■✕»∅…○", strict=True))
MEANINGS = {
    State.MIGRATED: _("Enabled, and passes with proof that the mode ran."),
    State.READY: _("Not enabled, but passes with proof when forced."),
    State.UNPROVEN: _("Passes, but the mode never ran or nothing was asserted."),
    State.FLAKY: _("Both passed and failed at one commit in one environment."),
    State.BLOCKED: _("Not enabled, and fails when forced."),
    State.BROKEN: _("Enabled, and fails."),
    State.SKIPPED: _("The test skipped itself."),
    State.UNAVAILABLE: _("The environment cannot run this mode."),
    State.NOT_RUN: _("No result."),
    State.NOT_APPLICABLE: _("The test cannot have this mode. It is left out of progress."),
}
WORST_FIRST = [
    State.BROKEN,
    State.BLOCKED,
    State.FLAKY,
    State.UNPROVEN,
    State.SKIPPED,
    State.READY,
    State.MIGRATED,
    State.UNAVAILABLE,
    State.NOT_APPLICABLE,
]
FAILED = (State.BLOCKED, State.BROKEN)
NOT_EXECUTED = {
    "skip": State.SKIPPED,
    "unavailable": State.UNAVAILABLE,
    "not_applicable": State.NOT_APPLICABLE,
}


# All that `decide` reads. The runner's results and stored ones both have these.
DECIDING = "mode variant enabled outcome proof flaky assertions asked observed".split()  # noqa: SIM905
R = TypeVar("R", bound="runner.Result | models.Result")


@dataclass(frozen=True)
class Verdict(Generic[R]):
    state: State
    result: R  # the one that explains it


def decide(results: Sequence[R]) -> dict[str, Verdict[R]]:
    """One test's state in each mode that has a result.

    `results` come oldest first, and those of one mode share a commit and an environment.
    """
    needs_program = any(result.asked or result.observed for result in results)
    return {
        mode: worst([of_variant(repeats, needs_program) for repeats in by_variant(part)])
        for mode, part in grouped(results, lambda result: result.mode).items()
    }


def worst(variants: list[Verdict[R]]) -> Verdict[R]:
    absent = (State.UNAVAILABLE, State.NOT_APPLICABLE)
    present = [verdict for verdict in variants if verdict.state not in absent] or variants
    counted = [verdict for verdict in present if verdict.result.enabled] or present
    return min(counted, key=lambda verdict: WORST_FIRST.index(verdict.state))


def of_variant(repeats: list[R], needs_program: bool) -> Verdict[R]:
    failures = [result for result in repeats if result.outcome in FAILING]
    if failures and any(result.outcome == "pass" or result.flaky for result in repeats):
        return Verdict(State.FLAKY, failures[-1])
    latest = (failures or repeats)[-1]  # a later skip does not undo a failure
    return Verdict(of_result(latest, needs_program), latest)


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
