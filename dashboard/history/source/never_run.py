"""Classes and functions that look like tests but that unittest can never run."""

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dashboard.history.source.modules import Module, Type
from dashboard.history.source.outline import Class, Code, Function
from dashboard.history.source.values import dotted, undecorated
from runner.written_tests import never_collected

Kind = Literal[
    "no_test_method",
    "shadowed",
    "nested",
    "wrapped",
    "not_a_test_case",
    "misspelt_fixture",
    "test_function",
]
IN_PYTESTS_STYLE = re.compile(r"^(async )?def test|^class Test\w*(\((object)?\))?:", re.M)
FIXTURES = {name.lower(): name for name in ("setUp", "tearDown", "setUpClass", "tearDownClass")}


class UnusedClass(NamedTuple):
    """A class that seems never to run. It is cleared if another file turns out to use it."""

    class_name: str  # or a test function's name
    kind: Kind
    detail: str = ""


def suspects(module: Module) -> list[UnusedClass]:
    if not module.is_read:
        return []
    classes = () if "pytest" in module.names else DeadClassFinder(module).suspects()
    return list(dict.fromkeys([*classes, *_never_collected(module)]))


def _never_collected(module: Module) -> Iterator[UnusedClass]:
    """Tests in pytest's style, by the same rule as a run's warning."""
    text = module.outline.text
    if IN_PYTESTS_STYLE.search(text) and "pytest.main" not in text:
        for name in never_collected(ast.parse(text)):
            owner, is_method, _ = name.partition("::")
            yield UnusedClass(owner, "not_a_test_case" if is_method else "test_function")


def borrowed(module: Module) -> list[tuple[str, str]]:
    """What a module takes from test files, as pairs of the file's stem and a name."""
    imports = module.outline.imports
    imports += [found for _, code in _all_code(module) for found in code.imports]
    pairs = {(i.module.rpartition(".")[2], i.member) for i in imports}
    stems = {i.name: (i.member or i.module).rpartition(".")[2] for i in imports}
    names = {base for cls in module.outline.classes for base in cls.bases}
    names.update(*(code.names for _, code in _all_code(module)))
    for head, _, last in (name.rpartition(".") for name in names):
        if head in stems:
            pairs.add((stems[head], last))
    return sorted((stem, name) for stem, name in pairs if stem.startswith("test_") and name)


def _all_code(module: Module) -> Iterator[tuple[Class | None, Code]]:
    for _, piece in module.outline.pieces:
        yield None, piece.code
        for statement in piece.statements:
            if isinstance(statement, Function):
                yield None, statement.code
            elif isinstance(statement, Class):
                yield from ((statement, code) for code in _class_code(statement))


def _class_code(cls: Class) -> Iterator[Code]:
    yield cls.code
    yield from (method.code for method in cls.methods.values())
    for inner in cls.code.classes:
        yield Code("", names=set(inner.bases))
        yield from _class_code(inner)


class DeadClassFinder:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.users: dict[str, set[Class | None]] = {}
        for owner, code in _all_code(module):
            for name in code.names:
                head, _, last = name.rpartition(".")
                self.users.setdefault(head, set()).add(owner)
                self.users.setdefault(last, set()).add(owner)
        self.visible = {value for value in module.names.values() if isinstance(value, Type)}
        live = (cls for cls in module.types if self._runs(cls) or self._is_used_by_name(cls))
        self.needed = {base for cls in live for base in cls.mro}

    def suspects(self) -> Iterator[UnusedClass]:
        for cls in self.module.types:
            if cls.factory or not cls.is_certain:
                continue
            if cls.wrapper and cls.is_test_case:
                yield UnusedClass(cls.definition.name, "wrapped", cls.wrapper)
            elif cls not in self.needed and (kind := self._why_dead(cls)):
                yield UnusedClass(cls.definition.name, kind)
            if cls.is_test_case:
                yield from self._nested(cls)
                yield from self._misspelt(cls) if cls in self.needed else ()

    def _runs(self, cls: Type) -> bool:
        if not cls.is_certain:
            return True
        # A decorator such as parameterize_cls may register copies under other names.
        is_found = (
            cls in self.visible or cls.definition.conditional or _may_be_copied(cls.definition)
        )
        return cls.is_test_case and bool(cls.tests) and is_found

    def _is_used_by_name(self, cls: Type) -> bool:
        """Whether other code names the class. `super(Name, self)` in its body does not count."""
        users = self.users.get(cls.definition.name, ())
        return any(user is None or user.name != cls.definition.name for user in users)

    def _why_dead(self, cls: Type) -> Kind | None:
        if not cls.is_test_case:
            is_meant = cls.tests and "test" in cls.definition.name.lower()
            return "not_a_test_case" if is_meant else None
        if not cls.tests:
            is_made = any(
                base.definition.metaclass for base in cls.mro if base.module is self.module
            )
            is_assigned = any(name.startswith("test") for name in cls.definition.code.assigned)
            return None if is_made or is_assigned else "no_test_method"
        is_replaced = isinstance(self.module.names.get(cls.definition.name), Type)
        return "shadowed" if is_replaced else None

    def _nested(self, outer: Type) -> Iterator[UnusedClass]:
        definition = outer.definition
        for code in (definition.code, *(method.code for method in definition.methods.values())):
            for inner in code.classes:
                is_named = any(name.rpartition(".")[2] == inner.name for name in code.names)
                is_named |= code is definition.code and self._is_member(inner.name, definition)
                if not is_named and self.module.type_of(inner).is_test_case:
                    yield UnusedClass(inner.name, "nested", definition.name)

    def _is_member(self, name: str, outer: Class) -> bool:
        bases = {base for cls in self.module.outline.classes for base in cls.bases}
        return name in self.users or f"{outer.name}.{name}" in bases

    def _misspelt(self, cls: Type) -> Iterator[UnusedClass]:
        for name in cls.definition.methods:
            meant = FIXTURES.get(name.lower().replace("_", ""), name)
            inherited = (m.function.code.names for m in cls.methods.values())
            is_called = name in self.users or any(f"self.{name}" in names for names in inherited)
            if meant != name and not is_called:
                yield UnusedClass(cls.definition.name, "misspelt_fixture", name)


def _may_be_copied(cls: Class) -> bool:
    return any(not re.search("skip", dotted(undecorated(node)), re.I) for node in cls.decorators)
