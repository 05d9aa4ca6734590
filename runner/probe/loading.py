"""Load a test file as upstream's CI does: by importing it, or by running it as a script."""

from __future__ import annotations

import functools
import importlib
import os
import random
import sys
import unittest
from pathlib import Path
from types import ModuleType
from typing import Any, Callable, NoReturn

import numpy as np
import paddle

from . import (
    answers,
    assertions,
    channel,
    children,
    compiler,
    explaining,
    rewrite,
    script,
    switches,
    tracing,
    tree,
    user_flags,
    witness,
)
from .families import FAMILIES
from .families.base import Family
from .outcomes import describe_error
from .suite import Suite

Serve = Callable[[ModuleType], NoReturn]


def load(config: dict[str, Any], serve: Callable[[Suite], NoReturn]) -> None:
    """Call `serve` at the point where upstream would run the tests. A failure is sent."""
    path, seed = _enter(config), config["seed"]
    families = [kind(config["file"], config["upstream_modes"], seed) for kind in FAMILIES]
    _install(families, config)
    random.seed(seed)
    np.random.seed(seed)
    paddle.seed(seed)

    def serve_module(module: ModuleType, reaches_runner: bool = True) -> NoReturn:
        serve(Suite(module, families, seed, config["trace"], reaches_runner))

    try:
        if config["script"]:
            script.run(path, serve_module)
        else:
            _import_as_module(path, config["static"], serve_module)
    except unittest.SkipTest as skip:
        channel.send("skipped", reason=describe_error(skip)["message"], imports=tree.imported())
    except BaseException as error:
        channel.send("import_failed", **describe_error(error))


def _enter(config: dict[str, Any]) -> Path:
    tree.roots[:] = config["roots"]
    root = Path(tree.roots[0])
    path: Path = root / config["file"]
    os.chdir(root / config["folder"])
    first, given = (
        [str(root / f) for f in config[key]] for key in ("first_on_path", "python_path")
    )
    sys.path[:0] = [*first, *given]
    if given:  # for the processes that a test starts
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), *given]))
    sys.argv[:] = [str(path), *config["arguments"]]
    sys.dont_write_bytecode = True  # most of the tree is shared with other jobs
    return path


@functools.lru_cache(maxsize=None)
def install_common() -> None:
    """The hooks that are the same for every file."""
    switches.install()
    assertions.install()
    witness.install()
    answers.install()
    children.install()


def _install(families: list[Family], config: dict[str, Any]) -> None:
    def on_import(module: ModuleType) -> None:
        for family in families:
            family.on_import(module)

    install_common()
    compiler.install(config["cinn"], forced="cinn" not in config["upstream_modes"])
    user_flags.wanted.update(config["flags"])
    tracing.install()
    if config["explain"]:
        explaining.install()
    rewrite.install(on_import)
    for family in families:
        family.prepare()


def _import_as_module(path: Path, static: bool, serve: Serve) -> NoReturn:
    """As upstream's tools/test_runner.py does."""
    base = paddle.base
    if static:
        paddle.enable_static()
    programs = base.program_guard(base.Program(), base.Program())
    with programs, base.scope_guard(base.core.Scope()), base.unique_name.guard():
        module = importlib.import_module(path.stem)
        if Path(getattr(module, "__file__", None) or "") != path:
            raise ImportError(f"{path.name} has the name of a module that is imported instead")
        serve(module)
