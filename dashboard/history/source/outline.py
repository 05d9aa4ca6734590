"""What is kept of a Python file: its definitions, and the names that each one uses."""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.util import decode_source
from itertools import islice

from django.utils.functional import cached_property

from dashboard.history.source.values import dotted, last_name

# A blank line comes first, so that no cut falls between a decorator and its definition.
PIECE_START = re.compile(r"\n\n(?=class |def |@)")
METHOD_START = re.compile(r"\n\n(?=    def |    @)")
PADDLES_IMPORTS = re.compile(r"^(from|import) paddle\b(?!.*\.tests\b).*\n?", re.M)
LAYOUT = str.maketrans("", "", " \t\n,'\"()\\")
SMALL = (
    ast.Constant,
    ast.Name,
    ast.Attribute,
    ast.UnaryOp,
    ast.BoolOp,
    ast.BinOp,
    ast.JoinedStr,
    ast.IfExp,
    ast.Compare,
)
BLOCKS = (ast.If, ast.Try, ast.With, ast.For, ast.While)
MAX_UNROLLED = 2000
NOTED = {ast.Assign, ast.Return, ast.ClassDef, ast.ImportFrom}
# The fields of each kind of node in which a name may be found.
CHILDREN = {
    kind: [name for name in kind._fields if name not in ("ctx", "op", "ops", "type_comment")]
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and kind is not ast.Constant
}
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(eq=False)
class Code:
    """A function, or the statements of a class or module that are outside any definition."""

    text: str
    names: set[str] = field(default_factory=set)  # `x`, `x.y`, and `.z` of `x.y.z`
    checks: list[ast.Call] = field(default_factory=list)  # calls of check_*
    assigned: dict[str, list[ast.expr | None]] = field(default_factory=dict)  # `x` and `self.x`
    returned: list[ast.expr | None] = field(default_factory=list)
    exported: ast.expr | None = None  # the name in `globals()[name] = ...`
    classes: list["Class"] = field(default_factory=list)
    imports: list["Import"] = field(default_factory=list)
    digest: int = 0  # blind to layout

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The names that the code uses, by owner: `self`, `np`, or '' for plain names."""
        found: dict[str, list[str]] = {}
        for name in sorted(self.names):
            head, _, last = name.rpartition(".")
            found.setdefault(sys.intern(head), []).append(sys.intern(last))
        return found


@dataclass(slots=True, eq=False)
class Function:
    name: str
    parameters: ast.arguments
    decorators: list[ast.expr]
    code: Code


@dataclass(slots=True, eq=False)
class Class:
    name: str
    bases: list[str]
    metaclass: str
    decorators: list[ast.expr]
    methods: dict[str, Function]
    code: Code
    conditional: bool


@dataclass(frozen=True, slots=True)
class Import:
    name: str  # what it binds, or `*`
    module: str  # with leading dots if it is relative
    member: str = ""

    @property
    def submodule(self) -> str:
        """The member's full name, in case it is a module itself."""
        dot = "." if self.member and not self.module.endswith(".") else ""
        return f"{self.module}{dot}{self.member}"


Statement = Import | Function | Class | ast.Assign | ast.Call | ast.Delete


@dataclass(slots=True, eq=False)
class Piece:
    """A part of a file that is parsed on its own: usually one class or function."""

    statements: list[Statement]
    code: Code
    parts: dict[str, "Piece"] = field(default_factory=dict)  # of a class, by their text


@dataclass(eq=False)
class Outline:
    pieces: list[tuple[str, Piece]] = field(default_factory=list)

    @classmethod
    def of(cls, source: bytes, earlier: "Outline | None" = None) -> "Outline":
        """Parse a file. Most commits edit little, so the earlier version's pieces are reused."""
        text = decode_source(source)
        known = dict(earlier.pieces) if earlier else {}
        for piece in list(known.values()):
            known |= piece.parts
        try:
            parts = PIECE_START.split(text)
            return cls([(p, known.get(p) or _by_method(p, known) or _piece(p)) for p in parts])
        except SyntaxError:  # perhaps only because a cut fell inside a string
            return cls([(text, _piece(text))])

    @property
    def statements(self) -> Iterator[Statement]:
        return (statement for _, piece in self.pieces for statement in piece.statements)

    @property
    def text(self) -> str:
        return "\n\n".join(text for text, _ in self.pieces)

    @cached_property
    def surroundings(self) -> int:
        """A digest of all that its classes can depend on, besides each other."""
        outside = PADDLES_IMPORTS.sub(
            "", "\n".join(p.code.text for _, p in self.pieces if p.code.text)
        )
        functions = (s.code.digest for s in self.statements if isinstance(s, Function))
        return hash((outside, *functions))

    @property
    def imports(self) -> list[Import]:
        return [statement for statement in self.statements if isinstance(statement, Import)]

    @property
    def classes(self) -> list[Class]:
        return [statement for statement in self.statements if isinstance(statement, Class)]


def _by_method(text: str, known: dict[str, Piece]) -> Piece | None:
    """Parse a plain class method by method, so that unedited methods can be reused."""
    head, *rest = METHOD_START.split(text)
    if not rest or not head.startswith(("class ", "@")):
        return None
    texts = [head, *(f"class _:\n{part}" for part in rest)]
    try:
        parts = [known.get(part) or _piece(part) for part in texts]
    except SyntaxError:
        return None
    classes = [cls for part in parts if isinstance(cls := part.statements[0], Class)]
    if len(classes) < len(parts) or any(c.code.text or c.code.classes for c in classes[1:]):
        return None
    if any(part.code.text or part.statements[1:] for part in parts[:-1]):
        return None
    methods = {name: method for cls in classes for name, method in cls.methods.items()}
    whole, last = replace(classes[0], methods=methods), parts[-1]
    return Piece([whole, *last.statements[1:]], last.code, dict(zip(texts, parts, strict=True)))


def _piece(text: str) -> Piece:
    lines, body = text.split("\n"), ast.parse(text).body
    statements = list(_statements(body, lines, conditional=False))
    return Piece(statements, _code([node for node in body if not _defines(node)], lines))


def _defines(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.ClassDef)


def _statements(body: list[ast.stmt], lines: list[str], conditional: bool) -> Iterator[Statement]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield _function(node, lines)
        elif isinstance(node, ast.ClassDef):
            yield _class(node, lines, conditional)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from _imports(node)
        elif isinstance(node, ast.Assign | ast.Delete):
            yield node
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            yield node.value
        elif _is_loop_of_calls(node):
            yield from islice(_unrolled(node), MAX_UNROLLED)
        elif isinstance(node, BLOCKS) and not _is_main(node):
            inner = node.body + getattr(node, "orelse", [])
            yield from _statements(inner, lines, conditional=True)


def _is_loop_of_calls(node: ast.stmt) -> bool:
    match node:
        case ast.For(ast.Name(), ast.List() | ast.Tuple() | ast.Set(), body):
            return all(_called(getattr(n, "value", None)) or _is_loop_of_calls(n) for n in body)
    return False


def _unrolled(node: ast.stmt) -> Iterator[Statement]:
    """Unroll a loop of calls. Tests make a class for each dtype or operator that way."""
    match node:
        case ast.For(target, ast.List(items) | ast.Tuple(items) | ast.Set(items), body):
            for item in items:
                yield ast.Assign([target], item, lineno=0)
                yield from (statement for inner in body for statement in _unrolled(inner))
        case ast.Expr(ast.Call() as call):
            yield call


def _is_main(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and dotted(getattr(node.test, "left", None)) == "__name__"


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[Import]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            yield Import(alias.asname or alias.name, alias.name)
        else:
            module = "." * node.level + (node.module or "")
            yield Import(alias.asname or alias.name, module, alias.name)


def _function(node: ast.FunctionDef, lines: list[str]) -> Function:
    return Function(node.name, node.args, node.decorator_list, _code([node], lines))


def _class(node: ast.ClassDef, lines: list[str], conditional: bool) -> Class:
    methods = {n.name: _function(n, lines) for n in node.body if isinstance(n, ast.FunctionDef)}
    code = _code([inner for inner in node.body if not _defines(inner)], lines)
    code.classes += [_class(n, lines, False) for n in node.body if isinstance(n, ast.ClassDef)]
    _record_names(node.decorator_list, code, lines)
    code.digest = hash((code.digest, *map(ast.dump, node.decorator_list)))
    metaclass = "".join(dotted(k.value) for k in node.keywords if k.arg == "metaclass")
    bases = [dotted(base) for base in node.bases]
    return Class(node.name, bases, metaclass, node.decorator_list, methods, code, conditional)


def _code(nodes: list[ast.stmt], lines: list[str]) -> Code:
    spans = dict.fromkeys((_first_line(node) - 1, node.end_lineno) for node in nodes)
    text = "\n".join(line for start, end in spans for line in lines[start:end])
    code = Code(text, digest=hash(text.translate(LAYOUT)))
    _record_names(nodes, code, lines)
    return code


def _first_line(node: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno


def _record_names(nodes: list[ast.stmt] | list[ast.expr], code: Code, lines: list[str]) -> None:
    """Record in `code` what the nodes use and assign. ast.walk would be too slow here."""
    pending: list[ast.AST] = [*nodes]
    add = code.names.add
    while pending:
        node = pending.pop()
        if type(node) is ast.Name:
            add(node.id)
        elif type(node) is ast.Attribute:
            if type(node.value) is ast.Name:
                add(sys.intern(f"{node.value.id}.{node.attr}"))
            else:
                add(dotted(node) if type(node.value) is ast.Call else "")
                add(f".{node.attr}")
                pending.append(node.value)
        elif type(node) is ast.Call:
            if last_name(node.func).startswith("check_"):
                code.checks.append(node)
            pending += (node.func, *node.args, *[keyword.value for keyword in node.keywords])
        elif fields := CHILDREN.get(type(node)):
            if type(node) in NOTED:
                _record_statement(node, code, lines)
            for name in fields:
                child = getattr(node, name)
                pending += child if type(child) is list else (child,)


def _record_statement(node: ast.AST, code: Code, lines: list[str]) -> None:
    if type(node) is ast.Assign:
        for target in node.targets:
            if name := dotted(target):
                is_kept = name.endswith("kwargs") or _is_small(node.value)
                code.assigned.setdefault(name, []).append(node.value if is_kept else None)
            elif isinstance(target, ast.Subscript) and _called(target.value) == "globals":
                code.exported = target.slice
            elif isinstance(target, ast.Subscript) and dotted(target.value).endswith("kwargs"):
                code.assigned.setdefault(dotted(target.value), []).append(None)
    elif type(node) is ast.Return:
        code.returned.append(node.value if _is_small(node.value) else None)
    elif type(node) is ast.ClassDef:
        code.classes.append(_class(node, lines, conditional=False))
    elif type(node) is ast.ImportFrom:
        code.imports += _imports(node)


def _called(node: ast.expr | None) -> str:
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def _is_small(value: ast.expr | None) -> bool:
    """Whether a value is small enough to keep. Syntax takes thirty times its text's memory."""
    return isinstance(value, SMALL) or _called(value) == "format"
