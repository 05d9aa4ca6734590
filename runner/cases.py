"""A file's tests as the probe found them. A case is one of them in one variant and mode."""

from dataclasses import dataclass, field

from runner.loaded_file import Execution, Step
from runner.modes import MODES, Mode
from runner.records import FAILING, Attempt, CollectedTest, Family, Origin, Selector


@dataclass
class FoundTest:
    class_name: str
    case: str
    family: Family
    enabled: dict[str, list[str]]  # by variant
    inapplicable: dict[str, dict[str, str]]  # reasons, by variant and mode
    certain: bool  # of `enabled`; OpTest names its modes only as it runs
    origin: dict[str, object]
    operator: str = ""
    precision: str = ""
    fails_alone: bool | None = None  # when run as upstream runs it; None until tried

    def learn(self, execution: Execution) -> None:
        self.operator = execution.subject.get("operator") or self.operator
        self.precision = execution.subject.get("precision", self.precision)
        if self.certain or execution.declared is None:
            return
        self.certain = execution.attempt.outcome not in FAILING
        self.enabled[""] = sorted(
            {*execution.declared, *([] if self.certain else self.enabled[""])}
        )

    def collected(self) -> CollectedTest:
        return CollectedTest(
            class_name=self.class_name,
            case=self.case,
            family=self.family,
            variants=list(self.enabled),
            enabled=[mode for mode in MODES if any(mode in on for on in self.enabled.values())],
            origin=Origin.model_validate(self.origin),
        )


@dataclass
class Case:
    test: FoundTest
    variant: str
    mode: Mode
    others: list[Attempt] = field(default_factory=list)  # the attempts beside the one that decides
    inputs: str = ""  # an OpTest's precision, as it ran

    @property
    def enabled(self) -> bool:
        return self.mode in MODES.values() and self.mode.name in self.test.enabled[self.variant]

    @property
    def step(self) -> Step:
        return Step(
            self.test.class_name, self.test.case, self.variant, self.mode.base, self.enabled
        )

    def is_among(self, selected: "Selection") -> bool:
        names = ((self.test.class_name, case) for case in (self.test.case, None))
        modes = (selector.modes for name in names for selector in selected.get(name, ()))
        return any(each is None or self.mode.name in each for each in modes)


Selection = dict[tuple[str, str | None], list[Selector]]  # by class and case


def selection(selectors: list[Selector]) -> Selection:
    by_name: Selection = {}
    for selector in selectors:
        by_name.setdefault((selector.class_name, selector.case), []).append(selector)
    return by_name
