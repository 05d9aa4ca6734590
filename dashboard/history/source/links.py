"""Compares tests before and after a commit, and names the cause of each change of modes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dashboard.history.source.enabled import Declared, Defaults, TestKey
from dashboard.history.source.launches import FileLaunch
from dashboard.history.source.modes import EnabledModes
from dashboard.history.source.modules import Type
from dashboard.history.source.reach import is_harness

Cause = Literal["", "edit", "list", "list_edit", "cmake", "harness", "default", "unread"]


class FileTests(NamedTuple):
    tests: dict[TestKey, Declared]
    launches: dict[str, FileLaunch]
    default: Defaults


class TestState(NamedTuple):
    name: TestKey
    family: str
    modes: EnabledModes


class TestDifference(NamedTuple):
    before: TestState | None
    after: TestState | None
    edited: bool = False
    cause: Cause = ""  # of a change of modes
    is_only_test: bool = False  # it is its class's only test, before and after


@dataclass
class Linker:
    before: FileTests
    after: FileTests
    renamed: dict[TestKey, TestKey]  # from the new name to the old
    paths: set[str]  # those that the commit changes

    def differences(self, also: set[TestKey]) -> list[TestDifference]:
        kept = {*self.after.tests, *self.renamed.values()}
        gone = [
            TestDifference(_state(n, t), None)
            for n, t in self.before.tests.items()
            if n not in kept
        ]
        return [*gone, *self._remaining(also)]

    def _remaining(self, also: set[TestKey]) -> Iterator[TestDifference]:
        for name, new in self.after.tests.items():
            old_name = self.renamed.get(name, name)
            old = self.before.tests.get(old_name)
            if old is None:
                yield TestDifference(None, _state(name, new))
            elif old is not new or name in also:
                before, after = _state(old_name, old), _state(name, new)
                edited = old.digest != new.digest
                if before != after or edited or name in also:
                    cause = self._cause(old_name, name) if old.modes != new.modes else ""
                    is_only = len(old.cls.tests) == len(new.cls.tests) == 1
                    yield TestDifference(before, after, edited, cause, is_only)

    def _cause(self, old_name: TestKey, name: TestKey) -> Cause:
        old, new = self.before.tests[old_name], self.after.tests[name]
        was, now = self.before.launches[old_name.file], self.after.launches[name.file]
        if not (old.cls.is_certain and new.cls.is_certain and was.is_certain and now.is_certain):
            return "unread"
        if was.status != now.status:
            return "cmake"
        switched = (old.modes.on ^ new.modes.on) | (old.modes.unknown ^ new.modes.unknown)
        if (
            was.is_white_listed != now.is_white_listed
            and new.family == "op_test"
            and "pt" in switched
        ):
            return "list" if switched == {"pt"} else "list_edit"
        if was.modes != now.modes and new.family != "dy2st":
            return "cmake"
        if _marks(old) != _marks(new) or old.family != new.family:
            return "edit"
        if self.before.default != self.after.default and new.family == "plain":
            return "default"
        by_harness = any(is_harness(c.module) and c.module.path in self.paths for c in new.cls.mro)
        is_unedited = old.digest == new.digest
        return "harness" if by_harness or (is_unedited and name.file not in self.paths) else "edit"

    def using(self, file: str, function: str) -> list[TestKey]:
        """The tests that run this function, of those that the commit could affect."""
        return [name for name, test in self.after.tests.items() if _uses(test, file, function)]


def _state(name: TestKey, test: Declared) -> TestState:
    return TestState(name, test.family, test.modes)


def _marks(test: Declared) -> list[int]:
    return [method.function.code.digest for method in test.reached]


def _uses(test: Declared, file: str, function: str) -> bool:
    if function == "<module>":
        return test.cls.module.path == file
    inside = f"{function}."
    for method in test.reached:
        path = f"{method.owner.path}." if method.owner else ""
        if method.module.path == file and inside.startswith(f"{path}{method.function.name}."):
            return True
    for cls in test.cls.mro:
        if cls.module.path == file and inside.startswith(f"{cls.path}."):
            member = inside.removeprefix(f"{cls.path}.").partition(".")[0]
            if member == test.reached[0].function.name and member not in cls.own_methods:
                return True  # its override was removed
            if not member.startswith("test") and _is_in_force(member, cls, test.cls):
                return True
    return function == test.cls.factory


def _is_in_force(member: str, base: Type, cls: Type) -> bool:
    """Whether the base's member runs for `cls`: it is inherited, or called through super()."""
    method = cls.methods.get(member)
    return not method or method.owner is base or f"super.{member}" in method.function.code.names
