"""An interpreter that has imported Paddle, in its own workspace. It loads one file at a time."""

import os
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from runner import caps, janitor, wordings
from runner.folders import FolderListing
from runner.placement import Placement
from runner.probe_process import Fields, ProbeProcess
from runner.records import Sandbox, SetupError
from runner.tree_copies import TreeCopies, TreeCopy
from runner.workspace import workspace

UNLOAD_SECONDS = 5
WATCH_SECONDS = 0.25
FILLS_A_DISK = 1024 * caps.MB  # a case that wrote less than this met a full disk, and made none


@dataclass(frozen=True)
class StartSettings:
    """All that is settled once Paddle has been imported."""

    interpreter: str
    sandbox: Sandbox | None
    tree: Path  # with no link in it
    variables: dict[str, str]  # the tree's, which yield to the workspace's own
    overrides: dict[str, str]  # the job's, the mode's and the slot's
    fork: bool = True
    # What a script sets, or with None unsets, above `import paddle`. The probe applies these
    # inside the sandbox: outside it, LD_PRELOAD would run a test's code in bubblewrap itself.
    script_variables: dict[str, str | None] = field(default_factory=dict)

    def at(self, placement: Placement) -> "StartSettings":
        return replace(self, overrides=self.overrides | placement.variables())


class PaddleProcess:
    def __init__(self, settings: StartSettings, copies: TreeCopies, has_free_core: bool) -> None:
        """Start the interpreter, and return while it is still importing Paddle."""
        self.settings, self.facts, self._copies = settings, Fields(), copies
        self.has_file = False  # a process holds a test file, and takes commands
        self._caps = caps.Caps.of_host()
        self._born, self._tree_inode = time.time_ns(), settings.tree.stat().st_ino
        self._copy: TreeCopy | None = None
        self._after_paddle: list[FolderListing] = []
        self._after_file: list[FolderListing] = []
        self._imports = Counter[str]()  # how often each of the tree's modules was imported
        self._to_compile: list[str] = []
        self._is_spoilt = self._met_full_disk = False
        self._next_watch = 0.0
        with ExitStack() as stack:
            self.space = stack.enter_context(workspace(settings.tree))
            self.roots = [str(self.space.root), str(settings.tree)]
            variables = settings.variables | self.space.variables() | settings.overrides
            config = {"fork": settings.fork, "script_variables": settings.script_variables}
            config["has_free_core"] = has_free_core
            stack.callback(self._return_copy)
            stack.callback(janitor.end_processes, str(self.space.home))
            probe = ProbeProcess(
                settings.interpreter, self.space, settings.sandbox, variables, config
            )
            self.probe = stack.enter_context(closing(probe))
            self.close = stack.pop_all().close

    def wait_for_paddle(self) -> Fields:
        if not self.facts:
            self.facts = self.probe.wait_for_paddle()
            self._after_paddle = self.space.listings()
        return self.facts

    def is_current(self) -> bool:
        """Whether it can still be used: its tree may have been fetched anew, or Paddle updated."""
        with suppress(OSError):
            installed = os.stat(self.facts["packages"]).st_mtime_ns if self.facts else 0
            same_tree = self.settings.tree.stat().st_ino == self._tree_inode
            return self.probe.alive and same_tree and installed < self._born
        return False

    def load(self, config: Fields, describe: bool) -> None:
        folder = PurePosixPath(config["file"]).parent
        self._copy = self._copies.lend(self.settings.tree, folder, self.space.root)
        self.probe.take_log()
        to_compile, self._to_compile = self._to_compile, []
        config = config | {"roots": self.roots}
        self.send({"load": config, "describe": describe, "compile_ahead": to_compile})
        self.has_file = True

    def note_loaded(self, imports: list[str]) -> None:
        """The files as they are now are what each case must find."""
        assert self._copy
        self._after_file = [*self.space.listings(), self._copy.folder.listing()]
        self._imports.update(imports)
        shared = (path for path in imports if self._imports[path] == 2)
        self._to_compile += [str(self.space.root / path) for path in shared]

    def send(self, command: Fields) -> None:
        self._next_watch, self._met_full_disk = time.monotonic() + WATCH_SECONDS, False
        self.probe.send(command)

    def receive(self, deadline: float) -> Fields:
        """The probe's next event, or "over_cap"."""
        while (event := self.probe.receive(min(deadline, self._next_watch)))["event"] == "timeout":
            if time.monotonic() >= deadline:
                break
            if over := self._passed_cap():
                return over
            self._next_watch = time.monotonic() + WATCH_SECONDS
        self._is_spoilt |= event.get("left_ipc", False)
        if event.get("unloaded") or not self.probe.alive:
            self.has_file = False
        return event

    def _passed_cap(self) -> Fields | None:
        processes, listings = self.probe.family(), self.space.listings()
        if caps.exceeds_memory(processes, self._caps.memory - listings[-1].size):
            return {"event": "over_cap", "of": "memory", "bytes": self._caps.memory}
        written = self._written(listings) + caps.deleted_file_bytes(processes)
        if written > self._caps.disk:
            return {"event": "over_cap", "of": "disk", "bytes": self._caps.disk}
        self._met_full_disk |= written < FILLS_A_DISK and self.space.is_full()
        return None

    def _written(self, listings: list[FolderListing]) -> int:
        in_tree = self._copy.folder.listing().size - self._copy.clean.size if self._copy else 0
        return in_tree + sum(listing.size for listing in listings)

    def check_disk(self) -> None:
        """Call it on a failure, which must not be blamed on a test if the host's disk was full."""
        is_full = self.space.is_full() and self._written(self.space.listings()) < FILLS_A_DISK
        if is_full or self._met_full_disk:
            raise SetupError(wordings.DISK_FULL())

    def restore_after_case(self) -> bool:
        """Return whether the file's next fork would find all as the file's import left it."""
        assert self._copy
        *own, in_tree = self._after_file
        fit = self.has_file and not self._is_spoilt
        return fit and self.space.restore(own) and self._copy.folder.restore(in_tree)

    def unload(self) -> bool:
        """End the file's process. Return whether this one is then as it was before that file."""
        if self._copy and not self.settings.fork:
            return False
        self.probe.cancelled = bool
        if self.has_file:
            self.send({"unload": True})
        deadline = time.monotonic() + UNLOAD_SECONDS
        while self.has_file:
            if self.receive(deadline)["event"] in ("timeout", "over_cap"):
                return False
        fit = self.probe.alive and not self._is_spoilt
        return fit and self.space.restore(self._after_paddle) and self._return_copy()

    def _return_copy(self) -> bool:
        copy, self._copy = self._copy, None
        return copy is None or self._copies.take_back(copy)
