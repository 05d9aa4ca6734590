"""OpTest: keywords choose the modes, and their defaults are in that commit's signatures."""

import ast
from dataclasses import dataclass
from typing import Any

from pirboard.dashboard.history.source.launches import Launch
from pirboard.dashboard.history.source.modes import Modes
from pirboard.dashboard.history.source.modules import Method, Scope, Type
from pirboard.dashboard.history.source.values import UNKNOWN, bind, evaluate, is_spread, last_name

CHECKS = {
    *("check_output", "check_output_with_place", "check_grad", "check_grad_with_place"),
    *("check_output_customized", "check_output_with_place_customized"),
}
PIR = ("check_pir", "check_new_ir")
PRIM = ("check_prim_pir", "check_prim_new_ir")
KEYWORDS = {*PIR, *PRIM, "check_prim", "only_check_prim", "check_pir_onednn"}
# For a week, the PIR check was on by default, but only for the operators on this list.
GATE = "new_ir_python_api_grad_white_list"


def any_of(*values: Any) -> Any:
    if any(value is not UNKNOWN and value for value in values):
        return True
    return UNKNOWN if UNKNOWN in values else False


def unless(blocked: Any, value: Any) -> Any:
    if not value or (blocked is not UNKNOWN and blocked):
        return False
    return UNKNOWN if blocked is UNKNOWN else value


@dataclass
class Checks:
    """Takes a class's tests in unittest's order, since one's checks affect those after it."""

    cls: Type
    launch: Launch
    checked_prim: Any = False  # after which upstream drops the white list's check

    def modes_of(self, reached: tuple[Method, ...]) -> Modes | None:
        """None for a test that makes no check of the harness."""
        calls = [
            self._modes(call, method, harness)
            for method in reached
            for call in method.function.code.checks
            if (harness := self._harness_method(call, method))
        ]
        return Modes.union(calls) if calls else None

    def _harness_method(self, call: ast.Call, caller: Method) -> Method | None:
        name = last_name(call.func)
        if name not in CHECKS:
            return None
        layers = [cls.own_methods[name] for cls in self.cls.mro if name in cls.own_methods]
        if caller in layers:  # an override that calls up
            layers = layers[layers.index(caller) + 1 :]
        return layers[0] if layers and layers[0].module.is_op_harness else None

    def _modes(self, call: ast.Call, caller: Method, harness: Method) -> Modes:
        value = self._keywords(call, caller, harness).get
        prim = any_of(*map(value, PRIM))
        self.checked_prim = any_of(self.checked_prim, prim, value("check_prim"))
        listed = self.launch.flags.listed if self.launch.is_read else UNKNOWN
        launched = "pt" in self.launch.flags.modes
        later_stages = {
            "legacy": True,
            "pt": any_of(unless(self.checked_prim, listed), value("check_pir_onednn"), launched),
            "pir": unless(self._gated(harness), any_of(*map(value, PIR))),
        }
        only_prim = value("only_check_prim")
        parts = [Modes.when(mode, unless(only_prim, on)) for mode, on in later_stages.items()]
        return Modes.union([*parts, Modes.when("prim", prim)])

    def _keywords(self, call: ast.Call, caller: Method, harness: Method) -> dict[str, Any]:
        given, defaults = bind(harness.function.parameters, call, skip=1)
        parameters = frozenset(parameter.arg for parameter in caller.function.parameters.args)
        scope = Scope(
            caller.module, caller.function.code, caller.owner, self.cls, parameters=parameters
        )
        omitted = UNKNOWN if is_spread(call) else None
        return {
            name: evaluate(given[name], scope) if name in given else omitted or evaluate(default)
            for name, default in defaults.items()
            if name in KEYWORDS
        }

    def _gated(self, harness: Method) -> Any:
        if GATE not in harness.module.names:
            return False
        operators, own = Scope(harness.module)(f"{GATE}.{GATE}"), self.cls.attribute("op_type")
        return own not in operators if type(operators) is tuple and type(own) is str else UNKNOWN
