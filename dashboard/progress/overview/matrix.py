"""Directories, files and tests against modes."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from dashboard.catalog.models import Test
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.files import FileStatus, count_troubles
from dashboard.progress.overview.totals import StateCounts
from dashboard.runs.models import Cell
from dashboard.runs.models.results import BULKY


@dataclass
class PathRow:
    """A directory or a file, one level below the filter's path."""

    path: str
    name: str
    tallies: dict[str, StateCounts]
    files: list[FileStatus] = field(default_factory=list)

    @property
    def is_file(self) -> bool:
        return self.files[0].path == self.path

    @property
    def has_tests(self) -> bool:
        return any(tally.counts for tally in self.tallies.values())

    @property
    def troubles(self) -> list[tuple[str, int]]:
        return count_troubles(self.files)


def entries(chosen: Filter, files: Iterable[FileStatus]) -> list[PathRow]:
    prefix = f"{chosen.path}/" if chosen.path else ""
    found: dict[str, PathRow] = {}
    holder = {}
    for file in files:
        name = file.path.removeprefix(prefix).partition("/")[0]
        if name not in found:
            found[name] = PathRow(
                prefix + name, name, {mode: StateCounts(mode) for mode in chosen.modes}
            )
        found[name].files.append(file)
        holder[file.path] = found[name]
    by_id = {file: holder.get(path) for file, path in chosen.files().values_list("id", "path")}
    for file_id, mode, state, tests in chosen.subtotals().values_list(
        "file", "mode", "state", "tests"
    ):
        if entry := by_id.get(file_id):
            entry.tallies[mode].counts[state] += tests
    return sorted(found.values(), key=lambda entry: (entry.is_file, entry.name))


@dataclass(frozen=True)
class TestRow:
    test: Test
    cells: list[tuple[Cell, bool]]  # one for each mode, and whether the filter selects it


def rows(chosen: Filter, tests: list[Test]) -> list[TestRow]:
    cells = Cell.objects.filter(platform=chosen.platform, test__in=tests)
    cells = cells.select_related("result", "commit")
    found = {(c.test_id, c.mode): c for c in cells.defer(*(f"result__{name}" for name in BULKY))}
    selected = set(chosen.selected(cells).values_list("id", flat=True))

    def row(test: Test) -> TestRow:
        own = [found.get((test.id, mode)) or Cell(test=test, mode=mode) for mode in chosen.modes]
        return TestRow(test, [(cell, cell.id in selected) for cell in own])

    return [row(test) for test in tests]
