"""Import Paddle, then load test files and run the steps asked for, each batch from a clean state.

Where Paddle can be forked, each file is loaded in a fork, and each batch runs in a fork of that.
Elsewhere all of it happens in this process, which undoes a batch or else leaves.
"""

from __future__ import annotations

import faulthandler
import gc
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Any, Callable, NoReturn

from . import channel, confine, describe, evidence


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
    with suppress(Exception):  # a build that we cannot hook says so when a file is loaded
        from . import warm_up

        warm_up.prepare()
    gc.freeze()
    gc.enable()
    for command in channel.commands():
        if "load" not in command:  # meant for a fork that has died
            continue
        if not command["fork"]:
            _serve_in_place(command["load"])
        channel.send("exit", status=_in_fork(_serve_file, command["load"]), unloaded=True)
    _leave()


def _serve_file(config: dict[str, Any]) -> None:
    from . import session  # imports Paddle at its top

    threads = _threads()
    loaded = session.Loader(config).load({})
    if loaded is None:
        return
    # Threads do not survive a fork, and a program run at import may have started some.
    can_fork = not evidence.current.ran and _threads() <= threads
    gc.freeze()  # or each fork would copy every page that the collector walks
    channel.send("collected", **loaded.describe())
    for command in channel.commands():
        if not can_fork:
            loaded.run(command["steps"])
            return
        channel.send("exit", status=_in_fork(loaded.run, command["steps"]))


def _serve_in_place(config: dict[str, Any]) -> NoReturn:
    from . import restore, session

    loader = session.Loader(config)
    clean = restore.CleanState(loader)
    gc.freeze()
    commands = channel.commands()
    places: dict[session.Name, int] = {}
    while loaded := loader.load(places):
        clean.watch_new_modules()
        channel.send("collected", **loaded.describe())
        loaded.run(next(commands)["steps"])
        del loaded
        loader.unload()
        if not clean.restore():
            break
        channel.send("exit", status=0, unloaded=True)
        next(commands)  # to load it again, once the worker has removed what the case wrote
    _leave()


def _threads() -> int:
    return len(os.listdir("/proc/self/task")) if sys.platform == "linux" else 0


def _in_fork(run: Callable[[Any], None], argument: Any) -> int:
    """Return the child's exit code, or minus its signal."""
    faulthandler.unregister(signal.SIGUSR1)  # only the child's stack is of interest
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    pid = os.fork()
    if pid == 0:
        try:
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
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)  # whatever the case left running
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _leave(code: int = 0) -> NoReturn:
    # Paddle's own shutdown is slow, and can crash after the verdict is in.
    os._exit(code)
