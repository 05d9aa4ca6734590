"""Queries on a stored history, for pages, the API and commands."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from dashboard.catalog.models import Repository, Test
from dashboard.history.models import Change, Gap, History, Move, SourceTest, ToleranceChange
from dashboard.history.source.tree import stem


def tolerance_changes(
    repository: Repository, file: str, function: str = ""
) -> QuerySet[ToleranceChange]:
    """The changes to the tolerances written in a file on the tracked branch, oldest first.

    `file` is its path at the tip; changes from before it moved are included. `function` is a
    dotted path such as `TestMean.test_check_output`, `<module>`, or a class's name, and takes in
    what is nested in it. Each row has `parameter`, `old` and `new` (None is exact equality),
    `direction`, and a `step` with `sha`, `pr`, `title`, `committed_at` and `position`.

    For all that one test runs, setUp and helpers too: `find_test(...).tolerance_changes`.
    """
    history = History.objects.shown(repository)
    return changes_in(history, file, function) if history else ToleranceChange.objects.none()


def changes_in(history: History, file: str, function: str) -> QuerySet[ToleranceChange]:
    rows = ToleranceChange.objects.filter(_under_each_path(history, file), step__history=history)
    if function:
        rows = rows.filter(Q(function=function) | Q(function__startswith=f"{function}."))
    return rows.select_related("step").order_by("step__position", "id")


def _under_each_path(history: History, file: str) -> Q:
    """Matches each path that the file has had, during the steps in which it had that path."""
    found, until = Q(), history.read
    while True:
        moves = Move.objects.filter(step__history=history, step__position__lt=until)
        moves = moves.filter(Q(new=file) | Q(old=file))
        move = moves.select_related("step").order_by("step__position").last()
        since = move.step.position if move else 0
        found |= Q(file=file, step__position__gte=since, step__position__lt=until)
        if move is None or move.old == file:  # earlier, the path belonged to another file
            return found
        file, until = move.old, since


def find_test(history: History, file: str, class_name: str, case: str) -> SourceTest | None:
    named = history.tests.filter(file=file, class_name=class_name, case=case)
    return named.order_by("exists", "id").last()


@dataclass
class TestInGit:
    """A test that has run, as the history that is shown has it."""

    test: Test

    @cached_property
    def history(self) -> History | None:
        return History.objects.shown(self.test.file.repository)

    @cached_property
    def written(self) -> SourceTest | None:
        name = self.test.file.path, self.test.class_name, self.test.case
        return find_test(self.history, *name) if self.history else None


def changes_of(history: History) -> QuerySet[Change]:
    """All changes to tests, except the first step's, which only list what existed already."""
    return Change.objects.filter(step__history=history, step__is_start=False)


def mode_changes(history: History) -> QuerySet[Change]:
    return changes_of(history).exclude(modes=F("old_modes"))


def gaps(history: History) -> QuerySet[Gap]:
    rows = Gap.objects.filter(step__history=history).select_related("step")
    return rows.order_by("-step__position", "id")


class NeverRun(NamedTuple):
    """A class or a function that never runs, or a class with a fixture that is never called."""

    file: str
    class_name: str
    kind: str
    detail: str


class NeverRunLists(NamedTuple):
    classes: list[NeverRun]
    functions: list[NeverRun]  # in pytest's style, which unittest does not collect
    fixtures: list[NeverRun]  # misspelt ones, in classes that do run


def never_run(history: History) -> NeverRunLists:
    files = history.files.filter(is_searched=True).order_by("path")
    rows = list(files.exclude(suspects=[], borrowed=[]).values_list("path", "suspects", "borrowed"))
    used = {(module, name) for *_, borrowed in rows for module, name in borrowed}
    found = [NeverRun(path, *suspect) for path, suspects, _ in rows for suspect in suspects]
    unused = [suspect for suspect in found if not _is_used(suspect, used)]
    return NeverRunLists(
        [one for one in unused if one.kind not in ("test_function", "misspelt_fixture")],
        [one for one in unused if one.kind == "test_function"],
        [one for one in found if one.kind == "misspelt_fixture"],
    )


def _is_used(suspect: NeverRun, used: set[tuple[str, str]]) -> bool:
    """Whether another file imports the class. A shadowed or nested one cannot be imported."""
    names = {(stem(suspect.file), suspect.class_name), (stem(suspect.file), "*")}
    return suspect.kind not in ("shadowed", "nested") and bool(names & used)
