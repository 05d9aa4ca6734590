"""What goes into the runner and what comes out. Every record survives strict JSON."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, computed_field

from runner.long_names import shortened
from runner.messages import Text
from runner.modes import Mode

Outcome = Literal[
    "pass", "fail", "error", "crash", "timeout", "skip", "not_applicable", "unavailable"
]
Proof = Literal["proven", "unchecked", "unexercised"]
# Of a pass: whether wrong numbers from its mode would fail it, and if not, why not.
ValueCheck = Literal[
    "checked",
    "no_program",  # the mode did not run
    "no_values",  # its programs were only built, raised, or returned no numbers
    "no_check",  # nothing could have failed the test
    "not_compared",  # its checks are of something else, such as shapes
    "both_sides",  # what it expects comes from the same mode
    "wide_tolerance",
    "unknown",
    "",  # it is no pass, or nothing was tried
]
Family = Literal["dy2st", "op_test", "pir_api", "translator", "plain"]

MAX_SEED = 2**31  # numpy takes twice that, which leaves room for repeats
FAILING: frozenset[Outcome] = frozenset({"fail", "error", "crash", "timeout"})
PASSING: frozenset[Outcome] = frozenset({"pass", "not_applicable"})  # of a case that was executed


def strict_number(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity"


Figure = Annotated[float, PlainSerializer(strict_number, when_used="json")]


def checks_values(found: str) -> bool | None:
    return None if found in ("", "unknown") else found == "checked"


Name = Annotated[str, AfterValidator(shortened)]


class SetupError(Exception):
    """Something that the user must fix before tests can run. The message is one line."""


class EnvironmentChanged(SetupError):
    """An interpreter is no longer the environment that it was probed as."""


class PaddleRaises(SetupError):
    """`import paddle` raised an exception."""


class Record(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class Platform(Record):
    name: str  # "cpu", or the card with its CUDA and CINN
    device: str  # the one in use, which is "cpu" for a GPU build that found no card
    cuda: str | None
    cinn: bool


class Build(Record):
    paddle: str
    commit: str
    numpy: str
    python: str


class Sandbox(Record):
    program: str
    shared: list[str]  # what the interpreter needs to read, beside the system's own folders
    own_proc: bool = True


class Environment(Record):
    """A Paddle interpreter, as probed."""

    interpreter: str
    platform: Platform
    build: Build
    default_mode: str
    can_fork: bool
    network_off: bool
    sandbox: Sandbox | None = None
    why_no_sandbox: Text = ""
    packages: str = ""  # the folder that Paddle is in
    # Reasons from the self-check, by "mode", or "mode/variant" where only a front end fails.
    unavailable: dict[str, Text] = {}


class Selector(Record):
    """A class, or one of its methods, in every mode of the job or only in `modes`."""

    class_name: Name = Field(alias="class")
    case: Name | None = None
    modes: list[str] | None = None


class Part(Record):
    """Every `count`th test of a file, from the one at `index`."""

    index: int = 0
    count: int = 1


class JobSpec(Record):
    """One file in some modes. With no modes, the file is only collected."""

    file: str
    selectors: list[Selector] = []  # none means the whole file
    part: Part = Part()
    modes: list[Mode]
    enabled_only: bool = False
    timeout: float | None = None  # per case; by default upstream's for the file, at least 300 s
    seed: int = 0
    fork: bool = True
    explain: bool = False  # give explanations of diffs, and no results
    follow_ups: bool = True  # retries, and the other executions that explain a first attempt
    retries: int = 1  # of a failure that is not among the known ones
    upcoming: list[str] = []  # files that the slot is likely to get next
    known_failures: list[Selector] = []
    known_value_checks: dict[str, ValueCheck] = {}  # by an earlier result's `value_key`


class Origin(Record):
    """Where in its own file a test's code is written."""

    owner: str = ""  # the class that defines its method, unless another file does
    classes: list[str] = []  # its class, and those that it inherits from
    reaches: list[int] = []  # the first line of each function that it may call


class CollectedTest(Record):
    class_name: Name = Field(alias="class")
    case: Name
    family: Family
    variants: list[str]  # [""] outside Dy2St
    enabled: list[str]  # as read before running; a result's own `enabled` wins
    origin: Origin = Origin()


class Collection(Record):
    """The first event of a job: every test in the file, selected or not."""

    kind: Literal["collection"] = "collection"
    file: str
    status: Literal["ok", "import_error", "no_cases", "skipped", "not_applicable"]
    tests: list[CollectedTest] = []
    expected: int = 0  # results to come; an estimate under `enabled_only`
    unmatched: list[Selector] = []
    cause: str = ""
    traceback: str = ""
    log: str = ""
    warnings: list[Text] = []
    depends_on: list[str] = []  # the tree's files that decide which tests it has, and their modes


class Doubt(Record):
    """A case failed, and its result waits for a second try that may never come."""

    kind: Literal["doubt"] = "doubt"
    class_name: Name = Field(alias="class")
    case: Name
    mode: str


class Comparison(Record):
    """The worst numeric check made at one call site."""

    file: str
    line: int
    function: str
    source: str
    check: str  # such as "assert_allclose" or "gradient"
    dtype: str
    shapes: list[list[int]]
    max_abs_diff: Figure | None
    max_rel_diff: Figure | None
    atol: Figure
    rtol: Figure
    tolerance_used: Figure | None
    passed: bool
    count: int  # checks made at this site
    site: Name = ""  # a name that outlasts edits
    caller: tuple[str, int] | None = None  # the test's own file and line, under a harness's check
    scale: Figure | None = None  # the largest magnitude on either side
    zeros_pass: bool = False  # an all-zero output would have passed too
    # The smallest of each that passes, with the other as it was applied.
    needed_atol: Figure | None = None
    needed_rtol: Figure | None = None

    @property
    def place(self) -> tuple[str, int]:
        return self.caller or (self.file, self.line)


class Tolerance(Record):
    """The smallest of each that lets a whole test pass, with the other left as it is."""

    atol: Figure | None  # None where that one cannot do it
    rtol: Figure | None


class Mismatch(Record):
    kind: Literal["shape", "none", "count"]
    where: str  # file and line
    what: str
    there: str  # in the earlier mode
    here: str


class Across(Record):
    """What a test computed, against what it computed in an earlier mode with the same seed."""

    mode: str
    repeats: bool = True  # if not, it differs from itself, and nothing else is reported
    values: int = 0  # that were compared
    max_abs_diff: Figure | None = None
    where: str = ""
    partial: bool = False  # some were sampled or never reached, so the diff is a lower bound
    mismatches: list[Mismatch] = []

    @property
    def differs(self) -> bool:
        return bool(self.max_abs_diff or self.mismatches)


class CheckEntry(Record):
    """The assertions that were made at one place and ended alike."""

    file: str
    line: int
    function: str
    source: str
    stack: list[tuple[str, int]] = []  # each file and line of test code that led there, in order
    kind: str  # such as "assertEqual"; "raise" is a failure that no assertion function raised
    count: int
    failed: bool
    void: str  # why it could not have failed the test, if it could not
    after: list[str]  # the modes of the program that had run last
    elements: int | None = None  # the most that it compared as numbers
    bound: Figure | None = None  # the upper one, in assertLess and its kin


class ProgramEntry(Record):
    modes: list[str]  # none if it raised before it began to run
    stack: list[tuple[str, int]] = []
    raised: bool
    count: int


class Ledger(Record):
    """What a case did, so that a change to the test can be told from a fix."""

    checks: list[CheckEntry] = []
    programs: list[ProgramEntry] = []
    subtests: dict[str, int] = {}  # "passed", "failed" and "skipped"
    partial: bool = False  # there were too many to list


class Attempt(Record):
    """One execution of a case."""

    # in_order: after its predecessors, as upstream runs it. retry: as the first attempt, again.
    start: Literal["clean", "in_order", "retry"] = "clean"
    outcome: Outcome
    proof: Proof | None = None
    value_check: ValueCheck = ""
    ledger: Ledger | None = None
    observed: list[str] = []
    assertions: int = 0
    asked: bool = False  # it asked for a program, whether or not it got one
    kernels: int | None = None  # that CINN compiled; None if its pass never ran
    graph_breaks: int | None = None  # None if SOT was never used
    fallbacks: int | None = None  # frames that SOT gave up translating
    max_abs_diff: Figure | None = None
    max_rel_diff: Figure | None = None
    tolerance_used: Figure | None = None
    comparisons: list[Comparison] = []
    dtypes: list[str] = []  # of the values that were compared
    passing_tolerance: Tolerance | None = None  # if it fails on tolerance and nothing else
    across: Across | None = None
    takes_decorator: bool | None = None  # a forced pass holds under `test_with_pir_api` too
    cause: str | None = None  # of a failure; like failures share it
    note: Text = ""  # in plain words: why it was skipped, not applicable, unavailable or waived
    signal: str | None = None
    traceback: str = ""
    log: str = ""
    seconds: float = 0


class Result(Attempt):
    """One test, variant and mode: the attempt that decided it, and any other beside it."""

    kind: Literal["result"] = "result"
    file: str
    class_name: Name = Field(alias="class")
    case: Name
    variant: str
    mode: str
    enabled: bool
    seed: int = 0
    operator: str = ""  # of an OpTest
    # That its programs held, and whether prim has a rule for each. They are stored for the test.
    operators: dict[str, bool | None] = {}
    precision: str = ""  # that an OpTest is meant for, by its name or else its inputs
    tested_precision: str = ""  # at which it really compared something
    order_dependent: bool = False
    flaky: bool = False  # it failed, and passed when tried again in the same way
    other_attempts: list[Attempt] = []
    value_key: str = ""  # set if `value_check` took an execution, and is worth remembering

    @computed_field  # type: ignore[prop-decorator]
    @property
    def checks_values(self) -> bool | None:
        return checks_values(self.value_check)


Event = Annotated[Collection | Doubt | Result, Field(discriminator="kind")]
