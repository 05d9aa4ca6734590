"""Source without its comments and docstrings, so that an edit of those alone counts as no edit."""

import ast
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from dashboard.history.source.outline import UNPARSABLE
from dashboard.history.source.tree import Blobs
from runner.upstream.cmake import syntax

# A string, which is kept, or else a comment or blanks. An unclosed one runs on, to stay linear.
C_TOKEN = re.compile(
    rb"""(R"(\w{0,16})\(.*?(?:\)\2"|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)"""
    rb"|(?://(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|[ \t\r])+",
    re.S,
)
# A test that looks at line numbers or docstrings can be broken by a comment.
READS_ITS_SOURCE = re.compile(rb"__doc__|getdoc|getsource|lineno|line_num|\bline \d")


def python_code(source: bytes) -> bytes:
    module = ast.parse(source)
    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        for name in ("body", "orelse", "finalbody", "handlers", "cases"):
            if block := getattr(node, name, None):
                block[:] = [each for each in block if not is_docstring(each)] or [ast.Pass()]
                pending += block
    return ast.unparse(module).encode(errors="backslashreplace") or b"pass"


def is_docstring(node: ast.AST) -> bool:
    """Any string that stands alone does nothing, and neither does `pass`."""
    match node:
        case ast.Expr(ast.Constant(str())) | ast.Pass():
            return True
    return False


def c_code(source: bytes) -> list[bytes]:
    code = C_TOKEN.sub(
        lambda match: b'"%s"' % match[1].hex().encode() if match[1] else b" ", source
    )
    # A blank line matters only where it ends a macro.
    lines = re.sub(rb"(?<!\\)\n\s*", b"\n", code.strip()).split(b"\n")
    return [line.strip() for line in lines]


def yaml_code(source: bytes) -> list[bytes]:
    return [line.rstrip() for line in source.splitlines() if line.strip()[:1] not in (b"", b"#")]


def cmake_code(source: bytes) -> object:
    return syntax.parse(source.decode())


READERS: dict[str, Callable[[bytes], object]] = {
    ".yaml": yaml_code,
    ".cmake": cmake_code,
    "CMakeLists.txt": cmake_code,
    **dict.fromkeys([".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".kps", ".proto"], c_code),
}


def reader_of(path: str) -> Callable[[bytes], object] | None:
    return READERS.get(posixpath.basename(path)) or READERS.get(posixpath.splitext(path)[1])


def is_same_code(path: str, old: bytes, new: bytes) -> bool:
    """For languages other than Python. False for one that is not known, or cannot be parsed."""
    with suppress(*UNPARSABLE, syntax.Malformed):
        if read := reader_of(path):
            return read(old) == read(new)
    return False


@dataclass
class UncommentedBlobs:
    """Gives the chosen Python blobs without their comments, and any other as it is."""

    blobs: Blobs
    chosen: set[str]
    known: dict[str, bytes] = field(default_factory=dict)

    def read(self, blob: str) -> bytes | None:
        source = self.known.get(blob) or self.blobs.read(blob)
        if source is not None and blob in self.chosen and blob not in self.known:
            with suppress(*UNPARSABLE):
                source = self.known[blob] = python_code(source)
        return source
