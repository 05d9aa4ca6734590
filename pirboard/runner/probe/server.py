"""Import Paddle and one test file, then run the steps asked for, each batch in a fresh fork."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Any, Callable, NoReturn

from . import channel, confine, describe, evidence


def serve(config: dict[str, Any], network_off: bool) -> None:
    try:
        facts = describe.environment()
    except Exception as error:
        channel.send("no_paddle", reason=f"{type(error).__name__}: {error}")
        return
    # After Paddle, whose own handlers then follow ours with the native stack.
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    channel.send("started", network_off=network_off, **facts)
    if not config.get("file"):
        _leave()

    from . import session  # imports Paddle at its top

    threads = _threads()
    loaded = session.load(config)
    if loaded is None:
        _leave()
    # Threads do not survive a fork, and a program run at import may have started some.
    can_fork = not evidence.current.ran and _threads() <= threads
    channel.send("collected", can_fork=can_fork, **loaded.describe())
    for command in channel.commands():
        if not command["fork"]:
            loaded.run(command["steps"])
            _leave()
        channel.send("exit", status=_in_fork(loaded.run, command["steps"]))
    _leave()


def _threads() -> int:
    return len(os.listdir("/proc/self/task")) if sys.platform == "linux" else 0


def _in_fork(run: Callable[[Any], None], steps: Any) -> int:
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
            run(steps)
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
