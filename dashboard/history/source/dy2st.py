"""Which cases a commit's Dy2St metaclass generates, read from that commit's harness."""

import ast
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from dashboard.history.source.modes import ALL_UNKNOWN, EnabledModes
from dashboard.history.source.modules import Method, Module, Scope
from dashboard.history.source.tree import stem
from dashboard.history.source.values import UNKNOWN, dotted, evaluate, undecorated
from runner.upstream.harnesses import (
    AXES,
    BACKEND,
    CINN_MEMBER,
    DISABLED_CASES,
    FRONT_END,
    IR,
    METACLASS,
    ir_modes,
)

DISCARD = ""  # a decorator that returns something else than the method, and so drops its marks
KNOWN_FILTER = re.compile("disabled|VALID_MODES", re.I)

Flag = frozenset[str]  # members, such as IrMode.PT
Case = tuple[Flag, ...]  # one member of each axis


class ModeMark(NamedTuple):
    attribute: str
    value: Any


class Unreadable(Exception):
    pass


class Harness:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.syntax = ast.parse(module.outline.text)
        definitions = (n for n in self.syntax.body if isinstance(n, ast.FunctionDef | ast.ClassDef))
        self.definitions = {node.name: node for node in definitions}
        self.axes = {name: self._members(name) for name in AXES if name in self.definitions}
        self._modes: dict[tuple[tuple[ModeMark, ...], frozenset[str]], EnabledModes] = {}

    def modes_of(self, method: Method) -> EnabledModes:
        try:
            decorators = reversed(method.function.decorators)
            marks = tuple(mark for node in decorators for mark in self.marks(node, method.module))
            key = marks, self._disabled_by_file.get(stem(method.module.path), frozenset())
            if key not in self._modes:
                self._modes[key] = EnabledModes(frozenset(map(self._mode, self._cases(*key))))
            return self._modes[key]
        except (Unreadable, TypeError, ValueError, RecursionError):
            return ALL_UNKNOWN

    def marks(self, decorator: ast.expr, seen_from: Module) -> list[ModeMark]:
        """What a decorator sets on a method, in order."""
        named = seen_from.get(dotted(undecorated(decorator)))
        if not isinstance(named, Method) or named.module.path != self.module.path:
            return []
        definition = self.definitions.get(named.function.name)
        if not isinstance(definition, ast.FunctionDef):
            return []
        attributes = {name.partition(".")[2] for name in named.function.code.assigned}
        if isinstance(decorator, ast.Call) and (
            own := attributes & {*AXES.values(), DISABLED_CASES}
        ):
            arguments = [*decorator.args, *(keyword.value for keyword in decorator.keywords)]
            return [ModeMark(own.pop(), self._value(next(iter(arguments), None), seen_from))]
        return list(self._composed(definition))

    def _composed(self, definition: ast.FunctionDef) -> Iterator[ModeMark]:
        for node in ast.walk(definition):
            match node:
                case ast.Assign(value=ast.Call(inner)) | ast.Return(ast.Call(inner)):
                    assert isinstance(node.value, ast.Call)
                    yield from self.marks(inner, self.module) or self._unapplied(node.value)

    def _unapplied(self, call: ast.Call) -> list[ModeMark]:
        """Recognises upstream's slip `fn = set_ir_mode(mode)`, which drops the method's marks."""
        return [ModeMark(DISCARD, None)] if self.marks(call, self.module) else []

    def _cases(
        self, marks: tuple[ModeMark, ...], disabled_members: frozenset[str]
    ) -> Iterator[Case]:
        chosen: dict[str, Any] = dict(self._defaults)
        disabled: list[Case] = []
        for attribute, value in marks:
            if attribute == DISCARD:
                chosen, disabled = dict(self._defaults), []
            elif attribute == DISABLED_CASES:
                disabled.append(value)
            else:
                chosen[attribute] = value
        for case in self._possible:
            wanted = zip(case, (chosen[AXES[axis]] for axis in self.axes), strict=True)
            if all(member & flag and not member & disabled_members for member, flag in wanted):
                yield from () if any(self._disables(off, case) for off in disabled) else [case]

    def _disables(self, flags: Case, case: Case) -> bool:
        if self._disables_by_overlap:
            return all(member & flag for member, flag in zip(case, flags, strict=True))
        return flags == case

    @cached_property
    def _disables_by_overlap(self) -> bool:
        return bool(re.search(r"& disabled|disabled\w* &", ast.unparse(self.syntax)))

    def _mode(self, case: Case) -> str:
        names = dict(member.split(".") for flag in case for member in flag)
        if names.get(BACKEND) == CINN_MEMBER:
            return "cinn"
        if IR not in names:  # the enum went when only PIR was left
            return "pir"
        front_ends = [name.partition(".")[2] for (name,) in self.axes.get(FRONT_END, ())]
        if not (mode := ir_modes(front_ends).get(names[IR])):
            raise Unreadable
        return mode

    def _members(self, axis: str) -> list[Flag]:
        body = self.definitions[axis].body
        names = (dotted(node.targets[0]) for node in body if isinstance(node, ast.Assign))
        return [frozenset([f"{axis}.{name}"]) for name in names]

    @cached_property
    def _defaults(self) -> dict[str, Flag]:
        found = {}
        for node in ast.walk(self.definitions.get(METACLASS, self.syntax)):
            match node:
                case ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), default]):
                    found[name] = default
        if not self.axes:
            raise Unreadable
        return {AXES[axis]: self._value(found.get(AXES[axis])) for axis in self.axes}

    @cached_property
    def _possible(self) -> list[Case]:
        cases = list(itertools.product(*self.axes.values()))
        for node in ast.walk(self.definitions.get(METACLASS, self.syntax)):
            match node:
                case ast.If(test, [*_, ast.Continue()]):
                    cases = [case for case in cases if not self._holds(test, case)]
                case ast.Call(ast.Name("filter"), [test, _]):
                    if not KNOWN_FILTER.search(ast.unparse(test)):
                        raise Unreadable
        valid = self._valid()
        return [case for case in cases if not valid or case in valid]

    def _holds(self, test: ast.expr, case: Case) -> bool:
        members = {AXES[axis]: member for axis, member in zip(self.axes, case, strict=True)}
        return bool(self._value(test, self.module, members))

    def _valid(self) -> list[Case]:
        """The harness's VALID_MODES, with the entries that only a CINN build appends."""
        found: list[Case] = []
        for node in ast.walk(self.syntax):
            match node:
                case ast.Assign([ast.Name("VALID_MODES")], value):
                    found += self._value(value)
                case ast.Call(ast.Attribute(ast.Name("VALID_MODES"), "append"), [value]):
                    found.append(self._value(value))
        return found

    @cached_property
    def _disabled_by_file(self) -> dict[str, frozenset[str]]:
        """The members that the per-file lists turn off, by the file's stem."""
        found: dict[str, frozenset[str]] = {}
        for name in self.module.names:
            if re.fullmatch(r"DISABLED_\w+_FILES", name):
                for member, stems in dict(self._value(ast.Name(name))).items():
                    found |= {file: found.get(file, frozenset()) | member for file in stems}
        return found

    def _value(
        self, node: ast.expr | None, seen_from: Module | None = None, local: Any = None
    ) -> Any:
        module = seen_from or self.module

        def lookup(name: str) -> Any:
            member = ".".join(name.split(".")[-2:])
            if member.partition(".")[0] in self.axes:
                return frozenset([member])
            with suppress(AttributeError):
                return (local or {}).get(name) or evaluate(module.get(name).node, lookup)
            return Scope(module)(name)

        value = evaluate(node, lookup)
        if value is UNKNOWN:
            raise Unreadable
        return value
