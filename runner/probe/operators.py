"""Notes which operators a case's programs hold, and whether prim has a rule for each."""

from __future__ import annotations

from typing import Any, Iterable

import paddle

from . import evidence, programs

MAX_PROGRAMS = 200  # that are read in one case, since a loop can make a new one each time

_rules: dict[str, bool | None] = {}  # by full name


def note_program(program: Any) -> None:
    """Only the first time that it runs."""
    seen = evidence.current.programs_read
    if id(program) in seen or len(seen) >= MAX_PROGRAMS:
        return
    seen.add(id(program))
    program = getattr(program, "_program", None) or program  # a CompiledProgram's
    if hasattr(program, "desc"):
        note_legacy(programs.operators(program))
    elif hasattr(program, "global_block"):
        note_pir(program.global_block().ops)


def note_legacy(names: Iterable[str]) -> None:
    for name in set(names) - programs.PLUMBING:
        evidence.current.operators.setdefault(name, None)


def note_pir(ops: Iterable[Any]) -> None:
    """An operator that works in place counts as its plain form."""
    held = evidence.current.operators
    for op in ops:
        full_name = op.name()
        dialect, _, name = full_name.rpartition(".")
        if dialect in ("builtin", "cf") or name in programs.PLUMBING:
            continue
        if full_name not in _rules:
            _rules[full_name] = _has_rule(op, name)
        name = name.rstrip("_")
        held[name] = held.get(name) or _rules[full_name]
        if name in ("if", "while", "pylayer"):
            for block in op.blocks():
                note_pir(block.ops)


def _has_rule(op: Any, name: str) -> bool | None:
    """None for a gradient that this build does not list: its forward operator may have the rule."""
    if "_grad" not in name:
        return programs.has_rule(op)
    has_decomp_vjp = getattr(paddle.base.core, "has_decomp_vjp", None)
    return True if has_decomp_vjp and has_decomp_vjp(op) else None
