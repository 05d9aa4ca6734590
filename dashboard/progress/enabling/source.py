"""A Python file as text with its syntax, and edits that leave the rest of it untouched."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from django.utils.translation import gettext as _

LINE_LENGTH = 80  # Paddle's

Placed = ast.stmt | ast.expr | ast.keyword


class HeldBack(Exception):
    """Why a ready test cannot be enabled by the patch, in a sentence."""


@dataclass(frozen=True, order=True)
class TextEdit:
    start: int  # in bytes, as `ast` counts
    end: int
    text: str


def applied(data: bytes, edits: Iterable[TextEdit], offset: int = 0) -> bytes:
    for edit in sorted(set(edits), reverse=True):
        data = data[: edit.start - offset] + edit.text.encode() + data[edit.end - offset :]
    return data


def first_line(node: ast.FunctionDef) -> int:
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


def last_name(node: ast.expr) -> str:
    """The last part of the dotted name of a decorator or a call."""
    match node:
        case ast.Call(function):
            return last_name(function)
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


class Source:
    def __init__(self, data: bytes) -> None:
        try:
            self.module = ast.parse(data.decode())
        except (SyntaxError, ValueError, RecursionError):
            raise HeldBack(_("Its file cannot be read as Python in UTF-8.")) from None
        self.data = data
        self.newline = "\r\n" if b"\r\n" in data else "\n"
        self._starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]

    @cached_property
    def classes(self) -> dict[str, ast.ClassDef]:
        return {node.name: node for node in self.module.body if isinstance(node, ast.ClassDef)}

    @cached_property
    def functions(self) -> list[tuple[str, ast.FunctionDef]]:
        """Functions and methods, each with the name by which another file would import it."""
        return [
            (top.name, node)
            for top in self.module.body
            if isinstance(top, ast.ClassDef | ast.FunctionDef)
            for node in (top.body if isinstance(top, ast.ClassDef) else [top])
            if isinstance(node, ast.FunctionDef)
        ]

    @cached_property
    def imports(self) -> list[ast.ImportFrom]:
        return [node for node in self.module.body if isinstance(node, ast.ImportFrom)]

    def method(self, class_name: str, name: str) -> ast.FunctionDef | None:
        body = self.classes[class_name].body if class_name in self.classes else []
        found = [node for node in body if isinstance(node, ast.FunctionDef) and node.name == name]
        return found[-1] if found else None

    def line_start(self, line: int) -> int:
        return self._starts[line - 1]

    def span(self, node: Placed) -> tuple[int, int]:
        assert node.end_lineno and node.end_col_offset is not None
        start = self.line_start(node.lineno) + node.col_offset
        return start, self.line_start(node.end_lineno) + node.end_col_offset

    def text(self, node: Placed) -> str:
        return self.data[slice(*self.span(node))].decode()

    def indent(self, line: int) -> str:
        text = self.data[self.line_start(line) : self.line_start(line + 1)].decode()
        return text[: len(text) - len(text.lstrip(" \t"))]

    def replace(self, node: Placed, text: str) -> TextEdit:
        return TextEdit(*self.span(node), text)

    def decorate(self, function: ast.FunctionDef, decorator: str) -> TextEdit:
        """Add a decorator outermost, where it wins over the others."""
        line = first_line(function)
        at = self.line_start(line)
        return TextEdit(at, at, f"{self.indent(line)}@{decorator}{self.newline}")

    def after(self, node: ast.stmt, lines: str) -> TextEdit:
        assert node.end_lineno
        at = self.line_start(node.end_lineno + 1)
        return TextEdit(at, at, lines if self.data[:at].endswith(b"\n") else self.newline + lines)

    def add_keyword(self, call: ast.Call, keyword: str) -> TextEdit:
        """Add a keyword in the call's own layout, trying forms until one parses."""
        start, end = self.span(call)
        before = start + len(self.data[start : end - 1].rstrip())
        given: list[Placed] = [*call.args, *call.keywords]
        last = max(given, key=self.span, default=call)
        own_line = f"{self.newline}{self.indent(last.lineno)}{keyword},"
        forms = [(before, own_line)] if b"\n" in self.data[before:end] else []
        forms += [(before, f", {keyword}"), (before, keyword), (end - 1, f", {keyword}")]
        for edit in (TextEdit(at, at, text) for at, text in forms):
            if _keywords(applied(self.data[start:end], [edit], start)) == len(call.keywords) + 1:
                return edit
        raise HeldBack(
            _("`%(keyword)s` cannot be added to its check as that is written.")
            % {"keyword": keyword}
        )

    def import_names(self, module: str, wanted: set[str], spare: set[str]) -> list[TextEdit]:
        """Import `wanted`, and no longer those of `spare` that nothing uses."""
        nodes = [node for node in self.imports if node.module == module and not node.level]
        missing = wanted - {alias.asname or alias.name for node in nodes for alias in node.names}
        plain = [node for node in nodes if not {"#", "*"} & set(self.text(node))]
        if not plain:
            statement = self._import(module, missing, spread=False) + self.newline
            return (
                [self.after((nodes or self._leading_imports())[-1], statement)] if missing else []
            )
        used = {node.id for node in ast.walk(self.module) if isinstance(node, ast.Name)}
        imported = {ast.unparse(alias) for alias in plain[0].names}
        names = imported - (spare - used) | missing
        statement = self._import(module, names, spread="\n" in self.text(plain[0]))
        return [self.replace(plain[0], statement)] if names and names != imported else []

    def _import(self, module: str, names: set[str], spread: bool) -> str:
        line = f"from {module} import {', '.join(sorted(names))}"
        if len(line) <= LINE_LENGTH and not spread:
            return line
        lines = [f"from {module} import (", *(f"    {name}," for name in sorted(names)), ")"]
        return self.newline.join(lines)

    def _leading_imports(self) -> list[ast.stmt]:
        first = min(node.lineno for node in self.classes.values())
        found = [
            node
            for node in self.module.body
            if isinstance(node, ast.Import | ast.ImportFrom) and node.lineno < first
        ]
        if not found:
            raise HeldBack(_("Its file has no import to put the new one beside."))
        return [node for node in found if "paddle" in self.text(node)] or [*found]


def _keywords(call: bytes) -> int | None:
    try:
        node = ast.parse(b"(" + call + b")", mode="eval").body
    except SyntaxError:
        return None
    return len(node.keywords) if isinstance(node, ast.Call) else None
