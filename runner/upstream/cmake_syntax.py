"""Parse a CMakeLists.txt into commands, with the bodies of blocks nested."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

TOKEN = re.compile(r'#\[\[.*?\]\]|#[^\n]*|"(?:\\.|[^"\\])*"|[()]|[^\s()"#]+(?:"[^"\n]*")?', re.S)
BLOCKS = ("if", "foreach", "while", "function", "macro")


@dataclass
class Command:
    name: str
    arguments: list[str]  # as written, quotes included
    body: list["Command"] = field(default_factory=list)


def parse(text: str) -> list[Command]:
    top: list[Command] = []
    open_bodies = [top]
    for command in _commands(text):
        if command.name.removeprefix("end") in BLOCKS and command.name not in BLOCKS:
            open_bodies[1:] = open_bodies[1:-1]
            continue
        open_bodies[-1].append(command)
        if command.name in BLOCKS:
            open_bodies.append(command.body)
    return top


def _commands(text: str) -> Iterator[Command]:
    command, depth = Command("", []), 0
    for token in TOKEN.findall(text):
        if token.startswith("#"):
            continue
        if depth == 0 and token != "(":
            command = Command(token.lower(), [])
            continue
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth == 0:
            yield command
        elif (depth, token) != (1, "("):
            command.arguments.append(token)
