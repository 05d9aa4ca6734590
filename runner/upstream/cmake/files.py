"""The files that CMake can see, and the paths by which its lists know them."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import filter as filter_names
from fnmatch import fnmatchcase

SOURCE = "/Paddle"
BUILD = "/Paddle/build"  # holds a copy of the tests, so both folders stand for the tree
LIST = "CMakeLists.txt"


def in_tree(path: str, folder: str = "") -> str | None:
    """A list's path as one from the tree's root, or None if it leads outside."""
    path = posixpath.normpath(posixpath.join(SOURCE, folder, path)) + "/"
    roots = (f"{root}/" for root in (BUILD, SOURCE))
    return next((path[len(root) : -1] for root in roots if path.startswith(root)), None)


class Files:
    """Paths are from the tree's root. `read` gives a file's text, or None if it cannot."""

    def __init__(self, read: Callable[[str], str | None]) -> None:
        self.read = read
        self.paths: set[str] = set()
        self.names: dict[str, set[str]] = defaultdict(set)  # of the files in each folder

    def put(self, path: str, exists: bool = True) -> None:
        folder, _, name = path.rpartition("/")
        for known, key in ((self.paths, path), (self.names[folder], name)):
            (known.add if exists else known.discard)(key)

    def folders_in(self, top: str) -> Iterator[str]:
        """The folder itself and those below it, if they hold files."""
        inside = f"{top}/".lstrip("/")
        return (f for f, names in self.names.items() if names and f"{f}/".startswith(inside))

    def glob(self, pattern: str, recurse: bool) -> list[str]:
        where, _, name = pattern.rpartition("/")
        folders = [where]
        if recurse or has_wildcard(where):
            folders = [f for f in self.folders_in(fixed_part(where)) if _fits(f, where, recurse)]
        names = ((folder, sorted(self.names.get(folder, ()))) for folder in sorted(folders))
        return [f"{folder}/{one}" for folder, own in names for one in filter_names(own, name)]


def has_wildcard(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def fixed_part(pattern: str) -> str:
    while has_wildcard(pattern):
        pattern = posixpath.dirname(pattern)
    return pattern


def _fits(folder: str, pattern: str, recurse: bool) -> bool:
    parts, wanted = folder.split("/"), pattern.split("/")
    is_deep_enough = len(parts) >= len(wanted) if recurse else len(parts) == len(wanted)
    return is_deep_enough and all(map(fnmatchcase, parts, wanted))
