"""On the path of a Python that a test starts. Once that has imported Paddle, it is watched too."""

import importlib
import json
import os
import runpy
import sys
from contextlib import suppress
from functools import partial
from importlib.machinery import PathFinder
from typing import Any

HERE = os.path.dirname(__file__)
CONFIG = json.loads(os.environ["PIRBOARD_CHILD"])


def execute_and_watch(execute: Any, module: Any) -> None:
    execute(module)
    runpy.run_path(os.path.join(os.path.dirname(HERE), "launch.py"))["load_package"]()
    importlib.import_module("pirboard_runner.probe.loading").install_common()
    importlib.import_module("pirboard_runner.probe.children").begin_in_child(CONFIG)


class AfterPaddle:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "paddle":
            return None
        later = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        spec: Any = next(filter(None, (each.find_spec(name, path) for each in later)), None)
        if spec:
            spec.loader.exec_module = partial(execute_and_watch, spec.loader.exec_module)
        return spec


sys.meta_path.insert(0, AfterPaddle)
with suppress(OSError), open(CONFIG["file"], "a") as report:
    report.write("{}\n")
sys.path[:] = [folder for folder in sys.path if folder != HERE]
hidden = PathFinder.find_spec("sitecustomize")  # the interpreter's own, if it has one
if hidden and hidden.origin:
    runpy.run_path(hidden.origin)
