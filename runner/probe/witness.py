"""See which programs are built, translated, decomposed, compiled and run.

A flag read back proves nothing, so every hook sits where a program is handled.
"""

from __future__ import annotations

import functools
from typing import Any

import paddle
import paddle.decomposition
from paddle.base import executor, framework
from paddle.jit.dy2static import partial_program, pir_partial_program, program_translator

from ..upstream.harnesses import TRANSLATORS
from . import compiler, evidence, operators, programs, rewrite, sot, switches, user_flags
from .hooks import Function, wrap
from .stage_requests import CINN, PRIM

_size_on_entry = 0  # operators in the current PIR program when it became current


def install() -> None:
    sot.install()
    wrap(program_translator.StaticFunction, "__call__", _asks)

    wrap(executor.Executor, "_run_impl", _run_legacy)
    wrap(executor.Executor, "_run_pir_impl", _run_pir)
    wrap(partial_program.PartialProgramLayer, "_prepare_attributes", _call_legacy)
    wrap(pir_partial_program.PartialProgramLayer, "_prepare_attributes", _call_pir)

    wrap(framework.Block, "append_op", _append_op)
    wrap(paddle.pir.core, "switch_main_program", _switch_program)
    for name in TRANSLATORS:
        wrap(paddle.pir, name, _translate)

    for owner in (paddle.decomposition, paddle.decomposition.decomp):
        wrap(owner, "decompose", _decompose)
    wrap(paddle.framework.core, "call_vjp", _call_vjp)
    for owner, name in (
        (paddle.Tensor, "backward"),
        (paddle.autograd, "backward"),
        (paddle, "grad"),
    ):
        wrap(owner, name, _backward)
    for owner in (paddle.base.libpaddle.pir, executor):
        for name in ("apply_cinn_pass", "apply_pir_pass"):  # the second is 2.6's name
            wrap(owner, name, _compile)


def _asks(original: Function, *args: Any, **kwargs: Any) -> Any:
    evidence.current.asked = True
    return original(*args, **kwargs)


def _runs(mode: str, program: Any) -> None:
    seen = evidence.current
    seen.asked, seen.running = True, mode
    operators.note_program(program)
    is_news = mode not in seen.ran or seen.changed_flags.get(("ran", mode))
    if is_news and programs.do_work(programs.operators(program)):
        seen.ran.add(mode)
        _note_flags("ran", mode)


def _note_flags(how: str, mode: str) -> None:
    changed = evidence.current.changed_flags
    if user_flags.wanted and changed.get((how, mode)) != []:
        changed[how, mode] = user_flags.changed()


def _run_legacy(original: Function, self: Any, program: Any, **kwargs: Any) -> Any:
    mode = "pt" if switches.flag(switches.PIR_EXECUTOR) else "legacy"
    _runs(mode, framework.default_main_program() if program is None else program)
    return original(self, program, **kwargs)


def _run_pir(original: Function, self: Any, program: Any, **kwargs: Any) -> Any:
    _runs("pir", paddle.pir.core.default_main_program() if program is None else program)
    return _backward(original, self, program, **kwargs)  # a static program holds its backward


def _calls(mode: str, program: Any) -> None:
    evidence.current.called.add(mode)
    _runs(mode, program)


def _call_legacy(original: Function, layer: Any, *args: Any, **kwargs: Any) -> Any:
    attributes = original(layer, *args, **kwargs)
    named = dict(zip(attributes[::2], attributes[1::2]))
    translated = named.get("in_pir_pt_mode") or switches.flag(switches.PIR_EXECUTOR)
    _calls("pt" if translated else "legacy", layer.program)
    return attributes


def _call_pir(original: Function, layer: Any, *args: Any, **kwargs: Any) -> Any:
    attributes = original(layer, *args, **kwargs)
    _calls("pir", layer.program.program)
    return attributes


def _builds(mode: str, names: list[str]) -> None:
    # SOT builds throwaway programs to infer shapes, even when it then runs the code eagerly.
    if names and rewrite.is_live():
        evidence.current.asked = True
        if programs.do_work(names):
            evidence.current.built.add(mode)
            _note_flags("built", mode)


def _append_op(original: Function, *args: Any, **kwargs: Any) -> Any:
    op = original(*args, **kwargs)
    if not paddle.in_dynamic_mode() and not paddle.framework.use_pir_api():
        _builds("legacy", [op.type])
        operators.note_legacy([op.type] if rewrite.is_live() else [])
    return op


def _switch_program(original: Function, *args: Any, **kwargs: Any) -> Any:
    check_pir_program()
    previous = original(*args, **kwargs)
    mark_pir_program()
    return previous


def _pir_operators() -> Any:
    return paddle.pir.core.default_main_program().global_block().ops


def mark_pir_program() -> None:
    """Note the current PIR program's size. Operators are added in C++, so only growth shows."""
    global _size_on_entry
    _size_on_entry = len(_pir_operators())


def check_pir_program() -> None:
    new = _pir_operators()[_size_on_entry:]
    _builds("pir", list(map(programs.name_of, new)))
    operators.note_pir(new if rewrite.is_live() else [])


def _translate(original: Function, *args: Any, **kwargs: Any) -> Any:
    answer = original(*args, **kwargs)
    _builds("pt", programs.operators(answer[0] if isinstance(answer, tuple) else answer))
    return answer


def _decompose(original: Function, program: Any, *args: Any, **kwargs: Any) -> Any:
    if paddle.base.core._is_fwd_prim_enabled():
        compiler.request(PRIM)
    before = programs.operators(program)
    operators.note_pir(program.global_block().ops)
    answer = original(program, *args, **kwargs)
    evidence.current.reached.add("prim")
    if programs.operators(program) != before:
        evidence.current.changed.add("prim")
        evidence.current.fresh_stages.add("prim")
    return answer


def _call_vjp(original: Function, op: Any, *args: Any, **kwargs: Any) -> Any:
    if not paddle.base.core._is_bwd_prim_enabled():
        return original(op, *args, **kwargs)
    if evidence.current.backward_decomposed:
        evidence.current.fresh_stages.add("prim")
        return original(op, *args, **kwargs)
    compiler.request(PRIM)
    name = programs.name_of(op).rstrip("_")
    program = paddle.pir.core.default_main_program()
    before = programs.operators(program)
    answer = original(op, *args, **kwargs)
    after = programs.operators(program)
    # The gradient of scale or cast is that operator again, with or without prim.
    has_own_gradient = name != "cast" and f"{name}_grad" in _kernels()
    if has_own_gradient and after != before and _gradients(after) == _gradients(before):
        evidence.current.backward_decomposed = True
        evidence.current.fresh_stages.add("prim")
    return answer


def _gradients(names: list[str]) -> int:
    return sum("_grad" in name for name in names)


@functools.lru_cache(maxsize=None)
def _kernels() -> frozenset[str]:
    return frozenset(paddle.base.core._get_registered_phi_kernels())


def _backward(original: Function, *args: Any, **kwargs: Any) -> Any:
    answer = original(*args, **kwargs)
    if evidence.current.backward_decomposed:
        evidence.current.changed.add("prim")
    return answer


def _compile(original: Function, program: Any, *args: Any, **kwargs: Any) -> Any:
    compiler.request(CINN)
    seen, before = evidence.current, programs.operators(program).count("jit_kernel")
    answer = original(program, *args, **kwargs)
    kernels = programs.operators(program).count("jit_kernel") - before
    seen.reached.add("cinn")
    if kernels:
        seen.changed.add("cinn")
        seen.fresh_stages.add("cinn")
    seen.counts["kernels"] = seen.counts.get("kernels", 0) + kernels
    return answer
