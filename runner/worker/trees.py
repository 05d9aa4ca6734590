"""Each commit's tests, or each wheel, unpacked once for all the jobs on a host."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from runner import SetupError

KEEP_TREES = 8


@contextmanager
def locked(folder: Path, how: int) -> Iterator[None]:
    """A lock on the folder itself needs no file, so it works on a full disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


class TreeCache:
    keep = KEEP_TREES

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot keep tests in {folder}: {error.strerror}.") from None

    def use(self, name: str, download: Callable[[BinaryIO], None]) -> AbstractContextManager[Path]:
        return self.filled(name, lambda folder: self._unpack(download, folder))

    @contextmanager
    def filled(self, name: str, fill: Callable[[Path], None]) -> Iterator[Path]:
        """A tree appears whole or not at all."""
        tree = self.path_of(name)
        with ExitStack() as in_use:
            with locked(self.folder, fcntl.LOCK_EX):
                if not tree.exists():
                    self._prune(self.keep - 1)
                    (partial := self.folder / "partial").mkdir()
                    fill(partial)
                    partial.rename(tree)
                tree.touch()
                in_use.enter_context(locked(tree, fcntl.LOCK_SH))
            yield tree

    def path_of(self, name: str) -> Path:
        return self.folder / hashlib.sha256(name.encode()).hexdigest()[:16]

    def prune(self, keep: int) -> None:
        with suppress(BlockingIOError), locked(self.folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            self._prune(keep)

    def _prune(self, keep: int) -> None:
        """All but the last used, and those that a job is using."""
        partial = self.folder / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        trees = sorted(self.folder.iterdir(), key=lambda tree: -tree.stat().st_mtime_ns)
        for tree in trees[keep:]:
            with suppress(OSError), locked(tree, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(tree.rename(partial))

    def _unpack(self, download: Callable[[BinaryIO], None], folder: Path) -> None:
        with tempfile.TemporaryFile(dir=self.folder) as archive:
            download(archive)
            archive.seek(0)
            self.extract(archive, folder)

    def extract(self, archive: BinaryIO, folder: Path) -> None:
        tar = subprocess.run(["tar", "-xof", "-"], cwd=folder, stdin=archive, capture_output=True)
        if tar.returncode:
            problem = tar.stderr.decode(errors="replace").partition("\n")[0]
            raise SetupError(f"Cannot unpack the tests: {problem}")
        drop_links_out_of(folder)


def drop_links_out_of(tree: Path) -> None:
    """The worker itself reads some of a commit's files, outside any sandbox."""
    links = [Path(top, name) for top, *kinds in os.walk(tree) for names in kinds for name in names]
    for link in filter(Path.is_symlink, links):
        target = os.readlink(link)
        if os.path.isabs(target) or not Path(os.path.realpath(link)).is_relative_to(tree.resolve()):
            link.unlink()
