"""Give each cell its result: a first attempt, and whatever further ones that calls for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from runner import follow_ups, order, wordings
from runner.cells import Cell
from runner.records import FAILING, PASSING, Attempt, Doubt, Environment, JobSpec, Result
from runner.session import Report, Session, Step
from runner.upstream.launch import Launch

FLOATS = ("bfloat16", "float16", "float32", "float64")


@dataclass
class Trial:
    spec: JobSpec
    environment: Environment
    launch: Launch
    order: list[Step]  # upstream's
    modes: follow_ups.Modes = field(default_factory=follow_ups.Modes)

    def run(self, session: Session, cells: list[Cell]) -> Iterator[Doubt | Result]:
        held: dict[Step, tuple[Cell, Attempt]] = {}
        hung: set[Step] = set()
        for cell in cells:
            if self._unwanted(cell) and cell.test.certain:
                continue
            excuse = self._excused(cell)
            step, report = (cell.step, Report(excuse)) if excuse else _attempt(session, cell)
            if self._unwanted(cell):
                continue
            if report.attempt.outcome in FAILING:
                test = cell.test
                yield Doubt(class_name=test.class_name, case=test.case, mode=cell.mode.name)
            if self.spec.follow_ups:
                self._follow_up(session, cell, step, report)
            if cell.enabled and report.attempt.outcome == "timeout":
                hung |= {cell.step, order.as_upstream(cell.step)}
            if _may_need_order(session, cell, report):
                held[cell.step] = cell, report.attempt
            else:
                yield self._result(cell, report.attempt)
        yield from self._replay(session, held, hung)

    def _unwanted(self, cell: Cell) -> bool:
        return self.spec.enabled_only and not cell.enabled

    def _follow_up(self, session: Session, cell: Cell, step: Step, report: Report) -> None:
        attempt = report.attempt
        is_news = attempt.outcome in FAILING and not cell.is_among(self.spec.known_failures)
        times = self.spec.retries if is_news else 0
        retried = follow_ups.retry(session, cell, step, report, times)
        traced = follow_ups.Traced(session, step, report, again=retried[-1] if retried else None)
        attempt.across = self.modes.compare(cell, traced)
        attempt.takes_decorator = follow_ups.takes_decorator(session, cell, attempt)
        if not _is_flaky(cell, attempt):
            attempt.passing_tolerance = follow_ups.passing_tolerance(session, report, step)

    def _replay(
        self, session: Session, held: dict[Step, tuple[Cell, Attempt]], hung: set[Step]
    ) -> Iterator[Result]:
        steps = [step for step in self.order if step not in hung and self._can_run(session, step)]
        for step, second in order.replay(session, steps, list(held)):
            cell, first = held.pop(step)
            deciding, other = (second, first) if second.outcome in PASSING else (first, second)
            cell.others.insert(0 if other is first else len(cell.others), other)
            yield self._result(cell, deciding)
        for cell, attempt in held.values():
            yield self._result(cell, attempt)

    def _can_run(self, session: Session, step: Step) -> bool:
        if step.mode == "cinn" and not session.config["cinn"]:
            return False
        return not self._why_unavailable(step.mode or "", step.variant)

    def _why_unavailable(self, mode: str, variant: str) -> str:
        reasons = self.environment.unavailable
        if self.launch.cards == "several":
            return wordings.NEEDS_SEVERAL_CARDS()
        return reasons.get(mode) or reasons.get(f"{mode}/{variant.partition('_')[0]}", "")

    def _excused(self, cell: Cell) -> Attempt | None:
        test = cell.test
        reasons = {v: test.inapplicable.get(v, {}).get(cell.mode.base) for v in test.enabled}
        unavailable = self._why_unavailable(cell.mode.name, cell.variant)
        if unavailable and not all(reasons.values()):
            return Attempt(outcome="unavailable", note=unavailable)
        reason = reasons[cell.variant]
        return Attempt(outcome="not_applicable", note=reason) if reason else None

    def _result(self, cell: Cell, deciding: Attempt) -> Result:
        flaky, others = _is_flaky(cell, deciding), cell.others
        if flaky and deciding.outcome not in FAILING:  # it is the failure that needs explaining
            failure = next(a for a in others if a.start == "retry" and a.outcome in FAILING)
            deciding, others = failure, [deciding, *(a for a in others if a is not failure)]
        if self.launch.cards == "all" and deciding.outcome in FAILING and not flaky:
            note = wordings.MAY_NEED_ALL_CARDS()
            deciding, others = Attempt(outcome="unavailable", note=note), [deciding, *others]
        return Result(
            **dict(deciding),
            file=self.spec.file,
            class_name=cell.test.class_name,
            case=cell.test.case,
            variant=cell.variant,
            mode=cell.mode.name,
            enabled=cell.enabled,
            seed=self.spec.seed,
            operator=cell.test.operator,
            precision=cell.test.precision,
            tested_precision=_tested_precision(cell, deciding),
            order_dependent=deciding.start == "in_order",
            flaky=flaky,
            other_attempts=others,
        )


def _attempt(session: Session, cell: Cell) -> tuple[Step, Report]:
    step = cell.step
    report = session.run_alone(step)
    cell.test.learn(report)
    spoilt = report.earlier
    if cell.step != step:  # it turned out to be enabled, or not, and that decides what is checked
        step = cell.step
        report = session.run_alone(step)
    if report.in_reference and report.attempt.outcome in FAILING:
        step = replace(step, solo=True)
        report = session.run_alone(step)
    cell.others, cell.inputs = list(spoilt or report.earlier), report.subject.get("inputs", "")
    return step, report


def _is_flaky(cell: Cell, deciding: Attempt) -> bool:
    retried = [attempt for attempt in cell.others if attempt.start == "retry"]
    outcomes = {attempt.outcome for attempt in (deciding, *retried)}
    return deciding.start != "in_order" and bool(outcomes & FAILING and outcomes & PASSING)


def _may_need_order(session: Session, cell: Cell, report: Report) -> bool:
    # A replay ends before the class's teardown, so it could not clear a failure there.
    if report.attempt.outcome not in FAILING - {"timeout"} or report.teardown_failed:
        return False
    return not _is_flaky(cell, report.attempt) and (cell.enabled or _fails_alone(session, cell))


def _fails_alone(session: Session, cell: Cell) -> bool:
    """If so, it may only miss its predecessors, and the forced mode must not take the blame."""
    test = cell.test
    if test.family == "dy2st":  # upstream's order has no place for a case that it never generates
        return False
    if test.fails_alone is None:
        report = session.run_alone(order.as_upstream(cell.step))
        test.fails_alone = report.attempt.outcome in FAILING
    return test.fails_alone


def _tested_precision(cell: Cell, attempt: Attempt) -> str:
    """That of the inputs where it is among those compared, or where the outputs are integers."""
    compared = [dtype for dtype in FLOATS if dtype in attempt.dtypes]
    if not (cell.test.operator and attempt.dtypes):
        return ""
    return compared[0] if compared and cell.inputs not in compared else cell.inputs
