"""What Python objects hold at one moment, so that it can be put back."""

from __future__ import annotations

import ctypes
import gc
import operator
import sys
import threading
import weakref
from collections import deque
from contextlib import suppress
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, Callable, Iterable, Iterator

CHUNK = 32  # objects that are compared in one call
# From 3.13 on, setting an attribute can go past the version of its object's dictionary.
COUNTS_WRITES = sys.implementation.name == "cpython" and sys.version_info < (3, 13)
CONTAINERS = (dict, list, set, deque, CellType)
HOLDERS = (threading.local, weakref.WeakKeyDictionary, weakref.WeakValueDictionary, weakref.WeakSet)


class Snapshot:
    """Of containers and classes. What they hold is known by identity, and is not copied."""

    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}
        self._chunks: list[_Chunk] = []

    def add(self, holders: Iterable[Any]) -> None:
        new = [_Saved(holder) for holder in holders if self._is_new(holder)]
        counted = [each for each in new if COUNTS_WRITES and type(each.storage) is dict]
        others = [each for each in new if not (COUNTS_WRITES and type(each.storage) is dict)]
        for kind, saved in ((_Dictionaries, counted), (_Chunk, others)):
            self._chunks += [kind(saved[at : at + CHUNK]) for at in range(0, len(saved), CHUNK)]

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


class _Dictionaries(_Chunk):
    """Far faster still, since only a dictionary that was written to need be read."""

    def __init__(self, saved: list[_Saved]) -> None:
        self.saved = saved
        self.counters = [_counter(each.storage) for each in saved]
        self.held = self._counts()

    def restore(self) -> bool:
        counts = self._counts()
        if counts == self.held:
            return False
        for each, now, before in zip(self.saved, counts, self.held):
            if now != before:
                each.restore()
        self.held = self._counts()
        return True

    def _counts(self) -> list[int]:
        return [counter.value for counter in self.counters]


def _counter(dictionary: dict[Any, Any]) -> ctypes.c_uint64:
    """PEP 509's version, which follows the object's header and its length."""
    offset = object.__basicsize__ + ctypes.sizeof(ctypes.c_ssize_t)
    return ctypes.c_uint64.from_address(id(dictionary) + offset)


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
    for key in [key for key in holder if key not in items]:
        del holder[key]
    for key, value in items.items():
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
