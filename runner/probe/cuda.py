"""Keeps the CUDA driver from starting while Paddle is imported, since it cannot survive a fork."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

NATIVE = "paddle.base.libpaddle"
# Paddle's import calls these two, and either would load the driver.
STAND_INS = {"init_devices": lambda: None, "get_cuda_device_count": lambda: 0}

_held: dict[str, Any] = {}  # the real functions, by name


def hold_back() -> None:
    """Call it before Paddle is imported. It does nothing to a build without CUDA."""
    sys.meta_path.insert(0, _Finder)


def is_held_back() -> bool:
    return bool(_held)


def start() -> None:
    """Finish what Paddle's import would have done: find the card, and make it the default."""
    if not _held:
        return
    core, framework = sys.modules["paddle.base.core"], sys.modules["paddle.base.framework"]
    for module in (sys.modules[NATIVE], core):
        vars(module).update(_held)
    core.init_devices()
    if has_card():
        vars(framework)["_global_expected_place_"] = None  # which has it choose again
        place = framework._current_expected_place_()
        framework._set_expected_place(place)
        core._device_synchronize(place.get_device_id())  # which creates the context


def has_card() -> bool:
    """Only after `start`."""
    return bool(_held) and _held["get_cuda_device_count"]() > 0


class _Finder:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == NATIVE else None
        if spec is None:
            return None
        sys.meta_path.remove(cls)
        execute = spec.loader.exec_module

        def execute_and_hold(module: ModuleType) -> None:
            execute(module)
            if module.is_compiled_with_cuda():
                _held.update({name: getattr(module, name) for name in STAND_INS})
                vars(module).update(STAND_INS)

        spec.loader.exec_module = execute_and_hold
        found: ModuleSpec = spec
        return found
