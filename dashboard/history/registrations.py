"""How CMake registers every test file of one commit. It is read from git, and not stored."""

from collections.abc import Iterator
from contextlib import closing

from dashboard.catalog.git import Git, GitError
from dashboard.history import objects
from dashboard.history.source.launches import Launches
from dashboard.history.source.tree import Tree
from runner.upstream.builds import BUILDS
from runner.upstream.registry import FileRegistration


def launches_at(git: Git, sha: str) -> Iterator[tuple[str, str, FileRegistration]]:
    """Each file with each build's name. Nothing, if a partial clone lacks the commit's tree."""
    try:
        entries = objects.entries_at(git, sha)
    except GitError:
        if not git.is_partial():
            raise
        return
    with closing(objects.GitBlobs(git)) as blobs:
        launches = Launches(Tree(blobs, {}))
        launches.put(entries)
        for file in sorted(launches.registry.test_files):
            for name, build in BUILDS.items():
                yield file, name, launches.registry.registration(file, build)
