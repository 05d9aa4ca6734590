"""Runs one case with the user's terminal, for `pirboard debug`."""

from __future__ import annotations

import faulthandler
import pdb
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

import paddle
import paddle.decomposition
from paddle.base import executor
from paddle.jit.dy2static import partial_program, pir_partial_program

from . import channel, forking, loading, outcomes, tree, warm_up
from .hooks import Function, do_nothing, wrap
from .suite import Suite

MAX_DUMPS = 999


def run(config: dict[str, Any]) -> NoReturn:
    faulthandler.enable()
    if config["dump"]:  # first, so that these hooks see a program as our others pass it on
        Dumper(Path(config["dump"])).install()
    warm_up.prepare()
    if config["pdb"]:
        vars(traceback)["clear_frames"] = do_nothing  # or assertRaises drops the local variables
        for module in (outcomes, loading):
            wrap(module, "describe_error", _post_mortem)

    def serve(suite: Suite) -> NoReturn:
        channel.send("loaded")
        try:
            suite.run(config["steps"])
        except KeyboardInterrupt as interrupt:
            channel.send("interrupted", **outcomes.describe_error(interrupt))
        forking.leave()

    loading.load(config["load"], serve)
    forking.leave()


def _post_mortem(describe: Function, error: BaseException) -> Any:
    described = describe(error)
    print(described["traceback"], file=sys.stderr)
    debugger = _AtTestCode()
    debugger.reset()
    debugger.interaction(None, error.__traceback__)
    return described


class _AtTestCode(pdb.Pdb):
    """Starts in the innermost frame of the tree's code. `down` leads on into Paddle."""

    def get_stack(self, frame: Any, last: Any) -> tuple[list[Any], int]:
        stack, innermost = super().get_stack(frame, last)
        own = [n for n, (each, _) in enumerate(stack) if tree.relative(each.f_code.co_filename)]
        return stack, max(own, default=innermost)


class Dumper:
    """Writes each distinct program before it is used, since using it may crash."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.written: set[tuple[str, int]] = set()
        folder.mkdir(exist_ok=True)

    def install(self) -> None:
        wrap(executor.Executor, "_run_impl", self._static("legacy"))
        wrap(executor.Executor, "_run_pir_impl", self._static("pir"))
        wrap(partial_program.PartialProgramLayer, "_prepare_attributes", self._legacy_layer)
        wrap(pir_partial_program.PartialProgramLayer, "_prepare_attributes", self._pir_layer)
        for owner in (paddle.decomposition, paddle.decomposition.decomp):
            wrap(owner, "decompose", self._stage("prim"))
        for owner in (paddle.base.libpaddle.pir, executor):
            for name in ("apply_cinn_pass", "apply_pir_pass"):
                wrap(owner, name, self._stage("cinn"))

    def write(self, label: str, program: Any) -> None:
        text = str(getattr(program, "_program", None) or program)
        if (label, hash(text)) not in self.written and len(self.written) < MAX_DUMPS:
            self.written.add((label, hash(text)))
            (self.folder / f"{len(self.written):03}-{label}.txt").write_text(text)

    def _static(self, ir: str) -> Function:
        def hook(original: Function, runner: Any, program: Any, **kwargs: Any) -> Any:
            self.write(
                f"{ir}-static", paddle.static.default_main_program() if program is None else program
            )
            return original(runner, program, **kwargs)

        return hook

    def _legacy_layer(self, original: Function, layer: Any, *args: Any, **kwargs: Any) -> Any:
        self.write("legacy-to_static", layer.program)
        return original(layer, *args, **kwargs)

    def _pir_layer(self, original: Function, layer: Any, *args: Any, **kwargs: Any) -> Any:
        attributes = original(layer, *args, **kwargs)
        self.write("pir-to_static", layer.program.program)
        return attributes

    def _stage(self, stage: str) -> Function:
        def hook(original: Function, program: Any, *args: Any, **kwargs: Any) -> Any:
            self.write(f"before-{stage}", program)
            answer = original(program, *args, **kwargs)
            self.write(f"after-{stage}", program)
            return answer

        return hook
