"""Finds the tolerances that a piece of code writes down."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from dashboard.history.source.modules import Method, Scope, Type
from dashboard.history.source.values import (
    UNKNOWN,
    bind,
    defaults_of,
    dotted,
    evaluate,
    is_number,
    is_spread,
    last_name,
)
from runner.text import printable
from runner.upstream.harnesses import CHECKS

TOLERANCE = re.compile(
    r"(?!tol$)(\w*_)?([ar]?tols?|max_relative_error|diff_threshold)(_\w*|\d+)?"
    r"|(\w*_)?tolerances?(?!_grad|_change)(_\w*)?",
    re.I,
)
# Tolerances in a helper's signature, but elsewhere as likely an operator's arguments.
IN_HELPERS = re.compile("tol|decimal|delta")
HELPER = re.compile("check|assert|compare|close|equal|verify", re.I)
DIGITS = ("decimal", "places", "significant")  # for these, more is tighter
DIFFERENCE = re.compile(r"abs|diff|err|delta", re.I)
SIGNATURES = {
    "assert_allclose": "a, b, rtol=1e-7, atol=0",
    "allclose": "a, b, rtol=1e-5, atol=1e-8",
    "isclose": "a, b, rtol=1e-5, atol=1e-8",
    "math.isclose": "a, b, *, rel_tol=1e-9, abs_tol=0",
    "assert_almost_equal": "a, b, decimal=7",
    "assert_array_almost_equal": "a, b, decimal=6",
    "assert_approx_equal": "a, b, significant=7",
    "assertAlmostEqual": "a, b, places=7",
    "assertAlmostEquals": "a, b, places=7",
}
EQUALITIES = {"assert_array_equal", "assert_equal", "array_equal", "equal_all", "assertEqual"}


class Value(NamedTuple):
    number: Any  # a float, None for exact equality, or UNKNOWN
    # The name that it is taken from, if a change would show at that name's own definition.
    source: str = ""


@dataclass
class WrittenCheck:
    function: str
    kind: str  # checks of one kind can be versions of each other
    subject: str  # what is compared
    values: dict[str, Value]  # empty for exact equality


COMPARISON = "comparison"


@cache
def _signature(name: str) -> ast.arguments:
    definition = ast.parse(f"def f({SIGNATURES[name]}): pass").body[0]
    assert isinstance(definition, ast.FunctionDef)
    return definition.args


@dataclass
class Finder:
    scope: Scope
    aliases: set[str]  # other names that this file passes as a tolerance
    tests_tolerances: bool  # as of allclose, where `atol` is the operator's own argument
    checks: list[WrittenCheck] = field(default_factory=list)

    def visit(self, node: ast.AST, path: str, asserted: bool = False) -> None:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            path = f"{path}.{node.name}".lstrip(".")
        if isinstance(node, ast.FunctionDef):
            self.scope = self.scope.hiding(node.args)
        asserted = asserted or isinstance(node, ast.Assert) or _compares_a_verdict(node)
        if isinstance(node, VISITED):
            self.checks += self._checks_in(node, path or "<module>", asserted)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, LEAVES):
                self.visit(child, path, asserted)

    def _checks_in(self, node: ast.AST, path: str, asserted: bool) -> Iterator[WrittenCheck]:
        match node:
            case ast.Call():
                yield from self._call(node, path, asserted)
            case ast.Compare(left, [ast.Eq()], [right]) if asserted:
                yield WrittenCheck(path, COMPARISON, _subject([left, right]), {})
            case ast.Compare(left, [ast.Lt() | ast.LtE()], [right]) if asserted:
                yield from self._bound(left, right, path)
            case _ if self.tests_tolerances:
                return
            case ast.FunctionDef():
                for name, default in defaults_of(node.args).items():
                    if self._is_parameter(name, node.name):
                        yield WrittenCheck(
                            path, f"default {name}", "", {name: self._value(default)}
                        )
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield from self._assignment(target, value, path)
            case ast.Yield(ast.Tuple([*_, last])) if path.endswith("sample_predictor_configs"):
                yield from self._yielded(node, last, path)

    def _call(self, call: ast.Call, path: str, asserted: bool) -> Iterator[WrittenCheck]:
        full, name = dotted(call.func), last_name(call.func)
        helper = self._helper(full, name)
        known = full if full in SIGNATURES else name
        if helper:
            yield from self._helper_call(call, helper, path)
        elif known in SIGNATURES:
            if full.startswith("paddle.") and (self.tests_tolerances or not asserted):
                return
            values = self._arguments(call, _signature(known), 0, known)
            if "delta" in values:
                values.pop("places", None)
            yield WrittenCheck(path, COMPARISON, _subject(call.args[:2]), values)
        elif name in EQUALITIES and not _compares_a_verdict(call):
            yield WrittenCheck(path, COMPARISON, _subject(call.args[:2]), {})
        elif name in ("assertLess", "assertLessEqual") and len(call.args) > 1:
            yield from self._bound(call.args[0], call.args[1], path)
        elif not full.startswith(("paddle.", "np.", "_C_ops.")) and not self.tests_tolerances:
            named = {k.arg: k.value for k in call.keywords if TOLERANCE.fullmatch(k.arg or "")}
            values = {str(keyword): self._value(node) for keyword, node in named.items()}
            yield from (
                [WrittenCheck(path, f"call {name}", _subject(call.args), values)] if values else ()
            )

    def _helper(self, full: str, name: str) -> Method | None:
        cls = self.scope.instance
        if not full.startswith(("self.", "super.")):
            named = self.scope.module.get(full) if full else None
            named = named.methods.get("__init__") if isinstance(named, Type) else named
            return named if isinstance(named, Method) else None
        if name in CHECKS and not (cls and name in cls.methods):
            cls = self.scope.module.get("OpTest")  # in a class whose base is an argument
        return cls.methods.get(name) if isinstance(cls, Type) and full.count(".") == 1 else None

    def _helper_call(self, call: ast.Call, helper: Method, path: str) -> Iterator[WrittenCheck]:
        parameters, name = helper.function.parameters, helper.function.name
        if self.tests_tolerances and not HELPER.search(name):
            return
        is_bound = [parameter.arg for parameter in parameters.args[:1]] in (["self"], ["cls"])
        skip = is_bound and [dotted(first) for first in call.args[:1]] != ["self"]
        if values := self._arguments(call, parameters, skip, name, Scope(helper.module)):
            given, _ = bind(parameters, call, skip)
            others = [node for key, node in given.items() if key not in values]
            kind = f"call {name.removesuffix('_with_place')}"
            yield WrittenCheck(path, kind, _subject(others[:3]), values)

    def _arguments(
        self, call: ast.Call, parameters: ast.arguments, skip: int, name: str, home: Any = None
    ) -> dict[str, Value]:
        given, defaults = bind(parameters, call, skip)
        values = {}
        for key in {**defaults, **given}:
            if not self._is_parameter(key, name) and (home or key not in DIGITS):
                continue
            if key in given:
                values[key] = self._value(given[key])
            elif not is_spread(call):
                number = _number(evaluate(defaults[key], home or self.scope), key)
                values[key] = Value(number, "default" if home else "")
        return values

    def _is_parameter(self, name: str, function: str) -> bool:
        is_likely = IN_HELPERS.fullmatch(name) and HELPER.search(function)
        return bool(is_likely or TOLERANCE.fullmatch(name) or name in self.aliases)

    def _bound(self, difference: ast.expr, bound: ast.expr, path: str) -> Iterator[WrittenCheck]:
        """The bound of a comparison that is spelt out, such as `abs(a - b) < 1e-5`."""
        value, subject = self._value(bound), _subject([difference])
        if is_number(value.number) and value.number < 1 and DIFFERENCE.search(subject):
            yield WrittenCheck(path, "bound", subject, {"bound": value})

    def _assignment(self, target: ast.expr, value: ast.expr, path: str) -> Iterator[WrittenCheck]:
        name, keys = last_name(target), ""
        if isinstance(target, ast.Subscript):
            name, keys = last_name(target.value), _key(target.slice)
        if name in ("attrs", "inputs"):  # an operator's own arguments
            return
        for parameter, node in _leaves(name + keys, value):
            words = re.findall(r"\w+", parameter)
            if any(TOLERANCE.fullmatch(word) or word in self.aliases for word in words):
                kind = "attribute" if dotted(target).startswith("self.") else "variable"
                yield WrittenCheck(path, f"{kind} {parameter}", "", {parameter: self._value(node)})

    def _yielded(self, node: ast.Yield, last: ast.expr, path: str) -> Iterator[WrittenCheck]:
        """The inference tests yield a configuration, and last its tolerance or (atol, rtol)."""
        pair = last.elts if isinstance(last, ast.Tuple) else [last, last]
        values = {name: self._value(n) for name, n in zip(("atol", "rtol"), pair, strict=False)}
        assert isinstance(node.value, ast.Tuple)
        yield WrittenCheck(path, "yield", _subject(node.value.elts[:-1]), values)

    def _value(self, node: ast.expr) -> Value:
        name = last_name(node)
        has_own_definition = TOLERANCE.fullmatch(name) or name in self.aliases
        return Value(
            _number(evaluate(node, self.scope)), dotted(node) if has_own_definition else ""
        )


VISITED = (ast.Call, ast.Compare, ast.FunctionDef, ast.Assign, ast.AnnAssign, ast.Yield)
LEAVES = (ast.Name, ast.Constant, ast.expr_context, ast.operator)


def _compares_a_verdict(node: ast.AST) -> bool:
    """Whether this is `assertTrue(x)` or `assertEqual(x, True)`, where the real check is `x`."""
    if not isinstance(node, ast.Call):
        return False
    name = last_name(node.func)
    is_true = name == "assertEqual" and any(evaluate(a) is True for a in node.args[:2])
    return is_true or name == "assertTrue"


def _number(value: Any, parameter: str = "") -> Any:
    if value is None and parameter == "inplace_atol":  # OpTest then demands equality
        return None
    is_usable = is_number(value) and 0 <= value < 1e300
    return float(value) if is_usable else UNKNOWN


def _key(node: ast.expr) -> str:
    value = evaluate(node, str)
    return f"[{printable(ast.unparse(node) if value is UNKNOWN else str(value))}]"


def _leaves(name: str, node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    """The values in nested dicts, lists and conditions, each with its keys."""
    match node:
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                yield from _leaves(name + _key(key), value) if key else ()
        case ast.List(items) | ast.Tuple(items) if len(items) < 10:
            for index, item in enumerate(items):
                yield from _leaves(f"{name}[{index}]", item)
        case ast.IfExp(_, body, other):
            yield from (*_leaves(name, other), *_leaves(name, body))
        case _:
            yield name, node


def _subject(nodes: list[ast.expr]) -> str:
    """The words of some expressions: enough to tell checks apart, and blind to layout."""
    words = []
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Constant):
            words.append(str(node.value)[:40])
        elif name := last_name(node):
            words.append(name)
    return " ".join(words)
