"""The folders of tests that a repository has, for a site on which nothing is registered yet."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from dashboard.catalog.git import Git
from runner.upstream.registry import is_test_file

ROOT = "test"
FEW_FILES = 200  # a first run of more than this would take hours on a laptop
USUAL_START = "test/dygraph_to_static"  # it needs no GPU, and has tests of every mode


class Folder(NamedTuple):
    pattern: str
    files: int
    is_suggested: bool


@lru_cache(maxsize=1)
def folders_at(git: Git, sha: str) -> list[Folder]:
    """The suggested ones come first, and then the largest."""
    sizes = Counter(patterns(git.python_files(sha)))
    is_small = sizes.total() <= FEW_FILES
    found = [Folder(name, n, is_small or name == USUAL_START) for name, n in sizes.items()]
    return sorted(found, key=lambda each: (not each.is_suggested, -each.files, each.pattern))


def patterns(paths: Iterable[str]) -> Iterable[str]:
    """For each test file, what would register it with the rest of its folder."""
    for path in filter(is_test_file, paths):
        match path.split("/"):
            case [top, _] if top == ROOT:
                yield f"{ROOT}/test_*.py"
            case [top, folder, *_] if top == ROOT:
                yield f"{ROOT}/{folder}"
