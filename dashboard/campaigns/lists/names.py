"""Finds the file, directory or glob that a typed word means."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from rapidfuzz import fuzz, process

from dashboard.campaigns import wordings
from dashboard.catalog.names import MAX_LENGTH, matching
from runner import SetupError
from runner.upstream.registry import is_test_file

MAX_GLOBS = 100
NEAR_ENOUGH = 75  # of 100

LIKE_A_NAME = re.compile(r"(?:^|[/.])test[_/]|\.py\b|_op$", re.I)
COLUMN_TITLE = re.compile(
    r"(?:unit[_ ]?)?tests?(?:[_ ]?(?:name|file|path|case|list|id)s?)?|(?:file[_ ]?)?(?:name|path)s?"
    r"|files?|python api.*|任务(?: issue)?"
    r"|单测(?:名称?|文件)?|测试(?:文件|名称)?|文件(?:名|路径)?|路径",
    re.I,
)
DOTTED = re.compile(r"(.*?)(?:\.py)?\.(Test\w*)(?:\.(\w+))?")
ABOVE_TESTS = re.compile(r"/(?=test(?:/|$))")


class ListedName(NamedTuple):
    path: str  # a file, a directory or a glob
    class_name: str = ""
    case: str = ""

    def __str__(self) -> str:
        return "::".join(filter(None, self))


class PathIndex:
    """A commit's test files and their directories, by each way that people write them."""

    def __init__(self, paths: Collection[str]) -> None:
        self.paths = paths
        self.by_ending: dict[str, list[str]] = {}
        self.directories: dict[str, str] = {}
        self.globs: dict[str, str] = {}
        self.count = cache(lambda pattern: len(matching(pattern, paths)))
        tests = sorted(filter(is_test_file, paths))
        for path in tests:
            parts = path.removesuffix(".py").lower().split("/")
            for start in range(len(parts)):
                self.by_ending.setdefault("/".join(parts[start:]), []).append(path)
        for directory in sorted({path.rpartition("/")[0] for path in tests}):
            while directory:
                self.directories[directory.lower()] = directory
                self.directories.setdefault(directory.lower().removeprefix("test/"), directory)
                directory = directory.rpartition("/")[0]
        self.stems = [ending for ending in self.by_ending if "/" not in ending]

    def is_name(self, word: str) -> bool:
        """Whether a word is meant as a name, even among other words and even if it is wrong."""
        key = word.lower()
        if key in self.by_ending:
            return True
        if COLUMN_TITLE.fullmatch(word):
            return False
        is_stem = "_" in key and f"test_{key}" in self.by_ending and key not in self.directories
        is_path = "/" in key and key.removeprefix("./").partition("/")[0] in self.directories
        return is_stem or is_path or bool(LIKE_A_NAME.search(word))

    def directory(self, word: str) -> str:
        return next(filter(None, map(self.directories.get, endings(word))), "")

    def files(self, word: str) -> list[str]:
        typed = split_name(word).path
        if typed in self.paths and "test" in typed.lower():
            return [typed]
        stem = typed.lower().removesuffix(".py")
        keys = [*endings(stem), f"test_{stem}", stem.replace(".", "/")]
        found = next(filter(None, map(self.by_ending.get, keys)), [])
        if len(found) > 1 and "/" in typed:  # legacy_test/x is not deprecated/legacy_test/x
            return [path for path in found if path.lower()[len("test/") : -3] in keys] or found
        return found

    def glob(self, word: str) -> str:
        if "*" not in word or len(word) > MAX_LENGTH:
            return ""
        if word not in self.globs:
            if len(self.globs) == MAX_GLOBS:
                raise SetupError(wordings.TOO_MANY_GLOBS(n=MAX_GLOBS))
            typed = word.removeprefix("./")
            tried = (typed, f"test/{typed}", f"test/**/{typed}", f"test/**/{typed}.py")
            self.globs[word] = next((glob for glob in tried if self.count(glob)), "")
        return self.globs[word]

    def nearest(self, word: str) -> list[str]:
        """The files whose stem is most like a word's: a typo's, a moved file's or an API's."""
        name = posixpath.basename(split_name(word).path.lower()).removesuffix(".py")
        stem = "test_" + name.rpartition(".")[2].removeprefix("test_")[:200]
        if found := self.by_ending.get(stem) or self.by_ending.get(f"{stem}_op"):
            return found
        best = process.extractOne(stem, self.stems, scorer=fuzz.ratio, score_cutoff=NEAR_ENOUGH)
        # All stems start alike, which must not make two short ones look near.
        is_near = best and fuzz.ratio(stem[len("test_") :], best[0][len("test_") :]) >= NEAR_ENOUGH
        return self.by_ending[best[0]] if best and is_near else []


def endings(word: str) -> list[str]:
    """The word as a path, and what remains of it without the folders above a checkout's `test`."""
    path = word[:MAX_LENGTH].lower()
    if "/" not in path:
        return [path]
    path = posixpath.normpath(path)
    return [path, *(path[match.end() :] for match in ABOVE_TESTS.finditer(path))]


def inside(paths: Iterable[str], directories: Iterable[str]) -> list[str]:
    starts = tuple(f"{directory}/" for directory in directories)
    return [path for path in paths if path.startswith(starts)]


def split_name(word: str) -> ListedName:
    """Splits a test's id as pytest writes it, or as unittest does."""
    dotted = ".Test" in word and "::" not in word and DOTTED.fullmatch(word[:MAX_LENGTH])
    path, class_name, case, *_ = dotted.groups() if dotted else [*word.split("::"), "", ""]
    return ListedName(path, class_name, case or "")
