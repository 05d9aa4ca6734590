"""Undo a test file and its case, where there can be no fork to throw away.

Python's side of Paddle is put back wholesale. Of its C++ side, only what is named here is.
"""

from __future__ import annotations

import gc
import logging
import os
import signal
import sys
import threading
import unittest
import warnings
from types import CodeType, ModuleType
from typing import Any, Callable, NamedTuple

import numpy as np
import paddle
from paddle.base import framework
from paddle.jit.sot import translate

from . import switches, tree
from .hooks import Function, wrap
from .snapshot import Snapshot, holders

core, _tracer = paddle.base.core, framework._dygraph_tracer
OURS = ("paddle", __name__.partition(".")[0])
# These keep the process going, and must not go back in time.
MACHINERY = [
    f"{OURS[1]}.{name}" for name in ("restore", "snapshot", "channel", "server", "warm_up")
]
# What these set cannot be read back.
FOR_GOOD = (
    *("_set_prim_backward_blacklist", "load_op_meta_info_and_register_op", "set_num_threads"),
    *("set_printoptions", "enable_autotune", "enable_layout_autotune", "disable_layout_autotune"),
    *("set_checked_op_list", "set_skipped_op_list"),
)
MAX_CASES = 300  # for one process, whose allocators never give all memory back
SIGNALS = (signal.SIGALRM, signal.SIGCHLD, signal.SIGINT, signal.SIGPIPE, signal.SIGTERM)


class Setting(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], Any]


class CleanState:
    def __init__(self) -> None:
        self._spoilt, self._cases = False, 0
        for name in FOR_GOOD:
            wrap(core, name, self._spoil)
        self._traced: dict[int, CodeType] = {}
        wrap(translate, "eval_frame_callback", self._note_traced)
        self._settings = [(setting, setting.read()) for setting in _settings()]
        # The dynamic graph is a suspended generator, which no snapshot could rewind.
        paddle.enable_static()
        self._modules = dict(sys.modules)
        self._late: dict[str, Any] = {}
        self._frozen = 0  # of those
        self._threads = threading.active_count()
        self._snapshot = Snapshot()
        own = [vars(module) for name, module in self._modules.items() if _is_restored(name)]
        self._snapshot.add(holders(own, _is_ours))
        self._snapshot.add([unittest.TestCase, sys.path, sys.meta_path, warnings.filters])
        self._snapshot.add([vars(logging.root), logging.root.handlers, vars(logging.root.manager)])
        self._watch(self._modules)
        paddle.disable_static()

    def watch_new_modules(self) -> set[str]:
        """Other libraries stay, since an extension cannot be imported twice. Return the rest."""
        new = sys.modules.keys() - self._modules.keys()
        kept = {name: sys.modules[name] for name in new if not _goes(name, sys.modules[name])}
        self._modules.update(kept)
        self._late.update(kept)
        self._watch(kept)
        return new - kept.keys()

    def restore(self) -> bool:
        """Whether this process is fit for another case."""
        self._cases += 1
        if self._spoilt or self._cases >= MAX_CASES:
            return False
        if threading.active_count() != self._threads or _has_children():
            return False
        try:
            paddle.enable_static()
            self._restore_python()
            self._restore_paddle()
            self._freeze_new_modules()
            return self._restore_settings()
        except Exception:
            return False

    def suits_any_file(self) -> bool:
        """Not with a library imported, which another file might use and forget to import."""
        files = (vars(m).get("__file__") for m in self._late.values() if type(m) is ModuleType)
        return not any("-packages" in file for file in files if isinstance(file, str))

    def _spoil(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        self._spoilt = True
        return original(*args, **kwargs)

    def _note_traced(self, original: Function, frame: Any, **kwargs: Any) -> Any:
        """SOT's C++ side knows code by its address, which no later code must get."""
        self._traced[id(frame.f_code)] = frame.f_code
        return original(frame, **kwargs)

    def _watch(self, modules: dict[str, Any]) -> None:
        """Only their own names, which is where a test would patch them."""
        watched = (module for name, module in modules.items() if name not in MACHINERY)
        self._snapshot.add(vars(module) for module in watched if type(module) is ModuleType)

    def _restore_python(self) -> None:
        for name in self.watch_new_modules():
            del sys.modules[name]
        sys.modules.update(self._modules)
        changed = self._snapshot.restore()
        gc.collect()
        changed.restore()  # a guard that was left open closes as it is collected
        for name, module in self._late.items():  # its package's snapshot may be older than it
            package, _, own = name.rpartition(".")
            if type(sys.modules.get(package)) is ModuleType:
                vars(sys.modules[package]).setdefault(own, module)
        sys.path_importer_cache.clear()

    def _restore_paddle(self) -> None:
        # It knows a program by its address, which the next case's may get.
        core.clear_executor_cache()
        core._switch_tracer(None)
        # A library's code stays, so SOT's count of its calls without a graph would add up.
        for code in self._traced.values():
            core.sot_set_with_graph(code)
        _new_default_programs()
        paddle.disable_static()
        signal.alarm(0)

    def _restore_settings(self) -> bool:
        """Writing one may change another, so all are then read again."""
        is_written = False
        for setting, value in self._settings:
            if setting.read() != value:
                setting.write(value)
                is_written = True
        return not is_written or all(setting.read() == value for setting, value in self._settings)

    def _freeze_new_modules(self) -> None:
        """They stay, so no collection need walk them again."""
        if len(self._late) > self._frozen:
            self._frozen = len(self._late)
            gc.collect()
            gc.freeze()


def _is_restored(name: str) -> bool:
    return name.partition(".")[0] in OURS and name not in MACHINERY


def _is_ours(cls: type) -> bool:
    """A default program is replaced instead, since half of it is in C++."""
    return _is_restored(str(getattr(cls, "__module__", ""))) and cls is not framework.Program


def _goes(name: str, module: Any) -> bool:
    """Paddle's late imports go too, along with whatever they registered."""
    if type(module) is not ModuleType:
        return False
    file = vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), None)
    return not isinstance(file, str) or bool(tree.relative(file)) or _is_restored(name)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _new_default_programs() -> None:
    framework.switch_main_program(framework.Program())
    framework.switch_startup_program(framework.Program())
    paddle.pir.core.switch_main_program(paddle.pir.Program())
    paddle.pir.core.switch_startup_program(paddle.pir.Program())


def _settings() -> list[Setting]:
    on_tracer = ("_has_grad", "_amp_level", "_amp_dtype", "_use_promote")
    return [
        Setting(lambda: dict(os.environ), _set_variables),
        Setting(os.getcwd, os.chdir),
        Setting(sys.getrecursionlimit, sys.setrecursionlimit),
        Setting(np.geterr, lambda before: np.seterr(**before)),
        Setting(np.get_printoptions, lambda before: np.set_printoptions(**before)),
        *map(_handler, SIGNALS),
        Setting(_flags, _set_flags),
        Setting(core._is_fwd_prim_enabled, core._set_prim_forward_enabled),
        Setting(core._is_bwd_prim_enabled, core._set_prim_backward_enabled),
        Setting(core._is_eager_prim_enabled, core.set_prim_eager_enabled),
        Setting(paddle.is_grad_enabled, paddle.set_grad_enabled),
        *(_of_tracer(name) for name in on_tracer if hasattr(_tracer(), name)),
        # These two cannot be set from what was read, so a change ends the process.
        Setting(lambda: str(_tracer()._expected_place), str),
        Setting(switches.current_mode, str),
    ]


def _of_tracer(name: str) -> Setting:
    return Setting(lambda: getattr(_tracer(), name), lambda old: setattr(_tracer(), name, old))


def _handler(number: int) -> Setting:
    return Setting(lambda: signal.getsignal(number), lambda before: signal.signal(number, before))


def _set_variables(before: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(before)


def _flags() -> dict[str, Any]:
    flags = core.globals()
    return {name: flags[name] for name in flags.keys()}  # noqa: SIM118 (it is no dictionary)


def _set_flags(before: dict[str, Any]) -> None:
    now = _flags()
    paddle.set_flags({name: value for name, value in before.items() if now[name] != value})
