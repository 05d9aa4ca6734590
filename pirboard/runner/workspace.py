"""A job's own HOME and working folder, and the environment that its tests see."""

import os
import shutil
import signal
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path, PurePosixPath

# All that a test inherits from the worker. None of it is secret, and none of it selects a mode.
INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH"),
)

Stamp = tuple[int, int] | None  # a file's time and size; None for a folder


class Workspace:
    def __init__(self, base: Path, tree: Path | None, file: str) -> None:
        self._tree, self._file = tree, file
        self.home, self.temp, self.root = base / "home", base / "tmp", base / "tree"
        self.cwd = (self.root / file).parent if file else self.root
        self._clean: dict[str, Stamp] = {}

    def reset(self) -> None:
        """Make it as new."""
        self.end_processes()
        for folder in (self.home, self.temp, self.root):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
        if self._tree:
            _mirror(self._tree, self.root, PurePosixPath(self._file).parent.parts)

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

    def remember(self) -> None:
        """Take the present files as the clean state."""
        self._clean = self._files()

    def sweep(self) -> bool:
        """Remove what a case added. Return False if it also changed or removed something."""
        files = self._files()
        for path in map(Path, sorted(files.keys() - self._clean.keys())):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            else:
                with suppress(OSError):  # it went with its folder
                    path.unlink()
        return self._clean.items() <= files.items()

    def end_processes(self) -> None:
        """Kill those that left the case's process group. The job's HOME gives them away."""
        mark = os.fsencode(f"HOME={self.home}")
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (process / "environ").read_bytes().split(b"\0"):
                    os.kill(int(process.name), signal.SIGKILL)

    def _files(self) -> dict[str, Stamp]:
        return dict(chain.from_iterable(map(_walk, (self.home, self.temp, self.root))))


@contextmanager
def workspace(tree: Path | None = None, file: str = "") -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="pirboard-", ignore_cleanup_errors=True) as base:
        space = Workspace(Path(base).resolve(), tree, file)
        try:
            yield space
        finally:
            space.end_processes()


def _walk(folder: Path | str) -> Iterator[tuple[str, Stamp]]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield str(folder), None
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path)
            else:
                status = entry.stat(follow_symlinks=False)
                yield entry.path, (status.st_mtime_ns, status.st_size)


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
