"""What one statement of a test checks, as far as its text tells."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from dashboard.history.source.values import dotted, last_name
from dashboard.progress.effects.statements import SourceStatement
from runner.upstream.harnesses import CHECKS

HARNESS_CHECK = re.compile("|".join([*CHECKS, r"\w*grad_check\w*"]))
COMPARES = re.compile(r"(?!.*not).*(equal|equiv|close|less).*", re.I)
OF_ARRAYS = re.compile(r"close|array_|equal_all|almost", re.I)
STRUCTURE = {"shape", "dtype", "ndim", "size", "len", "type", "numel", "dim"}
DIFFERENCE = re.compile(r"abs|diff|err| - ", re.I)
BOUND_AT = {"assertLess": 1, "assertLessEqual": 1, "assertGreater": 0, "assertGreaterEqual": 0}
BOUND_AT["assert_array_less"] = 1
TOLERANCES = ("atol", "rtol", "delta", "max_relative_error")


def called(statement: SourceStatement) -> list[str]:
    return [last_name(call.func) for call in statement.calls]


def is_check(statement: SourceStatement) -> bool:
    asserts = any(name.startswith("assert") for name in called(statement))
    is_bare = isinstance(statement.node, ast.Assert)
    return asserts or is_bare or bool(harness_call(statement)) or only_fails(statement)


def only_fails(statement: SourceStatement) -> bool:
    """The end of `if not close: raise AssertionError`, which a passing test never reaches."""
    is_raise = isinstance(statement.node, ast.Raise) and "AssertionError" in statement.text
    return is_raise or statement.text.startswith("self.fail(")


def runs_program(statement: SourceStatement) -> bool:
    """An executor's `run`. A call of to_static code looks like any other, so only a run tells."""
    return any(
        last_name(call.func) == "run" and any(each.arg == "fetch_list" for each in call.keywords)
        for call in statement.calls
    )


def harness_call(statement: SourceStatement) -> ast.Call | None:
    return next((c for c in statement.calls if HARNESS_CHECK.fullmatch(last_name(c.func))), None)


def compares_arrays(statement: SourceStatement) -> bool:
    is_named_so = any(map(OF_ARRAYS.search, called(statement))) or harness_call(statement)
    return bool(is_named_so) and compares_values(statement)


def compares_values(statement: SourceStatement) -> bool:
    """False for a check of shapes, types, signs or errors."""
    of_values = (not any(map(is_structure, pair)) for pair in compared_pairs(statement))
    return any(of_values) or bool(harness_call(statement))


def compared_pairs(statement: SourceStatement) -> Iterator[list[ast.expr]]:
    for node in statement.nodes:
        match node:
            case ast.Call(_, [_, ast.Constant(True)]):  # the comparison is inside it
                pass
            case ast.Call(function, operands) if COMPARES.fullmatch(last_name(function)):
                yield operands[:2]
            case ast.Compare(left, [ast.Eq()], [right]):
                yield [left, right]
            case ast.Compare(left, _, [right]) if DIFFERENCE.search(ast.unparse(node)):
                yield [left, right]


def is_structure(node: ast.expr) -> bool:
    match node:
        case ast.Subscript(inner) | ast.Call(ast.Name("list" | "tuple" | "str"), [inner]):
            return is_structure(inner)
    return last_name(node.func if isinstance(node, ast.Call) else node) in STRUCTURE


def subjects(statement: SourceStatement) -> set[str]:
    """The names of what it is about. `with self.assertRaises(...)` is about its body."""
    nodes = list(ast.walk(statement.node))
    checks = {n.func for n in nodes if isinstance(n, ast.Call) and "assert" in last_name(n.func)}
    names = {dotted(node) for node in nodes if node not in checks}
    own = {name for name in names if name.count(".") <= name.startswith("self.")}
    return own - {"", "self", "np", "numpy", "paddle"}


def bound(statement: SourceStatement) -> float | None:
    """The number in a check such as `assertLess(difference, 0.1)`."""
    for node in statement.nodes:
        match node:
            case ast.Call(function, [_, _, *_] as operands) if last_name(function) in BOUND_AT:
                return number(operands[BOUND_AT[last_name(function)]])
            case ast.Compare(_, [ast.Lt() | ast.LtE()], [limit]):
                return number(limit)
            case ast.Compare(limit, [ast.Gt() | ast.GtE()]):
                return number(limit)
    return None


def tolerance(statement: SourceStatement) -> float | None:
    """The widest that it writes as a number."""
    keywords = (each for call in statement.calls for each in call.keywords)
    found = (number(each.value) for each in keywords if each.arg in TOLERANCES)
    return max((each for each in found if each is not None), default=None)


def number(node: ast.expr) -> float | None:
    with suppress(ValueError, TypeError, OverflowError):
        return float(ast.literal_eval(node))
    return None


def names_checked(statement: SourceStatement) -> tuple[set[str], set[str]]:
    """The inputs and outputs that a harness is told to check, and those that it is told not to."""
    if not (call := harness_call(statement)):
        return set(), set()
    given = [*call.args, *(k.value for k in call.keywords if k.arg == "inputs_to_check")]
    left_out = [k.value for k in call.keywords if k.arg == "no_check_set"]
    return strings_in(given), strings_in(left_out)


def strings_in(nodes: list[ast.expr]) -> set[str]:
    values = (getattr(each, "value", None) for node in nodes for each in ast.walk(node))
    return {value for value in values if isinstance(value, str)}
