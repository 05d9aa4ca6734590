"""Finds the files that moved between two commits."""

import posixpath
from collections.abc import Collection

from dashboard.catalog.git import Git, GitError
from dashboard.grouping import grouped


def moves(git: Git, old: str, new: str, paths: Collection[str]) -> dict[str, str]:
    """The path at commit `new` of each of `paths` that has moved since commit `old`."""
    try:
        before, after = git.python_files(old), git.python_files(new)
    except GitError:  # one of them has been pruned
        return {}
    gone = sorted(before.keys() - after.keys())
    if set(gone).isdisjoint(paths):
        return {}
    added = sorted(after.keys() - before.keys())
    found = _by_name(gone, added) | _by_contents(git, old, new, [*gone, *added])
    taken = {target: path for path, target in found.items()}  # a match by contents wins
    return {path: target for target, path in taken.items() if path in paths}


def _by_name(gone: list[str], added: list[str]) -> dict[str, str]:
    """Pair files by name, since between distant commits one may be rewritten as it moves."""
    olds, news = (grouped(paths, posixpath.basename) for paths in (gone, added))
    return {olds[n][0]: news[n][0] for n in olds if len(olds[n]) == 1 == len(news.get(n, ()))}


def _by_contents(git: Git, old: str, new: str, paths: list[str]) -> dict[str, str]:
    folders = sorted({path.partition("/")[0] for path in paths})
    options = ["-r", "-z", "--name-status", "--diff-filter=R", "-l3000"]
    try:
        output = git.call("diff-tree", *options, "-M", old, new, "--", *folders)
    except GitError:  # a partial clone cannot compare blobs that it lacks
        output = git.call("diff-tree", *options, "-M100%", old, new, "--", *folders)
    fields = output.split("\0")
    pairs = zip(fields[1::3], fields[2::3], strict=True)
    return {source: target for source, target in pairs if target.endswith(".py")}
