"""Further executions of a case, which explain its first attempt and never replace it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from runner import across
from runner.cases import Case
from runner.loaded_file import Execution, LoadedFile, Step
from runner.modes import MODES, Mode
from runner.records import FAILING, PASSING, Across, Attempt, Tolerance

Pair = tuple[str, str]


def retry(file: LoadedFile, case: Case, step: Step, times: int) -> list[Execution]:
    """Run a failed case again with the same seed, until an attempt does not fail."""
    executions: list[Execution] = []
    while len(executions) < times and all(
        execution.attempt.outcome in FAILING for execution in executions
    ):
        executions.append(file.run_alone(step))
        keep_retry(case, executions[-1])
    return executions


def keep_retry(case: Case, again: Execution) -> None:
    case.others += [*again.earlier, again.attempt.model_copy(update={"start": "retry"})]


def passing_tolerance(file: LoadedFile, execution: Execution, step: Step) -> Tolerance | None:
    """The tolerance with which a failed case would pass, if there is one.

    A failed check hides those after it, so the case is run with its near misses let through.
    """
    attempt = execution.attempt
    if attempt.outcome != "fail" or not execution.needed:
        return None
    lenient = file.run_alone(replace(step, lenient=True))
    return lenient.needed if lenient.attempt.outcome in PASSING else None


def takes_decorator(file: LoadedFile, case: Case, attempt: Attempt) -> bool | None:
    """Whether a forced pass also holds under `test_with_pir_api`, which covers no fixture."""
    in_question = case.test.family in ("plain", "pir_api") and case.mode == MODES["pir"]
    if not in_question or case.enabled or attempt.proof != "proven":
        return None
    return file.run_alone(replace(case.step, decorated=True)).attempt.proof == "proven"


@dataclass
class Traced:
    file: LoadedFile
    step: Step
    execution: Execution
    again: Execution | None = None

    def repeats(self, open_now: LoadedFile, others: Iterable["Traced"]) -> bool:
        """Whether it computes the same again. A variant or mode with equal values shows that."""
        if self.again is None:
            calls = self.execution.trace["calls"]
            if any(
                other is not self and other.execution.trace["calls"] == calls for other in others
            ):
                return True
            if self.file is not open_now:  # a slot holds one file on its card at a time
                open_now.close()
            self.again = self.file.run_alone(self.step)
            if self.file is not open_now:
                self.file.close()
        if not (self.execution.trace and self.again.trace):
            return False
        same = across.compare(self.execution.trace, self.again.trace, "")
        return same is None or not same.differs


@dataclass
class ModeComparer:
    """What each test computed in the modes that have run so far."""

    # By class and case, then by variant and mode.
    _traced: dict[Pair, dict[Pair, Traced]] = field(default_factory=dict)

    def compare(self, case: Case, ours: Traced) -> Across | None:
        """Compare a case's values with those of the nearest earlier mode that was seen at work."""
        attempt = ours.execution.attempt
        if not (ours.execution.trace and case.mode.base in attempt.observed):
            return None
        traced = self._traced.setdefault((case.test.class_name, case.test.case), {})
        traced[case.variant, case.mode.name] = ours
        mode = next((name for name in _before(case.mode) if (case.variant, name) in traced), "")
        theirs = traced.get((case.variant, mode))
        found = theirs and across.compare(theirs.execution.trace, ours.execution.trace, mode)
        if not (theirs and found):
            return None
        found.partial |= bool({attempt.outcome, theirs.execution.attempt.outcome} & FAILING)
        was_retried = ours.again is not None
        both = sorted((ours, theirs), key=lambda each: each.again is None)  # known ones first
        repeats = not found.differs or all(
            each.repeats(ours.file, traced.values()) for each in both
        )
        if not was_retried and ours.again and ours.again.attempt.outcome != attempt.outcome:
            keep_retry(case, ours.again)
        return found if repeats else Across(mode=mode, repeats=False)


def _before(mode: Mode) -> list[str]:
    """The modes before this one, nearest first. A user's mode comes just after its base."""
    names = list(MODES)
    return names[: names.index(mode.base) + (mode.name != mode.base)][::-1]
