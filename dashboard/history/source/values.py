"""Works out the value of a simple expression, or says that it cannot."""

import ast
import operator
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, Final

UNKNOWN: Final = object()
Lookup = Callable[[str], Any]  # from a dotted name to its value, or UNKNOWN

ARITHMETIC: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.NotEq: operator.ne,
    ast.IsNot: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def dotted(node: ast.AST | None) -> str:
    """A chain of names as text, such as `a.b.c` or `super.b`. Empty for other expressions."""
    if isinstance(node, ast.Name):
        return node.id
    if not isinstance(node, ast.Attribute):
        return ""
    if isinstance(node.value, ast.Call) and dotted(node.value.func) == "super":
        return f"super.{node.attr}"
    owner = dotted(node.value)
    return owner and f"{owner}.{node.attr}"


def last_name(node: ast.AST) -> str:
    """The last name of an expression: `c` for `c`, `a.b.c` and `a().c`."""
    return node.attr if isinstance(node, ast.Attribute) else dotted(node)


def undecorated(decorator: ast.expr) -> ast.expr:
    """The function of a decorator: `f` for both `@f` and `@f(x)`."""
    return decorator.func if isinstance(decorator, ast.Call) else decorator


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def agreed(values: Iterable[Any]) -> Any:
    first, *others = [*values] or [UNKNOWN]
    return first if all(other == first for other in others) else UNKNOWN


def evaluate(node: ast.expr | None, lookup: Lookup = lambda name: UNKNOWN) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    try:
        return _evaluate(node, lookup)
    except (TypeError, ValueError, LookupError, ArithmeticError, RecursionError):
        return UNKNOWN


def _evaluate(node: ast.expr | None, lookup: Lookup) -> Any:
    def known(part: ast.expr | None) -> Any:
        value = evaluate(part, lookup)
        if value is UNKNOWN:
            raise ValueError
        return value

    match node:
        case ast.Name() | ast.Attribute():
            return lookup(name) if (name := dotted(node)) else UNKNOWN
        case ast.UnaryOp(ast.Not(), operand):
            return not known(operand)
        case ast.UnaryOp(ast.USub(), operand):
            return -known(operand)
        case ast.Call(ast.Attribute(ast.Name("self"), method), [], []):
            return lookup(f"self.{method}()")
        case ast.BoolOp(op, parts):
            return _logic(isinstance(op, ast.Or), [evaluate(part, lookup) for part in parts])
        case ast.BinOp(left, op, right):
            return _arithmetic(op, known(left), known(right))
        case ast.Compare(left, [op], [right]):
            return COMPARISONS[type(op)](known(left), known(right))
        case ast.IfExp(test, body, other):
            if (holds := evaluate(test, lookup)) is UNKNOWN:
                return agreed([known(body), known(other)])
            return known(body if holds else other)
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
            return tuple(map(known, parts))
        case ast.Dict(keys, values):
            return dict(zip(map(known, keys), map(known, values), strict=True))
        case ast.JoinedStr(parts):
            return "".join(str(known(part)) for part in parts)
        case ast.FormattedValue(value, -1, None):
            return known(value)
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), parts, []):
            return _formatted(text, [known(part) for part in parts])
    return UNKNOWN


def _logic(deciding: bool, values: list[Any]) -> Any:
    if any(value is not UNKNOWN and bool(value) == deciding for value in values):
        return deciding
    return UNKNOWN if UNKNOWN in values else not deciding


def _arithmetic(op: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(op, ast.BitOr) and isinstance(left, frozenset):
        return left | right  # a set of names stands for an enum.Flag
    if isinstance(op, ast.Add) and isinstance(left, str):
        return left + right
    if not is_number(left) or not is_number(right):
        return UNKNOWN
    return ARITHMETIC[type(op)](float(left), float(right))


def _formatted(text: str, values: list[Any]) -> Any:
    """Fill in plain `{}` fields. str.format is unsafe here: it follows attributes, and pads."""
    for number, value in enumerate(values):
        text = text.replace("{}", str(value), 1).replace(f"{{{number}}}", str(value))
    return UNKNOWN if "{" in text else text


def bind(
    parameters: ast.arguments, call: ast.Call, skip: int = 0
) -> tuple[dict[str, ast.expr], dict[str, ast.expr]]:
    """The arguments that a call gives, by name, and the defaults. `skip` is 1 for `self`."""
    names = [parameter.arg for parameter in parameters.posonlyargs + parameters.args]
    given = dict(zip(names[skip:], call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return given, defaults_of(parameters)


@lru_cache(maxsize=256)  # OpTest's few signatures are asked about all the time
def defaults_of(parameters: ast.arguments) -> dict[str, ast.expr]:
    positional = reversed(parameters.posonlyargs + parameters.args)
    pairs = [
        *zip(positional, reversed(parameters.defaults), strict=False),
        *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}


def is_spread(call: ast.Call) -> bool:
    """Whether a call has `*args` or `**kwargs`, which may hold an argument that seems omitted."""
    starred = any(isinstance(argument, ast.Starred) for argument in call.args)
    return starred or any(keyword.arg is None for keyword in call.keywords)
