"""Run a test file as a script, in a process that has imported Paddle already."""

from __future__ import annotations

import builtins
import os
import sys
import unittest
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

from . import channel, forking, rewrite
from .hooks import set_environment

THE_SLOTS = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"}  # a script cannot choose another card

_as_launched: dict[str, str | None] = {}  # the variables that `set_early` replaced


def set_early(variables: dict[str, str | None]) -> None:
    """Call it before Paddle is imported, with what a script is known to set before that."""
    _as_launched.update({name: os.environ.get(name) for name in variables})
    set_environment(variables)


def run(path: Path, serve: Callable[..., Any]) -> None:
    """The cases run from inside `unittest.main()`, so whatever was set up around it holds."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = str(path)
    run_tests = unittest.TextTestRunner.run

    def reach_runner(*args: Any) -> Any:
        unittest.TextTestRunner.run = run_tests  # type: ignore[method-assign]
        return serve(module)

    unittest.TextTestRunner.run = reach_runner  # type: ignore[method-assign, assignment]
    _watch_variables_until_paddle()
    try:
        exec(rewrite.compiled(path.read_bytes(), str(path), as_written=False), vars(module))
    except SystemExit as ending:
        if ending.code:
            raise
    unittest.TextTestRunner.run = run_tests  # type: ignore[method-assign]
    serve(module, reaches_runner=False)


def _watch_variables_until_paddle() -> None:
    """Paddle reads its flags only as it is imported, so ask for one that was imported with them."""
    if _as_launched:  # this is that one, and the script is about to set them again
        set_environment(_as_launched)
        return
    at_start, real_import = dict(os.environ), builtins.__import__

    def watching_import(name: str, *args: Any, **kwargs: Any) -> Any:
        if name.partition(".")[0] == "paddle":
            builtins.__import__ = real_import
            names = (at_start.keys() | os.environ.keys()) - THE_SLOTS
            changed = {n: os.environ.get(n) for n in names if os.environ.get(n) != at_start.get(n)}
            if changed:
                channel.send("sets_variables", variables=changed)
                forking.leave()
        return real_import(name, *args, **kwargs)

    builtins.__import__ = watching_import
