"""Keeps the programs that a case runs, with their inputs, so that they can be run again."""

from __future__ import annotations

import inspect
import traceback
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Iterator

import numpy as np
import paddle
import paddle.decomposition
from paddle.base import executor, framework
from paddle.jit.dy2static import partial_program, pir_partial_program

from .. import programs, switches
from ..hooks import Function, wrap
from . import graphs
from .graphs import Position

MAX_CALLS = 40
MAX_CALLS_OF_ONE = 2  # a training loop calls one program many times
MAX_BYTES = 2**30

core = paddle.framework.core


@dataclass
class Vjp:
    """One step of building a backward pass. It holds identities, or in a Call positions."""

    result: Any  # the forward operator's first
    values: list[Any]  # its inputs, outputs, their gradients, and the gradients that it made
    stop_gradients: list[list[bool]]
    with_prim: bool

    def converted(self, convert: Function) -> Vjp:
        values = [
            [[None if v is None else convert(v) for v in group] for group in groups]
            for groups in self.values
        ]
        return Vjp(convert(self.result), values, self.stop_gradients, self.with_prim)


@dataclass
class Call:
    """One run of a program. In the old IR, `outputs` holds names in place of positions."""

    program: Any  # a clone
    original: Any
    feeds: dict[str, Any]
    state: dict[str, Any]  # parameters and the like, by their names in the scope
    outputs: list[Any]
    positions: dict[int, Position] = field(default_factory=dict)  # of the original's values
    vjps: list[Vjp] = field(default_factory=list)  # if it holds its own backward pass
    gradients: dict[int, Any] = field(default_factory=dict)  # that to_static's outputs were given
    lists: dict[str, Any] | None = None  # `decompose`'s; None if it was never to be decomposed
    prim_backward: bool = False

    @property
    def is_pir(self) -> bool:
        return not hasattr(self.program, "desc")


class Recorder:
    """With prim held back, a case computes as in `pir` and asks for all that it does in `prim`."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.is_on = self.is_partial = self.holds_prim_back = False
        self.lets_test_decompose = False  # its own calls of `decompose` are not held back
        self._undecomposed: dict[int, Call] = {}  # as those calls found them, by a program's id
        self._vjps: list[Vjp] = []
        self._held: list[Any] = []  # so that nothing else gets their identities
        self._lists: dict[int, dict[str, Any]] = {}  # by the id of a program or a layer
        self._running: list[Any] = []
        self._counts: Counter[int] = Counter()
        self._outputs: list[Any] = []  # of the to_static program that ran last

    def install(self) -> None:
        for name in ("_run_impl", "_run_pir_impl"):
            self._hook(executor.Executor, name, self._run_static)
        self._hook(core, "call_vjp", self._call_vjp)
        for module in (partial_program, pir_partial_program):
            for name in ("__call__", "sot_call"):
                self._hook(module.PartialProgramLayer, name, self._call_layer)
            self._hook(module.PartialProgramLayer, "_restore_out", self._restore_out)
            self._hook(module.PartialProgramLayer, "call_run_impl_with_hook", self._run_layer)
        for owner in (paddle.decomposition, paddle.decomposition.decomp):
            self._hook(owner, "decompose", self._decompose)

    def _hook(self, owner: Any, name: str, hook: Function) -> None:
        def while_on(original: Function, *args: Any, **kwargs: Any) -> Any:
            return hook(original, *args, **kwargs) if self.is_on else original(*args, **kwargs)

        wrap(owner, name, while_on)

    def _decompose(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        if not self.holds_prim_back:
            return original(*args, **kwargs)
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        if self._running:  # to_static's lists only put its steps in order
            self._lists[id(self._running[-1])] = {}
        else:
            self._held.append(given["program"])
            lists = {name: set(names) for name, names in given.items() if name.endswith("list")}
            self._lists[id(given["program"])] = lists
            if self.lets_test_decompose:
                with logged():
                    before = self._call(given["program"], {}, {}, list(given["src_vars"]))
                    self._undecomposed.setdefault(id(given["program"]), before)
                return original(*args, **kwargs)
        return given["src_vars"]

    def _call_vjp(self, original: Function, op: Any, *args: Any) -> Any:
        with_prim = core._is_bwd_prim_enabled()
        with prim_backward(with_prim and not self.holds_prim_back):
            gradients = original(op, *args)
        if not self._running and op.num_results():
            self._held.append(paddle.pir.core.default_main_program())
            self._vjps.append(vjp_of(op, args, gradients, with_prim))
        return gradients

    def _run_static(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        program = given["program"]
        program = paddle.static.default_main_program() if program is None else program
        program = getattr(program, "_program", None) or program  # a CompiledProgram's
        scope = given.get("scope") or paddle.static.global_scope()
        fetches = paddle.utils.flatten([given.get("fetch_list")])
        with self._recording(program) as calls:
            with logged():
                if calls is not None:
                    feeds = {
                        name: np.array(each) for name, each in (given.get("feed") or {}).items()
                    }
                    state = state_of(program, scope)
                    if before := self._undecomposed.get(id(program)):
                        calls.append(replace(before, feeds=feeds, state=state))
                    else:
                        calls.append(self._call(program, feeds, state, fetches))
            answer = original(*args, **kwargs)
            for call in calls or ():  # the run itself may add the learning rate
                call.state = {**state_of(program, scope), **call.state}
        return answer

    def _call_layer(self, original: Function, layer: Any, inputs: Any) -> Any:
        with self._recording(layer) as calls:
            with logged():
                if calls is not None:
                    calls.append(self._layer_call(layer, inputs))
            self._outputs = []
            answer = original(layer, inputs)
            for call in calls or ():
                call.prim_backward = core._is_bwd_prim_enabled()
                keep_gradients(call, self._outputs)
        return answer

    def _restore_out(self, original: Function, layer: Any, outputs: Any) -> Any:
        self._outputs = list(outputs or ())
        return original(layer, outputs)

    def _run_layer(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        outputs = original(*args, **kwargs)
        self._outputs = list(outputs or ())
        return outputs

    @contextmanager
    def _recording(self, owner: Any) -> Iterator[list[Call] | None]:
        """Yields a list for the owner's call, or None if it is not to be kept."""
        if self._running:  # Paddle 2.6's `sot_call` goes through `__call__`
            yield None
            return
        self._counts[id(owner)] += 1
        self._held.append(owner)
        size = sum(a.nbytes for c in self.calls for a in (*c.feeds.values(), *c.state.values()))
        has_room = len(self.calls) < MAX_CALLS and size < MAX_BYTES
        calls: list[Call] | None = None
        if has_room and self._counts[id(owner)] <= MAX_CALLS_OF_ONE:
            calls = []
        self._running.append(owner)
        try:
            yield calls
        finally:
            self._running.pop()
            self.is_partial |= not calls
            for call in calls or ():
                call.lists = self._lists.get(id(owner))
                self.calls += [call] if call.outputs else []

    def _layer_call(self, layer: Any, inputs: Any) -> Call:
        program = layer._origin_main_program
        tensors = [
            t for t in paddle.utils.flatten(inputs) if isinstance(t, (paddle.Tensor, np.ndarray))
        ]
        if hasattr(program, "desc"):
            fed, outputs = ([s[i] for i in s.var_ids] for s in (layer._inputs, layer._outputs))
            names, state_names = [each.name for each in fed], [each.name for each in layer._params]
        else:
            outputs = list(layer._outputs.var_list)
            names = [name_in_scope(value.get_defining_op()) for value in layer._inputs.var_list]
            state_names = [name_in_scope(value.get_defining_op()) for value in layer._param_values]
        feeds = dict(zip(names, map(np.array, tensors)))
        return self._call(
            program, feeds, dict(zip(state_names, map(np.array, layer._params))), outputs
        )

    def _call(self, program: Any, feeds: Any, state: Any, outputs: list[Any]) -> Call:
        if hasattr(program, "desc"):
            names = [getattr(each, "name", each) for each in outputs if each is not None]
            with framework._dygraph_guard(None):
                return Call(program.clone(), program, feeds, state, names)
        places = graphs.positions(program)
        values = [*filter(graphs.is_value, outputs), *updated_parameters(program)]
        call = Call(graphs.clone(program), program, feeds, state, [], places)
        call.outputs = [places.get(programs.identity(value)) for value in values]
        for vjp in self._vjps:
            with suppress(KeyError):  # it is another program's, or was pruned
                call.vjps.append(vjp.converted(places.__getitem__))
        return call


@contextmanager
def logged() -> Iterator[None]:
    """A program that cannot be kept must still run."""
    try:
        yield
    except Exception:
        traceback.print_exc()


def vjp_of(op: Any, args: Any, gradients: Any, with_prim: bool) -> Vjp:
    *values, stop_gradients = args
    vjp = Vjp(op.result(0), [*values, gradients], stop_gradients, with_prim)
    return vjp.converted(lambda v: programs.identity(v) if graphs.is_present(v) else None)


@contextmanager
def prim_backward(on: bool) -> Iterator[None]:
    before = core._is_bwd_prim_enabled()
    switches.core._set_prim_backward_enabled(on)
    try:
        yield
    finally:
        switches.core._set_prim_backward_enabled(before)


def keep_gradients(call: Call, outputs: list[Any]) -> None:
    def keeper(number: int) -> Function:
        def keep(gradient: Any) -> None:
            if gradient is not None and gradient._is_initialized():
                call.gradients.setdefault(number, np.array(gradient))

        return keep

    for number, tensor in enumerate(outputs):
        if isinstance(tensor, paddle.Tensor) and not tensor.stop_gradient:
            tensor.register_hook(keeper(number))


def name_in_scope(op: Any) -> str:
    attributes = op.attrs() if op.name().endswith((".parameter", ".data", ".feed")) else {}
    return str(attributes.get("parameter_name") or attributes.get("name") or "")


def state_of(program: Any, scope: Any) -> dict[str, Any]:
    if hasattr(program, "desc"):
        names = [variable.name for variable in program.list_vars() if variable.persistable]
    else:
        names = list(filter(None, map(name_in_scope, program.global_block().ops)))
    state = {}
    for name in names:
        with suppress(Exception):  # it is not in the scope, or is no tensor
            if (tensor := scope.find_var(name).get_tensor())._is_initialized():
                state[name] = np.array(tensor)
    return state


def updated_parameters(program: Any) -> Iterator[Any]:
    """An optimizer's results are outputs too, though nobody fetches them."""
    for op in program.global_block().ops:
        if op.name().endswith("_") and op.num_operands() and op.num_results():
            maker = op.operand_source(0).get_defining_op()
            if maker and maker.name() == "builtin.parameter":
                yield op.result(0)
