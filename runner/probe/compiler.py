"""Take programs through the prim and CINN stages in those modes, and keep CINN out elsewhere."""

from __future__ import annotations

import inspect
import os
from contextlib import ExitStack, contextmanager
from typing import Any, Iterator

import paddle
import paddle.decomposition
from paddle.base import executor
from paddle.jit.dy2static.program_translator import StaticFunction

from . import evidence, programs, switches
from .hooks import Function, environment, wrap

USE_CINN = "FLAGS_use_cinn"

_static_mode = ""  # "prim" or "cinn" while static programs are being forced through that stage
_decomposed: dict[Any, Any] = {}


def install(cinn: bool, force_cinn: bool) -> None:
    """`cinn` holds for the whole process, since to_static picks its backend at import."""

    def to_static(original: Function, *args: Any, **kwargs: Any) -> Any:
        evidence.current.asked = True
        call = inspect.signature(original).bind(*args, **kwargs)
        if not cinn:
            _turn_cinn_off(call.arguments)
        elif force_cinn and not {"backend", "build_strategy"} & set(call.arguments):
            call.arguments["backend"] = "CINN"
        return original(*call.args, **call.kwargs)

    wrap(paddle.jit.api, "to_static", to_static)
    paddle.jit.to_static = paddle.jit.api.to_static
    wrap(executor.Executor, "_run_pir_impl", _run_static)
    if not cinn:
        wrap(executor.Executor, "run", _without_cinn_flag)
        wrap(StaticFunction, "__call__", _without_cinn_flag)


def _without_cinn_flag(original: Function, *args: Any, **kwargs: Any) -> Any:
    _turn_cinn_off({})
    return original(*args, **kwargs)


def _turn_cinn_off(arguments: dict[str, Any]) -> None:
    # Under the old IR a build without CINN reads the request as "decompose", and tests rely on it.
    if not (paddle.is_compiled_with_cinn() or paddle.framework.use_pir_api()):
        return
    os.environ.pop(USE_CINN, None)  # many of upstream's CINN tests set it for themselves
    if paddle.is_compiled_with_cinn():
        paddle.set_flags({USE_CINN: False})
    if arguments.get("backend") == "CINN":
        arguments["backend"] = None
    if isinstance(arguments.get("build_strategy"), paddle.static.BuildStrategy):
        arguments["build_strategy"].build_cinn_pass = False


@contextmanager
def forcing_static_programs(mode: str) -> Iterator[None]:
    """Paddle's Executor decomposes nothing by itself, and compiles only when a flag says so."""
    global _static_mode
    before, _static_mode = _static_mode, mode if mode in switches.PRIM_MODES else ""
    try:
        yield
    finally:
        _static_mode = before


def _run_static(original: Function, self: Any, program: Any, fetch_list: Any, **kwargs: Any) -> Any:
    with ExitStack() as stack:
        if _static_mode:
            main = paddle.pir.core.default_main_program() if program is None else program
            program, fetch_list = _decompose(main, fetch_list) or (program, fetch_list)
        if _static_mode == "cinn":
            stack.enter_context(environment({USE_CINN: "1"}))  # 3.0 reads this, 3.3 the flag
            stack.enter_context(switches.flags({USE_CINN: True}))
        return original(self, program, fetch_list=fetch_list, **kwargs)


def _decompose(program: Any, fetch_list: Any) -> tuple[Any, list[Any]] | None:
    """A decomposed copy and its fetches, since the test still holds values of the original."""
    fetches = paddle.utils.flatten([] if fetch_list is None else fetch_list)
    portable = all(type(fetch).__name__ in ("Value", "OpResult") for fetch in fetches)
    if not (fetches and portable and isinstance(program, paddle.pir.Program)):
        return None
    if hasattr(program, "lr_scheduler"):  # Python state that a copy would lose
        return None
    key = id(program), len(program.global_block().ops), tuple(map(_identity, fetches))
    if key not in _decomposed:
        # Holding the program keeps its id from being reused.
        _decomposed[key] = program, _decomposed_copy(program, fetches)
    answer: tuple[Any, list[Any]] | None = _decomposed[key][1]
    return answer


def _decomposed_copy(program: Any, fetches: list[Any]) -> tuple[Any, list[Any]] | None:
    copy, mapping = paddle.base.libpaddle.pir.clone_program(program)
    pairs = mapping.items() if isinstance(mapping, dict) else zip(*mapping)
    twins = {_identity(value): twin for value, twin in pairs}
    if not all(_identity(fetch) in twins for fetch in fetches):
        return None
    with switches.prim(True), paddle.pir.core.program_guard(copy):
        outputs = paddle.decomposition.decompose(
            copy, [twins[_identity(fetch)] for fetch in fetches]
        )
    changed = programs.operators(copy) != programs.operators(program)
    return (copy, outputs) if changed else None


def _identity(value: Any) -> int:
    """`==` on values adds an operator, and in Paddle 3 `hash()` is only the wrapper's."""
    return int(value.hash()) if hasattr(value, "hash") else hash(value)
