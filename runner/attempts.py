"""Give each case its result: a first attempt, and whatever further ones that calls for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from runner import follow_ups, order, value_checks, wordings
from runner.cases import Case, selection
from runner.loaded_file import Execution, LoadedFile, Step
from runner.modes import MODES
from runner.records import FAILING, PASSING, Attempt, Doubt, Environment, JobSpec, Result
from runner.upstream.launch import Launch

FLOATS = ("bfloat16", "float16", "float32", "float64")


@dataclass
class Attempts:
    spec: JobSpec
    environment: Environment
    launch: Launch
    order: list[Step]  # upstream's
    code: str = ""  # a digest of the file and of what it imports from the tree
    modes: follow_ups.ModeComparer = field(default_factory=follow_ups.ModeComparer)

    def __post_init__(self) -> None:
        self._known_failures = selection(self.spec.known_failures)
        self._watched: dict[Step, Execution] = {}  # by `learn_stages`, and kept as first attempts

    def run(self, file: LoadedFile, cases: list[Case]) -> Iterator[Doubt | Result]:
        awaiting_replay: dict[Step, tuple[Case, Attempt]] = {}
        stopped: set[Step] = set()
        for case in cases:
            self.learn_stages(file, case)
            watched = self._watched.pop(case.step, None) if case.mode in MODES.values() else None
            if self._unwanted(case) and case.test.certain:
                continue
            excuse = self.excuse(case)
            step, execution = (
                (case.step, Execution(excuse)) if excuse else first_attempt(file, case, watched)
            )
            execution = self._unless_sot_is_missing(case, execution)
            if self._unwanted(case):
                continue
            if execution.attempt.outcome in FAILING:
                test = case.test
                yield Doubt(class_name=test.class_name, case=test.case, mode=case.mode.name)
            if self.spec.follow_ups:
                self._follow_up(file, case, step, execution)
            if case.enabled and execution.was_stopped:
                stopped |= {case.step, order.as_upstream(case.step)}
            if _may_need_order(file, case, execution):
                awaiting_replay[case.step] = case, execution.attempt
            else:
                yield self._result(case, execution.attempt)
        yield from self._replay(file, awaiting_replay, stopped)

    def learn_stages(self, file: LoadedFile, case: Case) -> None:
        """Watch a test in its own mode, with CINN off, to see if it asks for prim or CINN."""
        test = case.test
        step = test.step_to_watch(case.variant)
        if not step or self._why_unavailable(case.mode.name, case.variant):
            return
        if self._can_run(file, step):
            execution = file.run_alone(step)
            test.learn_stages(case.variant, execution)
            if step.mode in test.modes(step.variant) and MODES[step.mode] in self.spec.modes:
                self._watched[step] = execution

    def _unless_sot_is_missing(self, case: Case, execution: Execution) -> Execution:
        """A test is not to blame for failing to use SOT in a mode in which nothing can."""
        attempt, reason = execution.attempt, self._why_unavailable(case.mode.name, "sot")
        if reason and attempt.outcome in FAILING and attempt.graph_breaks is not None:
            return Execution(Attempt(outcome="unavailable", note=reason))
        return execution

    def all_as(self, attempt: Attempt, cases: list[Case]) -> Iterator[Result]:
        return (self._result(case, attempt) for case in cases if not self._unwanted(case))

    def _unwanted(self, case: Case) -> bool:
        return self.spec.enabled_only and not case.enabled

    def _follow_up(self, file: LoadedFile, case: Case, step: Step, execution: Execution) -> None:
        attempt = execution.attempt
        is_news = attempt.outcome in FAILING and not case.is_among(self._known_failures)
        times = self.spec.retries if is_news else 0
        retried = follow_ups.retry(file, case, step, times)
        traced = follow_ups.Traced(file, step, execution, again=retried[-1] if retried else None)
        self._check_values(file, case, step, execution)
        attempt.across = self.modes.compare(case, traced)
        attempt.takes_decorator = follow_ups.takes_decorator(file, case, attempt)
        if not _is_flaky(case, attempt):
            attempt.passing_tolerance = follow_ups.passing_tolerance(file, execution, step)

    def _check_values(self, file: LoadedFile, case: Case, step: Step, first: Execution) -> None:
        attempt = first.attempt
        if attempt.outcome != "pass" or attempt.value_check:
            return
        key = value_checks.key_of(self.code, file, case, first)
        found = self.spec.known_value_checks.get(key)
        attempt.value_check = found or value_checks.with_wrong_answers(file, step, attempt)
        case.value_key = key if attempt.value_check != "unknown" else ""
        if attempt.value_check == "checked" and attempt.proof == "unchecked":
            attempt.proof, attempt.note = "proven", ""  # by a check that no hook could vouch for

    def _replay(
        self,
        file: LoadedFile,
        awaiting_replay: dict[Step, tuple[Case, Attempt]],
        stopped: set[Step],
    ) -> Iterator[Result]:
        steps = [step for step in self.order if step not in stopped and self._can_run(file, step)]
        for step, second in order.replay(file, steps, list(awaiting_replay)):
            case, first = awaiting_replay.pop(step)
            deciding, other = (second, first) if second.outcome in PASSING else (first, second)
            case.others.insert(0 if other is first else len(case.others), other)
            yield self._result(case, deciding)
        for case, attempt in awaiting_replay.values():
            yield self._result(case, attempt)

    def _can_run(self, file: LoadedFile, step: Step) -> bool:
        if step.mode == "cinn" and not file.config["cinn"]:
            return False
        return not self._why_unavailable(step.mode or "", step.variant)

    def _why_unavailable(self, mode: str, variant: str) -> str:
        reasons = self.environment.unavailable
        if self.launch.cards == "several":
            return wordings.NEEDS_SEVERAL_CARDS()
        return reasons.get(mode) or reasons.get(f"{mode}/{variant.partition('_')[0]}", "")

    def excuse(self, case: Case) -> Attempt | None:
        test = case.test
        reasons = {v: test.why_inapplicable(v, case.mode.base) for v in test.enabled}
        unavailable = self._why_unavailable(case.mode.name, case.variant)
        if unavailable and not all(reasons.values()):
            return Attempt(outcome="unavailable", note=unavailable)
        reason = reasons[case.variant]
        return Attempt(outcome="not_applicable", note=reason) if reason else None

    def _result(self, case: Case, deciding: Attempt) -> Result:
        flaky, others = _is_flaky(case, deciding), case.others
        if flaky and deciding.outcome not in FAILING:  # it is the failure that needs explaining
            failure = next(a for a in others if a.start == "retry" and a.outcome in FAILING)
            deciding, others = failure, [deciding, *(a for a in others if a is not failure)]
        if self.launch.cards == "all" and deciding.outcome in FAILING and not flaky:
            note = wordings.MAY_NEED_ALL_CARDS()
            deciding, others = Attempt(outcome="unavailable", note=note), [deciding, *others]
        return Result(
            **dict(value_checks.with_own_figures(deciding)),
            value_key=case.value_key,
            file=self.spec.file,
            class_name=case.test.class_name,
            case=case.test.case,
            variant=case.variant,
            mode=case.mode.name,
            enabled=case.enabled,
            seed=self.spec.seed,
            operator=case.test.operator,
            operators=case.operators,
            precision=case.test.precision,
            tested_precision=_tested_precision(case, deciding),
            order_dependent=deciding.start == "in_order",
            flaky=flaky,
            other_attempts=others,
        )


def first_attempt(file: LoadedFile, case: Case, made: Execution | None) -> tuple[Step, Execution]:
    step = case.step
    execution = made or file.run_alone(step)
    case.test.learn(execution)
    spoilt = execution.earlier
    if case.step != step:  # it turned out to be enabled, or not, and that decides what is checked
        step = case.step
        execution = file.run_alone(step)
    if execution.in_reference and execution.attempt.outcome in FAILING:
        step = replace(step, solo=True)
        execution = file.run_alone(step)
    case.others, case.inputs = (
        list(spoilt or execution.earlier),
        execution.subject.get("inputs", ""),
    )
    case.operators = execution.operators
    return step, execution


def _is_flaky(case: Case, deciding: Attempt) -> bool:
    retried = [attempt for attempt in case.others if attempt.start == "retry"]
    outcomes = {attempt.outcome for attempt in (deciding, *retried)}
    return deciding.start != "in_order" and bool(outcomes & FAILING and outcomes & PASSING)


def _may_need_order(file: LoadedFile, case: Case, execution: Execution) -> bool:
    # A replay ends before the class's teardown, so it could not clear a failure there.
    if (
        execution.attempt.outcome not in FAILING
        or execution.was_stopped
        or execution.teardown_failed
    ):
        return False
    return not _is_flaky(case, execution.attempt) and (case.enabled or _fails_alone(file, case))


def _fails_alone(file: LoadedFile, case: Case) -> bool:
    """A test that fails alone in upstream's own mode may only miss its predecessors."""
    test = case.test
    if test.family == "dy2st":  # upstream's order has no place for a case that it never generates
        return False
    if test.fails_alone is None:
        execution = file.run_alone(order.as_upstream(case.step))
        test.fails_alone = execution.attempt.outcome in FAILING
    return test.fails_alone


def _tested_precision(case: Case, attempt: Attempt) -> str:
    """The inputs' precision, unless the outputs were compared only as other floats."""
    compared = [dtype for dtype in FLOATS if dtype in attempt.dtypes]
    if not (case.test.operator and attempt.dtypes):
        return ""
    return compared[0] if compared and case.inputs not in compared else case.inputs
