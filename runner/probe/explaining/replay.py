"""Builds a kept call's program anew with only some of prim's rules, and runs it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Tuple

import paddle
import paddle.decomposition

from .. import programs, switches
from ..hooks import Function, overridden
from . import graphs
from .capture import Call, Vjp, core, prim_backward, vjp_of

# Its stage, an operator's index or an output's number, and which of its values.
Key = Tuple[int, int, int]
FORWARD, BACKWARD, OUTPUT = range(3)


def gradient_name(op: Any) -> str:
    return f"{op.name().rstrip('_')}_grad"


@dataclass
class Rebuilt:
    """A rule is an operator's name, such as "pd_op.softmax" or "pd_op.softmax_grad"."""

    call: Call
    rules: set[str] | None  # None means all, as in `prim` itself
    values: dict[Key, Any] = field(default_factory=dict)  # that are paired between rebuilds
    gradient_rules: set[str] = field(default_factory=set)  # that it could have used

    def __post_init__(self) -> None:
        self.program, self.feeds = graphs.clone(self.call.program), dict(self.call.feeds)
        self.ops = list(self.program.global_block().ops)
        self.new_vjps: list[Vjp] = []  # of the backward pass that it built, with identities
        self.leaves: list[Any] = []  # the inputs and parameters that to_static differentiates by
        self._replaced: dict[int, Any] = {}
        for number, position in enumerate(self.call.outputs):
            self._note((OUTPUT, number, 0), self.at(position))
        for index, op in enumerate(self.ops):
            if any(map(programs.has_rule, graphs.nested(op))):
                used = (pair for pair in enumerate(op.results()) if self._is_used(index, *pair))
                for number, value in used:
                    self._note((FORWARD, index, number), value)
        # With its name, since a new operator can get the identity of one that was decomposed.
        self._indexes = {
            (programs.identity(op.result(0)), op.name()): index
            for index, op in enumerate(self.ops)
            if op.num_results()
        }
        for op in self.ops:
            if op.name() in graphs.OUTLETS:
                self.program.global_block().remove_op(op)
        with paddle.pir.core.program_guard(self.program):
            for vjp in self.call.vjps:
                self._build_again(vjp)
            self.values = {key: self._current(value) for key, value in self.values.items()}
            if self.call.gradients:
                self._differentiate()
            self._decompose(set())

    def in_order(self) -> list[Key]:
        """As they are computed, with the outputs last."""
        places = graphs.positions(self.program)
        position = {key: places[programs.identity(value)] for key, value in self.values.items()}
        return sorted(position, key=lambda key: (key[0] == OUTPUT, position[key], -key[0]))

    def at(self, position: graphs.Position | None) -> Any:
        return None if position is None else self.ops[position[0]].result(position[1])

    def run(self, values: dict[Any, Any] | None = None) -> dict[Any, Any]:
        return run(
            self.program, self.feeds, self.call.state, self.values if values is None else values
        )

    def _is_used(self, index: int, number: int, value: Any) -> bool:
        return not value.use_empty() or (index, number) in self.call.outputs

    def _note(self, key: Key, value: Any) -> None:
        if graphs.is_dense(value):
            self.values[key] = value

    def _uses(self, rule: str) -> bool:
        return self.rules is None or rule in self.rules

    def _decompose(self, spared: set[str]) -> None:
        lists = self.call.lists
        if lists is None:
            return
        whitelist = lists.get("whitelist", set())
        if self.rules is not None:
            whitelist = {rule for rule in self.rules if not whitelist or rule in whitelist}
            if not whitelist:
                return
        blacklist = spared | lists.get("blacklist", set())
        # One value may be both an operator's result and an output, and Paddle takes it only once.
        distinct = {programs.identity(value): value for value in self.values.values()}
        identities = {key: programs.identity(value) for key, value in self.values.items()}
        with switches.prim(True):
            new = paddle.decomposition.decompose(
                self.program, list(distinct.values()), blacklist, whitelist
            )
        replaced = dict(zip(distinct, new))
        self.values = {key: replaced[identity] for key, identity in identities.items()}
        paddle.pir.reset_insertion_point_to_end()

    def _build_again(self, vjp: Vjp) -> None:
        """One step of a static program's backward pass, now by its composite rule."""
        index = vjp.result[0]
        *given, old = vjp.converted(self.at).values
        made = [value for value in paddle.utils.flatten(old) if value is not None]
        makers = [value.get_defining_op() for value in made]
        rule, new = gradient_name(self.ops[index]), old
        if vjp.with_prim and any(op.name() in (rule, "builtin.split") for op in makers):
            self.gradient_rules.add(rule)
            if self._uses(rule):
                paddle.pir.set_insertion_point(makers[0])
                given = [
                    [[self._current(v) for v in group] for group in groups] for groups in given
                ]
                with prim_backward(True):
                    new = core.call_vjp(self.ops[index], *given, vjp.stop_gradients)
                paddle.pir.reset_insertion_point_to_end()
        for number, pair in enumerate(zip(*map(paddle.utils.flatten, (old, new)))):
            if all(map(graphs.is_present, pair)):
                self._replace(*pair)
                self._note((BACKWARD, index, number), pair[1])

    def _current(self, value: Any) -> Any:
        return absent() if value is None else self._replaced.get(programs.identity(value), value)

    def _replace(self, old: Any, new: Any) -> None:
        identity = programs.identity(old)
        if identity != programs.identity(new):
            old.replace_all_uses_with(new)
            self._replaced[identity] = new

    def _differentiate(self) -> None:
        """As to_static does: an operator with a gradient rule of its own is decomposed last."""
        kept = [op for op in self.program.global_block().ops if core.has_custom_vjp(op)]
        self.leaves = [
            op.result(0)
            for op in self.program.global_block().ops
            if op.name() in ("pd_op.data", "builtin.parameter") and not op.result(0).stop_gradient
        ]
        self._decompose({op.name() for op in kept})
        outputs, given = [], []
        for number, array in self.call.gradients.items():
            if (output := self.values.get((OUTPUT, number, 0))) is not None:
                name = f"pirboard_gradient_{number}"
                self.feeds[name] = array
                outputs.append(output)
                given.append(paddle.static.data(name, list(array.shape), output.dtype))
        made: dict[Key, tuple[int, Any]] = {}
        with overridden(core, call_vjp=self._noting_vjp(core.call_vjp, made)):
            gradients = paddle.autograd.ir_backward.grad(
                outputs, self.leaves, given, allow_unused=True
            )
        alive = graphs.positions(self.program)  # Paddle drops the steps that nothing needs
        for key, (identity, value) in made.items():
            if identity in alive:
                self._note(key, value)
        for number, gradient in enumerate(gradients):
            self._note((OUTPUT, number, 1), gradient)

    def _noting_vjp(self, original: Function, made: dict[Key, tuple[int, Any]]) -> Function:
        def call_vjp(op: Any, *args: Any) -> Any:
            identity = programs.identity(op.result(0)) if op.num_results() else 0
            index = self._indexes.get((identity, op.name()))
            if index is None:  # a rule made this operator, so its gradient is that rule's too
                with prim_backward(self.call.prim_backward and self.rules != set()):
                    return original(op, *args)
            self.gradient_rules |= {gradient_name(op)} if self.call.prim_backward else set()
            with prim_backward(self.call.prim_backward and self._uses(gradient_name(op))):
                gradients = original(op, *args)
            self.new_vjps.append(vjp_of(op, args, gradients, self.call.prim_backward))
            for number, value in enumerate(paddle.utils.flatten(gradients)):
                if graphs.is_present(value):
                    made[BACKWARD, index, number] = programs.identity(value), value
            return gradients

        return call_vjp


def absent() -> Any:
    pir = paddle.base.libpaddle.pir
    return (getattr(pir, "fake_value", None) or pir.fake_op_result)()


def run(
    program: Any, feeds: dict[str, Any], state: dict[str, Any], values: dict[Any, Any]
) -> dict[Any, Any]:
    """In a scope of its own, and with the same random numbers each time."""
    runner, scope = paddle.static.Executor(), paddle.static.Scope()
    for name, array in state.items():
        scope.var(name).get_tensor().set(array, runner.place)
    paddle.seed(0)
    # Paddle fetches a value only once, however often it is asked to.
    names = {key: v if isinstance(v, str) else programs.identity(v) for key, v in values.items()}
    distinct = {name: values[key] for key, name in names.items()}
    fed = {name: array.copy() for name, array in feeds.items()}
    arrays = dict(zip(distinct, runner.run(program, fed, list(distinct.values()), scope=scope)))
    return {key: arrays[name] for key, name in names.items()}
