"""What Python objects hold at one moment, so that it can be put back."""

from __future__ import annotations

import gc
import operator
import sys
import threading
import weakref
from collections import deque
from contextlib import suppress
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Callable, Iterable, Iterator

import numpy as np

CHUNK = 64  # objects that are compared in one call
# Where a cell has its contents, and a dictionary its version (PEP 509), after its length.
MARKS = {CellType: object.__basicsize__, dict: object.__basicsize__ + 8}
# From 3.13 on, setting an attribute can go past the version of its object's dictionary.
HAS_MARKS = sys.implementation.name == "cpython" and sys.version_info < (3, 13)
CONTAINERS = (dict, list, set, deque, CellType)
HOLDERS = (threading.local, weakref.WeakKeyDictionary, weakref.WeakValueDictionary, weakref.WeakSet)


class Snapshot:
    """Of containers and classes. What they hold is known by identity, and is not copied."""

    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}
        self._chunks: list[_Chunk | _Marked] = []

    def add(self, holders: Iterable[Any]) -> None:
        new = [_Saved(holder) for holder in holders if self._is_new(holder)]
        marked = [each for each in new if HAS_MARKS and type(each.storage) in MARKS]
        others = [each for each in new if not (HAS_MARKS and type(each.storage) in MARKS)]
        self._chunks += [_Marked(marked)] if marked else []
        self._chunks += [_Chunk(others[at : at + CHUNK]) for at in range(0, len(others), CHUNK)]

    def restore(self) -> Snapshot:
        """Return the part that had changed."""
        changed = Snapshot()
        changed._chunks = [chunk for chunk in self._chunks if chunk.restore()]
        return changed

    def _is_new(self, holder: Any) -> bool:
        known = id(holder) in self._seen
        self._seen[id(holder)] = holder
        return not known


class _Chunk:
    """The collector lists what many objects hold in one call, far faster than a loop could."""

    def __init__(self, saved: list[_Saved]) -> None:
        self.saved = saved
        self.storage = [each.storage for each in saved]
        self.held = gc.get_referents(*self.storage)

    def restore(self) -> bool:
        if _same(gc.get_referents(*self.storage), self.held):
            return False
        for each in self.saved:
            each.restore()
        self.held = gc.get_referents(*self.storage)
        return True


class _Marked:
    """Far faster still: one word of each object tells whether it was written to."""

    def __init__(self, saved: list[_Saved]) -> None:
        self.saved = sorted(saved, key=lambda each: id(each.storage))  # for the CPU's caches
        addresses = np.array([id(each.storage) + MARKS[type(each.storage)] for each in self.saved])
        self._lowest = int(addresses.min())
        self._places = (addresses - self._lowest) // 8
        self._span = int(self._places.max()) + 1
        self._marks = self._memory()[self._places]

    def restore(self) -> bool:
        memory = self._memory()
        written = np.flatnonzero(memory[self._places] != self._marks)
        for index in written:  # one at a time, since a finalizer may write to an earlier one
            self.saved[index].restore()
            self._marks[index] = memory[self._places[index]]
        return bool(len(written))

    def _memory(self) -> Any:
        """Most of it is not ours, so it must not be kept, or read anywhere but at the places."""
        span = {"data": (self._lowest, True), "shape": (self._span,), "typestr": "u8"}
        return np.asarray(SimpleNamespace(__array_interface__=span))


class _Saved:
    def __init__(self, holder: Any) -> None:
        self.holder = holder
        # A class shows only a view of its dictionary.
        self.storage = gc.get_referents(vars(holder))[0] if _is_a(holder, type) else holder
        self.held = gc.get_referents(self.storage)
        self.items = dict(self.storage) if _is_a(self.storage, dict) else _contents(holder)

    def restore(self) -> None:
        if _same(gc.get_referents(self.storage), self.held):
            return
        holder = self.holder
        if _is_a(holder, type):
            _restore_class(holder, self.storage, self.items)
        elif _is_a(holder, dict):
            _restore_dict(holder, self.items)
        elif _is_a(holder, CellType):
            _restore_cell(holder, self.held)
        else:
            holder.clear()
            (holder.update if _is_a(holder, set) else holder.extend)(self.items)
        self.held = gc.get_referents(self.storage)


def _is_a(value: Any, kind: Any) -> bool:
    """Unlike isinstance, it runs no code of the value's."""
    return issubclass(type(value), kind)


def _same(now: list[Any], before: list[Any]) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))


def _contents(holder: Any) -> Any:
    return gc.get_referents(holder) if _is_a(holder, CellType) else list(holder)


def _restore_dict(holder: dict[Any, Any], items: dict[Any, Any]) -> None:
    """Never empty on the way: it may be the globals of the code that is running."""
    for key in holder.keys() - items.keys():
        del holder[key]
    if type(holder) is dict:
        holder.update(items)
        return
    for key, value in items.items():  # a Counter's `update` would add
        holder[key] = value


def _restore_class(cls: type, now: dict[str, Any], items: dict[str, Any]) -> None:
    for name in now.keys() - items.keys():
        type.__delattr__(cls, name)
    for name, value in items.items():
        if name not in now or now[name] is not value:
            type.__setattr__(cls, name, value)


def _restore_cell(cell: Any, held: list[Any]) -> None:
    if held:
        cell.cell_contents = held[0]
    else:
        del cell.cell_contents


def holders(roots: Iterable[Any], is_ours: Callable[[type], bool]) -> Iterator[Any]:
    """The containers that the roots lead to, through our classes and their instances."""
    pending, seen = list(roots), {}
    while pending:
        value = pending.pop()
        if type(value) in (str, int, ModuleType) or id(value) in seen:
            continue
        seen[id(value)] = value
        if _is_a(value, CONTAINERS) or (_is_a(value, type) and is_ours(value)):
            yield value
        pending += _inside(value, is_ours)


def _inside(value: Any, is_ours: Callable[[type], bool]) -> Iterable[Any]:
    if type(value) is FunctionType:  # a decorator keeps its cache, or its singleton, in a closure
        return (*(value.__closure__ or ()), *(value.__defaults__ or ()))
    if _is_a(value, dict):
        return dict.values(value)
    if _is_a(value, (*CONTAINERS, tuple, MethodType, classmethod, staticmethod)):
        return gc.get_referents(value)
    if _is_a(value, type):
        return vars(value).values() if is_ours(value) else ()
    if is_ours(type(value)) or _is_a(value, HOLDERS):
        with suppress(TypeError):  # it has no dictionary
            return [vars(value)]
    return ()
