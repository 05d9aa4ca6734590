"""Where the work is left in one mode: directories, and the files with most of it."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from dashboard.grouping import grouped
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.totals import StateCounts

MOST_FILES = 24  # in a directory. The rest share one area


@dataclass
class Area:
    path: str
    parent: str
    tally: StateCounts
    files: int = 0  # how many files the area stands for; 0 for a directory


def areas(chosen: Filter) -> list[Area]:
    """The areas for the filter's one mode. Parents come before their children."""
    paths = dict(chosen.files().values_list("id", "path"))
    files: dict[str, Area] = {}
    for file, state, count in chosen.counts("file", "state"):
        if path := paths.get(file):
            area = files.get(path) or Area(
                path, posixpath.dirname(path), StateCounts(chosen.mode), 1
            )
            files[path], area.tally.counts[state] = area, count
    counted = [area for area in files.values() if area.tally.applicable]
    inside = grouped(counted, lambda area: area.parent)
    leaves = [area for folder, own in inside.items() for area in largest(folder, own)]
    return [*folders(leaves, chosen.mode), *leaves]


def largest(folder: str, files: list[Area]) -> Iterator[Area]:
    files = sorted(files, key=lambda area: (-area.tally.left, -area.tally.applicable, area.path))
    rest = files[MOST_FILES:] if len(files) > MOST_FILES + 1 else []
    yield from files[: len(files) - len(rest)]
    if rest:
        tally = StateCounts(rest[0].tally.mode)
        for area in rest:
            tally.counts.update(area.tally.counts)
        yield Area(f"{folder}/", folder, tally, len(rest))


def folders(leaves: list[Area], mode: str) -> list[Area]:
    top = posixpath.commonpath([area.parent for area in leaves] or [""])
    found: dict[str, Area] = {}
    for leaf in leaves:
        path = leaf.parent
        while True:
            found.setdefault(path, Area(path, posixpath.dirname(path), StateCounts(mode)))
            found[path].tally.counts.update(leaf.tally.counts)
            if path == top:
                break
            path = posixpath.dirname(path)
    return [found[path] for path in sorted(found)]
