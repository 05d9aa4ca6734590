"""A test file's statements, each with the guards that decide whether and how it runs."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from dashboard.grouping import grouped
from dashboard.history.source.values import dotted, last_name, undecorated
from runner.upstream.harnesses import OLD_GUARDS, OLD_IR_ONLY, PIR_GUARDS

Function = ast.FunctionDef | ast.AsyncFunctionDef
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
ASKS_FOR_PIR = re.compile(r"(in|use)_pir_(mode|api)")
SWITCHES_IR = re.compile(r"FLAGS_enable_pir_api.*\)$|_switch_to_(old_ir|pir)")
CATCHES = re.compile(r"assertRaises\w*|raises|suppress")
MUTATES = {"append", "extend", "insert", "remove", "pop", "clear", "update"}


class Guard(NamedTuple):
    # An `if` is any condition, an earlier `return` included. A `switch` sets the IR's flag.
    # `left_out` is a harness's call that does not ask for the mode which is its text.
    kind: Literal["if", "loop", "catch", "old_ir", "new_ir", "switch", "left_out"]
    text: str
    node: ast.AST | None = None  # the condition, or the loop
    needs_pir: bool | None = None  # where the condition only asks which IR is on


@dataclass(eq=False)
class SourceStatement:
    """Of a compound statement, only the header."""

    path: str
    node: ast.stmt
    function: Function | None  # the innermost that holds it
    guards: tuple[Guard, ...]

    @cached_property
    def parts(self) -> list[ast.AST]:
        if isinstance(self.node, Function | ast.ClassDef):
            return []
        fields = (value for name, value in ast.iter_fields(self.node) if name not in BLOCKS)
        values = (each for value in fields for each in (value if type(value) is list else [value]))
        return [value for value in values if isinstance(value, ast.AST)]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for part in self.parts for node in ast.walk(part)]

    @cached_property
    def text(self) -> str:
        is_simple = not hasattr(self.node, "body")
        return ast.unparse(self.node) if is_simple else ", ".join(map(ast.unparse, self.parts))

    @property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def assigns(self) -> set[str]:
        """The names whose values it sets or changes."""
        changed = [n for n in self.nodes if isinstance(getattr(n, "ctx", 0), ast.Store | ast.Del)]
        changed += [
            call.func.value
            for call in self.calls
            if isinstance(call.func, ast.Attribute) and call.func.attr in MUTATES
        ]
        owners = (node.value if isinstance(node, ast.Subscript) else node for node in changed)
        return {re.sub(r"^cls\.", "self.", dotted(node)) for node in owners} - {""}

    @property
    def place(self) -> str:
        return f"{self.path.rpartition('/')[2]}:{self.node.lineno}"


class ParsedFile:
    """Functions are read as they are asked for, since a test reaches few of a file's."""

    def __init__(self, path: str, module: ast.Module) -> None:
        self.path, self.module = path, module
        self._read: dict[ast.AST, list[SourceStatement]] = {}
        self._by_line: dict[int, SourceStatement | None] = {}

    @cached_property
    def definitions(self) -> list[Function | ast.ClassDef]:
        """Outer ones come before those inside them."""
        found: list[ast.AST] = [self.module]
        for node in found:
            found += (inner for name in BLOCKS for inner in getattr(node, name, ()))
        return [node for node in found if isinstance(node, Function | ast.ClassDef)]

    @cached_property
    def classes(self) -> dict[str, list[ast.ClassDef]]:
        found = (node for node in self.definitions if isinstance(node, ast.ClassDef))
        return grouped(found, lambda node: node.name)

    def statements(self, scope: Function | ast.ClassDef | ast.Module) -> list[SourceStatement]:
        """Those directly in the scope, in order, without those of the functions that it defines."""
        if scope not in self._read:
            function = scope if isinstance(scope, Function) else None
            guards = tuple(context_guards(function.decorator_list)) if function else ()
            self._read[scope] = [
                SourceStatement(self.path, node, function, own)
                for node, own in walk(scope.body, guards)
            ]
        return self._read[scope]

    def statement_at(self, line: int) -> SourceStatement | None:
        if line not in self._by_line:
            self._by_line[line] = self._statement_at(line)
        return self._by_line[line]

    def _statement_at(self, line: int) -> SourceStatement | None:
        around = [each for each in self.definitions if each.lineno < line <= last_line(each)]
        found = self.statements(around[-1] if around else self.module)
        return next((s for s in found[::-1] if s.node.lineno <= line <= last_line(s.node)), None)


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def names_in(node: ast.AST | None) -> set[str]:
    """Such as `x`, `self` and `self.x`."""
    return {dotted(each) for each in (ast.walk(node) if node else ())} - {""}


def walk(
    block: list[ast.stmt], guards: tuple[Guard, ...]
) -> Iterator[tuple[ast.stmt, tuple[Guard, ...]]]:
    for node in block:
        yield node, guards
        for inner, own in inner_blocks(node):
            yield from walk(inner, (*guards, *own))
        guards += tuple(exits(node, []))


def inner_blocks(node: ast.stmt) -> Iterator[tuple[list[ast.stmt], list[Guard]]]:
    match node:
        case ast.If(test, body, orelse):
            yield body, [condition(test, True)]
            yield orelse, [condition(test, False)]
        case ast.While(test, body, orelse):
            yield body + orelse, [condition(test, True)]
        case ast.For(_, items, body, orelse):
            # A `break` ends later rounds too, wherever it stands.
            breaks = [guard for each in body for guard in exits(each, [], (ast.Break,))]
            yield body, [Guard("loop", ast.unparse(items), node), *breaks]
            yield orelse, []
        case ast.With(items, body):
            yield body, list(context_guards([item.context_expr for item in items]))
        case ast.Try(body, handlers, orelse, finalbody):
            swallows = any(not isinstance(each.body[-1], ast.Raise) for each in handlers)
            caught = [Guard("catch", "try")] * swallows
            yield body + orelse, caught
            yield [each for one in handlers for each in one.body], [Guard("if", "except")]
            yield finalbody, []
        case ast.Match(subject, cases):
            for case in cases:
                yield case.body, [Guard("if", ast.unparse(case.pattern), subject)]


def condition(test: ast.expr, holds: bool) -> Guard:
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, holds = test.operand, not holds
    asks_for_pir = isinstance(test, ast.Call) and ASKS_FOR_PIR.fullmatch(last_name(test.func))
    text = ast.unparse(test) if holds else f"not ({ast.unparse(test)})"
    return Guard("if", text, test, holds if asks_for_pir else None)


def context_guards(contexts: list[ast.expr]) -> Iterator[Guard]:
    """What a `with` or a decorator does to the code under it."""
    for name in (last_name(undecorated(each)) for each in contexts):
        if name in (*OLD_GUARDS, OLD_IR_ONLY):
            yield Guard("old_ir", name)
        elif name in PIR_GUARDS:
            yield Guard("new_ir", name)
        elif CATCHES.fullmatch(name):
            yield Guard("catch", name)


def exits(
    node: ast.stmt,
    under: list[Guard],
    kinds: tuple[type, ...] = (ast.Return, ast.Continue, ast.Break),
) -> Iterator[Guard]:
    """The guards that a statement puts on all that follows it in its block."""
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    text = ast.unparse(node) if is_call or isinstance(node, ast.Raise) else ""
    if isinstance(node, kinds) or re.match(r"(raise )?[\w.]*[sS]kip(Test)?\b", text):
        tests = [guard for guard in under if guard.kind == "if"]
        for guard in tests or [Guard("if", "always")]:
            is_only = len(tests) == 1 and guard.needs_pir is not None
            needs_pir = not guard.needs_pir if is_only else None
            yield Guard("if", f"unless {guard.text}", guard.node, needs_pir)
    elif SWITCHES_IR.search(text) and ast.Return in kinds:
        yield Guard("switch", text)
    if isinstance(node, ast.For | ast.While):
        kinds = tuple(kind for kind in kinds if kind is ast.Return)
    for block, guards in inner_blocks(node) if kinds else ():
        for inner in block:
            yield from exits(inner, under + guards, kinds)
