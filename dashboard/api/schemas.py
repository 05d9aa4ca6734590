"""The shapes that several parts of the API return."""

from datetime import datetime

from ninja import Field, Schema
from pydantic import BaseModel

import runner
from dashboard.progress.overview.matrix import TestRow


class TestOut(Schema):
    id: int
    file: str = Field(validation_alias="file.path")
    class_name: str
    case: str
    family: str
    operator: str


class CellOut(Schema):
    mode: str
    state: str
    result: int | None = Field(validation_alias="result_id")
    measured_at: datetime | None


class RowOut(Schema):
    test: TestOut
    cells: list[CellOut]

    @staticmethod
    def resolve_cells(row: TestRow) -> list[object]:
        return [cell for cell, _ in row.cells]


class TallyOut(Schema):
    mode: str
    percent: int | None = Field(description="Null where nothing was measured.")
    migrated: int
    works: int = Field(description="Migrated or ready.")
    applicable: int
    counts: dict[str, int] = Field(description="By state.")


class ResultOut(Schema):
    id: int
    test_id: int
    job_id: int
    mode: str
    variant: str
    enabled: bool
    outcome: str
    proof: str
    checks_values: bool | None = Field(description="Null unless it is a pass that could be told.")
    value_check: str = Field(description="The reason.")
    cause: str
    max_abs_diff: float | None
    max_rel_diff: float | None
    tolerance_used: float | None
    kernels: int | None = Field(description="That CINN compiled. Null if its pass never ran.")
    graph_breaks: int | None = Field(description="Null if SOT was never used.")
    fallbacks: int | None = Field(description="Frames that SOT gave up translating.")
    passing_tolerance: dict[str, float | str | None] | None
    across: runner.Across | None
    order_dependent: bool
    seed: int
    seconds: float
    created_at: datetime


class StepOut(Schema):
    sha: str
    pr: int | None
    title: str
    author: str
    committed_at: datetime
    is_revert: bool
    reverts: int | None


class ToleranceChangeOut(Schema):
    step: StepOut
    file: str
    function: str
    parameter: str
    old: float | None = Field(description="Null is exact equality.")
    new: float | None
    direction: str


class PointOut(BaseModel):  # a line has thousands, and a Schema reads each field in Python
    commit: str
    pr: int | None
    committed_at: datetime
    tests: int


class BurnUpOut(Schema):
    """A line has a point where it moves, and `proven` one at each commit that was run."""

    total: list[PointOut]
    enabled: list[PointOut]
    unknown: list[PointOut]
    proven: list[PointOut]
