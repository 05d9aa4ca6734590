"""Run one job: each selected test of a file, in each variant and mode, from a clean state."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from pirboard.runner import mismatch, order, upstream
from pirboard.runner.modes import MODES, Mode
from pirboard.runner.process import Cancelled
from pirboard.runner.records import (
    FAILING,
    Attempt,
    CollectedTest,
    Collection,
    Doubt,
    Environment,
    Event,
    Family,
    JobSpec,
    Result,
    Selector,
    SetupError,
)
from pirboard.runner.seat import ANYWHERE, Seat
from pirboard.runner.session import Report, Session, Step
from pirboard.runner.workspace import Workspace, workspace

DEFAULT_TIMEOUT = 300


@dataclass
class Test:
    class_name: str
    case: str
    family: Family
    enabled: dict[str, list[str]]  # by variant
    inapplicable: dict[str, dict[str, str]]  # reasons, by variant and mode
    certain: bool  # of `enabled`; OpTest names its modes only as it runs
    fails_alone: bool | None = None  # when run as upstream runs it; None until tried

    def matches(self, selector: Selector) -> bool:
        return selector.class_name == self.class_name and selector.case in (None, self.case)

    def learn(self, report: Report) -> None:
        if self.certain or report.declared is None:
            return
        self.certain = report.attempt.outcome not in FAILING
        self.enabled[""] = sorted({*report.declared, *([] if self.certain else self.enabled[""])})


@dataclass
class Cell:
    test: Test
    variant: str
    mode: Mode
    earlier: list[Attempt] = field(default_factory=list)  # that ran out of GPU memory

    @property
    def enabled(self) -> bool:
        return self.mode in MODES.values() and self.mode.name in self.test.enabled[self.variant]

    @property
    def step(self) -> Step:
        return Step(
            self.test.class_name, self.test.case, self.variant, self.mode.base, self.enabled
        )


def execute(
    job: JobSpec,
    tree: Path,
    environment: Environment,
    cancelled: Callable[[], bool] = bool,
    seat: Seat = ANYWHERE,
) -> Generator[Event, None, None]:
    """Yield the file's Collection, then each Result as it is known. `tree` is only read."""
    tree = tree.resolve()
    path = tree / job.file
    if ".." in path.parts or not (path.resolve().is_relative_to(tree) and path.is_file()):
        raise SetupError(f"{job.file} is not a file of this commit.")
    with suppress(Cancelled), workspace(tree, job.file) as space:
        yield from _Job(job, tree, environment, space, cancelled, seat).events()


class _Job:
    def __init__(
        self,
        spec: JobSpec,
        tree: Path,
        environment: Environment,
        space: Workspace,
        cancelled: Callable[[], bool],
        seat: Seat,
    ) -> None:
        self.spec, self.tree, self.environment = spec, tree, environment
        self.space, self.cancelled, self.seat = space, cancelled, seat
        self.launch = upstream.launch(tree, spec.file)

    def events(self) -> Iterator[Event]:
        with closing(self._session(None)) as session:
            found = session.open()
            if isinstance(found, Attempt):
                yield self._import_error(session, found)
                return
            self.order = [Step(**place, enabled=True) for place in found["order"]]
            tests = [Test(**test) for test in found["tests"]]
            cells = list(self._cells(tests))
            yield self._collection(session, tests, cells, found["imports"])
            yield from self._run(session, [cell for cell in cells if not _needs_own(cell.mode)])
        for mode in filter(_needs_own, self.spec.modes):
            with closing(self._session(mode)) as session:
                yield from self._run(session, [cell for cell in cells if cell.mode == mode])

    def _session(self, mode: Mode | None) -> Session:
        cinn = mode is not None and mode.base == "cinn"
        config = {
            "roots": [str(self.space.root), str(self.tree)],
            "file": self.spec.file,
            "seed": self.spec.seed,
            "static": self.launch.static,
            "upstream_modes": self.launch.modes,
            "cinn": cinn,
        }
        variables = {
            **self.launch.variables,
            **(self.launch.cinn_variables if cinn else {}),
            **self.space.variables(),
            "PYTHONHASHSEED": str(self.spec.seed),
            "ENABLE_CINN_IN_DY2ST": str(cinn),
            **(mode.flags if mode else {}),
        }
        timeout = self.spec.timeout or max(DEFAULT_TIMEOUT, self.launch.timeout)
        fork = self.spec.fork and self.environment.can_fork
        return Session(
            self.environment,
            self.seat,
            config,
            variables,
            self.space,
            timeout,
            fork,
            self.cancelled,
        )

    def _cells(self, tests: list[Test]) -> Iterator[Cell]:
        for test in tests:
            selectors = [selector for selector in self.spec.selectors if test.matches(selector)]
            for mode in self.spec.modes:
                chosen = any(s.modes is None or mode.name in s.modes for s in selectors)
                if chosen or not self.spec.selectors:
                    yield from (Cell(test, variant, mode) for variant in test.enabled)

    def _warnings(self, session: Session, import_cause: str = "") -> list[str]:
        pir_utils, version = Path(session.started["pir_utils"]), self.environment.build.paddle
        return self.launch.warnings + mismatch.warnings(self.tree, pir_utils, version, import_cause)

    def _import_error(self, session: Session, failure: Attempt) -> Collection:
        return Collection(
            file=self.spec.file,
            status="import_error",
            cause=failure.cause or "",
            traceback=failure.traceback,
            log=failure.log,
            warnings=self._warnings(session, failure.cause or ""),
        )

    def _collection(
        self, session: Session, tests: list[Test], cells: list[Cell], imports: list[str]
    ) -> Collection:
        return Collection(
            file=self.spec.file,
            status="ok" if tests else "no_cases",
            tests=[
                CollectedTest(
                    class_name=test.class_name,
                    case=test.case,
                    family=test.family,
                    variants=list(test.enabled),
                    enabled=[m for m in MODES if any(m in on for on in test.enabled.values())],
                )
                for test in tests
            ],
            expected=sum(cell.enabled or not self.spec.enabled_only for cell in cells),
            unmatched=[s for s in self.spec.selectors if not any(t.matches(s) for t in tests)],
            warnings=self._warnings(session),
            depends_on=[*imports, str(PurePosixPath(self.spec.file).with_name("CMakeLists.txt"))],
        )

    def _run(self, session: Session, cells: list[Cell]) -> Iterator[Doubt | Result]:
        held: dict[Step, tuple[Cell, Attempt]] = {}
        hung: set[Step] = set()
        for cell in cells:
            if self.spec.enabled_only and not cell.enabled and cell.test.certain:
                continue
            excuse = self._excused(cell)
            report = Report(excuse) if excuse else _attempt(session, cell)
            attempt, cell.earlier = report.attempt, report.earlier
            if cell.enabled and attempt.outcome == "timeout":
                hung |= {cell.step, order.as_upstream(cell.step)}
            # A replay ends before the class's teardown, so it could not clear a failure there.
            replayable = attempt.outcome in FAILING - {"timeout"} and not report.teardown_failed
            if self.spec.enabled_only and not cell.enabled:
                continue
            if replayable and (cell.enabled or _fails_alone(session, cell)):
                held[cell.step] = cell, attempt
                yield Doubt(
                    class_name=cell.test.class_name, case=cell.test.case, mode=cell.mode.name
                )
            else:
                yield self._result(cell, attempt)
        steps = [step for step in self.order if step not in hung and self._can_run(session, step)]
        for step, second in order.replay(session, steps, list(held)):
            cell, first = held.pop(step)
            depends = second.outcome in ("pass", "not_applicable")
            yield self._result(cell, *((second, first) if depends else (first, second)))
        for cell, attempt in held.values():
            yield self._result(cell, attempt)

    def _can_run(self, session: Session, step: Step) -> bool:
        if step.mode == "cinn" and not session.config["cinn"]:
            return False
        return not self._why_unavailable(step.mode or "", step.variant)

    def _why_unavailable(self, mode: str, variant: str) -> str:
        reasons = self.environment.unavailable
        if self.launch.cards == "several":
            return "It needs several cards, and a job gets at most one."
        return reasons.get(mode) or reasons.get(f"{mode}/{variant.partition('_')[0]}", "")

    def _excused(self, cell: Cell) -> Attempt | None:
        test = cell.test
        reasons = {v: test.inapplicable.get(v, {}).get(cell.mode.base) for v in test.enabled}
        unavailable = self._why_unavailable(cell.mode.name, cell.variant)
        if unavailable and not all(reasons.values()):
            return Attempt(outcome="unavailable", note=unavailable)
        reason = reasons[cell.variant]
        return Attempt(outcome="not_applicable", note=reason) if reason else None

    def _result(self, cell: Cell, deciding: Attempt, *others: Attempt) -> Result:
        if self.launch.cards == "all" and deciding.outcome in FAILING:
            note = "It failed, but upstream gives it all the cards of a host, and it may need them."
            deciding, others = Attempt(outcome="unavailable", note=note), (deciding, *others)
        return Result(
            **dict(deciding),
            file=self.spec.file,
            class_name=cell.test.class_name,
            case=cell.test.case,
            variant=cell.variant,
            mode=cell.mode.name,
            enabled=cell.enabled,
            order_dependent=deciding.start == "in_order",
            other_attempts=[*cell.earlier, *others],
        )


def _needs_own(mode: Mode) -> bool:
    """Whether the mode has switches that must be set before Paddle or the test is imported."""
    return mode.base == "cinn" or mode not in MODES.values()


def _fails_alone(session: Session, cell: Cell) -> bool:
    """If so, it may only miss its predecessors, and the forced mode must not take the blame."""
    test = cell.test
    if test.family == "dy2st":  # upstream's order has no place for a case that it never generates
        return False
    if test.fails_alone is None:
        report = session.run_alone(order.as_upstream(cell.step))
        test.fails_alone = report.attempt.outcome in FAILING
    return test.fails_alone


def _attempt(session: Session, cell: Cell) -> Report:
    step = cell.step
    report = session.run_alone(step)
    cell.test.learn(report)
    if cell.step != step:  # it turned out to be enabled, or not, and that decides what is checked
        step = cell.step
        report = session.run_alone(step)
    if report.in_reference and report.attempt.outcome in FAILING:
        report = session.run_alone(replace(step, solo=True))
    return report
