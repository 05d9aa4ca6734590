"""What a commit's CMake lists mean for the modes of each test file."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from dashboard.history import wordings
from dashboard.history.source.tree import Tree, TreeFile, is_checked_out
from runner.upstream.builds import BUILDS
from runner.upstream.cmake.ctest import Doubt
from runner.upstream.harnesses import PT_LISTED
from runner.upstream.registry import Registration, Registry, Status


class FileLaunch(NamedTuple):
    """A file's entries on the `cpu` and the `gpu` build together."""

    status: Status
    modes: frozenset[str | None]  # None is the default IR
    modes_if_pir_is_default: frozenset[str | None]
    is_white_listed: bool  # for OpTest's check in `pt`
    is_certain: bool  # false if some command that concerns it could not be followed

    @classmethod
    def of(cls, registrations: list[Registration]) -> "FileLaunch":
        entries = [entry for one in registrations for entry in one.entries]
        statuses = [one.status for one in registrations]
        return cls(
            min(statuses, key=("registered", "unknown", "other_builds", "turned_off").index),
            frozenset(entry.mode() for entry in entries),
            frozenset(entry.mode(pir_by_default=True) for entry in entries),
            any(entry.flag(PT_LISTED) is not None for entry in entries),
            is_certain=not any(one.doubts for one in registrations),
        )


class Launches:
    """Follows the tree from commit to commit. CMake is first read when a commit changes it."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.known: dict[str, FileLaunch] = {}  # the caller applies what `advance` returns
        self.registry = Registry(lambda path: self._text(path, self._blobs[path]))
        self._blobs: dict[str, str] = {}
        self._text = lru_cache(maxsize=256)(self._read)
        self._is_loaded = False

    def put(self, entries: Iterable[TreeFile]) -> None:
        blobs = {entry.path: entry.blob for entry in entries if is_checked_out(entry.path)}
        self._blobs |= blobs
        self.registry.update({path: bool(blob) for path, blob in blobs.items()})

    def advance(self, entries: list[TreeFile]) -> dict[str, FileLaunch]:
        """The new launch of each test file whose launch these changes alter."""
        if not self._is_loaded:
            self.known = {p: FileLaunch.of(self._of(p)) for p in self.registry.take_changed()}
            self._is_loaded = True
        self.put(entries)
        found = {path: self._of(path) for path in sorted(self.registry.take_changed())}
        for doubt in (d for both in found.values() for one in both for d in one.doubts):
            self._report(doubt)
        launches = {path: FileLaunch.of(both) for path, both in found.items()}
        return {path: one for path, one in launches.items() if one != self.known.get(path)}

    def _of(self, path: str) -> list[Registration]:
        return [self.registry.registration(path, build) for build in BUILDS.values()]

    def _read(self, path: str, blob: str) -> str | None:
        source = self.tree.read(path, blob)
        return None if source is None else source.decode(errors="replace")

    def _report(self, doubt: Doubt) -> None:
        blob = self._blobs.get(doubt.path) or "missing"
        if (doubt.path, blob) not in self.tree.unread:
            reason = wordings.LIST_NOT_FOLLOWED()
            if doubt.command:
                reason = wordings.COMMAND_NOT_FOLLOWED(command=doubt.command)
            self.tree.skip(doubt.path, blob, reason)
