"""Runs many tests' trees as the files of one commit, so that Paddle is not imported for each."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

from runner import execute
from runner.pool import ProcessPool


class SwappingPool(ProcessPool):
    """An interpreter is bound to its tree's folder, so that stays, and its contents change."""

    def __init__(self):
        super().__init__()
        self.tree = Path(tempfile.mkdtemp(prefix="pirboard-tests-"))
        atexit.register(shutil.rmtree, self.tree)
        atexit.register(self.close)

    def swap_in(self, tree):
        self._copies.close()
        for entry in self.tree.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        no_git = shutil.ignore_patterns(".git")
        shutil.copytree(tree, self.tree, symlinks=True, ignore=no_git, dirs_exist_ok=True)


shared_pool = functools.cache(SwappingPool)


def events_of(job, tree, paddle):
    pool = shared_pool()
    pool.swap_in(tree)
    return list(execute(job, pool.tree, paddle, pool=pool))
