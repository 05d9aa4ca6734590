"""How upstream's CI launches one file of a tree on disk, for a run."""

import ast
import os
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from runner.upstream import wordings
from runner.upstream.builds import BuildKind
from runner.upstream.cmake.ctest import Unfollowed
from runner.upstream.cmake.files import BUILD, SOURCE
from runner.upstream.entries import CtestEntry
from runner.upstream.registry import READ_FOLDERS, Registry, Status

STATIC_LIST = "tools/static_mode_white_list.py"
PIR_UTILS = "python/paddle/pir_utils.py"
EXPORTED = ("test", "tools", "cmake", PIR_UTILS)

# The worker decides these, whatever the tree says.
NOT_THE_TREES = ("PATH", "PYTHON", "LD_", "CUDA_VISIBLE_DEVICES", "HOME", "TMPDIR", "GLOG_")
# Each mode sets these for itself.
STAGE_SWITCHES = ("FLAGS_prim_all", "FLAGS_prim_forward", "FLAGS_prim_backward", "FLAGS_use_cinn")
DISTRIBUTED = re.compile(rb"distributed|fleet|test_dist_|test_parallel_dygraph")
UPSTREAM_ROOT = re.compile(rf"(?<![\w/.])({BUILD}|{SOURCE})(?![\w.-])")
MAX_WARNINGS = 3

Cards = Literal["one", "several", "all"]


@dataclass(frozen=True)
class Launch:
    status: Status
    # Never empty, and the file's main entry comes first. A file that this build does not register
    # gets a plain module's entry, so that it can still be run with its modes forced.
    entries: tuple[CtestEntry, ...]
    tree: Path
    static: bool  # tools/test_runner.py turns the static graph on before it imports the module
    cards: Cards
    warnings: list[str]

    def variables_of(self, entry: CtestEntry) -> dict[str, str]:
        """The entry's variables for a run, without those that the worker or the mode decides."""
        return {
            name: UPSTREAM_ROOT.sub(lambda _: str(self.tree), value)
            for name, value in entry.variables.items()
            if not name.startswith(NOT_THE_TREES) and name not in STAGE_SWITCHES
        }


def launch(tree: Path, file: str, build: BuildKind) -> Launch:
    path = tree / file
    with _lock:
        status, entries, doubts = _reader_of(tree).registry().registration(file, build)
    entries = tuple(sorted(entries, key=lambda entry: entry.name != path.stem))
    entries = entries or (CtestEntry(path.stem, "module", file.rpartition("/")[0]),)
    return Launch(
        status,
        entries,
        tree,
        static=path.stem in _static_list(tree / STATIC_LIST),
        cards=_cards_of(entries[0], path),
        warnings=[*map(_warning, doubts[:MAX_WARNINGS])],
    )


def _warning(doubt: Unfollowed) -> str:
    if doubt.command:
        return wordings.COMMAND_NOT_FOLLOWED(path=doubt.path, command=doubt.command)
    return wordings.LIST_NOT_FOLLOWED(path=doubt.path)


class _TreeReader:
    """Keeps a tree's Registry, and tells it of edits: a working tree can change between jobs."""

    def __init__(self, tree: Path) -> None:
        self.tree = tree
        self._registry = Registry(self._read)
        self._stamps: dict[str, object] = {}  # of each folder that was listed and each file read

    def registry(self) -> Registry:
        edited = [path for path, stamp in self._stamps.items() if self._stamp(path) != stamp]
        if edited or not self._stamps:
            self._stamps = {path: self._stamp(path) for path in [*self._stamps, *READ_FOLDERS]}
            known, paths = self._registry.files.paths, set(self._paths())
            changed = (known ^ paths) | paths.intersection(edited)
            self._registry.update({path: path in paths for path in changed})
        return self._registry

    def _paths(self) -> Iterator[str]:
        for top in READ_FOLDERS:
            for where, _, names in os.walk(self.tree / top):
                folder = os.path.relpath(where, self.tree)
                self._stamps[folder] = self._stamp(folder)
                yield from (f"{folder}/{name}" for name in names)

    def _stamp(self, path: str) -> object:
        try:
            status = os.stat(f"{self.tree}/{path}")
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns, status.st_size

    def _read(self, path: str) -> str | None:
        self._stamps[path] = self._stamp(path)
        try:
            file = (self.tree / path).resolve()
            is_readable = file.is_relative_to(self.tree.resolve()) and file.is_file()
            return file.read_text("utf-8", errors="replace") if is_readable else None
        except (OSError, RuntimeError):  # the latter: links that go round in a circle
            return None


_reader_of = lru_cache(maxsize=4)(_TreeReader)
_lock = threading.Lock()  # a worker's slots are threads


def _cards_of(entry: CtestEntry, path: Path) -> Cards:
    labels = " ".join(entry.labels)
    listed = entry.variables.get("CUDA_VISIBLE_DEVICES", "")
    if "RUN_TYPE=DIST" in labels or "RUN_TYPE=HYBRID" in labels or "," in listed:
        return "several"
    # Upstream also gives a whole host to tests that are merely big, such as test_conv2d_op.
    is_exclusive = "RUN_TYPE=EXCLUSIVE" in labels
    return "all" if is_exclusive and DISTRIBUTED.search(path.read_bytes()) else "one"


def _static_list(path: Path) -> set[object]:
    """Read, not imported: this process runs none of a repository's code."""
    try:
        return _constants(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return set()


@lru_cache(maxsize=4)
def _constants(source: bytes) -> set[object]:
    return {node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)}


def parse(path: Path) -> ast.Module:
    """A file that is missing or broken reads as empty."""
    try:
        return ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])
