"""Temporary folders that are removed even if the worker is killed."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from runner import janitor

PREFIX = "pirboard-job-"
SHARED_MEMORY = Path("/dev/shm")


@contextmanager
def scratch_folders(*parents: Path | None) -> Iterator[list[Path]]:
    """A new folder in each parent, where None is the usual temporary folder.

    When they are removed, so is each process whose HOME is `home` in the first of them.
    """
    folders = [Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent)).resolve() for parent in parents]
    command = [sys.executable, "-I", "-S", janitor.__file__, folders[0] / "home", *folders]
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, start_new_session=True):
        yield folders


def remove_leftovers() -> None:
    """Remove the folders of jobs whose janitor died with them, as in a power cut."""
    for parent in (Path(tempfile.gettempdir()), SHARED_MEMORY):
        for folder in parent.glob(f"{PREFIX}*"):
            with suppress(OSError), ExitStack() as stack:
                descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                status = os.fstat(descriptor)
                if status.st_uid == os.getuid() and status.st_mtime < time.time() - 60:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    janitor.remove(str(folder))


def is_full(folder: Path | str, needed: int) -> bool:
    """A quota does not show in the free space, so a block is written too."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(4096))
    except OSError:
        return True
    return shutil.disk_usage(folder).free < needed
