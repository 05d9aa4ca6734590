"""Find out how a directory's CMakeLists.txt launches its Python tests, without running CMake.

This follows the few commands that Paddle's test lists use, and passes over the rest.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path

from runner.upstream.cmake_syntax import Command, parse

# Upstream's CI as the migration sees it: Linux, with every part that it touches built.
SWITCHED_ON = "UNIX LINUX WITH_TESTING WITH_PYTHON WITH_GPU WITH_CINN WITH_DISTRIBUTE WITH_MKLDNN"
FALSE = {"", "0", "OFF", "NO", "FALSE", "N"}
VARIABLE = re.compile(r"\$(?:ENV)?\{([^${}]*)\}")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
MAX_COMMANDS = 1_000_000  # Paddle's longest list takes about 20,000
MAX_VALUE = 1_000_000


class TooComplex(Exception):
    pass


@dataclass
class Entry:
    """One ctest entry. A file can have several, each with other flags."""

    stems: list[str]
    variables: dict[str, str]
    properties: dict[str, list[str]] = field(default_factory=dict)

    @property
    def environment(self) -> dict[str, str]:
        return _assignments(self.properties.get("ENVIRONMENT", [])) | self.variables


def entries(root: Path, folder: Path) -> dict[str, Entry]:
    """By ctest name. Raises TooComplex for a list that would take too long to follow."""
    reader = _Reader(root, folder)
    for parent in reversed(folder.relative_to(root).parents):
        reader.run(c for c in _read(root / parent) if c.name in ("function", "macro", "set"))
    try:
        reader.run(_read(folder))
    except RecursionError as error:
        raise TooComplex from error
    return reader.entries


def _read(folder: Path) -> list[Command]:
    path = folder / "CMakeLists.txt"
    return parse(path.read_text(errors="replace")) if path.is_file() else []


def _assignments(words: Iterable[str]) -> dict[str, str]:
    return {match[1]: match[2] for word in words if (match := ASSIGNMENT.fullmatch(word))}


def _split(value: str) -> list[str]:
    return [item for item in value.split(";") if item]


def _after(words: list[str], keyword: str) -> list[str]:
    rest = words[words.index(keyword) + 1 :] if keyword in words else []
    return list(takewhile(lambda word: not re.fullmatch("[A-Z_]{4,}", word), rest))


class _Reader:
    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self.variables = dict.fromkeys(SWITCHED_ON.split(), "ON") | {
            "CMAKE_SOURCE_DIR": str(root),
            "PADDLE_SOURCE_DIR": str(root),
            "CMAKE_CURRENT_SOURCE_DIR": str(folder),
            "CMAKE_CURRENT_BINARY_DIR": str(folder),
        }
        self.functions: dict[str, Command] = {}
        self.entries: dict[str, Entry] = {}
        self.budget = MAX_COMMANDS

    def run(self, commands: Iterable[Command]) -> None:
        for command in commands:
            self.budget -= 1
            if self.budget < 0:
                raise TooComplex
            # A command with the wrong arguments is one that CMake would refuse.
            with suppress(ValueError, IndexError, OSError, NotImplementedError):
                self._run(command, self._expand(command.arguments))

    def _run(self, command: Command, words: list[str]) -> None:
        match command.name, words:
            case "if", _:
                self._branch(command, words)
            case "foreach", [name, *items]:
                self._loop(command, name, items)
            case "function" | "macro", [name, *_]:
                self.functions[name.lower()] = command
            case "set", [name, *values]:
                self._set(name, values)
            case "list", ["APPEND", name, *values]:
                self._set(name, self._get(name) + values)
            case "list", ["REMOVE_ITEM", name, *values]:
                self._set(name, [item for item in self._get(name) if item not in values])
            case "string", ["REPLACE", old, new, name, *values]:
                self._set(name, ["".join(values).replace(old, new)])
            case "file", ["GLOB" | "GLOB_RECURSE", name, "RELATIVE", _, *patterns]:
                inside = (pattern for pattern in patterns if ".." not in Path(pattern).parts)
                found = (path for pattern in inside for path in self.folder.glob(pattern))
                self._set(name, sorted(str(path.relative_to(self.folder)) for path in found))
            case "file", ["STRINGS", path, name, *_]:
                self._read_lines(name, self.folder / path)
            case "py_test_modules" | "py_test", [name, *rest]:
                stems = [Path(word).stem for word in _after(rest, "MODULES") + _after(rest, "SRCS")]
                self.entries[name] = Entry(stems, _assignments(_after(rest, "ENVS")))
            case "bash_test_modules", [name, *rest]:  # its script runs the module of that name
                self.entries[name] = Entry([name], {}, {"LABELS": _after(rest, "LABELS")})
            case "add_test", ["NAME", name, *rest]:
                stems = [Path(word).stem for word in rest if word.endswith(".py")]
                self.entries[name] = Entry(stems, _assignments(rest))
            case "set_tests_properties", _:
                at = words.index("PROPERTIES")
                for key, value in zip(words[at + 1 :: 2], words[at + 2 :: 2], strict=False):
                    self._set_property(words[:at], key, [value], append=False)
            case "set_property", ["TEST", *rest]:
                at = rest.index("PROPERTY")
                self._set_property(rest[:at], rest[at + 1], rest[at + 2 :], "APPEND" in rest)
            case name, _ if name in self.functions:
                self._call(self.functions[name], words)

    def _expand(self, arguments: list[str]) -> list[str]:
        words = []
        for argument in arguments:
            text, count = argument, 1
            while count:
                self.budget -= 1
                text, count = VARIABLE.subn(lambda match: self.variables.get(match[1], ""), text)
                if len(text) > MAX_VALUE or self.budget < 0:
                    raise TooComplex
            words += [text[1:-1]] if argument.startswith('"') else _split(text.replace('"', ""))
        return words

    def _get(self, name: str) -> list[str]:
        return _split(self.variables.get(name, ""))

    def _set(self, name: str, values: list[str]) -> None:
        self.variables[name] = ";".join(values)

    def _read_lines(self, name: str, path: Path) -> None:
        if path.resolve().is_relative_to(self.root.resolve()):
            self._set(name, path.read_text().splitlines())

    def _set_property(self, names: list[str], key: str, values: list[str], append: bool) -> None:
        for entry in filter(None, map(self.entries.get, names)):
            before = entry.properties.get(key, []) if append else []
            entry.properties[key] = before + _split(";".join(values))

    def _loop(self, command: Command, name: str, items: list[str]) -> None:
        if items[:2] == ["IN", "LISTS"]:
            items = [item for source in items[2:] for item in self._get(source)]
        for item in items:
            self.variables[name] = item
            self.run(command.body)

    def _call(self, function: Command, words: list[str]) -> None:
        outside, parameters = self.variables, function.arguments[1:]
        self.variables = outside | dict(zip(parameters, words, strict=False))
        self._set("ARGN", words[len(parameters) :])
        self.run(function.body)
        if function.name == "function":
            self.variables = outside

    def _branch(self, command: Command, condition: list[str]) -> None:
        body = command.body
        forks = [at for at, inner in enumerate(body) if inner.name in ("elseif", "else")]
        for start, end in pairwise([-1, *forks, len(body)]):
            words = condition if start < 0 else self._expand(body[start].arguments)
            if (start >= 0 and body[start].name == "else") or self._holds(words):
                self.run(body[start + 1 : end])
                return

    def _holds(self, words: list[str]) -> bool:
        while ")" in words:
            end = words.index(")")
            start = max(at for at in range(end) if words[at] == "(")
            inner = "1" if self._holds(words[start + 1 : end]) else "0"
            words = [*words[:start], inner, *words[end + 1 :]]
        for keyword, combine in (("OR", any), ("AND", all)):
            if keyword in words:
                at = words.index(keyword)
                return combine(map(self._holds, (words[:at], words[at + 1 :])))
        match words:
            case ["NOT", *rest]:
                return not self._holds(rest)
            case ["TEST", name]:
                return name in self.entries
            case [left, "STREQUAL", right]:
                return self.variables.get(left, left) == self.variables.get(right, right)
            case [item, "IN_LIST", name]:
                return self.variables.get(item, item) in self._get(name)
            case [word]:
                constant = word if word.upper() in ("1", "ON", "TRUE", "YES") else ""
                return self.variables.get(word, constant).upper() not in FALSE
        return False
