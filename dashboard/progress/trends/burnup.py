"""How many tests have a mode enabled, commit by commit."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, QuerySet, Sum

from dashboard.history.models import Change, History, HistoryStep, SourceTest, Tally
from dashboard.history.selection import Selection
from dashboard.history.source.modes import OTHER_BUILDS, EnabledModes
from dashboard.id_lists import id_list
from dashboard.keeping import kept
from dashboard.progress.trends.disagreements import Disagreement
from runner import MODES


class BurnupPoint(NamedTuple):
    position: int
    tests: int
    change: int


Line = tuple[BurnupPoint, ...]


def accumulated(changes: dict[int, int]) -> Iterator[BurnupPoint]:
    total = 0
    for position, change in sorted(changes.items()):
        total += change
        yield BurnupPoint(position, total, change)


class Additions(NamedTuple):
    """How many tests each step added to a mode's lines, as git has them."""

    mode: str
    by_enabled: dict[bool | None, Counter[int]]  # then by the step's position

    @classmethod
    def summed(cls, rows: Iterable[tuple[int, str, int]], mode: str) -> "Additions":
        """A row says how many tests with some modes were added at a position."""
        added: dict[bool | None, Counter[int]] = {each: Counter() for each in (True, False, None)}
        for position, text, tests in rows:
            if (modes := EnabledModes.parse(text)).is_counted:
                added[modes.has(mode)][position] += tests
        return cls(mode, added)

    @classmethod
    def of_tests(cls, tests: QuerySet[SourceTest], mode: str) -> "Additions":
        changes = Change.objects.filter(test__in=tests)
        counted = changes.values_list("step__position", "kind", "old_modes", "modes")
        rows = []
        for position, kind, old, new, count in counted.annotate(Count("id")):
            rows += [(position, old, -count)] if kind != Change.Kind.ADDED else []
            rows += [(position, new, count)] if kind != Change.Kind.REMOVED else []
        return cls.summed(rows, mode)


@kept()
def additions(history: History, mode: str, chosen: Selection) -> Additions:
    tallies = chosen.of(Tally.objects.filter(step__history=history), "folder")
    rows = tallies.values_list("step__position", "modes").annotate(sum=Sum("added"))
    return Additions.summed(rows, mode)


class BurnUp(NamedTuple):
    """The three lines of a burn-up chart. Each has a point only where it moves."""

    total: Line
    enabled: Line
    unknown: Line

    @classmethod
    def of(
        cls, history: History, mode: str, chosen: Selection, found: list[Disagreement]
    ) -> "BurnUp":
        own = [finding for finding in found if chosen.has(finding.test.file, finding.test.family)]
        return cls.corrected(additions(history, mode, chosen), own)

    @classmethod
    def corrected(cls, added: Additions, found: list[Disagreement]) -> "BurnUp":
        """Git's lines, but for what runs found otherwise."""
        changes = {enabled: own.copy() for enabled, own in added.by_enabled.items()}
        total: Counter[int] = Counter()
        for own in changes.values():
            total.update(own)
        for finding in found:
            if finding.mode == added.mode:
                changes[finding.test.enabled.has(added.mode)][finding.position] -= 1
                changes[finding.enabled][finding.position] += 1
        lines = (accumulated(line) for line in (total, changes[True], changes[None]))
        return cls(*(tuple(point for point in line if point.change) for line in lines))


def steps_under(history: History, lines: BurnUp, proven: Line) -> dict[int, HistoryStep]:
    """The step of each point, and the first and the last, by position and in order."""
    of_git = {0, history.read - 1, *(point.position for line in lines for point in line)}
    of_runs = {point.position for point in proven}  # apart, since each run adds to these
    steps = _steps_at(history, frozenset(of_git)) | _steps_at(history, frozenset(of_runs))
    return dict(sorted(steps.items()))


@kept()
def _steps_at(history: History, positions: frozenset[int]) -> dict[int, HistoryStep]:
    return {step.position: step for step in history.steps.filter(position__in=id_list(positions))}


@dataclass
class FolderRow:
    """A folder's tests at the last step."""

    path: str
    tests: Counter[tuple[str, bool | None]]  # by mode, and whether it is enabled

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def total(self) -> int:
        return self.tests.total() // len(MODES)

    @property
    def modes(self) -> list[tuple[str, int, int]]:
        return [(mode, self.tests[mode, True], self.tests[mode, None]) for mode in MODES]


def folders(history: History, chosen: Selection, found: list[Disagreement]) -> list[FolderRow]:
    """A row for the chosen folder, and then one for each folder in it."""
    counts: dict[str, Counter[tuple[str, bool | None]]] = defaultdict(Counter)
    for (folder, text), count in _alike(history, chosen).items():
        counts[folder].update({(mode, EnabledModes.parse(text).has(mode)): count for mode in MODES})
    for test, mode, enabled, *_ in found:
        if chosen.has(test.file, test.family):
            counts[posixpath.dirname(test.file)].update({(mode, test.enabled.has(mode)): -1})
            counts[posixpath.dirname(test.file)][mode, enabled] += 1
    return _rolled_up(counts, chosen.path or posixpath.commonpath([*counts] or [""]))


@kept()
def _alike(history: History, chosen: Selection) -> Counter[tuple[str, str]]:
    """The tests at the last step, by their folder and their modes."""
    tests = chosen.of(history.tests.filter(exists=True).exclude(modes=OTHER_BUILDS))
    alike: Counter[tuple[str, str]] = Counter()
    for file, text, count in tests.values_list("file", "modes").annotate(count=Count("id")):
        alike[file.rpartition("/")[0], text] += count
    return alike


def _rolled_up(counts: dict[str, Counter[tuple[str, bool | None]]], top: str) -> list[FolderRow]:
    rows = {top: FolderRow(top, Counter())}
    for folder, own in sorted(counts.items()):
        inner = folder.removeprefix(top).lstrip("/").partition("/")[0]
        for path in {top, posixpath.join(top, inner).rstrip("/")}:
            rows.setdefault(path, FolderRow(path, Counter())).tests.update(own)
    return list(rows.values())
