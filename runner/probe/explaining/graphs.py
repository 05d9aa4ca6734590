"""Finds its way in a PIR program. A position still means the same value in a clone."""

from __future__ import annotations

import re
from typing import Any, Iterator, Tuple

import paddle

from .. import programs, tree

Position = Tuple[int, int]  # of an operator in the outermost block, and of one of its results

FRAME = re.compile(r'File "(.*)", line (\d+)')
OUTLETS = {"pd_op.fetch", "builtin.shadow_output", "builtin.set_parameter"}

_clones: list[Any] = []


def clone(program: Any) -> Any:
    """It is kept, since Paddle 2.6 aborts as it frees a clone that has control flow."""
    _clones.append(paddle.base.libpaddle.pir.clone_program(program)[0])
    return _clones[-1]


def positions(program: Any) -> dict[int, Position]:
    """By each value's identity."""
    return {
        programs.identity(value): (index, number)
        for index, op in enumerate(program.global_block().ops)
        for number, value in enumerate(op.results())
    }


def nested(op: Any) -> Iterator[Any]:
    """The operator itself, and those inside it."""
    yield op
    for block in op.blocks():
        for inner in block.ops:
            yield from nested(inner)


def is_value(thing: Any) -> bool:
    return type(thing).__name__ in ("Value", "OpResult")


def is_present(value: Any) -> bool:
    """An operator has a stand-in for an optional operand or a result that it lacks."""
    if not is_value(value):
        return False
    return bool(value.initialized() if hasattr(value, "initialized") else programs.identity(value))


def is_dense(value: Any) -> bool:
    return is_present(value) and bool(value.is_dense_tensor_type())


def needs_gradient(value: Any) -> bool:
    """In Paddle 2.6 only an operator's result says so, and not the same value as an operand."""
    results = value.get_defining_op().results()
    own = programs.identity(value)
    return any(programs.identity(each) == own and not each.stop_gradient for each in results)


def source_line(op: Any) -> str:
    """The innermost place in test code that made the operator. Paddle 2.6 keeps none."""
    for text in reversed(getattr(op, "callstack", None) or []):
        if (frame := FRAME.search(text)) and (place := place_of(frame[1], int(frame[2]))):
            return place
    return ""


def place_of(filename: str, line: int) -> str:
    """Test code's own file and line, also for code that to_static has rewritten."""
    origin = paddle.jit.dy2static.origin_info.global_origin_info_map.get((filename, line))
    if origin:
        filename, line = origin.location.filepath, origin.location.lineno
    return f"{tree.relative(filename)}:{line}" if tree.is_test_code(filename) else ""
