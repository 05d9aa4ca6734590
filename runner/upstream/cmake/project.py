"""Reads a tree's lists for one build. After a change, only the affected folders are read again."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runner.upstream.cmake.ctest import Ctest, Unfollowed
from runner.upstream.cmake.files import BUILD, LIST, SOURCE, Files
from runner.upstream.cmake.interpreter import CmakeFunction, CmakeInterpreter
from runner.upstream.cmake.scope import CmakeScope, Variables
from runner.upstream.cmake.syntax import Command, Malformed, parse
from runner.upstream.cmake.values import Budget, TooComplex

GENERIC = "cmake/generic.cmake"  # the root list includes it, and it defines py_test
STAND_INS = Path(__file__).with_name("launchers.cmake")
PATHS = {
    **dict.fromkeys(("CMAKE_SOURCE_DIR", "PADDLE_SOURCE_DIR", "PROJECT_SOURCE_DIR"), SOURCE),
    **dict.fromkeys(("CMAKE_BINARY_DIR", "PADDLE_BINARY_DIR", "PROJECT_BINARY_DIR"), BUILD),
    **dict.fromkeys(("PYTHON_EXECUTABLE", "Python_EXECUTABLE", "Python3_EXECUTABLE"), "python"),
    "CMAKE_COMMAND": "cmake",
}


@dataclass(eq=False)
class FolderTests:
    folder: str
    tests: list[Ctest]
    unfollowed: dict[Unfollowed, list[str]]  # each with its arguments


@dataclass
class _Reading:
    """What a folder and those below it gave, and all that this depended on."""

    folders: dict[str, FolderTests]
    for_parent: Variables
    for_cache: Variables
    defined: dict[str, CmakeFunction]
    inputs: set[str]
    variables: dict[str, str | None]
    functions: dict[str, CmakeFunction | None]
    doubt: Unfollowed | None


class Project:
    def __init__(
        self,
        files: Files,
        variables: Variables,
        varying: re.Pattern[str] | None = None,
        is_globbed: Callable[[str], bool] | None = None,
    ) -> None:
        """`varying` matches the variables to take as unknown. `is_globbed` hides other files."""
        self.files, self.functions = files, dict[str, CmakeFunction]()
        self._variables, self._varying, self.is_globbed = PATHS | variables, varying, is_globbed
        self._interned: dict[Command, CmakeFunction] = {}
        self._launchers: dict[str, CmakeFunction] | None = None
        self._readings: dict[str, _Reading] = {}
        self._folders: dict[str, FolderTests] = {}  # of the reading under way

    def forget(self, edited: Iterable[str], added_or_removed: Iterable[str]) -> bool:
        """Note changed paths. Returns whether the next reading may differ."""
        stale = set(edited)
        for path in added_or_removed:
            stale |= {path, f"{posixpath.dirname(path)}/", *(f"{f}/**" for f in above(path))}
        outdated = [f for f, one in self._readings.items() if not one.inputs.isdisjoint(stale)]
        for folder in outdated:
            del self._readings[folder]
        if GENERIC in stale:
            self._launchers = None
        return bool(outdated) or any(path.endswith((LIST, GENERIC)) for path in stale)

    def read(self, roots: Iterable[str]) -> dict[str, FolderTests]:
        """By folder. One that nothing has affected is the same object as in the last reading."""
        self._launchers = self._launchers or self._read_launchers()
        self.functions, self._folders = dict(self._launchers), {}
        top = CmakeInterpreter(
            self, "", CmakeScope(dict(self._variables), self._varying, Budget()), None
        )
        for root in roots:
            self.add_subdirectory(root, top)
        return self._folders

    def _read_launchers(self) -> dict[str, CmakeFunction]:
        commands = list(parse(STAND_INS.read_text()))
        with suppress(Malformed):
            commands += parse(GENERIC in self.files.paths and self.files.read(GENERIC) or "")
        definitions = (c for c in commands if c.name in ("function", "macro") and c.arguments)
        return {c.arguments[0].source.lower(): self.function_for(c) for c in definitions}

    def function_for(self, definition: Command) -> CmakeFunction:
        """One object for equal definitions, so that its calls are remembered across commits."""
        return self._interned.setdefault(definition, CmakeFunction(definition))

    def add_subdirectory(self, folder: str, parent: CmakeInterpreter) -> None:
        if folder in self._folders:  # CMake allows a folder once
            return
        reading = self._readings.get(folder)
        if not reading or not self._still_holds(reading, parent):
            reading = self._readings[folder] = self._read_folder(folder, parent)
        self._folders |= reading.folders
        self.functions |= reading.defined
        parent.defined |= reading.defined
        parent.files.inputs |= reading.inputs
        parent.used.update(reading.functions)
        parent.scope.absorb(reading.variables, reading.for_parent, reading.for_cache)

    def _still_holds(self, reading: _Reading, parent: CmakeInterpreter) -> bool:
        variables, functions = reading.variables, reading.functions
        return (
            reading.doubt == parent.doubt
            and [*map(parent.scope.variables.get, variables)] == [*variables.values()]
            and [*map(self.functions.get, functions)] == [*functions.values()]
            and self._folders.keys().isdisjoint(reading.folders)
        )

    def _read_folder(self, folder: str, parent: CmakeInterpreter) -> _Reading:
        functions, earlier, scope = (
            dict(self.functions),
            set(self._folders),
            parent.scope.child(Budget()),
        )
        scope.variables |= {
            "CMAKE_CURRENT_SOURCE_DIR": f"{SOURCE}/{folder}",
            "CMAKE_CURRENT_LIST_DIR": f"{SOURCE}/{folder}",
            "CMAKE_CURRENT_BINARY_DIR": f"{BUILD}/{folder}",
        }
        own = CmakeInterpreter(self, folder, scope, parent.doubt)
        found = self._folders[folder] = FolderTests(folder, own.tests.all, own.unfollowed)
        try:
            own.run_file(own.path)
        except (TooComplex, RecursionError):
            doubt = Unfollowed(f"{folder}/{LIST}", "")
            found.tests = [test._replace(doubt=doubt) for test in found.tests]
            found.unfollowed[doubt] = []
        return _Reading(
            folders={name: one for name, one in self._folders.items() if name not in earlier},
            for_parent=scope.for_parent,
            for_cache=scope.for_cache,
            defined=own.defined,
            inputs=own.files.inputs | {f"{folder}/"},
            variables={name: parent.scope.variables.get(name) for name in scope.read},
            functions={name: functions.get(name) for name in own.used},
            doubt=parent.doubt,
        )


def above(path: str) -> Iterator[str]:
    """The folders that hold a path, nearest first, without the tree's root."""
    while path := path.rpartition("/")[0]:
        yield path
