"""OpTest: keywords choose the modes, and their defaults are in that commit's signatures."""

import ast
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from dashboard.history.source.modes import EnabledModes
from dashboard.history.source.modules import Method, Scope, Type
from dashboard.history.source.outline import Code, Function
from dashboard.history.source.values import UNKNOWN, bind, dotted, evaluate, is_spread, last_name
from runner.upstream.harnesses import (
    ANY_PRIM_KEYWORDS,
    CHECKS,
    MODE_KEYWORDS,
    ONEDNN_PT_KEYWORD,
    ONLY_PRIM_KEYWORD,
    PIR_GATE,
    PIR_KEYWORDS,
    PRIM_KEYWORDS,
)


def any_of(*values: Any) -> Any:
    if any(value is not UNKNOWN and value for value in values):
        return True
    return UNKNOWN if UNKNOWN in values else False


def unless(blocked: Any, value: Any) -> Any:
    if not value or (blocked is not UNKNOWN and blocked):
        return False
    return UNKNOWN if blocked is UNKNOWN else value


def _with_keywords_spelt_out(call: ast.Call, code: Code) -> ast.Call:
    """The call with `**options` expanded, if that is one plain dict, and without `*args`."""
    keywords: list[ast.keyword] = []
    for keyword in call.keywords:
        match None if keyword.arg else code.assigned.get(dotted(keyword.value)):
            case [ast.Dict(keys, values)] if all(isinstance(k, ast.Constant) for k in keys):
                keywords += map(ast.keyword, map(evaluate, keys), values)
            case _:
                keywords.append(keyword)
    args = takewhile(lambda argument: not isinstance(argument, ast.Starred), call.args)
    return ast.Call(call.func, list(args), keywords)


@dataclass
class Checks:
    """Reads one class's checks. Give it the tests in unittest's order: each affects later ones."""

    cls: Type
    white_listed: Any  # true, false or UNKNOWN
    is_launched_in_pt: bool
    checked_prim: Any = False  # after which upstream drops the white list's check

    def modes_of(self, reached: tuple[Method, ...]) -> EnabledModes | None:
        """The modes that a test checks, or None if it calls none of OpTest's checks."""
        calls = [
            self._modes(call, method, harness)
            for method in reached
            for call in method.function.code.checks
            if (harness := self._harness_method(call, method))
        ]
        return EnabledModes.union(calls) if calls else None

    def _harness_method(self, call: ast.Call, caller: Method) -> Method | None:
        name = last_name(call.func)
        if name not in CHECKS:
            return None
        layers = [cls.own_methods[name] for cls in self.cls.mro if name in cls.own_methods]
        if caller in layers:  # an override that calls up
            layers = layers[layers.index(caller) + 1 :]
        return layers[0] if layers and layers[0].module.is_op_harness else None

    def _modes(self, call: ast.Call, caller: Method, harness: Method) -> EnabledModes:
        keywords = dict(_keywords(call, caller.function, harness.function))
        for name, value in keywords.items():
            if isinstance(value, ast.expr):
                scope = Scope(caller.module, caller.function.code, caller.owner, self.cls)
                keywords[name] = any_of(evaluate(value, scope.hiding(caller.function.parameters)))
        state = self.white_listed, self.is_launched_in_pt, self._gated(harness), self.checked_prim
        modes, self.checked_prim = _checked_modes(tuple(keywords.items()), *state)
        return modes

    def _gated(self, harness: Method) -> Any:
        if PIR_GATE not in harness.module.names:
            return False
        operators, own = (
            Scope(harness.module)(f"{PIR_GATE}.{PIR_GATE}"),
            self.cls.attribute("op_type"),
        )
        return own not in operators if type(operators) is tuple and type(own) is str else UNKNOWN


@lru_cache(maxsize=4096)  # subclasses repeat their base's calls
def _keywords(call: ast.Call, caller: Function, check: Function) -> dict[str, Any]:
    """The call's mode keywords, but for false ones. Expressions are evaluated later, by class."""
    call = _with_keywords_spelt_out(call, caller.code)
    given, defaults = bind(check.parameters, call, skip=1)
    found: dict[str, Any] = {}
    for name in sorted(defaults.keys() & MODE_KEYWORDS):
        node = given.get(name, defaults[name])
        if name not in given and is_spread(call):
            found[name] = UNKNOWN
        elif not isinstance(node, ast.Constant):
            found[name] = node
        elif node.value:
            found[name] = True
    return found


@cache
def _checked_modes(
    keywords: tuple[tuple[str, Any], ...],
    white_listed: Any,
    is_launched_in_pt: bool,
    gated: Any,
    checked_prim: Any,
) -> tuple[EnabledModes, Any]:
    """The modes that one call checks, and whether the class has now checked prim."""
    value = dict(keywords).get
    prim = any_of(*map(value, PRIM_KEYWORDS))
    checked_prim = any_of(checked_prim, *map(value, ANY_PRIM_KEYWORDS))
    listed = unless(checked_prim, white_listed)
    after_prim = {
        "legacy": True,
        "pt": any_of(listed, value(ONEDNN_PT_KEYWORD), is_launched_in_pt),
        "pir": unless(gated, any_of(*map(value, PIR_KEYWORDS))),
    }
    only_prim = value(ONLY_PRIM_KEYWORD)
    parts = [EnabledModes.when(mode, unless(only_prim, on)) for mode, on in after_prim.items()]
    return EnabledModes.union([*parts, EnabledModes.when("prim", prim)]), checked_prim
