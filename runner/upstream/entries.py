"""What a ctest command line means: which Python file it launches, how, and in which mode."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from runner.upstream.cmake.conditions import TRUE
from runner.upstream.cmake.ctest import OVERWRITTEN, Ctest, Unfollowed
from runner.upstream.cmake.files import in_tree
from runner.upstream.cmake.values import UNKNOWN, items, unmarked

TEST_RUNNER = "/tools/test_runner.py"
SHARED_MODULES = "test/legacy_test"  # test_runner.py puts it on the path
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
PYTHON = re.compile(r"(.*/)?python[\d.]*")
# Paddle's shell scripts take the tests to run from these.
NAMING_VARIABLES = ("TEST_TARGET_NAME", "UnitTests")

Kind = Literal["module", "script", "other"]


@dataclass(frozen=True, slots=True)
class CtestEntry:
    """One ctest entry of a file. Folders are paths from the tree's root, which is ''."""

    name: str
    kind: Kind  # through tools/test_runner.py, as `python file.py`, or in some other way
    folder: str  # the working folder
    python_path: tuple[str, ...] = ()  # without the build's own Paddle
    variables: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()  # of a script
    timeout: float = 0
    labels: tuple[str, ...] = ()
    doubt: Unfollowed | None = None  # if set, CMake may not register it, or not like this
    overwritten: tuple[str, ...] = ()  # variables that a list set, and a later command dropped

    def flag(self, name: str) -> bool | None:
        """Whether a variable is true, under today's name or its old one. None if it is unset."""
        value = self.variables.get(name, self.variables.get(_old_name(name)))
        return None if value is None else value.lower() in ("1", "true")

    def has_lost(self, name: str) -> bool:
        return not {name, _old_name(name)}.isdisjoint(self.overwritten)

    def mode(self, pir_by_default: bool = False) -> str | None:
        """The mode that its flags choose. None if they leave the default IR."""
        pir = self.flag("FLAGS_enable_pir_api")
        if pir or (pir is None and pir_by_default):
            if self.flag("FLAGS_use_cinn"):
                return "cinn"
            return "prim" if self.flag("FLAGS_prim_all") else "pir" if pir else None
        if self.flag("FLAGS_enable_pir_in_executor"):
            return "pt"
        return None if pir is None else "legacy"


def _old_name(flag: str) -> str:
    """What the flag was called until the autumn of 2023."""
    return flag.replace("_pir_", "_new_ir_").replace("_PIR_", "_NEW_IR_")


@lru_cache(maxsize=32768)  # history meets the same ones at commit after commit
def launched_by(test: Ctest, folder: str) -> tuple[CtestEntry | None, list[list[str]]]:
    """The entry, and for each file that it launches the paths that it may have, likeliest first.

    `folder` is that of the list. A path holds UNKNOWN if the file could be any.
    """
    if test.get("DISABLED").upper() in TRUE:
        return None, []
    variables, command = _split_environment(test)
    working = in_tree(test.get("WORKING_DIRECTORY"), folder)
    working = folder if working is None else working
    paths = (in_tree(part, working) for part in variables.get("PYTHONPATH", "").split(":") if part)
    python_path = tuple(dict.fromkeys(p for p in paths if p is not None and p != "python"))
    kind, names, arguments = _launched(command, variables)
    timeout, labels = test.get("TIMEOUT"), tuple(items(unmarked(test.get("LABELS"))))
    seconds = float(timeout) if re.fullmatch(r"\d{1,9}(\.\d+)?", timeout, re.ASCII) else 0
    dropped = tuple(item.partition("=")[0] for item in items(test.get(OVERWRITTEN)))
    entry = CtestEntry(
        test.name,
        kind,
        working,
        python_path,
        variables,
        arguments,
        seconds,
        labels,
        test.doubt,
        dropped,
    )
    searched = [working, folder, *python_path, SHARED_MODULES]
    return entry, [list(_candidates(name, searched)) for name in names]


def _split_environment(test: Ctest) -> tuple[dict[str, str], list[str]]:
    """The variables, of which those after `cmake -E env` win, and the rest of the command."""
    command = [unmarked(word) for word in test.command]
    assignments = items(unmarked(test.get("ENVIRONMENT")))
    if command[1:3] == ["-E", "env"]:
        command = command[3:]
        while command and (ASSIGNMENT.match(command[0]) or command[0] in ("", UNKNOWN)):
            assignments.append(command.pop(0))
    matches = filter(None, map(ASSIGNMENT.fullmatch, assignments))
    return {match[1]: match[2] for match in matches if UNKNOWN not in match[2]}, command


def _launched(
    command: list[str], variables: dict[str, str]
) -> tuple[Kind, list[str], tuple[str, ...]]:
    """The kind of launch, the modules or paths that it names, and a script's arguments."""
    if command and PYTHON.fullmatch(command[0]):
        program, *rest = [word for word in command[1:] if word != "-u"] or [""]
        if program.endswith(TEST_RUNNER):
            return "module", rest, ()
        if program.endswith(".py") or UNKNOWN in program:
            return "script", [program], tuple(rest)
        if program == "-m" and any(word.endswith(TEST_RUNNER) for word in rest):  # with coverage
            return "module", [word for word in rest if word.startswith("test_")], ()
    words = " ".join(command).split()
    named = [name for key in NAMING_VARIABLES for name in variables.get(key, "").split()]
    return "other", [*named, *(word for word in words if word.endswith(".py"))], ()


def _candidates(name: str, folders: list[str]) -> Iterator[str]:
    if name.endswith(".py"):
        paths = (in_tree(name, folder) for folder in folders[:2])
        yield from dict.fromkeys(path or UNKNOWN for path in paths if path or UNKNOWN in name)
    else:
        file = f"{name.replace('.', '/')}.py"
        yield from dict.fromkeys(posixpath.join(folder, file) for folder in folders)
