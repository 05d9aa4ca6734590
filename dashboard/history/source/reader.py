"""Walks from one commit's tree to the next, and says what changed for its tests."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from dashboard.history import wordings
from dashboard.history.source import dy2st, needs
from dashboard.history.source.enabled import Declared, Defaults, FileReader, TestKey
from dashboard.history.source.identity import moved_files, same_tests
from dashboard.history.source.launches import Launches
from dashboard.history.source.links import FileTests, Linker, TestDifference
from dashboard.history.source.modes import EnabledModes
from dashboard.history.source.modules import Modules
from dashboard.history.source.reach import Reach
from dashboard.history.source.tolerance_changes import PendingComparison, ToleranceEdit
from dashboard.history.source.tree import (
    DEFAULT_FILES,
    FLAG_FILES,
    SYMLINK,
    TO_STATIC,
    Tree,
    TreeFile,
    Version,
    is_test_file,
    matters,
    stem,
)

PIR_BY_DEFAULT = re.compile(r"bool\(\s*enable_(?:pir|new_ir)_api\s*,\s*(true|false)")
CINN_BY_DEFAULT = re.compile(rb"def to_static\([^)]*\bbackend[^=,]*= ?.CINN.")
PIR_FLAGS = re.compile(r"bool\(\s*(enable_)?pir_")


Tests = dict[TestKey, Declared]


@dataclass
class CommitChanges:
    """What one commit changed."""

    moves: dict[str, str] = field(default_factory=dict)  # from the new path to the old
    tests: list[TestDifference] = field(default_factory=list)
    tolerances: list[tuple[str, ToleranceEdit, list[TestKey]]] = field(default_factory=list)


class Reader:
    def __init__(self, tree: Tree, needed: Mapping[str, list[str]]) -> None:
        self.tree = tree
        self.modules = Modules(tree)
        self.launches = Launches(tree)
        self.importers = needs.Importers(needed)
        self.touched: set[str] = set()  # Python files whose meaning changed; the caller empties it
        self._tests: dict[str, Tests] = {}
        self._harnesses: dict[str, dy2st.Harness] = {}
        self._default: Defaults | None = None

    def start_at(self, entries: list[TreeFile]) -> None:
        """Start from a tree whose changes were reported before."""
        self.launches.put(entries)
        for entry in entries:
            if matters(entry.path) and entry.mode != SYMLINK:
                self.tree.put(entry.path, entry.blob)
        for path in self.tree.files.keys() - self.importers.needed.keys():
            if path.endswith(".py"):
                self.importers.update(path, self.tree.version(path))
                self.touched.add(path)

    def advance(self, entries: list[TreeFile]) -> CommitChanges:
        blobs = dict(self._blobs(entries))
        relaunched = self.launches.advance(entries)
        if not blobs and not relaunched:
            return CommitChanges()
        old = {p: self.tree.version(p) for p in blobs if p in self.tree.files and p.endswith(".py")}
        new, moves = self._parse(blobs, old)
        importers = self.importers.affected(self.tree, old, new)
        stale = {*old, *new, *importers}
        paths = stale | relaunched.keys() | self._affected_by_defaults(blobs)
        edits = [(moves.get(path, path), path) for path in new if moves.get(path, path) in old]
        tolerances = [PendingComparison(self.modules[a], new[b].outline, b) for a, b in edits]
        before = self._snapshot(paths, None, {})
        alike = {
            p
            for p in old.keys() & new.keys() - importers
            if _differ_only_in_classes(old[p], new[p])
        }
        reusable = {path: self._tests[path] for path in alike & self._tests.keys()}
        outdated = [self.modules.loaded.pop(path, None) for path in stale]
        self._apply(blobs, new, stale)
        self.launches.known |= relaunched
        after = self._snapshot(paths, before, reusable)
        linker = Linker(before, after, same_tests(before.tests, after.tests, moves), {*blobs})
        changed = [(c.path, one) for c in tolerances for one in c.against(self.modules[c.path])]
        linked = [(path, one, linker.using(path, one.function)) for path, one in changed]
        differences = linker.differences({name for *_, names in linked for name in names})
        for module in filter(None, outdated):
            module.free()
        return CommitChanges(moves, differences, linked)

    def _blobs(self, entries: Iterable[TreeFile]) -> Iterator[tuple[str, str]]:
        for entry in filter(lambda entry: matters(entry.path), entries):
            blob = entry.blob
            if entry.mode == SYMLINK:
                blob = ""
                self.tree.skip(entry.path, entry.blob, wordings.SYMLINK())
            if blob != self.tree.files.get(entry.path, ""):
                yield entry.path, blob

    def _parse(
        self, blobs: dict[str, str], old: dict[str, Version]
    ) -> tuple[dict[str, Version], dict[str, str]]:
        gone = {path: version for path, version in old.items() if not blobs[path]}
        similar = {stem(path): version for path, version in gone.items()}
        new = {
            path: self.tree.parse(path, blob, old.get(path) or similar.get(stem(path)))
            for path, blob in blobs.items()
            if blob and path.endswith(".py")
        }
        return new, moved_files(gone, {path: new[path] for path in new if path not in old})

    def _affected_by_defaults(self, blobs: dict[str, str]) -> set[str]:
        """The files that a change of the defaults affects: all of them, or none."""
        if blobs.keys().isdisjoint(DEFAULT_FILES):
            return set()
        same = self._defaults(self.tree.files | blobs) == self._defaults(self.tree.files)
        return set() if same else set(self.tree.files)

    def _defaults(self, files: Mapping[str, str]) -> Defaults:
        source = self.tree.read(TO_STATIC, files[TO_STATIC]) if files.get(TO_STATIC) else None
        return Defaults(self._default_ir(files), bool(source and CINN_BY_DEFAULT.search(source)))

    def _default_ir(self, files: Mapping[str, str]) -> EnabledModes:
        sources = [self.tree.read(path, files[path]) for path in FLAG_FILES if files.get(path)]
        text = "".join(source.decode(errors="replace") for source in sources if source)
        if match := PIR_BY_DEFAULT.search(text):
            return EnabledModes.parse("pir" if match[1] == "true" else "legacy")
        if not sources or None in sources:
            return EnabledModes.parse("legacy? pir?")
        # No switch: either PIR is yet to come, or it is all that is left.
        return EnabledModes.parse("pir" if PIR_FLAGS.search(text) else "legacy")

    def _apply(self, blobs: dict[str, str], new: dict[str, Version], stale: set[str]) -> None:
        for path, blob in blobs.items():
            if not blob or path not in self.tree.files:
                self.modules.found.clear()
            self.tree.put(path, blob, new.get(path))
            if path.endswith(".py"):
                self.importers.update(path, new.get(path))
        for path in stale:
            self._harnesses.pop(path, None)
            self._tests.pop(path, None)
        self.touched |= stale
        if not blobs.keys().isdisjoint(DEFAULT_FILES):
            self._default = None

    def _snapshot(
        self, paths: set[str], earlier: FileTests | None, reusable: dict[str, Tests]
    ) -> FileTests:
        files = sorted(path for path in paths if is_test_file(path) and path in self.tree.files)
        self._default = self._default or self._defaults(self.tree.files)
        snapshot = FileTests({}, {path: self.launches[path] for path in files}, self._default)
        reach = Reach()
        for path, launch in snapshot.launches.items():
            if earlier and (earlier.launches.get(path), earlier.default) != (launch, self._default):
                self._tests.pop(path, None)
                reusable.pop(path, None)
            if path not in self._tests:
                file = FileReader(self.modules[path], launch, self._default, self._harnesses, reach)
                self._tests[path] = file.tests(reusable.get(path, {}))
            snapshot.tests.update(self._tests[path])
        return snapshot


def _differ_only_in_classes(old: Version, new: Version) -> bool:
    """Whether only classes were edited, so that the unedited ones need not be read again."""
    return not (old.unread or new.unread) and old.outline.surroundings == new.outline.surroundings
