"""Directories, files and tests against modes, or against platforms."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.db.models import Q, Sum

from dashboard.catalog.models import Test
from dashboard.grouping import grouped
from dashboard.id_lists import JoinedIds
from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.files import FileStatus, common_directory, count_troubles
from dashboard.progress.overview.totals import StateCounts
from dashboard.runs.models import Cell, Platform, Subtotal
from dashboard.runs.results.reasons import READS
from dashboard.runs.states import MOST_WORK_FIRST, WORKING, State

SHOWN = ["test", "platform", "mode", "state", "cleared", "commit", "file", "measured_at"]
SHOWN += [f"result__{name}" for name in (*READS, "value_check")]


class Column(NamedTuple):
    label: str
    platform: Platform | None
    mode: str

    @property
    def key(self) -> tuple[int | None, str]:
        return self.platform.id if self.platform else None, self.mode


def of_modes(platform: Platform | None, modes: Iterable[str]) -> list[Column]:
    return [Column(mode, platform, mode) for mode in modes]


def of_platforms(platforms: Iterable[Platform], mode: str) -> list[Column]:
    return [Column(platform.name, platform, mode) for platform in platforms]


def under(columns: list[Column]) -> Q:
    platforms, modes = zip(*(column.key for column in columns), strict=True)
    return Q(platform__in=set(platforms), mode__in=set(modes))


def on_each_platform(chosen: Filter, columns: list[Column]) -> list[Filter]:
    platforms = dict.fromkeys(column.platform for column in columns)
    return [chosen if p == chosen.platform else replace(chosen, platform=p) for p in platforms]


def child_of(folder: str, path: str) -> str:
    """The directory or file, one level below `folder`, that holds `path`."""
    prefix = f"{folder}/" if folder else ""
    return prefix + path.removeprefix(prefix).partition("/")[0]


@dataclass
class PathRow:
    """A directory or a file, one level below the filter's path."""

    path: str
    tallies: dict[str, StateCounts]  # by the column's label
    files: list[FileStatus] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_file(self) -> bool:
        return self.files[0].path == self.path

    @property
    def tests(self) -> int:
        return max(tally.counts.total() for tally in self.tallies.values())

    @property
    def troubles(self) -> list[tuple[str, int]]:
        return count_troubles(self.files)


def entries(
    chosen: Filter, files: Iterable[FileStatus], columns: list[Column] | None = None
) -> list[PathRow]:
    """Directories and then files, by name. The columns are all modes unless they are given."""
    columns = columns or of_modes(chosen.platform, chosen.modes)
    by_child = grouped(files, lambda file: child_of(chosen.path, file.path))
    groups = tuple(tuple(file.id for file in own) for own in by_child.values())
    tallies = tallies_of(chosen.whole(), tuple(columns), groups)
    found = map(PathRow, by_child, tallies, by_child.values())
    return sorted(found, key=lambda entry: (entry.is_file, entry.name))


@kept()
def tallies_of(
    chosen: Filter, columns: tuple[Column, ...], groups: tuple[tuple[int, ...], ...]
) -> list[dict[str, StateCounts]]:
    """For each group of files, by the column's label."""
    tallies = [{each.label: StateCounts(each.mode) for each in columns} for _ in groups]
    by_file = {file: own for files, own in zip(groups, tallies, strict=True) for file in files}
    for file, label, state, tests in counts_by_file(chosen, list(columns)):
        if own := by_file.get(file):
            own[label].counts[state] += tests
    return tallies


def counts_by_file(chosen: Filter, columns: list[Column]) -> Iterator[tuple[int, str, str, int]]:
    """File, column, state and tests. A test that only another platform knows is not run here."""
    labels = {column.key: column.label for column in columns}
    subtotals = Subtotal.objects.filter(under(columns), file__in=chosen.files())
    is_one_platform = len({column.platform for column in columns}) == 1
    known: dict[int, Counter[str]] = defaultdict(Counter)
    for file, platform, mode, state, tests in subtotals.values_list(
        "file", "platform", "mode", "state", "tests"
    ):
        yield file, labels[platform, mode], state, tests
        if not is_one_platform:
            known[file][labels[platform, mode]] += tests
    for file, totals in known.items():
        for label in labels.values():
            if unseen := max(totals.values()) - totals[label]:
                yield file, label, State.NOT_RUN, unseen


def total_of(listed: list[PathRow], columns: list[Column]) -> PathRow:
    total = PathRow("", {column.label: StateCounts(column.mode) for column in columns})
    for label, whole in total.tallies.items():
        for entry in listed:
            for state, tests in entry.tallies[label].counts.items():
                whole.counts[state] += tests
    return total


def most_work_first(listed: list[PathRow], lead: Column) -> list[PathRow]:
    def work(entry: PathRow) -> tuple[int, int, bool]:
        tally = entry.tallies[lead.label]
        left = tally.left
        return tally.ready - left, -left, not any(file.trouble for file in entry.files)

    return sorted(listed, key=work)


class SelectedTests(Sequence[Test]):
    """The filter's tests, file by file. With a lead column, its most work comes first.

    The filter is run once, for ids. Names are read only for the files of the page.
    """

    def __init__(
        self, chosen: Filter, columns: list[Column] | None = None, lead: Column | None = None
    ) -> None:
        self.lead, columns = lead, columns or of_modes(chosen.platform, chosen.modes)
        self.by_file, self.files = tests_by_file(chosen, tuple(columns), lead)

    def __len__(self) -> int:
        return sum(len(self.by_file[file]) for file, _ in self.files)

    def __getitem__(self, place: Any) -> Any:
        if not isinstance(place, slice):
            return self[place : place + 1][0]
        start, stop, _ = place.indices(len(self))
        first_rows, row = {}, 0
        for file, _ in self.files:
            if row < stop and row + len(self.by_file[file]) > start:
                first_rows[file] = row
            row += len(self.by_file[file])
        skipped = min(first_rows.values(), default=0)
        ids = self._ordered(first_rows)[start - skipped : stop - skipped]
        found = Test.objects.select_related("file").in_bulk(ids)
        return [found[test] for test in ids]

    def _ordered(self, first_rows: dict[int, int]) -> list[int]:
        cells = Cell.objects.filter(under([self.lead])) if self.lead else Cell.objects.none()
        states = dict(cells.filter(file__in=first_rows).values_list("test", "state"))
        tests = Test.objects.filter(file__in=first_rows)
        keys = (
            (
                first_rows[file],
                MOST_WORK_FIRST.index(State(states.get(test, State.NOT_RUN))),
                name,
                case,
                test,
            )
            for file, name, case, test in tests.values_list("file", "class_name", "case", "id")
            if str(test) in self.by_file[file]
        )
        return [key[-1] for key in sorted(keys)]

    def by_child(self) -> list[tuple[str, int]]:
        """How many of the tests each directory or file has, at the first level with several."""
        folder = common_directory(path for _, path in self.files)
        sizes: Counter[str] = Counter()
        for file, path in self.files:
            sizes[child_of(folder, path)] += len(self.by_file[file])
        return sizes.most_common()


@kept(8)
def tests_by_file(
    chosen: Filter, columns: tuple[Column, ...], lead: Column | None
) -> tuple[dict[int, set[str]], list[tuple[int, str]]]:
    """The selected tests' ids by their file's, and those files in order, with their paths."""
    by_file: dict[int, set[str]] = {}
    for each in on_each_platform(chosen, list(columns)):
        for file, ids in each.cells_of_tests().values_list("file").annotate(JoinedIds("test")):
            by_file.setdefault(file, set()).update(ids.split(","))
    work = work_by_file(chosen, lead) if lead else {}
    files = (row for row in chosen.files().values_list("id", "path") if row[0] in by_file)
    return by_file, sorted(files, key=lambda row: (-work.get(row[0], 0), row[1]))


def work_by_file(chosen: Filter, lead: Column) -> dict[int, int]:
    own = Subtotal.objects.filter(under([lead]), file__in=chosen.files())
    left = own.exclude(state__in=[*WORKING, State.NOT_APPLICABLE])
    return dict(left.values_list("file").annotate(Sum("tests")))


@dataclass(frozen=True)
class TestRow:
    test: Test
    columns: list[Column]
    cells: list[tuple[Cell, bool]]  # one for each column, and whether the filter selects it


def rows(chosen: Filter, tests: list[Test], columns: list[Column] | None = None) -> list[TestRow]:
    columns = columns or of_modes(chosen.platform, chosen.modes)
    cells = Cell.objects.filter(under(columns), test__in=tests)
    whole = cells.select_related("result").only(*SHOWN)
    found: dict[tuple[int, int | None, str], Cell] = {
        (cell.test_id, cell.platform_id, cell.mode): cell
        for cell in whole.prefetch_related("commit")
    }
    selected = {
        cell
        for each in on_each_platform(chosen, columns)
        for cell in each.selected(cells.filter(platform=each.platform)).values_list("id", flat=True)
    }

    def at(test: Test, column: Column) -> tuple[Cell, bool]:
        cell = found.get((test.id, *column.key)) or Cell(test=test, mode=column.mode)
        if column.platform:
            cell.platform = column.platform  # which spares a query for each cell's link
        return cell, cell.id in selected

    return [TestRow(test, columns, [at(test, column) for column in columns]) for test in tests]
