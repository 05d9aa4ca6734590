"""Further executions of a case, which explain its first attempt and never replace it."""

from dataclasses import dataclass, field, replace

from pirboard.runner import across
from pirboard.runner.cells import Cell
from pirboard.runner.modes import MODES, Mode
from pirboard.runner.records import FAILING, PASSING, Across, Attempt, Tolerance
from pirboard.runner.session import Report, Session, Step


def retry(session: Session, step: Step, times: int) -> list[Attempt]:
    """With the same seed, until one does not fail."""
    attempts: list[Attempt] = []
    while len(attempts) < times and all(attempt.outcome in FAILING for attempt in attempts):
        attempts.append(session.run_alone(step).attempt.model_copy(update={"start": "retry"}))
    return attempts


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

    def repeats(self, open_now: Session) -> bool:
        if self.again is None:
            if self.session is not open_now:  # they share one workspace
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

    _traced: dict[tuple[str, str, str, str], Traced] = field(default_factory=dict)

    def compare(self, session: Session, cell: Cell, step: Step, report: Report) -> Across | None:
        """With the nearest earlier mode that was seen at work."""
        attempt, key = report.attempt, (step.class_name, step.case, step.variant)
        if not (report.trace and cell.mode.base in attempt.observed):
            return None
        ours = self._traced[*key, cell.mode.name] = Traced(session, step, report)
        mode = next((m for m in _before(cell.mode) if (*key, m) in self._traced), None)
        if mode is None:
            return None
        theirs = self._traced[*key, mode]
        found = across.compare(theirs.report.trace, report.trace, mode)
        if found is None:
            return None
        found.partial |= bool({attempt.outcome, theirs.report.attempt.outcome} & FAILING)
        if not found.differs or (ours.repeats(session) and theirs.repeats(session)):
            return found
        if ours.again and ours.again.attempt.outcome != attempt.outcome:
            cell.others.append(ours.again.attempt.model_copy(update={"start": "retry"}))
        return Across(mode=mode, repeats=False)


def _before(mode: Mode) -> list[str]:
    """Nearest first. A user's mode comes just after its base."""
    names = list(MODES)
    return names[: names.index(mode.base) + (mode.name != mode.base)][::-1]
