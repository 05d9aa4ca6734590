"""The folders that an interpreter's tests may write to, and the variables that they see."""

import os
import site
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runner.folders import Folder, FolderListing
from runner.scratch import SHARED_MEMORY, is_full, scratch_folders

MIN_FREE = 32 * 2**20
MIN_FREE_SHARED_MEMORY = 2**20  # a container has only 64 MB of it by default

# All that a test inherits from the worker. None of it is secret, and none of it selects a mode.
INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH"),
)


class Workspace:
    def __init__(self, base: Path, in_memory: Path, tree: Path | None) -> None:
        self.base, self.in_memory, self.tree = base, in_memory, tree
        self.home, self.temp = base / "home", base / "tmp"
        self.root = base / "tree"  # which holds a TreeCopy while a file is loaded
        # The sandbox's /tmp and /dev/shm.
        self.system_temp, self.shared_memory = base / "system-tmp", in_memory / "shm"
        paths = [self.home, self.temp, self.system_temp, self.shared_memory]
        for path in (*paths, self.root):
            path.mkdir()
        self._folders = [Folder(path) for path in paths]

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

    def listings(self) -> list[FolderListing]:
        """Of each folder but `root`. The last is the shared memory's."""
        return [folder.listing() for folder in self._folders]

    def restore(self, clean: list[FolderListing]) -> bool:
        pairs = zip(self._folders, clean, strict=True)
        return all(folder.restore(listing) for folder, listing in pairs)

    def is_full(self) -> bool:
        return is_full(self.base, MIN_FREE) or is_full(self.in_memory, MIN_FREE_SHARED_MEMORY)


@contextmanager
def workspace(tree: Path | None = None) -> Iterator[Workspace]:
    in_memory = SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else None
    with scratch_folders(None, in_memory) as folders:
        yield Workspace(folders[0], folders[1], tree)
