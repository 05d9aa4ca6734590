"""Work that every case would repeat, done once before the first. None of it changes an answer."""

from __future__ import annotations

import builtins
import ctypes
import functools
import importlib
import inspect
import linecache
import os
import sys
import sysconfig
import threading
import traceback
from contextlib import suppress
from typing import Any

import paddle

from . import loading
from .hooks import Function, overridden, wrap

# Paddle and numpy import these only when they first need them.
LATE_IMPORTS = (
    *("asyncio", "numpy.random", "numpy.testing"),
    "paddle.jit.pir_dy2static.parameter_recorder",
    "paddle.jit.sot.opcode_translator.executor.opcode_inline_executor",
)
# Each operator of the old IR quotes the source lines of its stack.
IN_MOST_STACKS = (
    *("paddle.base.", "paddle.jit.", "paddle.tensor.", "paddle.static.", "paddle.nn.layer."),
    *("unittest.", "contextlib", "decorator"),
)
OURS = os.path.dirname(__file__) + os.sep
# No test changes these, so their lines need not be looked up anew.
LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), *paddle.__path__)
INSTALLED = tuple(folder + os.sep for folder in LIBRARIES)

_builtins: dict[str, Any] = {}
_members: list[tuple[str, Any]] = []


def prepare() -> None:
    for name in LATE_IMPORTS:
        with suppress(ImportError):
            importlib.import_module(name)
    loading.install_common()
    with suppress(OSError):  # Paddle loads it for its first product of matrices
        ctypes.CDLL(os.path.join(paddle.__path__[0], "libs", "libmklml_intel.so"))
    with suppress(Exception):
        _index_whitelist(paddle.jit.dy2static.convert_call_func)
    with suppress(Exception):
        _list_kernels_ahead(paddle.base.core)
    if hasattr(paddle.pir, "register_paddle_dialect"):  # 2.6 does this on each switch to PIR
        paddle.pir.register_paddle_dialect()
    for name, module in list(sys.modules.items()):
        if name.startswith(IN_MOST_STACKS):
            linecache.getlines(getattr(module, "__file__", None) or "")
    inspect.getmodule(sys._getframe())  # its first call resolves the path of every module
    wrap(inspect, "getmembers", _getmembers)
    wrap(inspect, "getblock", _getblock)
    wrap(traceback, "extract_stack", _extract_stack)


def _index_whitelist(converter: Any) -> None:
    """For each call that it converts, to_static lists every function of numpy and some more."""
    functions_of, asked = converter.get_module_functions, threading.local()

    @functools.lru_cache(maxsize=None)
    def by_id(module: Any) -> dict[int, Any]:
        return {id(function): function for function in functions_of(module)}

    def is_unsupported(original: Function, function: Any) -> Any:
        with overridden(asked, id=id(function)):
            return original(function)

    def only_the_asked(original: Function, module: Any) -> Any:
        if not hasattr(asked, "id"):
            return original(module)
        return [by_id(module)[asked.id]] if asked.id in by_id(module) else []

    wrap(converter, "is_unsupported", is_unsupported)
    wrap(converter, "get_module_functions", only_the_asked)
    converter.is_unsupported(len)


def _list_kernels_ahead(core: Any) -> None:
    """Each OpTest's teardown lists all kernels, which takes longer than most cases.

    A process gets the list that was made ahead only once, and not after it has added operators.
    """
    kernels, is_unused = core._get_all_register_op_kernels(), [True]

    def listed(original: Function, *args: Any, **kwargs: Any) -> Any:
        return (
            kernels
            if not (args or kwargs) and is_unused and is_unused.pop()
            else original(*args, **kwargs)
        )

    def registered(original: Function, *args: Any, **kwargs: Any) -> Any:
        is_unused.clear()
        return original(*args, **kwargs)

    wrap(core, "_get_all_register_op_kernels", listed)
    wrap(core, "load_op_meta_info_and_register_op", registered)


def _getmembers(original: Function, *args: Any, **kwargs: Any) -> Any:
    """Cache the list of builtins, which SOT asks for once for each of them, in every frame."""
    if kwargs or len(args) != 1 or args[0] is not builtins:
        return original(*args, **kwargs)
    if not _is_unchanged():
        _builtins.clear()
        _builtins.update(vars(builtins))
        _members[:] = original(builtins)
    return list(_members)


def _is_unchanged() -> bool:
    with suppress(Exception):  # a new value may not compare
        return vars(builtins) == _builtins
    return False


def _getblock(original: Function, lines: list[str]) -> list[str]:
    """Cache a function's source block, which to_static has tokenized four times."""
    return list(_block(original, tuple(lines)))


@functools.lru_cache(maxsize=256)
def _block(getblock: Function, lines: tuple[str, ...]) -> Any:
    return getblock(list(lines))


def _extract_stack(original: Function, f: Any = None, limit: int | None = None) -> Any:
    """The stack without our own frames, from a cache. Each old-IR operator carries one."""
    innermost = f or sys._getframe(2)
    if limit is not None or hasattr(sys, "tracebacklimit"):
        return original(innermost, limit)
    stack = traceback.StackSummary()
    for frame, line in traceback.walk_stack(innermost):
        code = frame.f_code
        if code.co_filename.startswith(OURS):
            continue
        if code.co_filename.startswith(INSTALLED):
            stack.append(_installed_frame(code.co_filename, line, code.co_name))
        else:
            stack += original(frame, 1)
    stack.reverse()
    return stack


_installed_frame = functools.lru_cache(maxsize=None)(traceback.FrameSummary)
