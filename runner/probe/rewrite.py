"""Rewrite test code as it is imported, to see what no hook can: `assert` and `(a == b).all()`.

Each addition sits behind the builtin LIVE. It is false under SOT, which then follows a constant
branch and builds the graph that it would have built anyway. The files are never changed.
"""

from __future__ import annotations

import ast
import builtins
import copy
import functools
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, Callable

from . import idle_checks, tree

LIVE = "__pirboard_live__"
ASSERTED = "__pirboard_asserted__"
EQUALS = "__pirboard_equals__"
PADDLE_PREDICATE = "__pirboard_paddle_predicate__"

loaded: list[str] = []  # the tree's modules, in the order of their import


def is_live() -> bool:
    return bool(vars(builtins)[LIVE])


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _measured(node: ast.expr, whole_arrays: bool) -> ast.expr:
    if isinstance(node, ast.BoolOp):
        node.values = [_measured(value, whole_arrays) for value in node.values]
    if not (isinstance(node, ast.Compare) and [type(op) for op in node.ops] == [ast.Eq]):
        return node
    operands = copy.deepcopy([node.left, *node.comparators])
    call = ast.Call(_name(EQUALS), [*operands, ast.Constant(whole_arrays)], [])
    return ast.copy_location(ast.IfExp(_name(LIVE), call, node), node)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, filename: str) -> None:
        self.filename = filename

    def visit_Try(self, node: ast.Try | ast.With) -> Any:
        idle_checks.note(node, self.filename)
        return self.generic_visit(node)

    visit_With = visit_Try

    def visit_Assert(self, node: ast.Assert) -> Any:
        idle_checks.note(node, self.filename)
        self.generic_visit(node)
        node.test = _measured(node.test, whole_arrays=False)
        count = ast.If(_name(LIVE), [ast.Expr(ast.Call(_name(ASSERTED), [], []))], [])
        return [node, ast.copy_location(count, node)]

    def visit_Call(self, node: ast.Call) -> Any:
        idle_checks.note(node, self.filename)
        self.generic_visit(node)
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if called == "all" and isinstance(node.func, ast.Attribute):
            node.func.value = _measured(node.func.value, whole_arrays=True)
        if called in ("all", "assertTrue") and node.args:
            node.args[0] = _measured(node.args[0], whole_arrays=called == "all")
        if called in ("allclose", "isclose", "equal_all"):
            # Not replaced in Paddle itself, where to_static knows its functions by identity.
            watched = ast.Call(_name(PADDLE_PREDICATE), [copy.deepcopy(node.func)], [])
            node.func = ast.copy_location(ast.IfExp(_name(LIVE), watched, node.func), node.func)
        return node


def rewritten(source: bytes, filename: str) -> CodeType:
    module = _Rewriter(filename).visit(ast.parse(source, filename))
    code: CodeType = compile(ast.fix_missing_locations(module), filename, "exec", dont_inherit=True)
    return code


@functools.lru_cache(maxsize=256)
def compiled(source: bytes, filename: str, as_written: bool) -> CodeType:
    """Forks inherit what their parent has compiled."""
    if not as_written:
        return rewritten(source, filename)
    code: CodeType = compile(source, filename, "exec", dont_inherit=True)
    return code


def compile_ahead(files: list[str]) -> None:
    """Compile modules that earlier test files imported, for the forks to come."""
    for file in files:
        with suppress(Exception), open(file, "rb") as source:  # its importer reports any fault
            compiled(source.read(), file, as_written=tree.is_harness(file))


def install(on_import: Callable[[ModuleType], None]) -> None:
    """Rewrite the tree's modules, and pass each to `on_import` once it has run."""

    class Loader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType | None:
            return compiled(
                self.get_data(self.path), self.path, as_written=tree.is_harness(self.path)
            )

        def exec_module(self, module: ModuleType) -> None:
            loaded.append(str(tree.relative(self.path)))
            super().exec_module(module)
            on_import(module)

    class Finder(PathFinder):
        @classmethod
        def find_spec(
            cls, fullname: str, path: Any = None, target: Any = None
        ) -> ModuleSpec | None:
            spec = super().find_spec(fullname, path, target)
            if (
                spec
                and isinstance(spec.loader, SourceFileLoader)
                and tree.relative(spec.loader.path)
            ):
                spec.loader = Loader(fullname, spec.loader.path)
            return spec

    sys.meta_path.insert(sys.meta_path.index(PathFinder), Finder)
