"""OpTest: one call checks several modes in turn, and the first failure hides the rest.

Here each call is narrowed to one mode. The keywords turn most stages off; the legacy stage has no
keyword, so it is stubbed out.
"""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import os
import random
import textwrap
import unittest
from contextlib import ExitStack, contextmanager, suppress
from types import FunctionType, ModuleType
from typing import Any, Iterator, Mapping

import numpy as np
import paddle

from ...upstream.harnesses import (
    ANY_PRIM_KEYWORDS,
    CHECKS,
    ONEDNN_PT_KEYWORD,
    ONLY_PRIM_KEYWORD,
    PIR_KEYWORDS,
    PRIM_KEYWORDS,
    PT_LISTED,
    PT_RELAXED,
    PT_WAIVED,
    STAGE_KEYWORDS,
    SYMBOL_KEYWORD,
)
from .. import channel, compiler, evidence, switches, tree
from ..hooks import Function, do_nothing, environment, overridden, wrap
from ..notes import Note, note
from .base import Family, Step, Test, mentioned, reachable, source_of


class OpTest(Family):
    name = "op_test"
    seeds_itself = True
    step: Step | None = None

    def prepare(self) -> None:
        self.bases: tuple[type, ...] = ()
        self.pt_listed = PT_LISTED in os.environ

    def on_import(self, module: ModuleType) -> None:
        if tree.is_harness(module.__file__ or ""):
            wrap(module, "convert_uint16_to_float", _decode)
        base = vars(module).get("OpTest")
        if not isinstance(base, type) or base.__module__ != module.__name__:
            return
        self.bases += (base,)
        for name in CHECKS:
            wrap(base, name, self._check)
        audit = vars(base).get("tearDownClass")
        if audit:
            base.tearDownClass = classmethod(_without_audit(audit.__func__))  # type: ignore[attr-defined]
        set_up = vars(base).get("setUpClass")
        if set_up and self.seed:
            base.setUpClass = classmethod(_with_seed(set_up.__func__, self.seed))  # type: ignore[attr-defined]

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test | None:
        if not isinstance(instance, self.bases) or not mentioned(reachable(instance)) & set(CHECKS):
            return None
        # Skipped and crashing tests never make the call, so the source is read for a first answer.
        modes = {
            mode
            for keywords in _written_calls(reachable(instance))
            for mode in self._enabled_by(instance, keywords)
        }
        enabled = {"": sorted(modes or {"legacy"})}
        return Test(class_name, instance._testMethodName, instance, self, enabled, certain=False)

    def _enabled_by(self, instance: Any, keywords: Mapping[str, Any]) -> set[str]:
        modes = {"prim"} if any(map(keywords.get, PRIM_KEYWORDS)) else set()
        if keywords.get(ONLY_PRIM_KEYWORD):
            return modes
        if any(map(keywords.get, PIR_KEYWORDS)):
            modes.add("pir")
        listed = self.pt_listed and not _checks_prim(instance, keywords)
        if listed or keywords.get(ONEDNN_PT_KEYWORD) or "pt" in self.upstream_modes:
            modes.add("pt")
        return modes | {"legacy"}

    @contextmanager
    def running(self, step: Step) -> Iterator[unittest.TestCase]:
        with ExitStack() as stack:
            if step.mode not in switches.PIR_MODES:  # the harness has guards of its own for PIR
                stack.enter_context(switches.switched("legacy"))
            stack.enter_context(overridden(self, step=step))
            yield step.test.instance

    def _check(self, original: Function, instance: Any, *args: Any, **kwargs: Any) -> Any:
        step = self.step
        if step is None or step.mode is None:
            return original(instance, *args, **kwargs)
        call = inspect.signature(original).bind(instance, *args, **kwargs)
        call.apply_defaults()
        modes = self._enabled_by(instance, call.arguments)
        step.declare(modes)
        if step.enabled and step.mode not in modes:
            return None  # another call in this test enables the mode; upstream checks only that
        seen = evidence.current
        seen.asked = True
        seen.bf16 |= instance.is_bfloat16_op() if hasattr(instance, "is_bfloat16_op") else False
        seen.inapplicable = _why_inapplicable(step.mode, instance, original, call.arguments)
        if seen.inapplicable:
            return None
        seen.trace.output = _sole_output(step.mode, instance, original)
        with self._stage(step, instance, call.arguments), overridden(self, step=None):
            _narrow(step.mode, call.arguments)
            return original(*call.args, **call.kwargs)

    @contextmanager
    def _stage(self, step: Step, instance: Any, arguments: dict[str, Any]) -> Iterator[None]:
        assert step.mode
        with ExitStack() as stack:
            if step.mode != "legacy":
                stubs = ("check_inplace_output_with_place", "check_compile_vs_runtime")
                stack.enter_context(overridden(instance, **dict.fromkeys(stubs, do_nothing)))
            if step.mode == "pt":
                listed = self.pt_listed and not arguments.get(ONEDNN_PT_KEYWORD)
                stack.enter_context(_translated(step, instance, listed))
            if step.mode in ("pir", "cinn"):
                stack.enter_context(_without_legacy(instance, arguments))
                stack.enter_context(compiler.forcing_static_programs(step.mode))
            yield


def _without_audit(tear_down: Function) -> Function:
    """The audit demands a gradient check in the class, which one case cannot show."""

    def quiet(cls: type) -> None:
        with suppress(AssertionError):
            tear_down(cls)

    return quiet


def _with_seed(set_up: Function, seed: int) -> Function:
    """The harness fixes its own seed, which would make every other seed the same run again."""

    def seeded(cls: type) -> None:
        set_up(cls)
        np.random.seed(seed)
        random.seed(seed)

    return seeded


def _sole_output(mode: str, instance: Any, check: Function) -> str:
    if "output" not in check.__name__:
        return "" if mode == "prim" else "gradient"  # prim's check weighs the outputs otherwise
    outputs = getattr(instance, "outputs", ())
    return str(next(iter(outputs))) if len(outputs) == 1 else ""


def _decode(original: Function, *args: Any, **kwargs: Any) -> Any:
    values = original(*args, **kwargs)
    evidence.current.decoded_bf16.append(values)
    return values


def _written_calls(functions: list[FunctionType]) -> Iterator[dict[str, bool]]:
    for function in functions:
        if tree.is_test_code(function.__code__.co_filename):
            yield from _calls_in(function.__code__)


@functools.lru_cache(maxsize=None)
def _calls_in(code: Any) -> list[dict[str, bool]]:
    """For each check in the source, the keywords that are plainly true."""
    try:
        nodes = ast.walk(ast.parse(textwrap.dedent(source_of(code))))
    except SyntaxError:  # a lambda, or text that defeats dedent
        return []
    return [
        {str(k.arg): getattr(k.value, "value", None) is True for k in node.keywords}
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in CHECKS
    ]


def _checks_prim(instance: Any, keywords: Mapping[str, Any]) -> bool:
    """Upstream drops the PT check for the rest of a class once any call has checked prim."""
    earlier = [
        call
        for name in unittest.TestLoader().getTestCaseNames(type(instance))
        if name < instance._testMethodName
        for call in _written_calls(reachable(instance, name))
    ]
    calls: list[Mapping[str, Any]] = [keywords, vars(instance), *earlier]
    return any(call.get(name) for call in calls for name in ANY_PRIM_KEYWORDS)


def _why_inapplicable(mode: str, instance: Any, check: Function, arguments: dict[str, Any]) -> Note:
    if mode in ("pir", "cinn") and not set(PIR_KEYWORDS) & set(arguments):
        return note("no_such_check", check=check.__name__, mode="PIR")
    if mode != "prim":
        return ""
    if not set(PRIM_KEYWORDS) & set(arguments):
        return note("no_such_check", check=check.__name__, mode="prim")
    if not hasattr(instance, "prim_op_type"):
        return note("no_prim_op_type")
    if instance.prim_op_type == "prim" and "output" in check.__name__:
        return note("primitive")
    return ""


def _narrow(mode: str, arguments: dict[str, Any]) -> None:
    on = {"prim": (*PRIM_KEYWORDS, ONLY_PRIM_KEYWORD), "pir": PIR_KEYWORDS, "cinn": PIR_KEYWORDS}
    arguments.update(
        {name: name in on.get(mode, ()) for name in STAGE_KEYWORDS if name in arguments}
    )
    if mode != "cinn" and SYMBOL_KEYWORD in arguments:
        arguments[SYMBOL_KEYWORD] = False


@contextmanager
def _translated(step: Step, instance: Any, listed: bool) -> Iterator[None]:
    """Upstream's PT check reruns the legacy program and demands the same bits.

    Where there is no such reference, the translated program is held to the expected values.
    """
    exempt = os.environ.get(PT_WAIVED) or os.environ.get(PT_RELAXED)
    by_reference = listed if step.enabled else not exempt
    if step.solo or not by_reference or not hasattr(instance, "_check_ir_output"):
        with switches.switched("pt"):
            yield
        return

    def announce(name: str, in_reference: bool) -> Function:
        method = getattr(instance, name)

        def announced(*args: Any, **kwargs: Any) -> Any:
            channel.send("progress", in_reference=in_reference)
            return method(*args, **kwargs)

        return announced

    stubs: dict[str, Any] = dict.fromkeys(ANY_PRIM_KEYWORDS, False)
    for name in ("_calc_output", "_get_gradient", "_check_ir_output", "_check_ir_grad_output"):
        if hasattr(instance, name):
            stubs[name] = announce(name, in_reference="_check_ir" not in name)
    with ExitStack() as stack:
        if exempt:  # the outputs checked are the legacy run's, and need not equal ours
            stack.enter_context(overridden(evidence.current.trace, on=False))
        if os.environ.get(PT_WAIVED) == "True":
            # The remaining checks would be of the legacy program's outputs alone.
            evidence.current.waived = note("waived")
            stubs["_assert_is_close"] = do_nothing
            stack.enter_context(_static_checker(compare_outputs_with_expects=do_nothing))
        stack.enter_context(environment({"FLAGS_PIR_OPTEST": "True", PT_LISTED: "True"}))
        stack.enter_context(overridden(instance, **stubs))
        yield


@contextmanager
def _without_legacy(instance: Any, arguments: dict[str, Any]) -> Iterator[None]:
    """Skip the legacy stage, but keep the wider bf16 tolerances that earlier stages leave."""
    if "checker" in arguments:
        checker = arguments["checker"]
        arguments["checker"] = lambda outs: checker(outs) if len(outs) else None
    is_onednn = any(getattr(instance, name, bool)() for name in ("is_onednn_op", "is_mkldnn_op"))
    after_dygraph = arguments.get("check_dygraph") and not is_onednn
    if after_dygraph and "max_relative_error" in arguments and instance.is_bfloat16_op():
        arguments["max_relative_error"] = max(arguments["max_relative_error"], 0.03)
    get_gradient = getattr(instance, "_get_gradient", do_nothing)

    def reference_gradient(*args: Any, **kwargs: Any) -> Any:
        return get_gradient(*args, **kwargs) if getattr(instance, "is_calc_ref", False) else []

    stubs: dict[str, Function] = {
        "_get_gradient": reference_gradient,
        "calc_output": lambda place: [],
    }
    with overridden(instance, **stubs), _static_checker(check=_skip_static_check):
        yield


def _skip_static_check(checker: Any) -> None:
    checker.outputs, checker.fetch_list = [], []
    if getattr(checker.op_test, "is_compared_with_fp32", bool)():
        return
    for expected in paddle.utils.flatten(list(checker.expects.values())):
        if isinstance(expected, np.ndarray) and expected.dtype == np.uint16:
            checker.convert_uint16_to_float_ifneed(expected, expected)


@contextmanager
def _static_checker(**methods: Function) -> Iterator[None]:
    """StaticChecker is defined inside the check, so it can only be reached as it is built."""
    build = builtins.__build_class__

    def build_class(body: Any, name: str, *bases: Any, **kwargs: Any) -> Any:
        cls = build(body, name, *bases, **kwargs)
        return type(name, (cls,), methods) if name == "StaticChecker" else cls

    with overridden(builtins, __build_class__=build_class):
        yield
