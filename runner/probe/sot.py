"""See SOT, the front end that reads bytecode: its use, its graph breaks and its fallbacks."""

from __future__ import annotations

import os
from typing import Any

import paddle.jit.sot
from paddle.jit.sot.opcode_translator import skip_files
from paddle.jit.sot.opcode_translator.executor.opcode_executor import OpcodeExecutor
from paddle.jit.sot.utils import exceptions

from . import assertions, compiler, evidence
from .hooks import Function, wrap

GIVES_UP: tuple[Any, ...] = tuple(
    getattr(exceptions, name)
    for name in ("FallbackError", "SotCapturedException")
    if hasattr(exceptions, name)
)


def install() -> None:
    # SOT must not trace our hooks as if they were the test's code.
    skip_files.skip_file_names.add(os.path.dirname(__file__) + os.sep)
    skip_files.setup_skip_files()
    wrap(paddle.jit.sot, "symbolic_translate", _symbolic_translate)
    paddle.jit.sot.translate.symbolic_translate = paddle.jit.sot.symbolic_translate
    for name in dir(OpcodeExecutor):
        if name.startswith("_break_graph_"):
            wrap(OpcodeExecutor, name, _break_graph)
    for name in ("check_code_simulatable", "transform"):
        wrap(OpcodeExecutor, name, _translate_frame)


def _counts() -> dict[str, int]:
    """They stay "not measured" for a case that never uses SOT."""
    counts = evidence.current.counts
    counts.update({name: counts.get(name, 0) for name in ("graph_breaks", "fallbacks")})
    return counts


def _symbolic_translate(original: Function, *args: Any, **kwargs: Any) -> Any:
    evidence.current.asked = True
    _counts()
    compiler.choose_backend(kwargs, by_default=False)
    return assertions.without_measuring(original(*args, **kwargs))


def _break_graph(original: Function, *args: Any, **kwargs: Any) -> Any:
    answer = original(*args, **kwargs)
    _counts()["graph_breaks"] += 1
    return answer


def _translate_frame(original: Function, *args: Any, **kwargs: Any) -> Any:
    counts = _counts()
    try:
        return original(*args, **kwargs)
    except GIVES_UP:
        counts["fallbacks"] += 1
        raise
