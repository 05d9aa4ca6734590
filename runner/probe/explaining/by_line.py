"""One IR against the other. Their operators differ, so values go by the line that made them."""

from __future__ import annotations

import hashlib
import sys
import traceback
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any, Iterator

import paddle
from paddle.base import framework

from .. import programs, switches, tracing
from . import graphs, replay
from .by_rule import MAX_TEXT, last_line
from .capture import Call, Recorder

ROOM = 500_000  # elements, over all values of one call
MIN_ELEMENTS = 64


@dataclass
class Made:
    """A value that Paddle's API returned to test code."""

    key: str  # the same in both IRs
    line: str
    program: Any
    name: Any  # in PIR, its identity


class Lines:
    def __init__(self) -> None:
        self.made: dict[tuple[int, Any], Made] = {}
        self._counts: Counter[str] = Counter()

    @contextmanager
    def noted(self, on: bool) -> Iterator[None]:
        before = sys.getprofile()
        sys.setprofile(self._on_event if on else before)
        try:
            yield
        finally:
            sys.setprofile(before)

    def _on_event(self, frame: FrameType, event: str, answer: Any) -> None:
        caller = frame.f_back
        if event != "return" or caller is None:
            return
        items = answer if type(answer) in (list, tuple) else [answer]
        values = [v for v in items if type(v) is framework.Variable or graphs.is_present(v)]
        if not values or not (line := graphs.place_of(caller.f_code.co_filename, caller.f_lineno)):
            return
        place = f"{line} {caller.f_lasti}"
        self._counts[place] += 1
        for number, value in enumerate(values):
            if graphs.is_value(value):
                program, name = paddle.pir.core.default_main_program(), programs.identity(value)
            else:
                program, name = value.block.program, value.name
            made = Made(f"{place} {self._counts[place]} {number}", line, program, name)
            self.made.setdefault((id(program), name), made)

    def findings(self, recorder: Recorder) -> Iterator[dict[str, Any]]:
        yield {"calls": []}
        calls, failures = [], []
        ir = "pt" if switches.current_mode() == "pt" else "legacy"
        for call in recorder.calls:
            try:
                with switches.in_ir("pir" if call.is_pir else ir):
                    calls.append(self._replayed(call))
            except Exception as error:
                traceback.print_exc()
                failures.append(last_line(error))
        yield {"calls": calls, "failures": failures, "partial": recorder.is_partial, "done": True}

    def _replayed(self, call: Call) -> dict[str, Any]:
        made = [each for each in self.made.values() if each.program is call.original]
        facts, arrays = (_in_pir if call.is_pir else _in_old_ir)(call, made)
        room = max(ROOM // max(len(arrays), 1), MIN_ELEMENTS)
        for key, array in arrays.items():
            facts[key].update(digest=digest(array), value=tracing.sampled(array, room))
        return {
            "is_pir": call.is_pir,
            "inputs": [digest(array) for array in (*call.feeds.values(), *call.state.values())],
            "values": facts,
            "text": str(call.program)[:MAX_TEXT],
        }


def _in_pir(call: Call, made: list[Made]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What is known of each value, in the order in which they are computed, and their arrays."""
    plain = replay.Rebuilt(call, set())
    placed = [(each, call.positions[each.name]) for each in made if each.name in call.positions]
    placed = sorted(
        (pair for pair in placed if graphs.is_dense(plain.at(pair[1]))), key=lambda pair: pair[1]
    )
    facts, values = {}, {}
    backward = min(
        (p for vjp in call.vjps for group in vjp.values[3] for p in group if p), default=None
    )
    forward = [pair for pair in placed if backward is None or pair[1] < backward]

    def add(key: str, value: Any, line: str, operator: str, is_gradient: bool = False) -> None:
        facts[key], values[key] = (
            {"line": line, "operator": operator, "backward": is_gradient},
            value,
        )

    for each, position in forward:
        add(each.key, plain.at(position), each.line, plain.ops[position[0]].name())
    by_identity = {programs.identity(plain.at(position)): each for each, position in forward}
    steps = [key for key in plain.in_order() if key[0] == replay.BACKWARD]
    inputs = {key: _inputs_of(plain.ops[key[1]])[key[2]] for key in steps}
    uses = Counter(inputs.values())
    for key, identity in inputs.items():
        # A value that is used twice has the sum of two gradients, which no one step makes.
        if uses[identity] == 1 and identity in by_identity:
            line = next((each.line for each, position in forward if position[0] >= key[1]), "")
            operator = replay.gradient_name(plain.ops[key[1]])
            add(f"{by_identity[identity].key} gradient", plain.values[key], line, operator, True)
    for number, leaf in enumerate(plain.leaves):
        gradient, own = plain.values.get((replay.OUTPUT, number, 1)), programs.identity(leaf)
        if gradient is not None and own in by_identity and uses[own] != 1:
            add(f"{by_identity[own].key} gradient", gradient, by_identity[own].line, "", True)
    for each, position in placed[len(forward) :]:
        add(each.key, plain.at(position), each.line, "", True)
    return facts, plain.run(values) if values else {}


def _inputs_of(op: Any) -> list[int]:
    """In the order of the operator's gradients."""
    operands = op.operands_source()
    makers = [v.get_defining_op() if graphs.is_present(v) else None for v in operands]
    groups = [
        maker.operands_source() if maker and maker.name() == "builtin.combine" else [value]
        for value, maker in zip(operands, makers)
    ]
    return [programs.identity(v) if graphs.is_present(v) else 0 for group in groups for v in group]


def _in_old_ir(call: Call, made: list[Made]) -> tuple[dict[str, Any], dict[str, Any]]:
    program, feeds = call.program.clone(), dict(call.feeds)
    block = program.global_block()
    if call.gradients:
        with paddle.static.program_guard(program):
            _differentiate(call, block, feeds)
    written = {name for op in block.ops for name in op.output_arg_names} | set(feeds)
    names = {}
    for each in made:
        for key, name in ((each.key, each.name), (f"{each.key} gradient", f"{each.name}@GRAD")):
            if name in written and block.var(name).type.name in ("LOD_TENSOR", "DENSE_TENSOR"):
                names[key] = name
    arrays = replay.run(program, feeds, call.state, names) if names else {}
    return {key: {} for key in names}, arrays


def _differentiate(call: Call, block: Any, feeds: dict[str, Any]) -> None:
    leaves = [block.var(name) for name in (*call.feeds, *call.state) if block.has_var(name)]
    outputs, given = [], []
    for number, array in call.gradients.items():
        name = f"pirboard_gradient_{number}"
        feeds[name] = array
        outputs.append(output := block.var(call.outputs[number]))
        given.append(paddle.static.data(name, output.shape, output.dtype))
    paddle.static.gradients(outputs, [leaf for leaf in leaves if not leaf.stop_gradient], given)


def digest(array: Any) -> str:
    return hashlib.sha256(f"{array.shape}".encode() + (array + 0).tobytes()).hexdigest()[:16]
