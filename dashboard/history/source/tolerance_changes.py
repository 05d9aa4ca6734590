"""Compares the tolerances written in two versions of a file."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from django.utils.functional import cached_property

from dashboard.grouping import grouped
from dashboard.history.source.identity import Pairing, overlap
from dashboard.history.source.modules import Module, Scope, Type
from dashboard.history.source.outline import UNPARSABLE, Class, Code, Function, Outline
from dashboard.history.source.tolerances import COMPARISON, DIGITS, Finder, Value, WrittenCheck
from dashboard.history.source.values import UNKNOWN, is_number

MODULE = "<module>"
ALIAS = re.compile(r"=(?:(?<=[ar]tol=)|(?<=max_relative_error=))(?:self\.)?([A-Za-z_]\w*)\s*[,)]")
OF_TOLERANCES = re.compile(r"allclose|isclose|matrix_rank|bfgs|pinv")
# While these stay as they are, so do a function's tolerances, and it need not be parsed.
TOLERANCE_TOKENS = re.compile(
    r"(?:tol|TOL|_error|delta|decimal|places)\w*(?: ?= ?[\w.]*)?"
    r"|\d[\d.e-]*|_?allclose|isclose|lmost|[eE]qual|[#<*/]|=="
)
SAME_CHECK = 0.4
SAME_FUNCTION = 1.5  # of 2: half for its words, and half for its name


class ToleranceEdit(NamedTuple):
    function: str
    parameter: str
    old: float | None  # None is exact equality
    new: float | None

    @property
    def is_loosened(self) -> bool:
        if self.old is None or self.new is None:
            return self.old is None
        return (self.new > self.old) != (self.parameter in DIGITS)


class Unit(NamedTuple):
    """A function, a class's body, or a module's top level."""

    code: Code
    parent: str  # the dotted path of what holds it
    owner: tuple[Class, ...] = ()


def units(outline: Outline) -> dict[str, Unit]:
    outside = [piece.code for _, piece in outline.pieces if piece.code.text]
    top = Code("\n".join(code.text for code in outside))
    top.digest = hash(tuple(code.digest for code in outside))
    found = {MODULE: Unit(top, "")}
    for statement in outline.statements:
        if isinstance(statement, Function):
            found[statement.name] = Unit(statement.code, "")
        elif isinstance(statement, Class) and not statement.conditional:
            found.update(_class_units(statement.name, (statement,)))
    return found


def _class_units(path: str, owner: tuple[Class, ...]) -> Iterator[tuple[str, Unit]]:
    cls = owner[-1]
    yield path, Unit(cls.code, path, owner)
    for name, method in cls.methods.items():
        yield f"{path}.{name}", Unit(method.code, path, owner)
    for inner in cls.code.classes:
        yield from _class_units(f"{path}.{inner.name}", (*owner, inner))


def edited_units(old: dict[str, Unit], new: dict[str, Unit]) -> dict[str, str]:
    """The functions whose tolerances may have changed, as a map from new dotted path to old."""
    same = {path: path for path in new if path in old} | _renamed(old, new)
    edited = {
        path: was
        for path, was in same.items()
        if _may_change_tolerances(old[was].code, new[path].code)
    }
    paired = {*same, *same.values()}
    for path, unit in (old | new).items():
        # A method that comes or goes is set against the inherited one.
        if path not in paired and unit.owner and unit.parent in old and unit.parent in new:
            edited[path] = path
    return edited


def _renamed(old: dict[str, Unit], new: dict[str, Unit]) -> dict[str, str]:
    def likeness(was: str, path: str) -> float:
        is_same_class = old[was].parent == new[path].parent
        is_new_class = old[was].parent not in new and new[path].parent not in old
        is_same_name = was.rpartition(".")[2] == path.rpartition(".")[2]
        if not is_same_class and not (is_new_class and is_same_name):
            return 0
        texts = (set(re.findall(r"\w+", unit.code.text)) for unit in (old[was], new[path]))
        return overlap(*texts) + SequenceMatcher(None, was, path).ratio()

    paths = Pairing([p for p in old if p not in new], [p for p in new if p not in old])
    paths.by_likeness(likeness, SAME_FUNCTION)
    return paths


def _may_change_tolerances(old: Code, new: Code) -> bool:
    if old.digest == new.digest:
        return False
    before, after = (Counter(code.text.split("\n")) for code in (old, new))
    gone, added = ("\n".join(lines.elements()) for lines in (before - after, after - before))
    return not (gone or added) or TOLERANCE_TOKENS.findall(gone) != TOLERANCE_TOKENS.findall(added)


@dataclass
class FileVersion:
    """One version of a file. Use it only while the tree is at that version."""

    module: Module
    units: dict[str, Unit]

    def checks(self, path: str) -> list[WrittenCheck]:
        if unit := self.units.get(path):
            return self._found(unit.code, unit.parent, self._type(unit), self.module)
        parent, _, name = path.rpartition(".")
        cls = self._type(self.units[parent])
        method = cls.methods.get(name) if cls else None
        if method is None or method.module.is_op_harness:
            return []
        return self._found(method.function.code, parent, cls, method.module)

    def inherited(self, path: str) -> dict[str, Any]:
        """The tolerance attributes that apply if this method does not set them."""
        unit = self.units.get(path) or self.units[path.rpartition(".")[0]]
        cls = self._type(unit)
        names = {name for base in cls.mro for name in base.assignments} if cls else ()
        return {name: cls.attribute(name) for name in names if cls and "tol" in name.lower()}

    def _type(self, unit: Unit) -> Type | None:
        if not unit.owner:
            return None
        known = (cls for cls in self.module.types if cls.definition is unit.owner[-1])
        return next(known, None) or self.module.type_of(unit.owner[-1])

    def _found(
        self, code: Code, parent: str, cls: Type | None, module: Module
    ) -> list[WrittenCheck]:
        try:
            is_indented = code.text.startswith((" ", "\t"))
            syntax = ast.parse(f"if 1:\n{code.text}" if is_indented else code.text)
            scope = Scope(module, code, cls, cls)
            finder = Finder(scope, self._aliases, bool(OF_TOLERANCES.search(self.module.path)))
            finder.visit(syntax, parent)
        except UNPARSABLE:  # such as the body of `class A: x = 1`, or a very long expression
            return []
        return finder.checks

    @cached_property
    def _aliases(self) -> set[str]:
        return set(ALIAS.findall(self.module.outline.text)) - {"None"}


class WrittenTolerances(NamedTuple):
    checks: list[WrittenCheck]
    inherited: dict[str, Any]
    # Whether an assignment that comes or goes is a change. In OpTest it is one of many branches.
    overrides: bool

    @classmethod
    def at(cls, version: FileVersion, path: str, new_path: str = "") -> "WrittenTolerances":
        checks = version.checks(path)
        for check in checks if new_path else ():
            check.function = new_path + check.function.removeprefix(path)
        return cls(checks, version.inherited(path), not version.module.is_op_harness)


class PendingComparison:
    """Holds a file's old tolerances. Make it before the tree changes: other files give defaults."""

    def __init__(self, old: Module, new: Outline, path: str) -> None:
        self.path = path
        is_same = [text for text, _ in old.outline.pieces] == [text for text, _ in new.pieces]
        before, self.units = ({}, {}) if is_same else (units(old.outline), units(new))
        version = FileVersion(old, before)
        self.old = {}
        for unit, was in edited_units(before, self.units).items():
            found = WrittenTolerances.at(version, was, unit)
            if was in before or found.checks or found.inherited:
                self.old[unit] = found

    def against(self, new: Module) -> list[ToleranceEdit]:
        version = FileVersion(new, self.units)
        found = (
            c
            for unit, old in self.old.items()
            for c in _compare(unit, old, WrittenTolerances.at(version, unit))
        )
        return list(dict.fromkeys(found))


def _compare(path: str, old: WrittenTolerances, new: WrittenTolerances) -> Iterator[ToleranceEdit]:
    befores, afters = (grouped(w.checks, lambda s: (s.function, s.kind)) for w in (old, new))
    for key in befores | afters:
        before, after = befores.get(key, []), afters.get(key, [])
        checks = [*before, *after]
        pairs = _pairs(checks, len(before))
        for newer, older in pairs.items():
            yield from _differences(checks[older], checks[newer])
        if new.overrides and key[0] == path and key[1].startswith(("attribute", "variable")):
            for index in pairs.new:
                yield from _overrides(checks[index], _in_force(before, after, old), added=True)
            for index in pairs.old:
                yield from _overrides(checks[index], _in_force(after, before, new), added=False)


def _pairs(checks: list[WrittenCheck], split: int) -> Pairing[int]:
    pairs = Pairing([*range(split)], [*range(split, len(checks))])
    subjects = [check.subject for check in checks]
    numbers = [str(sorted((k, v.number) for k, v in check.values.items())) for check in checks]
    if sorted(numbers[:split]) == sorted(numbers[split:]):  # at most reordered, or reworded
        return Pairing([], [])
    _in_order(pairs, subjects, equal_counts=True)
    _in_order(pairs, [*zip(subjects, numbers, strict=True)])
    _in_order(pairs, subjects if checks[0].subject else [*range(len(checks))])
    _in_order(pairs, numbers)
    words = [set(subject.split()) for subject in subjects]
    pairs.by_likeness(lambda old, new: overlap(words[old], words[new]), SAME_CHECK)
    # An exact check may be of anything, such as a shape, so its place alone does not identify it.
    if all(checks[index].values for index in [*pairs.old, *pairs.new]):
        _in_order(pairs, [""] * len(checks), equal_counts=True)
    return pairs


def _in_order(pairs: Pairing[int], keys: list[Any], equal_counts: bool = False) -> None:
    olds = grouped(pairs.old, keys.__getitem__)
    for key, news in grouped(pairs.new, keys.__getitem__).items():
        if not equal_counts or len(news) == len(olds.get(key, ())):
            for old, new in zip(olds.get(key, ()), news, strict=False):
                pairs.pair(old, new)


def _in_force(there: list[WrittenCheck], here: list[WrittenCheck], other: WrittenTolerances) -> Any:
    """The value in the other version: its first, an inherited one, or else this version's first."""
    ((name, value),) = (there or here)[0].values.items()
    is_inherited = not there and here[0].kind.startswith("attribute")
    return other.inherited.get(name, value.number) if is_inherited else value.number


def _overrides(check: WrittenCheck, in_force: Any, added: bool) -> Iterator[ToleranceEdit]:
    """An assignment that only one version has is set against what would hold without it."""
    ((name, value),) = check.values.items()
    if is_number(in_force) and is_number(value.number):
        old, new = (in_force, value.number) if added else (value.number, in_force)
        yield from _change(check.function, name, Value(float(old)), Value(float(new)))


def _differences(old: WrittenCheck, new: WrittenCheck) -> Iterator[ToleranceEdit]:
    before, after = old.values, new.values
    if old.kind == COMPARISON and before and after and not before.keys() & after.keys():
        before, after = _as_atol(before), _as_atol(after)
    for name in before | after:
        if name in before and name in after:
            yield from _change(new.function, name, before[name], after[name])
        elif old.kind == COMPARISON and not (before and after):
            exact = Value(None)
            yield from _change(new.function, name, before.get(name, exact), after.get(name, exact))


def _as_atol(values: dict[str, Value]) -> dict[str, Value]:
    """So that assert_almost_equal can be set against assert_allclose."""
    if "delta" in values:
        return {"atol": values["delta"], "rtol": Value(0.0)}
    factors = {"decimal": 1.5, "places": 0.5}
    for name in factors.keys() & values.keys():
        if is_number(digits := values[name].number):
            return {"atol": Value(factors[name] * 10**-digits), "rtol": Value(0.0)}
    return values


def _change(function: str, name: str, old: Value, new: Value) -> Iterator[ToleranceEdit]:
    if UNKNOWN in (old.number, new.number) or (old.source and old.source == new.source):
        return
    if not math.isclose(old.number or 0, new.number or 0, rel_tol=1e-9):
        yield ToleranceEdit(function, name, old.number, new.number)
