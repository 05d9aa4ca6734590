"""Name a call site by what it compares, so that it keeps its history through edits.

Shifted lines, a new tolerance, another kind of check or a moved file all leave the name as it was.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from runner.records import Comparison
from runner.upstream import launch

MAX_LENGTH = 300
COMPARES = re.compile(r"assert(_\w+|\w*Equal)|allclose|isclose|array_equ(al|iv)|equal_all")
HARNESS_CHECK = re.compile(r"check_(output|grad)\w*|\w*grad_check\w*")
Scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class SourceSpan(NamedTuple):
    first: int
    last: int
    name: str


class CallSites:
    def __init__(self, tree: Path, test_file: str, source: ast.Module) -> None:
        self._test_file = test_file
        self._in_file = cache(
            lambda file: sites_in(source if file == test_file else launch.parse(tree / file))
        )

    def name(self, comparison: Comparison) -> str:
        file, line = comparison.place
        around = [site for site in self._in_file(file) if site.first <= line <= site.last]
        unknown = SourceSpan(line, line, f"{comparison.function}: {comparison.check}")
        name = min(around, key=lambda site: site.last - site.first, default=unknown).name
        return name if file == self._test_file else f"{PurePosixPath(file).name}, {name}"


def sites_in(module: ast.Module) -> list[SourceSpan]:
    sites, seen = [], Counter[str]()
    for scope, node in _checks(module, "<module>"):
        name = f"{scope}: {_compared(node)}"[:MAX_LENGTH]
        seen[name] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        sites.append(SourceSpan(node.lineno, node.end_lineno or node.lineno, name))
    return sites


def _checks(parent: ast.AST, scope: str) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Scope):
            yield from _checks(node, f"{scope}.{node.name}".removeprefix("<module>."))
        elif isinstance(node, ast.expr) and _compared(node):
            yield scope, node
        else:
            yield from _checks(node, scope)


def _compared(node: ast.expr) -> str:
    match node:
        case ast.Compare(left, [ast.Eq()], [right]):
            return _operands([left, right])
        case ast.Call(args=[_, ast.Constant(True)]):  # the check is inside it
            return ""
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), operands, keywords):
            if HARNESS_CHECK.fullmatch(name):
                return name.replace("_with_place", "")
            if COMPARES.fullmatch(name):
                named = [k.value for k in keywords if k.arg in ("actual", "desired", "x", "y")]
                return _operands([*operands, *named][:2])
    return ""


def _operands(nodes: list[ast.expr]) -> str:
    return " and ".join(sorted(map(ast.unparse, nodes)))
