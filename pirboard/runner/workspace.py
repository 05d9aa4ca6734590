"""A job's own HOME and working folder, and the environment that its tests see."""

import os
import shutil
import site
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from pirboard.runner import janitor
from pirboard.runner.records import SetupError

MIN_FREE = 32 * 2**20
DISK_FULL = ("No space left on device", "Disk quota exceeded")

# All that a test inherits from the worker. None of it is secret, and none of it selects a mode.
INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH"),
)

Stamp = tuple[int, int] | None  # a file's time and size; None for a folder


class Workspace:
    def __init__(self, base: Path, tree: Path | None, file: str) -> None:
        self.tree, self._file = tree, file
        self.home, self.temp, self.root = base / "home", base / "tmp", base / "tree"
        self.system_temp = base / "system-tmp"  # the sandbox's /tmp
        self._folders = [self.home, self.temp, self.root, self.system_temp]
        self.cwd = (self.root / file).parent if file else self.root
        self._clean: dict[str, Stamp] = {}

    def reset(self) -> None:
        """Make it as new."""
        janitor.end_processes(str(self.home))
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
        if self.tree:
            _mirror(self.tree, self.root, PurePosixPath(self._file).parent.parts)

    def variables(self) -> dict[str, str]:
        return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUSERBASE": site.getuserbase(),  # for a Paddle installed with --user
            # Jobs run side by side, and a thread pool would not survive the fork.
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }

    def check_disk(self, output: str) -> None:
        """Call it on a failure, which a full disk must not get blamed on the test."""
        if any(words in output for words in DISK_FULL) or is_full(self.home.parent):
            raise SetupError("The worker's disk is full.")

    def remember(self) -> None:
        """Take the present files as the clean state."""
        self._clean = {path: stamp for path, stamp, _ in self._files()}

    def sweep(self) -> bool:
        """Remove what a case added. Return False if it also changed or removed something."""
        kept = {}
        for path, stamp, folder in self._files():
            name = os.path.basename(path)
            if path in self._clean:
                kept[path] = stamp
            elif stamp is None:
                shutil.rmtree(name, dir_fd=folder, ignore_errors=True)
            else:
                with suppress(OSError):
                    os.unlink(name, dir_fd=folder)
        return kept == self._clean and all(folder.exists() for folder in self._folders)

    def _files(self) -> Iterator[tuple[str, Stamp, int]]:
        """With its folder's descriptor, so that no link that a test makes can lead outside."""
        for top in self._folders:
            with suppress(OSError):
                for parent, folders, files, descriptor in os.fwalk(top):
                    for name in folders + files:
                        with suppress(OSError):
                            status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                            yield f"{parent}/{name}", _stamp(status), descriptor


def _stamp(status: os.stat_result) -> Stamp:
    return None if stat.S_ISDIR(status.st_mode) else (status.st_mtime_ns, status.st_size)


def is_full(folder: Path | str, needed: int = MIN_FREE) -> bool:
    return shutil.disk_usage(folder).free < needed


@contextmanager
def workspace(tree: Path | None = None, file: str = "") -> Iterator[Workspace]:
    base = Path(tempfile.mkdtemp(prefix="pirboard-")).resolve()
    space = Workspace(base, tree, file)
    command = [sys.executable, "-I", "-S", janitor.__file__, str(base), str(space.home)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield space


def _mirror(source: Path, target: Path, path: tuple[str, ...]) -> None:
    """Copy the test's own folder, which it may write to, and link all the rest."""
    if not path:
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        return
    for entry in source.iterdir():
        twin = target / entry.name
        if entry.name == path[0]:
            twin.mkdir(exist_ok=True)
            _mirror(entry, twin, path[1:])
        else:
            twin.symlink_to(entry)
