"""What each name of a module stands for once it is imported: classes, with their inheritance."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.utils.functional import cached_property

from dashboard.history.source.outline import Class, Code, Function, Import, Statement
from dashboard.history.source.tree import Tree, is_op_harness
from dashboard.history.source.values import UNKNOWN, agreed, bind, dotted, evaluate, last_name
from runner.upstream import harnesses

MAX_DEPTH = 10
LIBRARIES = ("paddle", "numpy", "abc", "enum", "typing", "collections", "contextlib", "threading")


class External(NamedTuple):
    """A name that is imported from outside the tests, such as `unittest.TestCase`."""

    name: str


@dataclass(eq=False, slots=True)
class Method:
    """A function, and where it was written."""

    function: Function
    module: "Module"
    owner: "Type | None" = None


@dataclass(eq=False)
class Type:
    """A class as Python would make it: its definition, with its bases looked up."""

    definition: Class
    module: "Module"
    bases: list[Any]
    # For a class that a function makes: that function's name, and the arguments of its call.
    factory: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def mro(self) -> list["Type"]:
        """The method resolution order. It is Python's, except for unusual multiple inheritance."""
        above = [cls for base in self.bases if isinstance(base, Type) for cls in base.mro]
        return [self, *reversed(dict.fromkeys(reversed(above)))]

    @cached_property
    def own_methods(self) -> dict[str, Method]:
        return {n: Method(f, self.module, self) for n, f in self.definition.methods.items()}

    @cached_property
    def methods(self) -> dict[str, Method]:
        found: dict[str, Method] = {}
        for cls in reversed(self.mro):
            found |= cls.own_methods
            for name in cls.definition.code.assigned:  # such as `test_grad = None`
                found.pop(name, None)
        return found

    @cached_property
    def tests(self) -> dict[str, Method]:
        named = {name: method for name, method in self.methods.items() if name.startswith("test")}
        return named or {name: self.methods[name] for name in self.methods.keys() & {"runTest"}}

    @cached_property
    def lineage(self) -> list[Class]:
        return [cls.definition for cls in self.mro]

    @cached_property
    def is_test_case(self) -> bool:
        outside = (base for cls in self.mro for base in cls.bases if isinstance(base, External))
        return any(base.name.startswith("unittest.") for base in outside)

    @cached_property
    def is_certain(self) -> bool:
        """Whether all that it inherits from could be found and read."""
        return all(cls.module.is_read and all(map(_is_known, cls.bases)) for cls in self.mro)

    @property
    def wrapper(self) -> str:
        """The class's decorator, if it is one for methods, which turns a class into a function."""
        names = map(last_name, self.definition.decorators)
        return next((name for name in names if name.startswith("test_with_")), "")

    @property
    def path(self) -> str:
        return f"{self.factory}.{self.definition.name}".lstrip(".")

    def attribute(self, name: str, seen: frozenset[str] = frozenset()) -> Any:
        """The value of `self.name`, if the nearest class that sets it always sets the same."""
        if name.endswith("()"):
            return self._returned(name.removesuffix("()"), seen)
        for cls in self.mro:
            values = [
                evaluate(node, Scope(cls.module, code, cls, self, seen | {f"self.{name}"}))
                for code, node in cls.assignments.get(name, ())
            ]
            if values:
                return agreed(values)
        return UNKNOWN

    def _returned(self, name: str, seen: frozenset[str]) -> Any:
        if not (method := self.methods.get(name)):
            return UNKNOWN
        scope = Scope(method.module, method.function.code, method.owner, self, seen)
        return agreed(evaluate(node, scope) for node in method.function.code.returned)

    @cached_property
    def assignments(self) -> dict[str, list[tuple[Code, ast.expr | None]]]:
        body = self.definition.code
        found = {name: [(body, node) for node in nodes] for name, nodes in body.assigned.items()}
        for code in (function.code for function in self.definition.methods.values()):
            for name, nodes in code.assigned.items():
                if name.startswith(("self.", "cls.")):
                    found.setdefault(name.partition(".")[2], []).extend((code, n) for n in nodes)
        return found


def _is_known(base: Any) -> bool:
    if isinstance(base, External):
        return base.name.partition(".")[0] in ("unittest", "builtins", *LIBRARIES)
    return isinstance(base, Type)


@dataclass(frozen=True)
class Scope:
    """Gives the value of a name as a piece of code sees it."""

    module: "Module"
    code: Code | None = None
    owner: Type | None = None
    instance: Type | None = None
    seen: frozenset[str] = frozenset()
    parameters: frozenset[str] = frozenset()

    def __call__(self, name: str) -> Any:
        if name in self.seen or name in self.parameters or len(self.seen) > MAX_DEPTH:
            return UNKNOWN
        seen = self.seen | {name}
        if name.startswith("self.") and self.instance:
            return self.instance.attribute(name.removeprefix("self."), seen)
        if self.code and name in self.code.assigned:
            inner = Scope(self.module, self.code, self.owner, self.instance, seen, self.parameters)
            return agreed(evaluate(node, inner) for node in self.code.assigned[name])
        if self.owner and name in self.owner.arguments:
            return self.owner.arguments[name]
        value = self.module.get(name)
        if isinstance(value, Constant):
            return evaluate(value.node, Scope(value.module, seen=seen))
        return UNKNOWN

    def hiding(self, parameters: ast.arguments) -> "Scope":
        names = {parameter.arg for parameter in parameters.args + parameters.kwonlyargs}
        return replace(self, parameters=self.parameters | names)


class Constant(NamedTuple):
    node: ast.expr
    module: "Module"


class Module:
    def __init__(self, modules: "Modules", path: str) -> None:
        self.modules, self.path = modules, path
        version = modules.tree.version(path)
        self.outline, self.is_read = version.outline, version.unread is None
        self.is_op_harness, self.is_harness = is_op_harness(path), harnesses.is_harness(path)
        self.names: dict[str, Any] = {}
        self.types: list[Type] = []  # also those whose name was taken later
        self.starred: list[str] = []

    def take(self, statement: Statement) -> None:
        match statement:
            case Import("*", module):
                self.starred.append(module)
            case Import():
                self.names[statement.name] = statement
            case Function():
                self.names[statement.name] = Method(statement, self)
            case Class():
                self._define(statement.name, self.type_of(statement))
            case ast.Assign([ast.Name(name)], value):
                self.names[name] = Constant(value, self)
            case ast.Delete(targets):
                for target in targets:
                    self.names.pop(dotted(target), None)
            case ast.Call(ast.Name(name)) if isinstance(factory := self.names.get(name), Method):
                self._make_class(factory.function, statement)

    def type_of(self, definition: Class) -> Type:
        return Type(definition, self, [self.get(base) for base in definition.bases])

    def _define(self, name: str, cls: Type) -> None:
        self.names[name] = cls
        self.types.append(cls)

    def _make_class(self, factory: Function, call: ast.Call) -> None:
        """Define the class that a factory makes with `globals()[f"{name}_fp16"] = TestFp16`."""
        if factory.code.exported is None or len(factory.code.classes) != 1:
            return
        given, defaults = bind(factory.parameters, call)
        arguments = {name: self._value(node) for name, node in (defaults | given).items()}
        for name, value in list(arguments.items()):
            if isinstance(value, Type):
                arguments[f"{name}.__name__"] = value.arguments.get(
                    "__name__", value.definition.name
                )
        definition = factory.code.classes[0]
        bases = [arguments.get(base) or self.get(base) for base in definition.bases]
        cls = Type(definition, self, bases, factory.name, arguments)
        name = evaluate(factory.code.exported, Scope(self, factory.code, cls))
        if isinstance(name, str) and name.isprintable():
            arguments["__name__"] = name
            self._define(name, cls)

    def _value(self, node: ast.expr) -> Any:
        named = self.get(dotted(node))
        return named if isinstance(named, Type) else evaluate(node, Scope(self))

    def get(self, name: str, depth: int = 0) -> Any:
        """What a name stands for: a Type, Method, Constant, Module or External. None if unknown."""
        if depth > MAX_DEPTH:  # imports that go round in a circle
            return None
        head, rest = name, ""
        while head and head not in self.names:
            head, _, last = head.rpartition(".")
            rest = f"{last}.{rest}".rstrip(".")
        if not head:
            return self._elsewhere(name, depth)
        value = self.names[head]
        if isinstance(value, Import):
            value = self._imported(value, depth)
        if isinstance(value, Constant) and (alias := dotted(value.node)):
            value = value.module.get(alias, depth + 1) or value
        return _member(value, rest, depth) if rest else value

    def _imported(self, statement: Import, depth: int) -> Any:
        module = self.modules.find(self.path, statement.module) if statement.member else None
        if module and (value := module.get(statement.member, depth + 1)):
            return value
        return self.modules.find(self.path, statement.submodule) or External(statement.submodule)

    def _elsewhere(self, name: str, depth: int) -> Any:
        for module in filter(None, (self.modules.find(self.path, star) for star in self.starred)):
            if value := module.get(name, depth + 1):
                return value
        return External(f"builtins.{name}") if hasattr(builtins, name) else None

    def free(self) -> None:
        """Break the module's reference cycles, so that it is freed without a full collection."""
        if not self.is_op_harness:  # files that are not read again still use a harness
            for cls in self.types:
                for cached in ("mro", "own_methods", "methods", "tests"):
                    vars(cls).pop(cached, None)
            self.names, self.types = {}, []

    def test_classes(self) -> Iterator[tuple[str, Type]]:
        for name, value in self.names.items():
            if isinstance(value, Type) and not value.wrapper:
                yield from [(name, value)] if value.is_test_case or not value.is_certain else ()


def _member(value: Any, name: str, depth: int) -> Any:
    if isinstance(value, Module):
        return value.get(name, depth + 1)
    if isinstance(value, Type):
        return value.methods.get(name)
    return External(f"{value.name}.{name}") if isinstance(value, External) else None


class Modules:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.loaded: dict[str, Module] = {}
        self.found: dict[tuple[str, str], str | None] = {}

    def __getitem__(self, path: str) -> Module:
        if path not in self.loaded:
            module = self.loaded[path] = Module(self, path)
            for statement in module.outline.statements:
                module.take(statement)
        return self.loaded[path]

    def find(self, importer: str, name: str) -> Module | None:
        if (importer, name) not in self.found:
            self.found[importer, name] = self.tree.find(importer, name)
        path = self.found[importer, name]
        return self[path] if path else None
