"""A file's tests as the probe found them. A case is one of them in one variant and mode."""

from dataclasses import dataclass, field

from runner import wordings
from runner.loaded_file import Execution, LoadedFile, Step
from runner.long_names import shortened
from runner.modes import MODES, Mode
from runner.probe.stage_requests import CINN_ONLY, with_stages
from runner.records import FAILING, PASSING, Attempt, CollectedTest, Family, Origin, Selector


@dataclass
class FoundTest:
    class_name: str
    case: str
    family: Family
    enabled: dict[str, list[str]]  # by variant
    inapplicable: dict[str, dict[str, str]]  # reasons, by variant and mode
    certain: bool  # of `enabled`; OpTest names its modes only as it runs
    origin: dict[str, object]
    # By variant: what the test's own requests for prim and CINN add to `enabled`.
    stages: dict[str, list[str]] = field(default_factory=dict)
    watched: set[str] = field(default_factory=set)  # the variants whose `stages` a run has seen
    is_imported_base: bool = False
    operator: str = ""
    precision: str = ""
    fails_alone: bool | None = None  # when run as upstream runs it; None until tried

    @property
    def names(self) -> tuple[tuple[str, str | None], ...]:
        """The class and the method, as a selector may have them."""
        class_name = shortened(self.class_name)
        return (class_name, shortened(self.case)), (class_name, None)

    def learn(self, execution: Execution) -> None:
        self.operator = execution.subject.get("operator") or self.operator
        self.precision = execution.subject.get("precision", self.precision)
        if self.certain or execution.declared is None:
            return
        self.certain = execution.attempt.outcome not in FAILING
        self.enabled[""] = sorted(
            {*execution.declared, *([] if self.certain else self.enabled[""])}
        )

    def step_to_watch(self, variant: str) -> Step | None:
        """The execution that would show its requests, if they are still to be seen."""
        if variant not in self.stages or variant in self.watched:
            return None
        mode = "prim" if "prim" in self.enabled[variant] else "pir"
        return Step(self.class_name, self.case, variant, mode, enabled=True)

    def learn_stages(self, variant: str, execution: Execution) -> None:
        """A test that failed or skipped may not have come to a request that its source has."""
        in_source = [] if execution.attempt.outcome in PASSING else self.stages[variant]
        self.stages[variant] = sorted({*execution.stages, *in_source})
        self.watched.add(variant)

    def modes(self, variant: str) -> set[str]:
        return with_stages(self.enabled[variant], self.stages.get(variant, ()))

    def why_inapplicable(self, variant: str, mode: str) -> str:
        if CINN_ONLY in self.stages.get(variant, ()) and mode not in self.modes(variant):
            return wordings.CINN_TEST()
        return self.inapplicable.get(variant, {}).get(mode, "")

    def collected(self, is_run_upstream: bool) -> CollectedTest:
        modes = {mode for variant in self.enabled for mode in self.modes(variant)}
        return CollectedTest(
            class_name=self.class_name,
            case=self.case,
            family=self.family,
            variants=list(self.enabled),
            enabled=[mode for mode in MODES if mode in modes and is_run_upstream],
            origin=Origin.model_validate(self.origin),
        )


@dataclass
class Case:
    test: FoundTest
    variant: str
    mode: Mode
    is_launched: bool = True  # upstream runs its file, with the mode's flags if it has any
    others: list[Attempt] = field(default_factory=list)  # the attempts beside the one that decides
    value_key: str = ""
    operators: dict[str, bool | None] = field(default_factory=dict)
    inputs: str = ""  # an OpTest's precision, as it ran

    @property
    def enabled(self) -> bool:
        return self.is_launched and self.mode.base in self.test.modes(self.variant)

    @property
    def step(self) -> Step:
        return Step(
            self.test.class_name, self.test.case, self.variant, self.mode.base, self.enabled
        )

    def is_among(self, selected: "Selection") -> bool:
        modes = (selector.modes for name in self.test.names for selector in selected.get(name, ()))
        return any(each is None or self.mode.name in each for each in modes)


def without_empty_bases(file: LoadedFile, tests: list[FoundTest]) -> list[FoundTest]:
    """Leave out each class that the file only imports, and whose tests all check nothing."""
    classes = dict.fromkeys(test.class_name for test in tests if test.is_imported_base)
    empty = {
        name
        for name in classes
        if all(_checks_nothing(file, test) for test in tests if test.class_name == name)
    }
    return [test for test in tests if test.class_name not in empty]


def _checks_nothing(file: LoadedFile, test: FoundTest) -> bool:
    attempt = file.run_alone(Step(test.class_name, test.case, "", None, enabled=True)).attempt
    is_idle = not (attempt.assertions or attempt.comparisons or attempt.asked)
    return attempt.outcome == "pass" and is_idle


Selection = dict[tuple[str, str | None], list[Selector]]  # by class and case


def selection(selectors: list[Selector]) -> Selection:
    by_name: Selection = {}
    for selector in selectors:
        by_name.setdefault((selector.class_name, selector.case), []).append(selector)
    return by_name
