"""A file's tests as the probe found them, and each one's place in a variant and a mode."""

from dataclasses import dataclass, field

from runner.modes import MODES, Mode
from runner.records import FAILING, Attempt, CollectedTest, Family, Origin, Selector
from runner.session import Report, Step


@dataclass
class Test:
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

    def matches(self, selector: Selector) -> bool:
        return selector.class_name == self.class_name and selector.case in (None, self.case)

    def learn(self, report: Report) -> None:
        self.operator = report.subject.get("operator") or self.operator
        self.precision = report.subject.get("precision", self.precision)
        if self.certain or report.declared is None:
            return
        self.certain = report.attempt.outcome not in FAILING
        self.enabled[""] = sorted({*report.declared, *([] if self.certain else self.enabled[""])})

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
class Cell:
    test: Test
    variant: str
    mode: Mode
    others: list[Attempt] = field(default_factory=list)  # beside the one that decides
    inputs: str = ""  # an OpTest's precision, as it ran

    @property
    def enabled(self) -> bool:
        return self.mode in MODES.values() and self.mode.name in self.test.enabled[self.variant]

    @property
    def step(self) -> Step:
        return Step(
            self.test.class_name, self.test.case, self.variant, self.mode.base, self.enabled
        )

    def is_among(self, selectors: list[Selector]) -> bool:
        return any(
            self.test.matches(each) and (each.modes is None or self.mode.name in each.modes)
            for each in selectors
        )
