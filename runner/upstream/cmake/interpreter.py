"""Runs the commands of one folder's list: its control flow, its functions and its tests.

A condition that cannot be decided is never taken for false. Every branch that may hold is run,
and the tests and list items that depend on it are marked as uncertain.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from runner.upstream.cmake import conditions, variables
from runner.upstream.cmake.ctest import Ctest, Ctests, Unfollowed
from runner.upstream.cmake.files import LIST, Files, in_tree
from runner.upstream.cmake.folder_files import FolderFiles
from runner.upstream.cmake.scope import CmakeScope, Variables
from runner.upstream.cmake.syntax import Command, Malformed, parse
from runner.upstream.cmake.values import (
    MAYBE,
    UNKNOWN,
    NotFollowed,
    is_uncertain,
    items,
    unmarked,
)

# Commands that cannot register a Python test or set a variable.
HARMLESS = re.compile(
    r"message|project|install|configure_file|enable_\w+|cmake_(minimum_required|policy)"
    r"|add_(compile_\w+|custom_\w+|definitions|dependencies|executable|library|link_options)"
    r"|(include|link)_(directories|libraries|guard)|remove_definitions|target_\w+"
    r"|set_(target|source_files|directory)_properties|externalproject_\w+|mark_as_advanced"
)
NATIVE_SOURCE = re.compile(r"\.(cc|cu|cpp|c)(;|$)")


class Jump(Exception):
    """`return`, `break` or `continue`, by its name."""


class DeclaringCall(NamedTuple):
    """A call that only declared tests. It does the same while the variables it read stay."""

    names: tuple[str, ...]
    values: tuple[str | None, ...]
    tests: list[Ctest]


@dataclass(eq=False)
class CmakeFunction:
    definition: Command
    calls: dict[tuple[object, ...], DeclaringCall] = field(default_factory=dict)


class ProjectState(Protocol):
    """What the folders share."""

    files: Files
    is_globbed: Callable[[str], bool] | None
    functions: dict[str, CmakeFunction]

    def function_for(self, definition: Command) -> CmakeFunction: ...

    def add_subdirectory(self, folder: str, parent: "CmakeInterpreter") -> None: ...


class CmakeInterpreter:
    def __init__(
        self, project: ProjectState, folder: str, scope: CmakeScope, doubt: Unfollowed | None
    ) -> None:
        self.project, self.folder, self.scope = project, folder, scope
        self.budget = scope.budget
        self.doubt = doubt  # set while the commands being run may not run at all
        self.path = posixpath.join(folder, LIST)
        self.tests = Ctests()
        self.unfollowed: dict[Unfollowed, list[str]] = {}  # each with its arguments
        self.files = FolderFiles(project.files, folder, project.is_globbed)
        self.used: set[str] = set()  # the names of functions
        self.defined: dict[str, CmakeFunction] = {}
        self._native_targets: set[str] = set()  # a command about one of these concerns only C++
        self._side_effects = 0  # counts what a reused call would fail to repeat
        self._jumped: list[Variables] = []  # the states at uncertain jumps
        self._item_doubts: dict[str, Unfollowed] = {}

    def run_file(self, path: str) -> None:
        self.budget.spend(1)
        self._side_effects += 1
        outer, self.path = self.path, path
        try:
            if (text := self.files.read(path)) is None:
                self.unfollowed[Unfollowed(path, "")] = []
            else:
                self.run_to_return(parse(text))
        except Malformed as error:
            self.unfollowed[Unfollowed(path, str(error))] = []
        self.path = outer

    def run_to_return(self, commands: Iterable[Command]) -> None:
        doubt, jumped, self._jumped = self.doubt, self._jumped, []
        try:
            self.run(commands)
        except Jump:
            pass
        finally:
            if self._jumped:
                self.scope.merge([self.scope.variables, *self._jumped])
            self.doubt, self._jumped = doubt, jumped

    def run(self, commands: Iterable[Command]) -> None:
        for command in commands:
            words = [] if command.name == "if" else self.scope.expand(command.arguments)
            self.budget.left -= 1 + len(words) // 20  # loops and calls check it
            try:
                if handler := HANDLERS.get(command.name):
                    handler(self, command, words)
                elif compute := variables.COMMANDS.get(command.name):
                    compute(self.scope, words)
                else:
                    self._call(command, words)
            except (NotFollowed, ValueError, IndexError):  # the last two: wrong arguments
                self._side_effects += 1
                self.unfollowed.setdefault(self._doubt_about(command), []).extend(words)

    def _doubt_about(self, command: Command) -> Unfollowed:
        return Unfollowed(self.path, str(command))

    def _doubt_in(self, command: Command, words: list[str]) -> Unfollowed | None:
        """Why the command may not run, or not with these arguments."""
        if self.doubt or not is_uncertain("".join(words)):
            return self.doubt
        causes = (self._item_doubts.get(unmarked(word)) for word in words if MAYBE in word)
        return next(filter(None, causes), self._doubt_about(command))

    # Conditions

    def get(self, name: str) -> str | None:
        return self.scope.get(name)

    def set_matches(self, match: re.Match[str] | None) -> None:
        self.scope.set_matches(match)

    def holds(self, predicate: str, subject: str) -> conditions.Truth:
        self._side_effects += 1
        if predicate == "TEST":
            return self.tests.has(subject)
        if predicate == "DEFINED" and not is_uncertain(subject):
            value = self.get(subject)
            return value is not None and (None if is_uncertain(value) else True)
        if predicate == "COMMAND":
            self.used.add(subject.lower())
            return subject.lower() in self.project.functions or None
        if predicate in ("EXISTS", "IS_DIRECTORY") and not is_uncertain(subject):
            return self.files.exists(subject, files_count=predicate == "EXISTS")
        return None

    def _condition(self, command: Command) -> conditions.Truth:
        if command.name == "else":
            return True
        words = self.scope.expand(command.arguments)
        try:
            return conditions.evaluate(words, self)
        except (NotFollowed, ValueError, IndexError):
            return None

    # Control flow

    def _if(self, command: Command, _: list[str]) -> None:
        possible: list[Command] = []
        for branch in command.body:
            truth = self._condition(branch)
            if truth and not possible:
                self.run(branch.body)
                return
            if truth is not False:
                possible.append(branch)
            if truth:
                break
        if possible:
            bodies = [branch.body for branch in possible] + ([] if truth else [()])
            self._run_one_of(bodies, self._doubt_about(possible[0]))

    def _run_one_of(self, bodies: list[tuple[Command, ...]], doubt: Unfollowed) -> None:
        """Run each from the same state, and go on from what they have in common."""
        scope, before, outer = self.scope, self.scope.variables, self.doubt
        exported, jumped = (scope.for_parent.copy(), scope.for_cache.copy()), len(self._jumped)
        outcomes, jumps = [], []
        for body in bodies:
            scope.variables, self.doubt = before.copy(), outer or doubt
            try:
                self.run(body)
                outcomes.append(scope.variables)
            except Jump as jump:
                self._jumped.append(scope.variables)
                jumps.append(jump)
        for old, new in zip(exported, (scope.for_parent, scope.for_cache), strict=True):
            new.update({name: UNKNOWN for name in new if new[name] != old.get(name)})
        # After a jump that may have happened, all that follows may not run.
        self.doubt = outer or (doubt if len(self._jumped) > jumped else None)
        if not outcomes:
            raise jumps[0] if len({str(jump) for jump in jumps}) == 1 else Jump("continue")
        for name in scope.merge(outcomes):
            for item in items(scope.variables[name]):
                if item[0] == MAYBE:
                    self._item_doubts.setdefault(item[1:], doubt)

    def _foreach(self, command: Command, words: list[str]) -> None:
        name, old, jumped = words[0], self.scope.variables.get(words[0]), len(self._jumped)
        for item in self._loop_items(words[1:]):
            self.scope.variables[name] = unmarked(item)
            if not self._iterate(
                command, self._doubt_in(command, [item]) if is_uncertain(item) else None
            ):
                break
        if len(self._jumped) > jumped:
            self.scope.merge([self.scope.variables, *self._jumped[jumped:]])
        self.scope.read.add(name)
        variables.set_(self.scope, [name] if old is None else [name, old])

    def _loop_items(self, words: list[str]) -> Iterator[str]:
        if words[:1] == ["RANGE"]:
            if is_uncertain("".join(words)):
                yield UNKNOWN
                return
            first, last, step = [*map(int, words[1:] if words[2:] else ["0", words[1]]), 1][:3]
            yield from map(str, range(first, last + 1, step))
        elif words[:1] == ["IN"]:
            if "ZIP_LISTS" in words:
                raise NotFollowed
            end = words.index("ITEMS") if "ITEMS" in words else len(words)
            yield from [item for name in words[2:end] for item in self.scope.items(name)]
            yield from words[end + 1 :]
        else:
            yield from words

    def _while(self, command: Command, _: list[str]) -> None:
        while truth := self._condition(command):
            if not self._iterate(command, None):
                return
        if truth is None:
            raise NotFollowed

    def _iterate(self, loop: Command, doubt: Unfollowed | None) -> bool:
        """Run a loop's body once. Returns whether the loop goes on."""
        self.budget.spend(1)
        try:
            self._run_one_of([loop.body, ()], doubt) if doubt else self.run(loop.body)
        except Jump as jump:
            if str(jump) == "return":
                raise
            return str(jump) == "continue"
        return True

    def _jump(self, command: Command, _: list[str]) -> None:
        raise Jump(command.name)

    # Functions

    def _define(self, command: Command, words: list[str]) -> None:
        self._side_effects += 1
        name = words[0].lower()
        self.defined[name] = self.project.functions[name] = self.project.function_for(command)

    def _call(self, command: Command, words: list[str]) -> None:
        self.used.add(command.name)
        function = self.project.functions.get(command.name)
        key = (self.doubt, *words)
        call = function and function.calls.get(key)
        if call and tuple(map(self.scope.variables.get, call.names)) == call.values:
            self.scope.read.update(call.names)
            for test in call.tests:
                self.tests.add(test)
        elif (text := ";".join(words)) and NATIVE_SOURCE.search(text) and ".py" not in text:
            self._native_targets.add(words[0])
        elif not function:
            if not HARMLESS.fullmatch(command.name) and self._native_targets.isdisjoint(words[:1]):
                raise NotFollowed
            return
        elif function.definition.name == "macro":
            self._expand_macro(function.definition, words)
        else:
            self._call_function(function, words, key)
        self._side_effects += 1

    def _call_function(
        self, function: CmakeFunction, words: list[str], key: tuple[object, ...]
    ) -> None:
        caller, effects, first = self.scope, self._side_effects, len(self.tests.all)
        self.scope, self.tests.earliest_changed = (own := caller.child(self.budget)), first
        own.variables |= _parameters(function.definition, words)
        try:
            self.run_to_return(function.definition.body)
        finally:
            self.scope = caller
        is_self_contained = effects == self._side_effects and self.tests.earliest_changed >= first
        if is_self_contained and not own.for_parent and not own.for_cache:
            values = tuple(map(caller.variables.get, own.read))
            function.calls[key] = DeclaringCall(tuple(own.read), values, self.tests.all[first:])
        caller.absorb(own.read, own.for_parent, own.for_cache)

    def _expand_macro(self, definition: Command, words: list[str]) -> None:
        self.budget.spend(1)
        parameters = _parameters(definition, words)
        hidden = {name: self.get(name) for name in parameters}
        self.scope.variables |= parameters
        try:
            self.run(definition.body)
        finally:
            for name, value in hidden.items():
                variables.set_(self.scope, [name] if value is None else [name, value])

    # Files

    def _include(self, _: Command, words: list[str]) -> None:
        self._side_effects += 1
        is_module = "/" not in words[0] and "." not in words[0]
        path = f"cmake/{words[0]}.cmake" if is_module else in_tree(words[0], self.folder) or ""
        if self.files.has(path):
            self.run_file(path)
        elif is_uncertain(words[0]) or not (is_module or "OPTIONAL" in words):
            raise NotFollowed  # a module is CMake's own, and its commands are met later

    def _add_subdirectory(self, command: Command, words: list[str]) -> None:
        folder = in_tree(unmarked(words[0]), self.folder)
        if not folder or UNKNOWN in folder:
            raise NotFollowed
        self._side_effects += 1
        outer, self.doubt = self.doubt, self._doubt_in(command, words)
        self.project.add_subdirectory(folder, self)
        self.doubt = outer

    def _file(self, _: Command, words: list[str]) -> None:
        self._side_effects += 1
        self.files.run_file_command(self.scope, words)

    # Tests

    def _add_test(self, command: Command, words: list[str]) -> None:
        self.tests.add(Ctest.of(words, self._doubt_in(command, words)))

    def _set_tests_properties(self, command: Command, words: list[str]) -> None:
        self.tests.set_tests_properties(words, self._doubt_in(command, words))

    def _set_property(self, command: Command, words: list[str]) -> None:
        if words[0] == "TEST":
            self.tests.set_test_property(words[1:], self._doubt_in(command, words))

    def _get_test_property(self, _: Command, words: list[str]) -> None:
        self._side_effects += 1
        name, key, output = words
        values = [test.get(key) for test in self.tests.named(name)]
        is_known = len(values) == 1 and key in ("TIMEOUT", "LABELS", "ENVIRONMENT")
        self.scope.assign(output, values[0] or "NOTFOUND" if is_known else UNKNOWN)


def _parameters(definition: Command, words: list[str]) -> Variables:
    names = [argument.source for argument in definition.arguments[1:]]
    if len(words) < len(names):
        raise NotFollowed
    return {
        **{f"ARGV{number}": word for number, word in enumerate(words)},
        **dict(zip(names, words, strict=False)),
        "ARGC": str(len(words)),
        "ARGV": ";".join(words),
        "ARGN": ";".join(words[len(names) :]),
    }


HANDLERS: dict[str, Callable[[CmakeInterpreter, Command, list[str]], None]] = {
    "if": CmakeInterpreter._if,
    "foreach": CmakeInterpreter._foreach,
    "while": CmakeInterpreter._while,
    **dict.fromkeys(("return", "break", "continue"), CmakeInterpreter._jump),
    **dict.fromkeys(("function", "macro"), CmakeInterpreter._define),
    "include": CmakeInterpreter._include,
    "add_subdirectory": CmakeInterpreter._add_subdirectory,
    "file": CmakeInterpreter._file,
    "add_test": CmakeInterpreter._add_test,
    "set_tests_properties": CmakeInterpreter._set_tests_properties,
    "set_property": CmakeInterpreter._set_property,
    "get_test_property": CmakeInterpreter._get_test_property,
}
