"""A test as it is written at one commit: the code that it reaches, its checks and its programs."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from dashboard.grouping import grouped
from dashboard.history.source.modules import Method, Module, Modules, Type
from dashboard.history.source.outline import UNPARSABLE
from dashboard.history.source.reach import is_harness
from dashboard.history.source.tree import Blobs, Tree
from dashboard.history.source.values import dotted
from dashboard.progress.effects import assertions
from dashboard.progress.effects.statements import Function, ParsedFile, SourceStatement

Chain = tuple[
    SourceStatement, ...
]  # from the test method, through each call, to a check or a program

BEFORE, AFTER = ("setUpClass", "setUp"), ("tearDown",)
MAX_DEPTH, MAX_VISITS = 6, 20_000


class SourceAtCommit:
    """A commit's test code. None of it is executed."""

    def __init__(self, blobs: Blobs, files: Mapping[str, str]) -> None:
        self.blobs, self.files = blobs, files
        self._parsed: dict[str, ParsedFile] = {}

    @cached_property
    def modules(self) -> Modules:
        tree = Tree(self.blobs, {})
        for path, blob in self.files.items():
            if not path.startswith("python/") or "/tests/" in path:
                tree.put(path, blob)
        return Modules(tree)

    def forget(self) -> None:
        """Syntax takes much memory, and one file's tests seldom need another's."""
        self._parsed.clear()
        if "modules" in vars(self):
            self.modules.loaded.clear()

    def file(self, path: str) -> ParsedFile:
        if path not in self._parsed:
            module = ast.Module([], [])
            with suppress(KeyError, *UNPARSABLE), warnings.catch_warnings(action="ignore"):
                module = ast.parse(self.blobs.read(self.files[path]) or b"")
            self._parsed[path] = ParsedFile(path, module)
        return self._parsed[path]


@dataclass(frozen=True)
class Callee:
    node: Function
    module: Module
    outer: "Callee | None" = None  # the function that defines it


@dataclass
class WrittenMethod:
    source: SourceAtCommit
    path: str
    class_name: str
    case: str
    bases: list[str] = field(default_factory=list)  # as seen at import, for a generated class

    @cached_property
    def cls(self) -> Type | None:
        if self.path not in self.source.modules.tree.files:
            return None
        with warnings.catch_warnings(action="ignore"):
            module = self.source.modules[self.path]
            found = map(module.get, [self.class_name, *self.bases])
            return next((each for each in found if isinstance(each, Type)), None)

    @cached_property
    def starts(self) -> list[Callee]:
        """Its fixtures and its method, in order. `parameterized` adds to a method's name."""
        methods = self.cls.methods if self.cls else {}
        named = [name for name in methods if f"{self.case}_".startswith(f"{name}_")]
        names = [*BEFORE, max(named, key=len, default=""), *AFTER]
        return list(filter(None, (self._callee(methods.get(name)) for name in names)))

    @cached_property
    def functions(self) -> dict[Callee, list[SourceStatement]]:
        reached, found = list(self.starts), {}
        for each in reached:
            if each not in found:
                found[each] = self.source.file(each.module.path).statements(each.node)
                reached += (c for statement in found[each] for c in self.callees(statement, each))
        return found

    @cached_property
    def statements(self) -> list[SourceStatement]:
        return [each for own in self.functions.values() for each in own]

    @cached_property
    def uncalled(self) -> list[SourceStatement]:
        """The statements of the functions that it defines and never uses."""
        used = {each.node for each in self.functions}
        defined = ((s.path, s.node) for s in self.statements if s.node not in used)
        unused = ((path, node) for path, node in defined if isinstance(node, Function))
        return [each for path, node in unused for each in self.source.file(path).statements(node)]

    @cached_property
    def chains(self) -> list[tuple[Chain, bool]]:
        """The way to each check and program, in order, and whether it is a check."""
        visits = (found for start in self.starts for found in self._visit(start, ()))
        return [(chain, kind) for chain, kind in islice(visits, MAX_VISITS) if kind is not None]

    def _visit(self, function: Callee, chain: Chain) -> Iterator[tuple[Chain, bool | None]]:
        for statement in self.functions[function]:
            own, callees = (*chain, statement), self.callees(statement, function)
            for callee in callees if len(own) < MAX_DEPTH else ():
                if all(each.function is not callee.node for each in own):
                    yield from self._visit(callee, own)
            if assertions.runs_program(statement):
                yield own, False
            # The checks are then those of the helper, or of the callback that a harness is given.
            names = assertions.called(statement)[:1]
            is_helper = any(c.node.name in names or "customized" in "".join(names) for c in callees)
            yield own, (assertions.is_check(statement) and not is_helper) or None

    @cached_property
    def _callees(self) -> dict[SourceStatement, list[Callee]]:
        return {}

    def callees(self, statement: SourceStatement, inside: Callee) -> list[Callee]:
        """The test code that a statement names, since it may call whatever it passes on."""
        if statement not in self._callees:
            loads = (n for n in statement.nodes if isinstance(getattr(n, "ctx", 0), ast.Load))
            names = dict.fromkeys(filter(None, map(dotted, loads)))
            found = (self._named(name, inside) for name in names)
            self._callees[statement] = list(filter(None, found))
        return self._callees[statement]

    def _named(self, name: str, inside: Callee) -> Callee | None:
        assert self.cls
        owner, _, member = name.partition(".")
        if owner in ("self", "cls"):
            return self._callee(self.cls.methods.get(member))
        if owner == "super":
            own = [self._callee(cls.own_methods.get(member)) for cls in self.cls.mro]
            later = own[own.index(inside) + 1 :] if inside in own else own[1:]
            return next(filter(None, later), None)
        scope: Callee | None = inside
        while scope:
            for each in self.source.file(scope.module.path).statements(scope.node):
                if isinstance(each.node, Function) and each.node.name == name:
                    return Callee(each.node, scope.module, scope)
            scope = scope.outer
        return self._callee(inside.module.get(name)) if owner not in ("np", "paddle") else None

    def _callee(self, method: Any) -> Callee | None:
        if not isinstance(method, Method) or is_harness(method.module):
            return None
        scope = self.node_of(method.owner) if method.owner else None
        file = self.source.file(method.module.path)
        nodes = (each.node for each in file.statements(scope or file.module))
        named = [n for n in nodes if isinstance(n, Function) and n.name == method.function.name]
        return Callee(named[-1], method.module) if named else None

    def node_of(self, cls: Type) -> ast.ClassDef | None:
        file = self.source.file(cls.module.path)
        named = file.classes.get(cls.definition.name, [])
        if cls.factory:
            factories = [each for each in file.definitions if each.name == cls.factory]
            return next((n for n in named if any(n in each.body for each in factories)), None)
        # A name that is defined twice may still be a base under its first meaning.
        same = [t for t in cls.module.types if t.definition.name == cls.definition.name]
        named = sorted(named, key=lambda node: node.lineno)
        index = same.index(cls) if cls in same and len(same) == len(named) else -1
        return named[index] if named else None

    @cached_property
    def classes(self) -> list[tuple[str, ast.ClassDef]]:
        own = [cls for cls in (self.cls.mro if self.cls else ()) if not is_harness(cls.module)]
        return [(cls.module.path, node) for cls in own if (node := self.node_of(cls))]

    @cached_property
    def _assignments(self) -> dict[str, list[SourceStatement]]:
        file = self.source.file(self.path)
        pairs = [
            (n, s) for s in [*self.statements, *file.statements(file.module)] for n in s.assigns
        ]
        for path, node in self.classes:
            in_class = self.source.file(path).statements(node)
            pairs += ((f"self.{name}", each) for each in in_class for name in each.assigns)
        groups = grouped(pairs, lambda pair: pair[0])
        return {name: [statement for _, statement in own] for name, own in groups.items()}

    def assignments(self, name: str, near: SourceStatement) -> list[SourceStatement]:
        """The statements that give a name its value, as `near` sees it."""
        found = self._assignments.get(name, [])
        local = [each for each in found if each.function is near.function]
        return local if local and not name.startswith("self.") else found
