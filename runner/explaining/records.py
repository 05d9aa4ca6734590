from typing import Literal

from pydantic import Field, computed_field

from runner.explaining.script import OperatorCall
from runner.messages import Text
from runner.records import Figure, Record

MAX_PROGRAM = 100_000  # characters


class Suspect(Record):
    """One kind of operator, at the first place where it changes a value."""

    operator: str = Field("", pattern=r"^[\w.]{0,100}$")  # empty where only the line is known
    backward: bool = False  # what it changes is a gradient
    index: int | None = None  # in its program
    diff: Figure | None = None  # of its own result, given equal inputs
    line: str = ""  # the test's file and line


class Explanation(Record):
    kind: Literal["explanation"] = "explanation"
    file: str
    class_name: str = Field(alias="class")
    case: str
    variant: str
    mode: str
    against: str
    finding: Literal["differs", "same", "unknown"] = "unknown"
    note: Text = ""  # why it cannot tell, or what it left out
    first: Suspect | None = None
    main: Suspect | None = None
    test_diff: Figure | None = None  # of what the test itself computed in the two modes
    output_diff: Figure | None = None  # of the program's outputs, when it was run again
    shares: dict[str, Figure] = {}  # that diff with only one kind of operator decomposed
    prim_alone: bool | None = None  # for `cinn`: whether `prim` already computes the same
    before: str = Field("", max_length=MAX_PROGRAM)  # the program in `against`
    after: str = Field("", max_length=MAX_PROGRAM)
    call: OperatorCall | None = None  # set once its script has been run, and has shown the diff

    @computed_field  # type: ignore[prop-decorator]
    @property
    def first_operator(self) -> str | None:
        return self.first and self.first.operator or None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def main_operator(self) -> str | None:
        return self.main and self.main.operator or None
