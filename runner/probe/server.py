"""Import Paddle, then load test files and run their cases, each in a process that ran no other.

This process forks one for each file, and that one forks one for each case. A file's process that
cannot be forked runs one case itself and ends. So does this process, if it may not fork at all.
"""

from __future__ import annotations

import faulthandler
import gc
import signal
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from . import channel, confine, cuda, describe, evidence, forking, rewrite

if TYPE_CHECKING:
    from .suite import Suite


def serve(config: dict[str, Any], network_off: bool) -> None:
    gc.disable()  # an import makes little garbage, and looking for it takes a quarter of the time
    forking.has_free_core = config.get("has_free_core", False)
    if config["fork"]:
        cuda.hold_back()
    try:
        facts = describe.environment()
    except Exception as error:
        channel.send("no_paddle", reason=f"{type(error).__name__}: {error}")
        return
    # After Paddle, whose own handlers then follow ours with the native stack.
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    channel.send("started", network_off=network_off, holds_cuda_back=cuda.is_held_back(), **facts)
    from . import warm_up  # which imports Paddle at its top

    warm_up.prepare()
    gc.freeze()
    gc.enable()
    if config["fork"]:
        _fork_for_each_file()
    elif command := next(channel.commands(), None):
        _serve_file(command, may_fork=False)
    forking.leave()


def _fork_for_each_file() -> None:
    files = forking.Forker(partial(_serve_file, may_fork=True), prepare=cuda.start)
    for command in channel.commands():
        if "load" in command:  # any other was meant for a file's process that has died
            status = files.run(command, partial(rewrite.compile_ahead, command["compile_ahead"]))
            channel.send("exit", status=status, unloaded=True, left_ipc=confine.has_ipc_objects())


def _serve_file(command: dict[str, Any], may_fork: bool) -> None:
    from . import loading

    # A file's import may use the card, so there each case imports the file for itself.
    may_fork = may_fork and not cuda.has_card()
    before = forking.unforkable_things() if may_fork else set()

    def serve_cases(suite: Suite) -> NoReturn:
        can_fork = may_fork and not evidence.current.ran and forking.unforkable_things() <= before
        tests = suite.describe() if command["describe"] else {}
        channel.send("loaded", can_fork=can_fork, **tests)
        if can_fork:
            _fork_for_each_case(suite)
        elif steps := next(channel.commands(), {}).get("steps"):
            suite.run(steps)
        forking.leave()

    channel.send("loading", **describe.environment())
    loading.load(command["load"], serve_cases)


def _fork_for_each_case(suite: Suite) -> None:
    cases = forking.Forker(suite.run)
    for command in channel.commands():
        if "steps" not in command:
            return
        status = cases.run(command["steps"])
        channel.send("exit", status=status, left_ipc=confine.has_ipc_objects())
