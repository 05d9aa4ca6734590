"""Read the operators of a program, in either IR."""

from __future__ import annotations

from typing import Any, Iterator

import paddle

# A program that only moves its inputs and outputs is empty.
PLUMBING = {
    *("feed", "fetch", "fetch_v2", "data", "shadow_output", "shadow_feed"),
    *("parameter", "get_parameter", "set_parameter"),
}


def operators(program: Any) -> list[str]:
    """The names of a program's operators, without their dialect, control flow included."""
    program = getattr(program, "_program", None) or program  # a CompiledProgram's
    if hasattr(program, "desc"):
        return [op.type for block in program.blocks for op in block.ops]
    if hasattr(program, "global_block"):
        return list(_in_block(program.global_block()))
    return []


def _in_block(block: Any) -> Iterator[str]:
    for op in block.ops:
        yield name_of(op)
        for inner in op.blocks() if hasattr(op, "blocks") else ():
            yield from _in_block(inner)


def name_of(op: Any) -> str:
    return str(op.name()).rpartition(".")[2]


def do_work(names: list[str]) -> bool:
    return not PLUMBING.issuperset(names)


def identity(value: Any) -> int:
    """`==` on values adds an operator, and in Paddle 3 `hash()` is only the wrapper's."""
    return int(value.hash()) if hasattr(value, "hash") else hash(value)


def has_rule(op: Any) -> bool:
    """Whether this build can decompose a PIR operator."""
    core = paddle.base.core
    return bool((getattr(core, "has_decomp_rule", None) or core.has_decomp)(op))
