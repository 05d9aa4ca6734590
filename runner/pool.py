"""The interpreters that one slot keeps ready, so that a job seldom waits for Paddle's import."""

import os
from collections.abc import Callable

from runner import caps
from runner.paddle_process import PaddleProcess, StartSettings
from runner.tree_copies import TreeCopies

MAX_IDLE = 8
MAX_AHEAD = 4
MEMORY_SHARE = 4  # all slots' idle interpreters together take at most a quarter of the memory


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class ProcessPool:
    """Only the jobs of one commit ever share an interpreter, since its settings name the tree."""

    def __init__(self, slots: int = 1) -> None:
        """The host's cores and memory are shared among `slots` pools."""
        self._free_cores = min(cores() // slots - 1, MAX_AHEAD)
        self._memory = caps.host_memory() // MEMORY_SHARE // slots
        self._idle: list[PaddleProcess] = []  # the newest last
        self._copies = TreeCopies()
        self._room = 1  # for idle interpreters, until the size of one is known

    def take(self, settings: StartSettings, cancelled: Callable[[], bool]) -> PaddleProcess:
        """An interpreter that has imported Paddle, and holds no file."""
        while process := next((each for each in self._idle if each.settings == settings), None):
            self._idle.remove(process)
            if process.is_current() and self._started(process, cancelled).is_current():
                return process
            process.close()
        return self._started(self._new(settings), cancelled)

    @property
    def has_free_core(self) -> bool:
        return self._free_cores > 0

    def expect(self, settings: StartSettings) -> None:
        """Start an interpreter that a later job will need, if that pushes no other out."""
        if len(self._idle) + 1 < self._room and all(p.settings != settings for p in self._idle):
            self.keep(self._new(settings))

    def start_ahead(self, settings: StartSettings) -> None:
        """Start spares for an interpreter that cannot fork, and so serves only one case."""
        waiting = sum(process.settings == settings for process in self._idle)
        wanted = min(self._free_cores + 1, self._room) if self.has_free_core else 0
        for _ in range(wanted - waiting):
            self.keep(self._new(settings))

    def keep(self, process: PaddleProcess) -> None:
        self._idle.append(process)
        self.trim(self._room)

    def trim(self, count: int) -> None:
        while len(self._idle) > count:
            self._idle.pop(0).close()

    def close(self) -> None:
        self.trim(0)
        self._copies.close()

    def _new(self, settings: StartSettings) -> PaddleProcess:
        return PaddleProcess(settings, self._copies, self.has_free_core)

    def _started(self, process: PaddleProcess, cancelled: Callable[[], bool]) -> PaddleProcess:
        process.probe.cancelled = cancelled
        try:
            size = process.wait_for_paddle()["memory"]
        except BaseException:
            process.close()
            raise
        self._room = max(min(self._memory // size, MAX_IDLE), 1)
        return process
