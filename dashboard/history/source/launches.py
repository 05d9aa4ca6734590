"""How upstream's CI launches each test file, by the CMake lists of the commit."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from dashboard.history import wordings
from dashboard.history.source.tree import Tree, is_list, is_test_file, stem
from dashboard.history.source.values import UNKNOWN
from runner import Flags, flags_by_stem

CMAKE = "CMakeLists.txt"
WHITE_LIST = "_op_test_white_list"
# Without one of these, a folder's list cannot choose a mode.
CHOOSES = re.compile(r"FLAGS_enable_(pir|new_ir)|OPTEST_WHITE_LIST|set_\w+_tests", re.I)
# A changed line with none of these affects only the tests that it names.
STRUCTURE = re.compile(
    r"FLAGS_|LABELS|\$\{|\*|set_\w+_tests|^(if|else|end|function|macro|foreach)", re.I
)
TIMEOUTS = re.compile(r"set_tests_properties\([\w\s${}]*PROPERTIES\s+TIMEOUT\s+\"?\d+\"?\s*\)")


class FileLaunch(NamedTuple):
    modes: frozenset[str | None] = Flags().modes
    listed: Any = False  # on OpTest's white list, or UNKNOWN
    is_read: bool = True


UNREAD = FileLaunch(listed=UNKNOWN, is_read=False)


class Launches:
    """The runner's CMake reader wants files, so it gets a skeleton of the tree in `scratch`."""

    def __init__(self, tree: Tree, scratch: Path) -> None:
        self.tree, self.scratch = tree, scratch
        self.known: dict[str, FileLaunch] = {}
        self._written: dict[str, tuple[str, str | None]] = {}

    def load(self, paths: Iterable[str]) -> None:
        folders: dict[str, set[str]] = {}
        for path in paths:
            if path not in self.known:
                folders.setdefault(posixpath.dirname(path), set()).add(path)
        for folder, wanted in folders.items():
            self.known |= self._read(folder, wanted)

    def affected_by(self, path: str, old: str | None, new: str | None) -> set[str]:
        """The test files whose launch may change with this text of a list or a CMakeLists."""
        folder = "test" if is_list(path) else posixpath.dirname(path)
        inside = [f for f in self.tree.folders if f"{f}/".startswith(f"{folder}/")]
        if old is None or new is None:
            return self._tests_in(inside)
        if not is_list(path) and not CHOOSES.search(old + new):
            return set()
        before, after = (Counter(_lines(text)) for text in (old, new))
        changed = [*(before - after), *(after - before)]
        if any(map(STRUCTURE.search, changed)):
            is_inherited = re.search("OPTEST|white_list|function", "".join(changed))
            return self._tests_in(inside if is_inherited else [folder])
        words = {word for line in changed for word in re.findall(r"\btest_\w+", line)}
        stems = words | {re.sub("(_static_build|_pir)$", "", word) for word in words}
        return {f"{f}/{name}.py" for f in inside for name in stems} & self.tree.files.keys()

    def _tests_in(self, folders: list[str]) -> set[str]:
        paths = (path for folder in folders for path in self.tree.folders.get(folder, ()))
        return set(filter(is_test_file, paths))

    def _read(self, folder: str, paths: Collection[str]) -> dict[str, FileLaunch]:
        text = self._write(f"{folder}/{CMAKE}")
        if text is not None and not CHOOSES.search(text):
            return dict.fromkeys(paths, FileLaunch())
        parents = [f"{parent}/{CMAKE}" for parent in Path(folder).parents[:-1]]
        texts = {path: self._write(path) for path in [*parents, *self.tree.lists]}
        if text is None or None in texts.values():
            return dict.fromkeys(paths, UNREAD)
        if (flags := self._flags(folder, paths)) is None:
            self.tree.skip(
                f"{folder}/{CMAKE}", self.tree.files[f"{folder}/{CMAKE}"], wordings.TOO_COMPLEX()
            )
            return dict.fromkeys(paths, UNREAD)
        lists = (str(text) for path, text in texts.items() if path.endswith(WHITE_LIST))
        named = {name for text in lists for name in text.split()}
        return {p: _launch(flags.get(stem(p), Flags()), stem(p) in named) for p in paths}

    def _flags(self, folder: str, paths: Collection[str]) -> dict[str, Flags] | None:
        """Globs see only the files that are asked about, which is much quicker."""
        files = [self.scratch / path for path in paths]
        for file in files:
            file.touch()
        try:
            return flags_by_stem(self.scratch, self.scratch / folder)
        finally:
            for file in files:
                file.unlink()

    def _write(self, path: str) -> str | None:
        blob = self.tree.files.get(path, "")
        if path not in self._written or self._written[path][0] != blob:
            text = self.tree.text(path)
            file = self.scratch / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(_simplified(text or ""), encoding="utf-8")
            self._written[path] = blob, text
        return self._written[path][1]


def _launch(flags: Flags, is_named: bool) -> FileLaunch:
    """For months, the lists that relax the check overwrote the flag that turns it on."""
    is_disputed = is_named and flags.excused and not flags.listed
    return FileLaunch(flags.modes, UNKNOWN if is_disputed else flags.listed)


def _simplified(text: str) -> str:
    return TIMEOUTS.sub("", text).replace('REGEX REPLACE ".py"', 'REPLACE ".py"')


def _lines(text: str) -> Iterable[str]:
    lines = (line.partition("#")[0].strip() for line in _simplified(text).split("\n"))
    return filter(None, lines)
