"""Parses a CMake list into commands, with the bodies of blocks nested."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

QUOTED = r'"(?:\\.|[^"\\])*+"'
TOKEN = re.compile(
    rf'#?\[(=*)\[.*?(?:\]\1\]|\Z)|#[^\n]*|{QUOTED}|(?:\\.|[^\s()"#\\]|(?<=[^\s("]){QUOTED})++|\S',
    re.S,
)
BRACKETED = re.compile(r"\[(=*)\[\n?(.*)\]\1\]", re.S)
PART = re.compile(r"\\.|\$(?:ENV|CACHE)?\{|\}|[^\\$}]+|.", re.S)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
BLOCKS = ("if", "foreach", "while", "function", "macro")
MAX_DEPTH = 50


class Malformed(Exception):
    """CMake would refuse the list."""


class Quoted(str):
    """An argument that was in quotes. `if` does not take it for a variable's name."""


class Reference(NamedTuple):
    """`${name}`, whose name may hold references too."""

    name: "str | Template"
    is_environment: bool


Template = tuple["str | Reference", ...]


class Argument(NamedTuple):
    source: str
    parts: Template
    is_quoted: bool
    words: tuple[str, ...] | None  # what it expands to, if it has no reference


class Command(NamedTuple):
    """Holds no line number, so that a function that only moved equals its earlier version."""

    name: str
    arguments: tuple[Argument, ...]
    # An `if` holds its branches here, each a command with a body: `if`, `elseif` or `else`.
    body: tuple["Command", ...] = ()

    def __str__(self) -> str:
        text = " ".join(argument.source for argument in self.arguments)
        text = text.replace("( ", "(").replace(" )", ")")
        return f"{self.name}({text if len(text) <= 80 else text[:79] + '…'})"


@lru_cache(maxsize=512)
def parse(text: str) -> tuple[Command, ...]:
    body, end = _block(_commands(text.removeprefix("\ufeff")), depth=0)
    if end:
        raise Malformed(str(end))
    return body


def _block(commands: Iterator[Command], depth: int) -> tuple[tuple[Command, ...], Command | None]:
    """The commands up to the one that ends the block or the branch, and that one."""
    body = []
    for command in commands:
        if command.name in BLOCKS:
            body.append(_nested(command, commands, depth + 1))
        elif command.name in ("elseif", "else") or command.name.removeprefix("end") in BLOCKS:
            return tuple(body), command
        else:
            body.append(command)
    return tuple(body), None


def _nested(start: Command, commands: Iterator[Command], depth: int) -> Command:
    branches, head = [], start
    while depth <= MAX_DEPTH:
        body, end = _block(commands, depth)
        branches.append(head._replace(body=body))
        if end and end.name == f"end{start.name}":
            return start._replace(body=tuple(branches)) if start.name == "if" else branches[0]
        if not end or start.name != "if" or end.name.startswith("end"):
            break
        head = end
    raise Malformed(str(start))


def _commands(text: str) -> Iterator[Command]:
    name, depth = "", 0
    arguments: list[Argument] = []
    for match in TOKEN.finditer(text):
        token = match[0]
        if token[0] == "#":
            continue
        if not name and token.isidentifier():
            name = token.lower()
            continue
        if not name or token == '"' or (not depth and token != "("):
            raise Malformed(f"{name} {token[:80]}".strip())
        depth += (token == "(") - (token == ")")
        if not depth:
            yield Command(name, tuple(arguments))
            name, arguments = "", []
        elif depth > 1 or token != "(":
            arguments.append(_argument(token))
    if name:
        raise Malformed(f"{name}(")


@lru_cache(maxsize=16384)
def _argument(token: str) -> Argument:
    if bracketed := BRACKETED.fullmatch(token):
        return Argument(token, (), True, (Quoted(bracketed[2]),))
    is_quoted = token[0] == '"'
    parts = _template(iter(PART.findall(token[1:-1] if is_quoted else token)), depth=0)
    if any(isinstance(part, Reference) for part in parts):
        return Argument(token, parts, is_quoted, None)
    text = "".join(map(str, parts))
    words = (Quoted(text),) if is_quoted else tuple(filter(None, text.split(";")))
    return Argument(token, parts, is_quoted, words)


def _template(pieces: Iterator[str], depth: int) -> Template:
    parts: list[str | Reference] = []
    for piece in pieces:
        if piece == "}" and depth:
            break
        if piece[0] == "$" and piece[-1] == "{" and depth < MAX_DEPTH:
            name = _template(pieces, depth + 1)
            is_plain = len(name) == 1 and isinstance(name[0], str)
            parts.append(Reference(str(name[0]) if is_plain else name, piece == "$ENV{"))
        else:
            parts.append(ESCAPES.get(piece[1:], piece[1:]) if piece[0] == "\\" else piece)
    return tuple(parts)
