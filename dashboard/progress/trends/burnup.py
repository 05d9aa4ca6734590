"""How many tests have a mode enabled, commit by commit."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, QuerySet, Sum

from dashboard.history.models import Change, History, SourceTest, Tally
from dashboard.history.selection import Selection
from dashboard.history.source.modes import OTHER_BUILDS, EnabledModes
from dashboard.progress.trends.disagreements import Disagreement
from runner import MODES


class BurnupPoint(NamedTuple):
    position: int
    tests: int
    change: int


def accumulated(changes: dict[int, int]) -> Iterator[BurnupPoint]:
    total = 0
    for position, change in sorted(changes.items()):
        total += change
        yield BurnupPoint(position, total, change)


@dataclass
class BurnUp:
    """The three lines of a burn-up chart. Each has a point only where it moves."""

    total: list[BurnupPoint]
    enabled: list[BurnupPoint]
    unknown: list[BurnupPoint]

    @classmethod
    def of(
        cls, history: History, mode: str, chosen: Selection, found: list[Disagreement]
    ) -> "BurnUp":
        tallies = chosen.of(Tally.objects.filter(step__history=history), "folder")
        rows = tallies.values_list("step__position", "modes").annotate(sum=Sum("added"))
        own = [finding for finding in found if chosen.has(finding.test.file, finding.test.family)]
        return cls._summed(rows, mode, own)

    @classmethod
    def of_tests(
        cls, tests: QuerySet[SourceTest], mode: str, found: list[Disagreement]
    ) -> "BurnUp":
        changes = Change.objects.filter(test__in=tests)
        counted = changes.values_list("step__position", "kind", "old_modes", "modes")
        rows = []
        for position, kind, old, new, count in counted.annotate(Count("id")):
            rows += [(position, old, -count)] if kind != Change.Kind.ADDED else []
            rows += [(position, new, count)] if kind != Change.Kind.REMOVED else []
        return cls._summed(rows, mode, found)

    @classmethod
    def _summed(
        cls, rows: Iterable[tuple[int, str, int]], mode: str, found: list[Disagreement]
    ) -> "BurnUp":
        """A row says how many tests with some modes were added at a position."""
        changes: dict[bool | None, Counter[int]] = defaultdict(Counter)
        total: Counter[int] = Counter()
        for position, text, added in rows:
            if (modes := EnabledModes.parse(text)).is_counted:
                total[position] += added
                changes[modes.has(mode)][position] += added
        for finding in found:
            if finding.mode == mode:
                changes[finding.test.enabled.has(mode)][finding.position] -= 1
                changes[finding.enabled][finding.position] += 1
        lines = (accumulated(line) for line in (total, changes[True], changes[None]))
        return cls(*([point for point in line if point.change] for line in lines))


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
    tests = chosen.of(history.tests.filter(exists=True).exclude(modes=OTHER_BUILDS))
    counts: dict[str, Counter[tuple[str, bool | None]]] = defaultdict(Counter)
    alike: Counter[tuple[str, str]] = Counter()
    for file, text, count in tests.values_list("file", "modes").annotate(count=Count("id")):
        alike[file.rpartition("/")[0], text] += count
    for (folder, text), count in alike.items():
        counts[folder].update({(mode, EnabledModes.parse(text).has(mode)): count for mode in MODES})
    for test, mode, enabled, *_ in found:
        if chosen.has(test.file, test.family):
            counts[posixpath.dirname(test.file)].update({(mode, test.enabled.has(mode)): -1})
            counts[posixpath.dirname(test.file)][mode, enabled] += 1
    return _rolled_up(counts, chosen.path or posixpath.commonpath([*counts] or [""]))


def _rolled_up(counts: dict[str, Counter[tuple[str, bool | None]]], top: str) -> list[FolderRow]:
    rows = {top: FolderRow(top, Counter())}
    for folder, own in sorted(counts.items()):
        inner = folder.removeprefix(top).lstrip("/").partition("/")[0]
        for path in {top, posixpath.join(top, inner).rstrip("/")}:
            rows.setdefault(path, FolderRow(path, Counter())).tests.update(own)
    return list(rows.values())
