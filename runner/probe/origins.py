"""Where a test's code is written, and which operator and precision it is meant for."""

from __future__ import annotations

import dis
import inspect
import re
import unittest
from types import CodeType, FunctionType
from typing import Any, Iterator

import numpy as np

from . import tree
from .families.base import Test, reachable
from .families.dy2st import WRITTEN

PRECISIONS = {
    "bfloat16": re.compile(r"bf16|bfloat16|bfp16|uint16", re.I),
    "float16": re.compile(r"fp16|float16", re.I),
    "float64": re.compile(r"fp64|float64", re.I),
    "float32": re.compile(r"fp32|float32", re.I),
}


def origin(test: Test) -> dict[str, Any]:
    """Where in its own file a test is written. Its owner is "" if another file defines it."""
    cls = type(test.instance)
    lineage = [base for base in cls.__mro__ if base.__module__ in (test.family.module, "__main__")]
    owners = (b for b in cls.__mro__ if test.case in {**vars(b), **vars(b).get(WRITTEN, {})})
    owner = next(owners, None)
    return {
        "owner": owner.__qualname__ if owner in lineage else "",
        "classes": [base.__qualname__ for base in lineage],
        "reaches": sorted({code.co_firstlineno for code in _own_code(test)}),
    }


def _own_code(test: Test) -> Iterator[CodeType]:
    for function in reachable(test.instance, through_closures=True):
        if tree.relative(function.__code__.co_filename) == test.family.file:
            yield function.__code__


def subject(test: Test) -> dict[str, str]:
    """An OpTest's operator and precision, read from its code: a skipped test runs no setUp."""
    if test.family.name != "op_test":
        return {}
    set_up = reachable(test.instance, "setUp")
    dtype = _attribute(test.instance, set_up, "dtype")
    return {
        "operator": _attribute(test.instance, set_up, "op_type"),
        "precision": _precision(test.class_name) or _precision(dtype),
    }


def subject_as_run(test: Test, instance: unittest.TestCase) -> dict[str, str]:
    operator = inspect.getattr_static(instance, "op_type", None)
    if test.family.name != "op_test" or not isinstance(operator, str):
        return {}
    inputs = inspect.getattr_static(instance, "inputs", None)
    given = {_precision(dtype) for dtype in _dtypes(inputs)} - {""}
    named = _precision(test.class_name)
    # An operator on mixed inputs is tested at the narrowest of them.
    narrowest = next((p for p in ("bfloat16", "float16", "float32", "float64") if p in given), "")
    return {"operator": operator[:100], "precision": named or narrowest, "inputs": narrowest}


def _dtypes(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _dtypes(item)
    elif isinstance(value, (np.ndarray, np.generic)):
        yield value.dtype.name


def _precision(name: str) -> str:
    return next((precision for precision, words in PRECISIONS.items() if words.search(name)), "")


def _attribute(instance: unittest.TestCase, set_up: list[FunctionType], name: str) -> str:
    """What setUp assigns to it, if that is one plain thing, or else the class's own value."""
    written = {value for function in set_up for value in _assigned(function, name)}
    if written:
        hooks = {value for function in set_up[1:] for value in _assigned(function, name)}
        chosen = hooks or written  # a hook overrides the default that setUp gives
        return chosen.pop() if len(chosen) == 1 else ""
    value = inspect.getattr_static(instance, name, "")
    return value if isinstance(value, str) else getattr(value, "__name__", "")


def _assigned(function: FunctionType, name: str) -> Iterator[str]:
    if name not in function.__code__.co_names:
        return
    steps = list(dis.get_instructions(function))
    for value, _, store in zip(steps, steps[1:], steps[2:]):
        if (store.opname, store.argval) == ("STORE_ATTR", name):
            plain = value.opname in ("LOAD_CONST", "LOAD_ATTR") and isinstance(value.argval, str)
            yield value.argval[:100] if plain else ""
