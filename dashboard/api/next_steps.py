from functools import partial

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from dashboard.api.common import Fields, Filtered, Listing, Page, Paged, current_repository
from dashboard.api.schemas import CellOut, TestOut
from dashboard.catalog.models import Test
from dashboard.progress.enabling import ready
from dashboard.progress.failures import compare, operators
from dashboard.progress.failures.blockers import blockers, ranked
from dashboard.progress.failures.flakiness import flaky_cells, repeats_behind
from dashboard.runs.models import Cell, Environment
from dashboard.web.forms.compare import CompareForm
from dashboard.web.forms.errors import cleaned

router = Router(tags=["Next steps"])


class BlockerOut(Schema):
    cause: str
    tests: int
    example: int = Field(description="A result.")
    failures: dict[int, int] = Field(description="A result of each test, by the test's id.")
    starts: list[tuple[str, int]] = Field(description="The modes in which they first fail.")


@router.get("/blockers", response=Page[BlockerOut])
def list_blockers(request: HttpRequest, asked: Query[Listing]) -> Fields:
    chosen = asked.chosen()
    return asked.of([row["cause"] for row in ranked(chosen)], partial(blockers, chosen))


class RankedOperatorOut(Schema):
    name: str
    has_rule: bool | None = Field(description="Whether prim can decompose it, if that is known.")
    tests: int = Field(description="How many run it.")
    blocks: list[int] = Field(description="The ids of the failing tests that are put down to it.")
    differs: list[int] = Field(description="The ids of the other tests that it makes differ.")


@router.get("/operators", response=Page[RankedOperatorOut])
def list_operators(request: HttpRequest, asked: Query[Listing]) -> Fields:
    return asked.of(operators.rank(asked.chosen("pir")).operators)


class ReadyOut(Schema):
    test: TestOut
    needs: str = Field(validation_alias="advice.snippet")
    held_back: str = Field(validation_alias="advice.held_back")


@router.get("/ready", response=Page[ReadyOut])
def list_ready(request: HttpRequest, asked: Query[Listing]) -> Fields:
    chosen = asked.chosen("pir")
    return asked.of(ready.ready_tests(chosen), partial(ready.advise, chosen))


@router.get("/ready/patch")
def get_patch(request: HttpRequest, asked: Query[Filtered]) -> HttpResponse:
    """For `git apply` at the tip. It is empty if no test can be enabled by an edit."""
    return HttpResponse(ready.patch_for(asked.chosen("pir")), "text/x-diff")


class FlakyOut(Schema):
    test: TestOut
    cell: CellOut
    seen: list[str]


@router.get("/flaky", response=Page[FlakyOut])
def list_flaky(request: HttpRequest, asked: Query[Listing]) -> Fields:
    def fill(cells: list[Cell]) -> list[Fields]:
        repeats = repeats_behind(cells)
        return [{"test": c.test, "cell": c, "seen": list(map(str, repeats[c.id]))} for c in cells]

    return asked.of(flaky_cells(asked.chosen()), fill)


class Sides(Paged):
    first: str = Field(description="`run:ID` or `platform:NAME`.")
    second: str
    change: str = ""


class StandingOut(Schema):
    state: str
    result: int


class DifferenceOut(Schema):
    kind: str
    test: TestOut
    mode: str
    before: StandingOut | None
    after: StandingOut | None
    detail: str
    nature: str


class ComparedOut(Page[DifferenceOut]):
    shared: int = Field(description="Tests in a mode that both ran.")
    one_sided: int


@router.get("/compare", response=ComparedOut)
def compare_sides(request: HttpRequest, asked: Query[Sides]) -> Fields:
    def fill(changes: list[compare.StateChange]) -> list[Fields]:
        tests = Test.objects.select_related("file").in_bulk({each.test for each in changes})
        known = Environment.objects.in_bulk()
        return [
            vars(c) | {"test": tests[c.test], "nature": compare.nature(c, known)} for c in changes
        ]

    repository = current_repository()
    pair = cleaned(CompareForm(repository, asked.model_dump()))
    sides = (compare.side_of(repository, pair[name]) for name in ("first", "second"))
    found = compare.compare(repository, *sides)
    return vars(found) | asked.of([c for c in found.changes if asked.change in ("", c.kind)], fill)
