"""Takes one operator out of its program: the call that makes it, and the arrays that it got."""

from __future__ import annotations

import base64
from contextlib import suppress
from itertools import combinations
from typing import Any, Iterator

import numpy as np
import paddle

from .. import programs
from . import graphs
from .capture import Call, name_in_scope
from .replay import BACKWARD, Key, Rebuilt

MAX_BYTES = 8 * 2**20
CONSTANTS = ("pd_op.full", "pd_op.full_int_array")


def isolate(call: Call, key: Key) -> dict[str, Any] | None:
    """The fields of `runner.explaining.script.OperatorCall`."""
    plain = Rebuilt(call, set())
    op = plain.ops[key[1]]
    arguments = next((each for each in argument_lists(op) if makes_same(op, each)), None)
    if arguments is None:
        return None
    tensors = list(filter(graphs.is_value, paddle.utils.flatten(arguments)))
    given = output_gradients(plain, key[1]) if key[0] == BACKWARD else {}
    arrays = plain.run({**dict(enumerate(tensors)), **{f"given {n}": v for n, v in given.items()}})
    for number, value in enumerate(tensors):  # an optimizer has changed a parameter since
        arrays[number] = call.state.get(name_in_scope(value.get_defining_op()), arrays[number])
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        return None
    numbers = iter(range(len(tensors)))

    def described(argument: Any) -> Any:
        if graphs.is_value(argument):
            return {
                **encoded(arrays[next(numbers)]),
                "needs_gradient": graphs.needs_gradient(argument),
            }
        if isinstance(argument, list):
            return list(map(described, argument))
        return {"data_type": argument.name} if type(argument).__name__ == "DataType" else argument

    return {
        "name": programs.name_of(op),
        "arguments": list(map(described, arguments)),
        "results": [n for n, value in enumerate(op.results()) if (0, key[1], n) in plain.values],
        "gradients": {number: encoded(arrays[f"given {number}"]) for number in given},
    }


def output_gradients(plain: Rebuilt, index: int) -> dict[int, Any]:
    """What the backward pass gave the operator, by the number of its result."""
    ops, places = plain.program.global_block().ops, graphs.positions(plain.program)
    own = programs.identity(plain.ops[index].result(0))
    steps = [vjp.converted(plain.at) for vjp in plain.call.vjps if vjp.result == (index, 0)]
    for vjp in plain.new_vjps:
        if vjp.result == own:
            steps.append(
                vjp.converted(
                    lambda v: ops[places[v][0]].result(places[v][1]) if v in places else None
                )
            )
    outputs, gradients = map(paddle.utils.flatten, steps[0].values[1:3])
    numbers = {programs.identity(v): n for n, v in enumerate(plain.ops[index].results())}
    pairs = [pair for pair in zip(outputs, gradients) if all(map(graphs.is_dense, pair))]
    return {numbers[programs.identity(output)]: gradient for output, gradient in pairs}


def argument_lists(op: Any) -> Iterator[list[Any]]:
    """An attribute that may be a tensor becomes a last operand, so its place has to be tried."""
    operands = op.operands_source()
    attributes = [op.attrs()[name] for name in op.get_attr_names()]
    for count in range(len(operands) + 1):
        inputs, constants = operands[:count], operands[count:]
        if not all(
            graphs.is_present(v) and v.get_defining_op().name() in CONSTANTS for v in constants
        ):
            continue
        total = len(attributes) + len(constants)
        for places in combinations(range(total), len(constants)):
            moved, rest = map(constant, constants), iter(attributes)
            mixed = [next(moved) if place in places else next(rest) for place in range(total)]
            yield [*map(as_input, inputs), *mixed]


def constant(value: Any) -> Any:
    number = value.get_defining_op().attrs()["value"]
    return int(number) if isinstance(number, float) and "INT" in value.dtype.name else number


def as_input(value: Any) -> Any:
    if not graphs.is_present(value):
        return None
    maker = value.get_defining_op()
    return list(maker.operands_source()) if maker.name() == "builtin.combine" else value


def makes_same(op: Any, arguments: list[Any]) -> bool:
    def stand_in(value: Any) -> Any:
        return (
            paddle.static.data("x", value.shape, value.dtype) if graphs.is_value(value) else value
        )

    program = paddle.pir.Program()
    with suppress(Exception), paddle.pir.core.program_guard(program):
        build = getattr(paddle._C_ops, programs.name_of(op))
        build(*paddle.utils.map_structure(stand_in, arguments))
        made = next(each for each in program.global_block().ops if each.name() == op.name())
        return all(made.attrs()[name] == op.attrs()[name] for name in op.get_attr_names())
    return False


def encoded(array: Any) -> dict[str, Any]:
    data = base64.b64encode(np.ascontiguousarray(array).tobytes()).decode()
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": data}
