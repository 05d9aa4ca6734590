"""What a commit's CMake lists mean for the modes of each test file."""

import posixpath
from functools import lru_cache
from typing import NamedTuple

from dashboard.history import wordings
from dashboard.history.source.tree import SYMLINK, Tree, TreeFile, is_checked_out
from dashboard.history.source.values import UNKNOWN
from runner.upstream.builds import BUILDS
from runner.upstream.cmake.ctest import Unfollowed
from runner.upstream.entries import CtestEntry
from runner.upstream.harnesses import PT_LISTED
from runner.upstream.registry import FileRegistration, Registry, Status


class FileLaunch(NamedTuple):
    """A file's entries on the `cpu` and the `gpu` build together."""

    status: Status
    modes: frozenset[str | None]  # None is the default IR
    modes_if_pir_is_default: frozenset[str | None]
    is_white_listed: object  # for OpTest's check in `pt`: true, false or UNKNOWN
    is_script: bool  # in every entry
    is_certain: bool  # false if some command that concerns it could not be followed

    @classmethod
    def of(cls, registrations: list[FileRegistration]) -> "FileLaunch":
        entries = [entry for one in registrations for entry in one.entries]
        statuses = [one.status for one in registrations]
        return cls(
            min(statuses, key=("registered", "unknown", "other_builds", "turned_off").index),
            frozenset(entry.mode() for entry in entries),
            frozenset(entry.mode(pir_by_default=True) for entry in entries),
            _is_white_listed(entries),
            is_script={entry.kind for entry in entries} == {"script"},
            is_certain=not any(one.doubts for one in registrations),
        )


def _is_white_listed(entries: list[CtestEntry]) -> object:
    """For months, the lists that relax the check overwrote the flag that the white list sets."""
    if any(entry.flag(PT_LISTED) is not None for entry in entries):
        return True
    return UNKNOWN if any(entry.has_lost(PT_LISTED) for entry in entries) else False


class Launches:
    """Follows the tree from commit to commit. CMake's lists are read only once they are needed."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.known: dict[str, FileLaunch] = {}  # the caller applies what `advance` returns
        self.registry = Registry(self._read)
        self._blobs: dict[str, str] = {}
        self._links: dict[str, str] = {}  # the symbolic links that were read, with their targets
        self._symlinks: set[str] = set()
        self._text = lru_cache(maxsize=256)(self._read_blob)
        self._knows_all = False

    def __getitem__(self, path: str) -> FileLaunch:
        if path not in self.known:
            self.known[path] = FileLaunch.of(self._registrations(path))
        return self.known[path]

    def put(self, entries: list[TreeFile]) -> None:
        blobs = {entry.path: entry.blob for entry in entries if is_checked_out(entry.path)}
        self._blobs |= blobs
        self._symlinks -= blobs.keys()
        self._symlinks.update(entry.path for entry in entries if entry.mode == SYMLINK)
        changed = [*blobs, *(link for link, target in self._links.items() if target in blobs)]
        self.registry.update({path: bool(self._blobs[path]) for path in changed})

    def advance(self, entries: list[TreeFile]) -> dict[str, FileLaunch]:
        """The new launch of each test file whose launch these changes alter."""
        if all(e.path.endswith(".py") and e.blob and self._blobs.get(e.path) for e in entries):
            self.put(entries)  # the usual commit, which only edits tests
            return {}
        if not self._knows_all:
            self.known = {path: self[path] for path in self.registry.take_changed()}
            self._knows_all = True
        self.put(entries)
        found = {path: self._registrations(path) for path in sorted(self.registry.take_changed())}
        for doubt in (d for both in found.values() for one in both for d in one.doubts):
            self._report(doubt)
        launches = {path: FileLaunch.of(both) for path, both in found.items()}
        return {path: one for path, one in launches.items() if one != self.known.get(path)}

    def _registrations(self, path: str) -> list[FileRegistration]:
        return [self.registry.registration(path, build) for build in BUILDS.values()]

    def _read(self, path: str) -> str | None:
        """Follows a link once, as test/xpu/amp's list is one."""
        text = self._text(path, self._blobs[path])
        if path not in self._symlinks or text is None:
            return text
        target = self._links[path] = posixpath.normpath(f"{posixpath.dirname(path)}/{text}")
        blob = None if target in self._symlinks else self._blobs.get(target)
        return self._text(target, blob) if blob else None

    def _read_blob(self, path: str, blob: str) -> str | None:
        source = self.tree.read(path, blob)
        return None if source is None else source.decode(errors="replace")

    def _report(self, doubt: Unfollowed) -> None:
        blob = self._blobs.get(doubt.path) or "missing"
        if (doubt.path, blob) not in self.tree.unread:
            reason = wordings.LIST_NOT_FOLLOWED()
            if doubt.command:
                reason = wordings.COMMAND_NOT_FOLLOWED(command=doubt.command)
            self.tree.skip(doubt.path, blob, reason)
