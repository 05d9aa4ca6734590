"""Finds, in a test's source, the checks that cannot fail it whatever is computed."""

from __future__ import annotations

import ast
from types import FrameType
from typing import Iterable, NamedTuple

CATCH_ASSERTIONS = {"AssertionError", "Exception", "BaseException", "failureException"}
TRUTH_CHECKS = {"assertTrue", "assert_"}


class IdleLines(NamedTuple):
    swallowed: list[range]  # where an AssertionError is caught, and goes no further
    constant: set[int]  # checks of something that is always true


by_file: dict[str, IdleLines] = {}  # only the files that have any


def note(node: ast.AST, filename: str) -> None:
    """Call it with each `try`, `with`, `assert` and call, before they are rewritten."""
    if isinstance(node, (ast.Try, ast.With)):
        if _swallows(node):
            last = node.body[-1].end_lineno or 0
            _lines(filename).swallowed.append(range(node.body[0].lineno, last + 1))
    elif isinstance(node, (ast.Assert, ast.Call)) and _is_always_true(node):
        _lines(filename).constant.update(range(node.lineno, (node.end_lineno or 0) + 1))


def why_idle(frame: FrameType) -> str:
    """The reason why a check that is made in this frame cannot fail, if its source gives one."""
    own = by_file.get(frame.f_code.co_filename)
    if own and frame.f_lineno in own.constant:
        return "constant"
    outer: FrameType | None = frame
    while outer is not None:
        lines = by_file.get(outer.f_code.co_filename)
        if lines and any(outer.f_lineno in block for block in lines.swallowed):
            return "swallowed"
        outer = outer.f_back
    return ""


def _lines(filename: str) -> IdleLines:
    return by_file.setdefault(filename, IdleLines([], set()))


def _swallows(node: ast.Try | ast.With) -> bool:
    if isinstance(node, ast.With):
        calls = (item.context_expr for item in node.items)
        return any(
            isinstance(call, ast.Call) and _name(call.func) == "suppress" and _catch(call.args)
            for call in calls
        )
    catching = (each for each in node.handlers if each.type is None or _catch([each.type]))
    handler = next(catching, None)
    return handler is not None and not any(map(_can_fail, ast.walk(handler)))


def _catch(kinds: Iterable[ast.expr]) -> bool:
    return any(_name(node) in CATCH_ASSERTIONS for kind in kinds for node in ast.walk(kind))


def _can_fail(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return _name(node.func).startswith(("assert", "fail", "exit", "_exit"))
    return isinstance(node, (ast.Raise, ast.Assert))


def _name(node: ast.AST) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _is_always_true(node: ast.Assert | ast.Call) -> bool:
    if isinstance(node, ast.Assert):
        return _is_true(node.test)
    name = _name(node.func)
    if name in TRUTH_CHECKS:
        return bool(node.args) and _is_true(node.args[0])
    is_equality = name.startswith("assert") and name.lower().endswith(("equal", "allclose"))
    return is_equality and len(node.args) > 1 and _are_the_same(*node.args[:2])


def _is_true(node: ast.expr) -> bool:
    if isinstance(node, ast.Compare) and [type(op) for op in node.ops] == [ast.Eq]:
        return _are_the_same(node.left, node.comparators[0])
    if isinstance(node, (ast.Tuple, ast.List)):  # as in `assert (got == 1, "message")`
        return any(not isinstance(item, ast.Starred) for item in node.elts)
    if isinstance(node, ast.Constant):
        return bool(node.value)
    return isinstance(node, (ast.GeneratorExp, ast.Lambda))


def _are_the_same(first: ast.expr, second: ast.expr) -> bool:
    """Written alike, with no call that could compute anything anew."""
    if type(first) is not type(second) or ast.dump(first) != ast.dump(second):
        return False
    calls = (node for node in ast.walk(first) if isinstance(node, ast.Call))
    return all(_name(call.func) in ("numpy", "array", "asarray", "item") for call in calls)
