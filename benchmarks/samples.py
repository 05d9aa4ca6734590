"""Samples of Paddle's own test files, and a process for each, as upstream's ctest starts them."""

import glob
import os
import random
import subprocess
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from dashboard.grouping import grouped
from runner import EXPORTED
from runner.upstream.builds import CPU
from runner.upstream.launch import launch

REV = "f7cb3e3b488ee406e08efe060d250b6f995763e9"
DY2ST = """
backward_without_params break_continue convert_call_generator cpu_cuda_to_tensor
decorator_transform deepcopy dict drop_path duplicate_output fetch_feed full_name_usage grad
gradient_aggregation ifelse inplace_assign isinstance len list multi_forward no_gradient
partial_program place print reinforcement_learning rollback save_load slice tensor_hook
tensor_memcpy_on_gpu to_tensor
"""
QUICK_SECONDS = 8
OFFLINE = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--die-with-parent"]


@dataclass
class Upstream:
    """The tests with nothing measured, and no isolation within a file."""

    repo: str
    python: str
    tree: Path
    seconds: dict[str, float] = field(default_factory=dict)  # of each file that passed

    def __post_init__(self) -> None:
        archive = subprocess.check_output(["git", "-C", self.repo, "archive", REV, *EXPORTED])
        subprocess.run(["tar", "-x", "-C", self.tree], input=archive, check=True)

    def dy2st(self) -> list[str]:
        files = (f"test/dygraph_to_static/test_{name}.py" for name in DY2ST.split())
        return [file for file in files if self.passes(file, limit=300)]

    def at_random(self, seed: int, count: int = 40) -> list[str]:
        return sorted(islice(self._quick(self._shuffled(seed)), count))

    def from_folders(self, seed: int, folders: int = 12, each: int = 3) -> list[str]:
        by_folder = list(grouped(self._shuffled(seed), os.path.dirname).values())
        random.Random(seed).shuffle(by_folder)
        drawn = (list(islice(self._quick(own[: each + 2]), each)) for own in by_folder)
        return sorted(file for own in islice(filter(None, drawn), folders) for file in own)

    def side_by_side(self, files: list[str], jobs: int) -> None:
        """The longest first, as ctest does once it knows them."""
        with ThreadPoolExecutor(jobs) as pool:
            ordered = sorted(files, key=self.seconds.__getitem__, reverse=True)
            list(pool.map(lambda file: self.passes(file, limit=300), ordered))

    def passes(self, file: str, limit: float = QUICK_SECONDS) -> bool:
        found = launch(self.tree, file, CPU)
        entry, script = found.entries[0], str(self.tree / file)
        if found.status != "registered" or entry.kind == "other" or found.cards != "one":
            return False
        as_module = [str(self.tree / "tools/test_runner.py"), Path(file).stem]
        paths = [self.tree / each for each in (*entry.python_path, "test", "test/legacy_test")]
        variables = found.variables_of(entry) | {"HOME": str(self.tree), "PATH": os.defpath}
        variables |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # as in pirboard
        variables["PYTHONPATH"] = os.pathsep.join(map(str, paths))
        command = [self.python, *([script] if entry.kind == "script" else as_module)]
        start = time.monotonic()
        done = subprocess.run(
            ["timeout", "-sKILL", str(limit), *OFFLINE, *command],
            cwd=self.tree / entry.folder,
            env=variables,
            capture_output=True,
        )
        self.seconds[file] = time.monotonic() - start
        return done.returncode == 0

    def _shuffled(self, seed: int) -> list[str]:
        files = sorted(glob.glob("test/**/test_*.py", root_dir=self.tree, recursive=True))
        random.Random(seed).shuffle(files)
        return files

    def _quick(self, files: Iterable[str]) -> Iterator[str]:
        return filter(self.passes, files)
