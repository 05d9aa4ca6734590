"""Runs one case in the foreground, set up as a worker would set it up."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from runner import janitor, sandbox
from runner.loaded_file import LoadedFile, Step
from runner.placement import Placement
from runner.probe_process import LAUNCH, Fields, storable
from runner.records import SetupError
from runner.tree_copies import TreeCopies
from runner.workspace import Workspace, workspace

DUMPED = re.compile(r"\d{3}-[\w-]+\.txt")
FOR_STRANGERS = ("GLOG_", "FLAGS_", "SOT_", "TERM")  # all of the user's variables that they see
# These would overrule the mode, or the worker's import path.
NEVER = re.compile(
    r"FLAGS_(enable_pir_(api|in_executor|with_pt.*)|prim_(all|forward|backward)|use_cinn)|PYTHON(PATH|HOME)"
)


@dataclass
class WithoutBreakpoints(Placement):
    """For the executions that come before the one in the foreground."""

    placement: Placement

    def variables(self) -> dict[str, str]:
        return self.placement.variables() | {"PYTHONBREAKPOINT": "0"}


@dataclass
class Foreground:
    placement: Placement
    is_trusted: bool  # otherwise it stays in the sandbox
    pdb: bool = False
    dump_folder: Path | None = None
    wrapper: list[str] = field(default_factory=list)  # such as ["gdb", "--args"]

    def run(self, file: LoadedFile, step: Step | None) -> Fields:
        """Returns the probe's last event. With no step, the file is only imported."""
        settings = file.settings
        with workspace(settings.tree) as space, closing(TreeCopies()) as copies:
            copies.lend(settings.tree, PurePosixPath(file.config["file"]).parent, space.root)
            config = {
                "sandboxed": not self.is_trusted,
                "script_variables": settings.script_variables,
                "foreground": {
                    "load": file.config | {"roots": [str(space.root), str(settings.tree)]},
                    "steps": [vars(step)] if step else [],
                    "pdb": self.pdb,
                    "dump": str(space.temp / "programs") if self.dump_folder else "",
                },
            }
            try:
                return self._wait(file, space, config)
            finally:
                janitor.end_processes(str(space.home))
                if self.dump_folder:
                    copy_dumps(space.temp / "programs", self.dump_folder)

    def _wait(self, file: LoadedFile, space: Workspace, config: Fields) -> Fields:
        steps = config["foreground"]["steps"]
        box = file.settings.sandbox
        confined = sandbox.arguments(box, space) if box and not self.is_trusted else []
        assert confined or self.is_trusted
        # A child in a session of its own gets no Ctrl-C, so there it is ours to end it.
        interrupts = interrupts_left_to_child() if self.is_trusted else nullcontext()
        with tempfile.TemporaryFile() as events, interrupts:
            config["events"] = events.fileno()
            python = [file.settings.interpreter, LAUNCH, json.dumps(config)]
            try:
                done = subprocess.run(
                    [*confined, *self.wrapper, *python],
                    cwd=space.root,
                    env=self.variables(file, space),
                    pass_fds=[events.fileno()],
                    # Or a stranger's code could type into the user's terminal.
                    start_new_session=not self.is_trusted,
                )
            except OSError as error:
                raise SetupError(f"Cannot start {error.filename}: {error.strerror}.") from None
            events.seek(0)
            with suppress(ValueError, IndexError):
                last: Fields = storable(json.loads(events.read().splitlines()[-1]))
                if last["event"] not in ("progress", "loaded" if steps else ""):
                    return last
        return {"event": "exit", "status": done.returncode}

    def variables(self, file: LoadedFile, space: Workspace) -> dict[str, str]:
        """The user's own win over the tree's, and yield to the mode's."""
        users = {
            name: value
            for name, value in os.environ.items()
            if (self.is_trusted or name.startswith(FOR_STRANGERS)) and not NEVER.fullmatch(name)
        }
        settings, own = file.settings, space.variables()
        tuned = {name: value for name, value in users.items() if name.endswith("_NUM_THREADS")}
        return (
            settings.variables
            | users
            | own
            | tuned
            | settings.overrides
            | self.placement.variables()
        )


@contextmanager
def interrupts_left_to_child() -> Iterator[None]:
    """In gdb and pdb, Ctrl-C stops the test and must not end the session."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def copy_dumps(source: Path, target: Path) -> None:
    """They replace an earlier session's. A test could have left a link among them."""
    for old in target.iterdir():
        if DUMPED.fullmatch(old.name):
            old.unlink()
    for file in () if source.is_symlink() else source.glob("*"):
        if DUMPED.fullmatch(file.name) and file.is_file() and not file.is_symlink():
            shutil.copyfile(file, target / file.name)
