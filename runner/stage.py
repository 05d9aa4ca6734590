"""An interpreter that has imported Paddle, in a workspace of its own, and a few kept ready."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from runner import janitor
from runner.process import Message, Probe
from runner.records import Sandbox
from runner.workspace import Listing, workspace

KEPT = 2  # for each slot; each holds a Paddle in memory
UNLOAD_SECONDS = 5


@dataclass(frozen=True)
class Recipe:
    """All that is settled once Paddle has been imported."""

    interpreter: str
    sandbox: Sandbox | None
    tree: Path  # with no link in it
    folder: str  # the test's, within the tree
    variables: dict[str, str]  # the tree's, which yield to the workspace's own
    overrides: dict[str, str]  # the job's, the mode's and the placement's
    fork: bool = True


class Stage:
    def __init__(self, recipe: Recipe) -> None:
        """Returns at once, while Paddle is being imported."""
        self.recipe, self.facts = recipe, Message()
        self.loaded = False  # it has a process for a test file
        self.used = False  # which has run a case itself
        self.undone = Message()  # what that said once it had undone the case, until its next load
        self._born, self._tree = time.time_ns(), recipe.tree.stat().st_ino
        self.bare: Listing = {}  # its files before any test's
        self._own: list[psutil.Process] = []
        with ExitStack() as stack:
            self.space = stack.enter_context(workspace(recipe.tree, recipe.folder))
            self.roots = [str(self.space.root), str(recipe.tree)]
            variables = recipe.variables | self.space.variables() | recipe.overrides
            probe = Probe(recipe.interpreter, self.space, recipe.sandbox, variables)
            self.probe = stack.enter_context(closing(probe))
            self.close = stack.pop_all().close

    def wait_for_paddle(self) -> Message:
        if not self.facts:
            self.facts = self.probe.wait_for_paddle()
            self.bare, self._own = self.space.listing(), self.probe.family()
        return self.facts

    def load(self, config: Message | None) -> None:
        """With None, the same file again."""
        self.probe.take_log()
        command = config and {"load": config | {"roots": self.roots}, "fork": self.recipe.fork}
        self.probe.send(command or {})
        self.loaded, self.undone = True, {}

    def receive(self, deadline: float) -> Message:
        message = self.probe.receive(deadline)
        if message.get("undone"):
            self.used, self.undone = True, message
        elif message.get("unloaded"):
            self.loaded, self.used, self.undone = False, False, {}
        return message

    def is_waiting(self) -> bool:
        """For a command. Its file's process has nothing to say by now, unless it has died."""
        return self.loaded and self.receive(0)["event"] == "timeout"

    def clear(self) -> bool:
        """End what a file left running and remove its files. Whether it can then serve another."""
        self.probe.cancelled = bool
        if self.undone.get("suits_any_file") and not self._end_strays() and self._sweep():
            return True
        return self.unload()

    def _end_strays(self) -> bool:
        """Whether there were any. The file's process has no children, or it was not undone."""
        spared = list(self._own)
        with suppress(psutil.Error):
            spared += self._own[-1].children() if self.recipe.fork else []
        janitor.end_processes(str(self.space.home), {process.pid for process in spared})
        return self.probe.kill_all_but(spared)

    def unload(self) -> bool:
        """End the file's process too. Whether a new one can be forked."""
        if not self.recipe.fork:
            return False
        deadline = time.monotonic() + UNLOAD_SECONDS
        self.probe.cancelled = bool
        janitor.end_processes(str(self.space.home), {process.pid for process in self._own})
        while self.probe.kill_all_but(self._own) or self.loaded:
            if time.monotonic() > deadline or not self.probe.alive:
                return False
            if self.loaded:
                self.receive(deadline)
        return self._sweep()

    def _sweep(self) -> bool:
        return self.probe.alive and self.space.sweep(self.bare)

    def is_current(self) -> bool:
        """While it waited, the tree may have been fetched anew, or a package installed."""
        with suppress(OSError):
            installed = os.stat(self.facts["packages"]).st_mtime_ns if self.facts else 0
            same_tree = self.recipe.tree.stat().st_ino == self._tree
            return self.probe.alive and same_tree and installed < self._born
        return False


@dataclass
class Spares:
    """One slot's stages that are in no use. Only the jobs of one commit ever share a stage."""

    ahead: bool = False  # whether to start the next stage while one is in use
    _idle: list[Stage] = field(default_factory=list)  # the newest last

    def take(self, recipe: Recipe, cancelled: Callable[[], bool]) -> Stage:
        """Its Paddle has been imported."""
        for waiting in [stage for stage in reversed(self._idle) if stage.recipe == recipe]:
            self._idle.remove(waiting)
            if waiting.is_current() and _started(waiting, cancelled).is_current():
                return waiting
            waiting.close()
        return _started(Stage(recipe), cancelled)

    def start_next(self, recipe: Recipe) -> None:
        if self.ahead and all(stage.recipe != recipe for stage in self._idle):
            self.keep(Stage(recipe))

    def keep(self, stage: Stage) -> None:
        self._idle.append(stage)
        self.trim(KEPT)

    def trim(self, count: int) -> None:
        while len(self._idle) > count:
            self._idle.pop(0).close()

    def close(self) -> None:
        self.trim(0)


def _started(stage: Stage, cancelled: Callable[[], bool]) -> Stage:
    stage.probe.cancelled = cancelled
    try:
        stage.wait_for_paddle()
    except BaseException:
        stage.close()
        raise
    return stage
