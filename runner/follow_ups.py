"""Further executions of a case, which explain its first attempt and never replace it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from runner import across
from runner.cells import Cell
from runner.modes import MODES, Mode
from runner.records import FAILING, PASSING, Across, Attempt, Tolerance
from runner.session import Report, Session, Step

Pair = tuple[str, str]


def retry(session: Session, cell: Cell, step: Step, first: Report, times: int) -> list[Report]:
    """With the same seed, until one does not fail. A failure in a used process counts as one."""
    reports: list[Report] = []
    if first.suspect and (times or first.suspect.attempt.outcome != first.attempt.outcome):
        reports.append(first.suspect)
        keep(cell, first.suspect)
    while len(reports) < times and all(report.attempt.outcome in FAILING for report in reports):
        reports.append(session.run_alone(step))
        keep(cell, reports[-1])
    return reports


def keep(cell: Cell, again: Report) -> None:
    cell.others += [*again.earlier, again.attempt.model_copy(update={"start": "retry"})]


def passing_tolerance(session: Session, report: Report, step: Step) -> Tolerance | None:
    """A failed check hides those after it, so the case is run with its near misses let through."""
    attempt = report.attempt
    if attempt.outcome != "fail" or not report.needed:
        return None
    lenient = session.run_alone(replace(step, lenient=True))
    return lenient.needed if lenient.attempt.outcome in PASSING else None


def takes_decorator(session: Session, cell: Cell, attempt: Attempt) -> bool | None:
    """A forced mode covers the fixtures too. `test_with_pir_api` does not, and may fare worse."""
    in_question = cell.test.family in ("plain", "pir_api") and cell.mode == MODES["pir"]
    if not in_question or cell.enabled or attempt.proof != "proven":
        return None
    return session.run_alone(replace(cell.step, decorated=True)).attempt.proof == "proven"


@dataclass
class Traced:
    session: Session
    step: Step
    report: Report
    again: Report | None = None

    def repeats(self, open_now: Session, others: Iterable["Traced"]) -> bool:
        """Another variant or mode that computed the very same has shown it already."""
        if self.again is None:
            calls = self.report.trace["calls"]
            if any(other is not self and other.report.trace["calls"] == calls for other in others):
                return True
            if self.session is not open_now:  # a slot holds one file on its card at a time
                open_now.close()
            self.again = self.session.run_alone(self.step)
            if self.session is not open_now:
                self.session.close()
        if not (self.report.trace and self.again.trace):
            return False
        same = across.compare(self.report.trace, self.again.trace, "")
        return same is None or not same.differs


@dataclass
class Modes:
    """What each test computed in the modes that have run so far."""

    # By class and case, then by variant and mode.
    _traced: dict[Pair, dict[Pair, Traced]] = field(default_factory=dict)

    def compare(self, cell: Cell, ours: Traced) -> Across | None:
        """With the nearest earlier mode that was seen at work."""
        attempt = ours.report.attempt
        if not (ours.report.trace and cell.mode.base in attempt.observed):
            return None
        traced = self._traced.setdefault((cell.test.class_name, cell.test.case), {})
        traced[cell.variant, cell.mode.name] = ours
        mode = next((name for name in _before(cell.mode) if (cell.variant, name) in traced), "")
        theirs = traced.get((cell.variant, mode))
        found = theirs and across.compare(theirs.report.trace, ours.report.trace, mode)
        if not (theirs and found):
            return None
        found.partial |= bool({attempt.outcome, theirs.report.attempt.outcome} & FAILING)
        was_retried = ours.again is not None
        sides = sorted((ours, theirs), key=lambda side: side.again is None)  # known ones first
        repeats = not found.differs or all(
            side.repeats(ours.session, traced.values()) for side in sides
        )
        if not was_retried and ours.again and ours.again.attempt.outcome != attempt.outcome:
            keep(cell, ours.again)
        return found if repeats else Across(mode=mode, repeats=False)


def _before(mode: Mode) -> list[str]:
    """Nearest first. A user's mode comes just after its base."""
    names = list(MODES)
    return names[: names.index(mode.base) + (mode.name != mode.base)][::-1]
