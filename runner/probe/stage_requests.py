"""Whether a test asks for prim or CINN by itself, and which modes that enables.

A run sees the requests as the test makes them. The source gives the first answer, which is all
that history has, and all that is known of a test that fails before it asks.
"""

from __future__ import annotations

import ast
import functools
import re
import textwrap
from dataclasses import dataclass, field
from typing import Iterable

# The requests. PRIM and CINN are also the modes that they enable.
PRIM = "prim"  # it turns prim on
CINN = "cinn"  # it asks for CINN by name
DEFAULT = "default"  # it calls to_static, and leaves the backend to Paddle
KERNELS = "kernels"  # it looks for compiled kernels
STRATEGY = "strategy"  # it chooses by `build_cinn_pass`, so it expects no CINN by default
CINN_ONLY = "cinn_only"  # in place of a mode: it enables `cinn`, and no other mode applies to it

FIXTURES = ("setUp", "setUpClass")
MENTIONS_PRIM = re.compile(r"_prim_|prim_guard|[dD]ecomp")
MENTIONS_ANY = re.compile(rf"{MENTIONS_PRIM.pattern}|cinn|CINN|jit_kernel|JIT_KERNEL|to_static\b")
PRIM_SWITCH = re.compile(
    r"_set_prim_(all|forward|backward)_enabled|FLAGS_prim_(all|forward|backward)"
)
CINN_SWITCHES = {"build_cinn_pass", "FLAGS_use_cinn", "CINN", "apply_cinn_pass", "add_cinn_pass"}


def stages(requests: set[str], cinn_is_default: bool, has_cinn: bool = True) -> set[str]:
    """What the requests add to the modes of a test that upstream runs in PIR."""
    by_default = cinn_is_default and DEFAULT in requests and STRATEGY not in requests
    if CINN in requests or (by_default and KERNELS in requests):
        return {CINN_ONLY}
    return requests & {PRIM} | ({CINN} if by_default and has_cinn else set())


def with_stages(modes: Iterable[str], added: Iterable[str]) -> set[str]:
    """A CINN test keeps only those of its modes that are in the old IR."""
    if CINN_ONLY in added:
        return {*modes, CINN} - {"pir", PRIM}
    return {*modes, *added}


def in_source(texts: Iterable[str], launched_with_cinn: bool) -> set[str]:
    """The requests in the texts of a test method, its fixtures and the functions that they name.

    A text may also be the test's module, of which only what is outside its definitions is read.
    """
    texts = list(texts)
    found = [_read(text) for text in texts if _mentions_any(text)]
    if any(each.switches for each in found):  # any other function may pass True to one of these
        found = [_read(text) for text in texts]
    requests = {request for each in found for request in each.requests}
    for stage in (PRIM, CINN):
        if _is_turned_on(stage, found):
            requests.add(stage)
    return requests | {CINN} if launched_with_cinn and KERNELS in requests else requests


@functools.lru_cache(maxsize=4096)  # the tests of a file share most of their texts
def _mentions_any(text: str) -> bool:
    return bool(MENTIONS_ANY.search(text))


@dataclass
class _Function:
    name: str = ""
    parameters: list[str] = field(default_factory=list)
    requests: set[str] = field(default_factory=set)
    switches: set[str] = field(default_factory=set)  # stages that it may turn on, given an option
    true_names: set[str] = field(default_factory=set)  # keywords and variables that get True
    true_positions: set[tuple[str, int]] = field(default_factory=set)  # by the function called
    false_attributes: set[str] = field(default_factory=set)  # of `self`


def _is_turned_on(stage: str, functions: list[_Function]) -> bool:
    """Tests pass an option such as `use_cinn` down to a helper that holds the switch."""
    if not any(stage in function.switches for function in functions):
        return False
    parameters = {function.name: function.parameters for function in functions}
    true = {name for function in functions for name in function.true_names}
    for called, position in (pair for function in functions for pair in function.true_positions):
        true.update(parameters.get(called, [])[position : position + 1])
    # A subclass turns off what its base turned on, far more often than the reverse.
    false = {name for function in functions for name in function.false_attributes}
    return any(stage in name for name in true) and not any(stage in name for name in false)


@functools.lru_cache(maxsize=4096)
def _read(text: str) -> _Function:
    try:
        body = ast.parse(textwrap.dedent(text)).body
    except (SyntaxError, ValueError, RecursionError):  # a lambda, or text that defeats dedent
        return _Function()
    found = _Function()
    if len(body) == 1 and isinstance(body[0], ast.FunctionDef):
        found.name = body[0].name
        found.parameters = [each.arg for each in body[0].args.args if each.arg != "self"]
    else:
        body = [node for node in body if not isinstance(node, (ast.FunctionDef, ast.ClassDef))]
    pending: list[tuple[ast.AST, bool]] = [(node, False) for node in body]
    while pending:
        node, is_optional = pending.pop()
        _note_names(node, found)
        for name, value in _settings(node):
            _note_setting(name, value, is_optional, found)
        if isinstance(node, ast.Call):
            _note_call(node, found)
        if isinstance(node, (ast.If, ast.IfExp)):  # only an option's own branch may be left out
            options = [_name(n) for n in ast.walk(node.test) if not isinstance(n, ast.Constant)]
            is_optional |= any(PRIM in name or CINN in name for name in options)
        pending += [(child, is_optional) for child in ast.iter_child_nodes(node)]
    return found


def _name(node: ast.AST | None) -> str:
    """The last part of a dotted name, a subscript's key, or a string."""
    if isinstance(node, ast.Subscript):
        return _name(getattr(node.slice, "value", None) if _is_index(node.slice) else node.slice)
    name = getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "value", None)
    return name if isinstance(name, str) else ""


def _is_index(node: ast.AST) -> bool:
    return type(node).__name__ == "Index"  # Python 3.8 wraps a subscript's key in one


def _truth(node: ast.AST | None) -> bool | None:
    """None unless it is a literal."""
    if not isinstance(node, ast.Constant):
        return None
    return str(node.value).lower() in ("true", "1", "cinn")


def _settings(node: ast.AST) -> list[tuple[str, ast.AST]]:
    """What a node gives a value to: by assignment, keyword, dictionary key or setter."""
    if isinstance(node, ast.Assign):
        return [(_name(target), node.value) for target in node.targets]
    if isinstance(node, ast.keyword):
        return [(node.arg or "", node.value)]
    if isinstance(node, ast.Dict):
        return [(_name(key), value) for key, value in zip(node.keys, node.values)]
    if isinstance(node, ast.Call) and node.args and PRIM_SWITCH.fullmatch(_name(node.func)):
        return [(_name(node.func), node.args[0])]
    return []


def _note_setting(name: str, value: ast.AST, is_optional: bool, found: _Function) -> None:
    is_cinn_switch = name in CINN_SWITCHES or (name == "backend" and _name(value) == "CINN")
    stage = PRIM if PRIM_SWITCH.fullmatch(name) else CINN if is_cinn_switch else ""
    if not stage:
        found.true_names.update([name] if _truth(value) else [])
    elif _truth(value) and not is_optional:
        found.requests.add(stage)
    elif _truth(value) is not False:
        found.switches.add(stage)


def _note_names(node: ast.AST, found: _Function) -> None:
    name = _name(node)
    if name in CINN_SWITCHES:
        found.switches.add(CINN)
    if name == "build_cinn_pass":
        found.requests.add(STRATEGY)
    if "jit_kernel" in name.lower():
        found.requests.add(KERNELS)
    if isinstance(node, ast.Assign) and _truth(node.value) is False:
        targets = [each for each in node.targets if _name(getattr(each, "value", None)) == "self"]
        found.false_attributes.update(map(_name, targets))


def _note_call(call: ast.Call, found: _Function) -> None:
    called = _name(call.func)
    found.true_positions.update((called, n) for n, each in enumerate(call.args) if _truth(each))
    if called == "prim_guard":
        found.requests.add(PRIM)
    chooses = len(call.args) > 3 or any(each.arg in ("backend", None) for each in call.keywords)
    if called == "to_static" and not chooses:
        found.requests.add(DEFAULT)
