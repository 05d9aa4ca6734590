"""What a family provides."""

from __future__ import annotations

import dis
import functools
import inspect
import re
import unittest
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from types import CodeType, FunctionType, ModuleType
from typing import Any, ContextManager, Iterator

from .. import channel, compiler, stage_requests, switches, tree
from ..notes import Note


@dataclass
class Test:
    class_name: str
    case: str
    instance: unittest.TestCase
    family: Family
    # Mode names by variant. A variant and mode in neither is forced.
    enabled: dict[str, list[str]]
    inapplicable: dict[str, dict[str, Note]] = field(default_factory=dict)
    # False where the harness names its modes only as the test runs.
    certain: bool = True
    requests: set[str] = field(default_factory=set)  # for prim and CINN, as its source makes them
    # What those add to `enabled`, for each variant that has to be watched to be sure of it.
    stages: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Step:
    """One execution. With no mode, the case runs just as upstream runs it."""

    test: Test
    variant: str
    mode: str | None
    enabled: bool
    solo: bool = False  # leave out the reference run in another mode
    lenient: bool = False
    decorated: bool = False  # as if it had `test_with_pir_api`
    declared: set[str] = field(default_factory=set)
    requests: set[str] = field(default_factory=set)  # for prim and CINN, as the case made them

    def declare(self, modes: set[str]) -> None:
        """Sent at once, so that it is known even if the case then crashes."""
        self.declared |= modes
        channel.send("progress", declared=sorted(self.declared))

    def note_request(self, request: str) -> None:
        """Sent at once, like `declare`."""
        if request not in self.requests:
            self.requests.add(request)
            context = self.test.requests & {stage_requests.KERNELS, stage_requests.STRATEGY}
            stages = self.test.family.stages(self.requests | context)
            channel.send("progress", stages=sorted(stages))


class Family:
    name: str
    seeds_itself = False
    # What the test code of a file mentions, if its tests may ask for prim or CINN themselves.
    may_request: re.Pattern[str] | None = None

    def __init__(self, file: str, upstream_modes: list[str | None], seed: int) -> None:
        self.file, self.module, self.seed = file, PurePosixPath(file).stem, seed
        self.upstream_modes = upstream_modes  # one for each CMake entry; None is the default IR

    def prepare(self) -> None:
        """Called before the test file is imported."""

    def on_import(self, module: ModuleType) -> None:
        """Called with each module of the tree, before its importer sees it."""

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test | None:
        raise NotImplementedError

    def stages(self, requests: set[str]) -> set[str]:
        return compiler.stages(requests)

    def read_requests(self, test: Test) -> None:
        """Give the first answer to which of prim and CINN the test turns on."""
        in_pir = [v for v, modes in test.enabled.items() if set(modes) & set(switches.PIR_MODES)]
        if not (in_pir and self.may_request and _test_code_mentions(self.may_request)):
            return
        starts = ("", *stage_requests.FIXTURES)
        functions = {f for method in starts for f in reachable(test.instance, method)}
        own = (f.__code__ for f in functions if tree.is_test_code(f.__code__.co_filename))
        texts = [_file_text(self.file), *map(source_of, own)]
        test.requests = stage_requests.in_source(texts, "cinn" in self.upstream_modes)
        test.stages = dict.fromkeys(in_pir, sorted(self.stages(test.requests)))

    def mode_to_set(self, step: Step) -> str:
        """A test that turns a stage on itself gets only PIR, or its reference would change too."""
        assert step.mode
        is_launched = set(self.upstream_modes) & set(switches.PRIM_MODES)
        is_its_own = step.enabled and step.mode in switches.PRIM_MODES and not is_launched
        return "pir" if is_its_own else step.mode

    def place_of(self, instance: unittest.TestCase) -> tuple[str, str | None]:
        """The variant and mode that upstream's own case stands for."""
        return "", None

    def ungenerated(self, cls: type) -> list[unittest.TestCase]:
        """Tests of the class that unittest's loader cannot see."""
        return []

    def running(self, step: Step) -> ContextManager[unittest.TestCase]:
        """Gives the case to run, with the step's mode in force."""
        raise NotImplementedError


@functools.lru_cache(maxsize=None)
def _test_code_mentions(pattern: re.Pattern[str]) -> bool:
    own = (path for path in tree.imported() if path.endswith(".py") and not tree.is_harness(path))
    return any(pattern.search(_file_text(path)) for path in own)


@functools.lru_cache(maxsize=None)
def _file_text(path: str) -> str:
    with suppress(OSError):
        return Path(tree.roots[0], path).read_text("utf-8", "replace")
    return ""


@functools.lru_cache(maxsize=None)
def source_of(code: CodeType) -> str:
    with suppress(OSError):
        return inspect.getsource(code)
    return ""


def reachable(
    instance: unittest.TestCase, method: str = "", through_closures: bool = False
) -> list[FunctionType]:
    """The test method, and the functions of test code that it names, directly or not."""
    found: list[FunctionType] = []
    pending: list[Any] = [getattr(type(instance), method or instance._testMethodName, None)]
    while pending:
        function = pending.pop()
        function = getattr(function, "__func__", function)
        if not inspect.isfunction(function) or function in found:
            continue
        found.append(function)
        pending.append(getattr(function, "__wrapped__", None))
        if not tree.is_test_code(function.__code__.co_filename):
            continue
        pending.extend(_named_by(function, type(instance)))
        if through_closures:  # a decorator that does not say what it wraps
            pending.extend(_enclosed(function))
    return found


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            if inspect.isfunction(cell.cell_contents):
                yield cell.cell_contents


def _named_by(function: FunctionType, cls: type) -> Iterator[Any]:
    names = set(_names(function.__code__))
    for named in map(function.__globals__.get, sorted(names)):
        yield named
        if type(named) is ModuleType and tree.is_test_code(vars(named).get("__file__") or "<"):
            yield from map(vars(named).get, sorted(names))  # such as `utils.apply_to_static`
    calls_up = "super" in names or any(base.__name__ in names for base in cls.__mro__)
    for name in _attributes(function.__code__, function.__globals__):
        layers = [vars(base)[name] for base in cls.__mro__ if name in vars(base)]
        yield from layers if calls_up else layers[:1]


def _attributes(code: CodeType, module: dict[str, Any]) -> Iterator[str]:
    """The attributes that could be methods of the test, unlike `paddle.static`."""
    of_module = False
    for instruction in dis.get_instructions(code):
        if instruction.opname.endswith(("_ATTR", "_METHOD")):
            if not of_module:
                yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _attributes(instruction.argval, module)
        elif instruction.opname != "EXTENDED_ARG":
            is_global = instruction.opname == "LOAD_GLOBAL"
            of_module = is_global and inspect.ismodule(module.get(instruction.argval))


def mentioned(functions: list[FunctionType]) -> set[str]:
    own = (f for f in functions if tree.is_test_code(f.__code__.co_filename))
    return {name for function in own for name in _names(function.__code__)}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
