"""A job's own HOME and working folder, and the environment that its tests see."""

import os
import shutil
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

# All that a test inherits from the worker. None of it is secret, and none of it selects a mode.
INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH"),
)


class Workspace:
    def __init__(self, base: Path, tree: Path | None, file: str) -> None:
        self.home, self.temp, self.root = base / "home", base / "tmp", base / "tree"
        self.cwd = (self.root / file).parent if file else self.root
        for folder in (self.home, self.temp, self.root):
            folder.mkdir()
        if tree:
            _mirror(tree, self.root, PurePosixPath(file).parent.parts)
        self.remember()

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
        self._clean = {folder: _listing(folder) for folder in (self.home, self.temp, self.cwd)}

    def sweep(self) -> None:
        """Remove what a case left, so that the next one does not find it."""
        for folder, names in self._clean.items():
            for path in (folder / name for name in _listing(folder) - names):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink(missing_ok=True)


@contextmanager
def workspace(tree: Path | None = None, file: str = "") -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="pirboard-", ignore_cleanup_errors=True) as base:
        yield Workspace(Path(base).resolve(), tree, file)


def _listing(folder: Path) -> set[str]:
    folder.mkdir(parents=True, exist_ok=True)
    return set(os.listdir(folder))


def _mirror(source: Path, target: Path, path: tuple[str, ...]) -> None:
    """Copy the files of the test's own folder, which it may write to, and link all the rest."""
    for entry in source.iterdir():
        twin = target / entry.name
        if path and entry.name == path[0]:
            twin.mkdir()
            _mirror(entry, twin, path[1:])
        elif not path and entry.is_file() and not entry.is_symlink():
            shutil.copy(entry, twin)
        else:
            twin.symlink_to(entry)
