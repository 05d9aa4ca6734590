"""An interpreter's own HOME and working folder, and the environment that its tests see."""

import fcntl
import os
import shutil
import site
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from runner import janitor, wordings
from runner.records import SetupError

PREFIX = "pirboard-job-"
MIN_FREE = 32 * 2**20
DISK_FULL = ("No space left on device", "Disk quota exceeded")

# All that a test inherits from the worker. None of it is secret, and none of it selects a mode.
INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH"),
)

Stamp = tuple[int, ...]  # the mode and, of a file, its time and size
Listing = dict[str, Stamp]
Found = tuple[str, os.DirEntry[str], int]  # with its path, and its folder's descriptor


class Workspace:
    def __init__(self, base: Path, tree: Path | None, folder: PurePosixPath) -> None:
        self.tree = tree
        self.home, self.temp, self.root = base / "home", base / "tmp", base / "tree"
        self.system_temp = base / "system-tmp"  # the sandbox's /tmp
        self._folders = [self.home, self.temp, self.root, self.system_temp]
        self.cwd = self.root / folder

    def fill(self) -> None:
        for folder in self._folders:
            folder.mkdir()
        if self.tree:
            _mirror(self.tree, self.root, self.cwd.relative_to(self.root).parts)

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
            raise SetupError(wordings.DISK_FULL())

    def listing(self) -> Listing:
        found = {path: _stamp(path) for path, _, _ in self._files()}
        return {str(folder): _stamp(str(folder)) for folder in self._folders} | found

    def sweep(self, clean: Listing) -> bool:
        """Whether all is as it was, once what was added has been removed."""
        return self.remove_added(clean) and is_intact(clean)

    def remove_added(self, clean: Listing) -> bool:
        for path, entry, folder in self._files():
            if path not in clean:
                remove = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
                try:
                    remove(entry.name, dir_fd=folder)
                except OSError:
                    return False
        return True

    def _files(self) -> Iterator[Found]:
        for top in self._folders:
            yield from _walk(str(top), str(top), None)


def is_intact(clean: Listing) -> bool:
    return all(_stamp(path) == stamp for path, stamp in clean.items())


def _walk(path: str, name: str, parent: int | None) -> Iterator[Found]:
    """With each folder's descriptor, so that no link that a test makes can lead outside."""
    with suppress(OSError), ExitStack() as stack:
        folder = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=parent)
        stack.callback(os.close, folder)
        for entry in list(os.scandir(folder)):
            yield f"{path}/{entry.name}", entry, folder
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(f"{path}/{entry.name}", entry.name, folder)


def _stamp(path: str) -> Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return ()
    contents = () if stat.S_ISDIR(status.st_mode) else (status.st_mtime_ns, status.st_size)
    return status.st_mode, *contents


def is_full(folder: Path | str, needed: int = MIN_FREE) -> bool:
    return shutil.disk_usage(folder).free < needed


def remove_leftovers() -> None:
    """The folders of jobs whose janitor died with them, as in a power cut."""
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError), ExitStack() as stack:
            descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            status = os.fstat(descriptor)
            if status.st_uid == os.getuid() and status.st_mtime < time.time() - 60:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                janitor.remove(str(folder))


@contextmanager
def workspace(tree: Path | None = None, folder: str = "") -> Iterator[Workspace]:
    base = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
    space = Workspace(base, tree, PurePosixPath(folder))
    command = [sys.executable, "-I", "-S", janitor.__file__, str(base), str(space.home)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        space.fill()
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
