"""Put Paddle in a mode, and keep it there."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator

import paddle
from paddle import pir_utils
from paddle.base import framework

from .hooks import Function, environment, wrap

PIR_API = "FLAGS_enable_pir_api"
PIR_EXECUTOR = "FLAGS_enable_pir_in_executor"
PT_IN_TO_STATIC = "FLAGS_enable_pir_with_pt_in_dy2st"
PIR_MODES = ("pir", "prim", "cinn")
PRIM_MODES = ("prim", "cinn")

core = paddle.base.core
_holding = False


def install() -> None:
    wrap(pir_utils.IrGuard, "__enter__", _enter_guard)
    wrap(pir_utils.IrGuard, "__exit__", _exit_guard)


def flag(name: str) -> bool:
    return bool(paddle.get_flags(name)[name])


def current_mode() -> str:
    if paddle.framework.use_pir_api():
        return "pir"
    return "pt" if flag(PIR_EXECUTOR) else "legacy"


@contextmanager
def switched(mode: str) -> Iterator[None]:
    """Set every switch of the mode. Static or dynamic graph is left as the test has it."""
    global _holding
    pt = mode == "pt"
    variables = {
        PIR_API: "1" if mode in PIR_MODES else None,
        PIR_EXECUTOR: "1" if pt else None,
        PT_IN_TO_STATIC: str(pt),
        # Paddle 2.6 quietly runs AST programs untranslated without this.
        **({"DY2ST_TEST": "True"} if pt else {}),
    }
    with environment(variables), in_ir(mode), flags({PT_IN_TO_STATIC: pt}), prim(
        mode in PRIM_MODES
    ):
        before, _holding = _holding, True
        try:
            yield
        finally:
            _holding = before


@contextmanager
def in_ir(mode: str) -> Iterator[None]:
    before = current_mode()
    _set_ir(mode)
    try:
        yield
    finally:
        _set_ir(before)


@contextmanager
def flags(values: dict[str, Any]) -> Iterator[None]:
    before = paddle.get_flags(list(values))
    paddle.set_flags(values)
    try:
        yield
    finally:
        paddle.set_flags(before)


@contextmanager
def prim(on: bool) -> Iterator[None]:
    """Turn prim on for a while. With False, leave it as the test has it."""
    if not on:
        yield
        return
    forward, backward = core._is_fwd_prim_enabled(), core._is_bwd_prim_enabled()
    core._set_prim_all_enabled(True)
    try:
        yield
    finally:
        core._set_prim_forward_enabled(forward)
        core._set_prim_backward_enabled(backward)


def _set_ir(mode: str) -> None:
    pir = mode in PIR_MODES
    if (pir, pir) != (paddle.framework.use_pir_api(), flag(PIR_API)):
        paddle.set_flags({PIR_API: pir})
        framework.global_var._use_pir_api_ = pir
        _bind_program_classes(pir)
    paddle.set_flags({PIR_EXECUTOR: mode != "legacy"})


def _bind_program_classes(pir: bool) -> None:
    if hasattr(pir_utils, "_switch_to_pir_"):
        (pir_utils._switch_to_pir_ if pir else pir_utils._switch_to_old_ir_)()
        return
    # Paddle 2.6 keeps the switch on a guard, which takes whatever is bound for the old classes.
    guard = pir_utils.IrGuard()
    for name in ("Program", "program_guard", "default_main_program", "default_startup_program"):
        setattr(guard, f"old_{name}", getattr(framework, name))
    (guard._switch_to_pir if pir else guard._switch_to_old_ir)()


def _enter_guard(original: Function, guard: Any) -> Any:
    guard.mode_outside = current_mode()
    return original(guard)


def _exit_guard(original: Function, guard: Any, *error: Any) -> Any:
    """Put our mode back, since leaving IrGuard always drops to the legacy IR."""
    answer = original(guard, *error)
    if _holding:
        _set_ir(guard.mode_outside)
    return answer
