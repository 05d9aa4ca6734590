"""Import Paddle, then load test files and run the steps asked for, each batch from a clean state.

Where Paddle can be forked, each file is loaded in a fork. A batch then either runs in a fork of
that, or runs in place and is undone, after which the file is loaded again.
"""

from __future__ import annotations

import faulthandler
import gc
import os
import signal
import sys
import traceback
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Callable, NoReturn

from . import channel, confine, describe, evidence, tree

if TYPE_CHECKING:
    from .restore import CleanState
    from .session import File

LIGHT_BYTES = 128 * 2**10  # of the tree's code; importing that again costs less than a fork


def serve(network_off: bool) -> None:
    gc.disable()  # an import makes little garbage, and looking for it takes a quarter of the time
    try:
        facts = describe.environment()
    except Exception as error:
        channel.send("no_paddle", reason=f"{type(error).__name__}: {error}")
        return
    # After Paddle, whose own handlers then follow ours with the native stack.
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    channel.send("started", network_off=network_off, **facts)
    clean = _prepare()
    gc.freeze()
    gc.enable()
    for command in channel.commands():
        if "load" not in command:  # meant for a fork that has died
            continue
        serve_file = partial(_serve_file, clean, command["fork"])
        if not command["fork"]:
            serve_file(command["load"])
            break
        channel.send("exit", status=_in_fork(serve_file, command["load"]), unloaded=True)
    _leave()


def _prepare() -> CleanState | None:
    """On a build that we do not know, nothing is undone: each batch gets a new process."""
    with suppress(Exception):
        from . import restore, warm_up

        warm_up.prepare()
        return restore.CleanState()
    return None


def _serve_file(clean: CleanState | None, fork: bool, config: dict[str, Any]) -> None:
    from . import session  # imports Paddle at its top

    threads, file = _threads(), session.File(config)
    if not file.load():
        return
    # Threads do not survive a fork, and a program run at import may have started some.
    can_fork = fork and not evidence.current.ran and _threads() <= threads
    channel.send("collected", can_fork=can_fork, **_described(clean, file))
    commands = channel.commands()
    for command in commands:
        if command["fork"]:
            channel.send("exit", status=_in_fork(file.run, command["steps"]))
            continue
        if not _run_and_undo(clean, file, command["steps"]):
            return
        other = next(commands).get("load")  # once the worker has removed what the case wrote
        file = session.File(other) if other else file
        if not file.load():
            return
        channel.send("collected", can_fork=False, **(_described(clean, file) if other else {}))


def _described(clean: CleanState | None, file: File) -> dict[str, Any]:
    is_light = clean is not None and tree.imported_bytes() <= LIGHT_BYTES
    return {"is_light": is_light, **file.describe()}


def _run_and_undo(clean: CleanState | None, file: File, steps: list[dict[str, Any]]) -> bool:
    if clean:
        clean.watch_new_modules()
    file.run(steps)
    file.unload()
    if not (clean and clean.restore()):
        return False
    channel.send("exit", status=0, undone=True, suits_any_file=clean.suits_any_file())
    return True


def _threads() -> int:
    return len(os.listdir("/proc/self/task")) if sys.platform == "linux" else 0


def _in_fork(run: Callable[[Any], None], argument: Any) -> int:
    """Return the child's exit code, or minus its signal."""
    faulthandler.unregister(signal.SIGUSR1)  # only the child's stack is of interest
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    pid = os.fork()
    if pid == 0:
        try:
            gc.freeze()  # or it would copy every page that the collector walks
            faulthandler.register(signal.SIGUSR1)
            os.setpgid(0, 0)
            confine.die_with_parent()
            channel.take_over()
            run(argument)
        except BaseException:
            traceback.print_exc()
            _leave(1)
        _leave()
    status = os.waitpid(pid, 0)[1]
    faulthandler.register(signal.SIGUSR1)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)  # whatever the case left running
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _leave(code: int = 0) -> NoReturn:
    # Paddle's own shutdown is slow, and can crash after the verdict is in.
    os._exit(code)
