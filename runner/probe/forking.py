"""Runs each command in a new fork, and ends whatever that fork leaves running. Linux only."""

from __future__ import annotations

import faulthandler
import gc
import json
import os
import signal
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, NamedTuple, NoReturn

from . import channel, confine, written_pages
from .hooks import do_nothing

has_free_core = False  # without one, copying pages ahead costs more than it saves


class _Child(NamedTuple):
    pid: int
    commands: int  # the pipe on which it waits


class Forker:
    """A child is forked while the one before it works, so `prepare` runs ahead of need."""

    def __init__(self, run: Callable[[Any], None], prepare: Callable[[], None] = do_nothing):
        self._run, self._prepare = run, prepare
        self._written: written_pages.Spans = []
        self._served = 0
        confine.adopt_orphans()
        faulthandler.unregister(signal.SIGUSR1)  # on a hang, only the child's stack is of interest
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        self._waiting = self._fork()

    def run(self, command: Any, meanwhile: Callable[[], None] = do_nothing) -> int:
        """Return the child's exit status, or minus its signal, once nothing of it is left."""
        if os.waitpid(self._waiting.pid, os.WNOHANG)[0]:  # killed as it waited
            os.close(self._waiting.commands)
            self._waiting = self._fork()
        child = self._waiting
        with suppress(BrokenPipeError), open(child.commands, "w") as pipe:
            pipe.write(json.dumps(command))
        meanwhile()
        self._waiting = self._fork()
        status = os.waitpid(child.pid, os.WUNTRACED)[1]
        spared = {self._waiting.pid}
        self._served += 1
        if os.WIFSTOPPED(status):
            # It learns from the first child, the second, the fourth, the eighth…
            if has_free_core and not self._served & (self._served - 1):
                self._written = written_pages.of_fork(child.pid)
            if not children(child.pid):  # it is reaped after the next case
                spared.add(child.pid)
            os.kill(child.pid, signal.SIGKILL)
        while strays := children() - spared:
            for pid in strays:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        if os.WIFSTOPPED(status):
            return -os.WSTOPSIG(status)
        return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)

    def _fork(self) -> _Child:
        gc.freeze()  # or the child would copy every page that its collector walks
        theirs, ours = os.pipe()
        pid = os.fork()
        if pid == 0:
            os.close(ours)
            self._be_child(theirs)
        os.close(theirs)
        return _Child(pid, ours)

    def _be_child(self, commands: int) -> NoReturn:
        try:
            os.setpgid(0, 0)
            confine.die_with_parent()
            descriptors = _descriptors() - {f"/proc/self/fd/{commands}"}
            self._prepare()
            written_pages.copy(self._written, until_readable=commands)
            with open(commands) as pipe:
                command = pipe.read()
            if command:
                faulthandler.register(signal.SIGUSR1)
                channel.take_over()
                self._run(json.loads(command))
            # Freeing its memory takes as long as a short case. If it holds no port, lock or card,
            # it stops instead, and the next case starts while it is being killed.
            if _descriptors() <= descriptors:
                os.kill(os.getpid(), signal.SIGSTOP)
        except BaseException:
            traceback.print_exc()
            leave(1)
        leave()


def children(parent: int | str = "self") -> set[int]:
    found: set[int] = set()
    for thread in os.listdir(f"/proc/{parent}/task"):
        with open(f"/proc/{parent}/task/{thread}/children", "rb", buffering=0) as listed:
            found.update(map(int, listed.read().split()))
    return found


def unforkable_things() -> set[object]:
    """What a fork would lose (threads), or share with every other fork (all the rest)."""
    mappings = Path("/proc/self/maps").read_text().splitlines()
    return {
        *os.listdir("/proc/self/task"),
        *children(),
        *_descriptors(),
        *(mapping for mapping in mappings if " rw-s " in mapping),
    }


def _descriptors() -> set[str]:
    paths = (f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd"))
    return set(filter(os.path.lexists, paths))  # less the one that listed them


def leave(code: int = 0) -> NoReturn:
    # Paddle's own shutdown is slow, and can crash after the outcome is known.
    os._exit(code)
