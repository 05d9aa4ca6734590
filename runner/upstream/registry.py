"""Whether, and how, upstream's CMake registers each test file. Runs and history both ask here."""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from runner.upstream.builds import ALWAYS, BUILDS, VARYING, BuildKind
from runner.upstream.cmake.ctest import Unfollowed
from runner.upstream.cmake.files import LIST, Files
from runner.upstream.cmake.project import FolderTests, Project, above
from runner.upstream.cmake.values import UNKNOWN, items, unmarked
from runner.upstream.entries import CtestEntry, launched_by

# The tests moved from the later folders to the first in 2023.
ROOTS = (
    "test",
    "python/paddle/fluid/tests",
    "python/paddle/fluid/contrib/tests",
    "python/paddle/tests",
    "python/paddle/dataset/tests",
    "python/paddle/static/quantization/tests",
)
READ_FOLDERS = (*ROOTS, "cmake")  # a Registry needs the files in these

Status = Literal["registered", "other_builds", "turned_off", "unknown"]


class FileRegistration(NamedTuple):
    """Of one file, for one kind of build."""

    status: Status
    entries: tuple[CtestEntry, ...] = ()  # with an unknown status, those that it may have
    doubts: tuple[Unfollowed, ...] = ()  # what could not be followed, and may concern the file


def is_test_file(path: str) -> bool:
    return path.endswith(".py") and path.rpartition("/")[2].startswith("test_")


class Registry:
    """A build's lists are read when it is first asked about."""

    def __init__(self, read: Callable[[str], str | None], paths: Iterable[str] = ()) -> None:
        """`read` gives the text of one of the paths, or None if it cannot."""
        self.files = Files(read)
        self.test_files: set[str] = set()
        self._roots: list[str] | None = None
        self._builds: dict[BuildKind, _BuildIndex] = {}
        self._any_build: _BuildIndex | None = None
        self._left_out: set[str] = set()  # by both of BUILDS
        self._is_left_out_current = False
        self._changed: set[str] = set()
        self.update(dict.fromkeys(paths, True))

    def update(self, changes: Mapping[str, bool]) -> None:
        """Take in changed paths, each with whether it now exists."""
        moved = {path for path, exists in changes.items() if exists != (path in self.files.paths)}
        for path in moved:
            self.files.put(path, changes[path])
            if is_test_file(path):
                (self.test_files.add if changes[path] else self.test_files.discard)(path)
                self._changed.add(path)
            elif path.endswith(LIST):
                self._roots = None
                inside = path.removesuffix(LIST)
                self._changed.update(file for file in self.test_files if file.startswith(inside))
        for index in self._builds.values():
            index.forget(changes, moved)
        if self._any_build:
            self._any_build.forget(changes, [path for path in moved if not is_test_file(path)])
        if moved or not all(index.is_current for index in self._builds.values()):
            self._is_left_out_current = False

    def take_changed(self) -> set[str]:
        """The test files whose registration in BUILDS may have changed since the last call."""
        changed, self._changed = self._changed, set()
        for index in [*map(self._index, BUILDS.values()), self._index_of_any_build()]:
            changed |= index.changed
            index.changed.clear()
        return changed & self.test_files

    def registration(self, file: str, build: BuildKind) -> FileRegistration:
        if not self._is_under_a_list(file):
            folder = posixpath.dirname(file)
            return FileRegistration("registered", (CtestEntry(_stem(file), "module", folder),))
        entries, doubts = self._index(build).lookup(file)
        if entries or doubts:
            is_certain = any(entry.doubt is None for entry in entries)
            return FileRegistration("registered" if is_certain else "unknown", entries, doubts)
        if any(self._index(other).lookup(file)[0] for other in BUILDS.values()):
            return FileRegistration("other_builds")
        entries, doubts = self._index_of_any_build().lookup(file)
        # A command that was not followed may register it, so that is not called turned off.
        return FileRegistration("other_builds" if entries or doubts else "turned_off")

    def _is_under_a_list(self, path: str) -> bool:
        return any(LIST in self.files.names.get(folder, ()) for folder in above(path))

    def _topmost_lists(self) -> list[str]:
        """Paddle's root list adds these folders. `test` comes last there too."""
        if self._roots is None:
            folders = (folder for root in ROOTS for folder in self.files.folders_in(root))
            listed = (folder for folder in folders if LIST in self.files.names[folder])
            self._roots = sorted(f for f in listed if not self._is_under_a_list(f))
        return self._roots

    def _index(self, build: BuildKind) -> "_BuildIndex":
        if build not in self._builds:
            self._builds[build] = _BuildIndex(Project(self.files, build.variables))
        return self._builds[build].refreshed(self._topmost_lists())

    def _index_of_any_build(self) -> "_BuildIndex":
        """It only has to place the files that BUILDS leave out, so its globs see no others."""
        if not self._any_build:
            self._any_build = _BuildIndex(Project(self.files, ALWAYS, VARYING, self._is_globbed))
        if not self._is_left_out_current:
            left_out = self.test_files.difference(
                *(self._index(b).entries for b in BUILDS.values())
            )
            self._any_build.forget((), left_out ^ self._left_out)
            self._left_out, self._is_left_out_current = left_out, True
        return self._any_build.refreshed(self._topmost_lists())

    def _is_globbed(self, path: str) -> bool:
        return path in self._left_out or path not in self.test_files


class _FolderIndex(NamedTuple):
    source: FolderTests
    entries: dict[str, tuple[CtestEntry, ...]]  # by file
    doubts: dict[Unfollowed, set[str]]  # each with the stems that the command names


class _BuildIndex:
    """One build's entries, by file."""

    def __init__(self, project: Project) -> None:
        self.project, self.files = project, project.files
        self.entries: dict[str, dict[str, tuple[CtestEntry, ...]]] = {}  # by file and list's folder
        self.changed: set[str] = set()
        self._folders: dict[str, _FolderIndex] = {}
        self.is_current = False

    def forget(self, edited: Iterable[str], added_or_removed: Iterable[str]) -> None:
        if self.project.forget(edited, added_or_removed):
            self.is_current = False

    def lookup(self, file: str) -> tuple[tuple[CtestEntry, ...], tuple[Unfollowed, ...]]:
        """A command that was not followed may register any file, or change one that it names."""
        by_folder = self.entries.get(file, {})
        entries = tuple(entry for folder in sorted(by_folder) for entry in by_folder[folder])
        nearest = next((self._folders[f] for f in above(file) if f in self._folders), None)
        unfollowed = nearest.doubts.items() if nearest else ()
        doubts = [doubt for doubt, stems in unfollowed if not entries or _stem(file) in stems]
        doubts += [entry.doubt for entry in entries if entry.doubt]
        return entries, tuple(dict.fromkeys(doubts))

    def refreshed(self, roots: list[str]) -> "_BuildIndex":
        if not self.is_current:
            folders = self.project.read(roots)
            for folder in self._folders.keys() | folders.keys():
                old, new = self._folders.get(folder), folders.get(folder)
                if not old or old.source is not new:
                    self._replace(folder, old, self._indexed(new) if new else None)
            self.is_current = True
        return self

    def _replace(self, folder: str, old: _FolderIndex | None, new: _FolderIndex | None) -> None:
        before, after = (index.entries if index else {} for index in (old, new))
        for file in before.keys() - after.keys():
            del self.entries[file][folder]
            if not self.entries[file]:
                del self.entries[file]
            self.changed.add(file)
        for file, entries in after.items():
            if entries != before.get(file):
                self.entries.setdefault(file, {})[folder] = entries
                self.changed.add(file)
        if not old or not new or old.doubts != new.doubts:
            inside = self.files.folders_in(folder)
            self.changed.update(f"{f}/{name}" for f in inside for name in self.files.names[f])
        self._folders.pop(folder, None)
        self._folders.update({folder: new} if new else {})

    def _indexed(self, found: FolderTests) -> _FolderIndex:
        entries: dict[str, tuple[CtestEntry, ...]] = {}
        doubts = {
            doubt: set(map(_stem, items(unmarked(";".join(words)))))
            for doubt, words in found.unfollowed.items()
        }
        for test in found.tests:
            entry, launched = launched_by(test, found.folder)
            for paths in launched:
                assert entry
                if file := next(filter(self.files.paths.__contains__, paths), None):
                    entries[file] = (*entries.get(file, ()), entry)
                elif entry.doubt and UNKNOWN in "".join(paths):
                    doubts.setdefault(entry.doubt, set())
        return _FolderIndex(found, entries, doubts)


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py")
