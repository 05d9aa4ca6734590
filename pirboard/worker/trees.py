"""Each commit's tests, unpacked once for all the jobs on a host."""

import hashlib
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from pirboard.runner import SetupError

KEEP_TREES = 8
KEEP_SECONDS = 24 * 3600  # since a job last started in it, so that none is pulled from under one


class TreeCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, name: str, download: Callable[[BinaryIO], None]) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        tree = self.folder / hashlib.sha256(name.encode()).hexdigest()[:16]
        with FileLock(self.folder / "lock"):
            if not tree.exists():
                self.prune()
                self.unpack(download, tree)
            tree.touch()
        return tree

    def unpack(self, download: Callable[[BinaryIO], None], tree: Path) -> None:
        """A tree appears whole or not at all."""
        partial = self.folder / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        with tempfile.TemporaryFile(dir=self.folder) as archive:
            download(archive)
            archive.seek(0)
            tar = subprocess.run(
                ["tar", "-xof", "-"], cwd=partial, stdin=archive, capture_output=True
            )
        if tar.returncode:
            problem = tar.stderr.decode(errors="replace").partition("\n")[0]
            raise SetupError(f"Cannot unpack the tests: {problem}")
        partial.rename(tree)

    def prune(self) -> None:
        used = sorted((path.stat().st_mtime, path) for path in self.folder.glob("*/"))
        for moment, tree in used[:-KEEP_TREES]:
            if moment < time.time() - KEEP_SECONDS:
                doomed = tree.rename(tree.with_suffix(".old"))
                shutil.rmtree(doomed, ignore_errors=True)
