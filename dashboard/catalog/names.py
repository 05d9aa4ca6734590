"""Tests and paths as people type them."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches

from django.db.models import F, Q
from django.utils.translation import gettext_lazy
from wcmatch import glob

from dashboard.catalog import wordings
from dashboard.catalog.lookups import HasWord
from dashboard.catalog.models import TestFile
from runner import Selector, SetupError
from runner.messages import sentences
from runner.upstream.registry import is_test_file

MAX_LENGTH = 2000
# pytest's parameters, and the mode that the Dy2St harness adds to a method's name.
SUFFIXES = re.compile(r"\[.*|__(?:ast|sot|legacy_ast|fallback)\w*", re.S)
FAMILIES = {
    "dy2st": gettext_lazy("Dy2St"),
    "op_test": "OpTest",
    "pir_api": "test_with_pir_api",
    "translator": gettext_lazy("translator"),
    "plain": gettext_lazy("plain unittest"),
}


@dataclass(frozen=True)
class TestName:
    """A directory, glob or file, with a class and a method if it is a file."""

    path: str
    selector: Selector | None = None

    @classmethod
    def parse(cls, typed: str) -> "TestName":
        if len(typed) > MAX_LENGTH:
            raise SetupError(wordings.NAME_TOO_LONG(limit=MAX_LENGTH))
        path, *inside = typed.strip().removesuffix("::").split("::", 2)
        if not all(inside) or "\0" in typed:
            raise SetupError(wordings.MALFORMED_NAME(name=typed))
        if not inside:
            return cls(clean_path(path))
        case = inside[1] if len(inside) == 2 else None
        return cls(clean_path(path), Selector(class_name=inside[0], case=case))

    def files(self, paths: Collection[str]) -> list[str]:
        if self.selector and self.path not in paths:
            raise SetupError(sentences(wordings.NO_FILE(path=self.path), hint(self.path, paths)))
        if found := matching(self.path, paths):
            return found
        raise SetupError(sentences(wordings.NO_TEST_FILE(path=self.path), hint(self.path, paths)))


def selector_name(selector: Selector) -> str:
    return f"{selector.class_name}::{selector.case}" if selector.case else selector.class_name


def clean_path(typed: str) -> str:
    """Normalise a path that is relative to the repository's root. The root itself is '.'."""
    path = posixpath.normpath(typed.strip().replace("\\", "/"))
    if not typed.strip() or path.startswith(("/", "../")) or path == ".." or "\0" in path:
        raise SetupError(wordings.NOT_RELATIVE(path=typed))
    return path


def matching(pattern: str, paths: Collection[str]) -> list[str]:
    """A file by its exact name, or else the test_*.py files in a directory or glob."""
    if pattern in paths:
        return [pattern]
    if pattern == ".":
        return sorted(filter(is_test_file, paths))
    # A glob is slow to try, so paths that lack its longest plain part are ruled out first.
    plain = max(re.split(r"[*?/]", re.split(r"[\[\\]", pattern)[0]), key=len)
    tests = [path for path in paths if plain in path and is_test_file(path)]
    inside = [path for path in tests if path.startswith(f"{pattern}/")]
    return sorted(inside or glob.globfilter(tests, [pattern, f"{pattern}/**"], flags=glob.GLOBSTAR))


def named_with(word: str, path: str = "file__path") -> Q:
    """Tests whose file, class or method has this word."""
    part = word.replace("\\", "/").removeprefix("./")
    in_path = Q(HasWord(F(path), part))
    if path == "file__path":  # each file's path is then searched once, not for each of its tests
        in_path = Q(file__in=TestFile.objects.filter(HasWord(F("path"), part)))
    return in_path | Q(HasWord(F("class_name"), word)) | Q(HasWord(F("case"), word))


def hint(typed: str, paths: Collection[str]) -> str:
    name = posixpath.basename(typed).removesuffix(".py") + ".py"
    close = [path for path in paths if posixpath.basename(path) == name]
    close = close or get_close_matches(typed, paths, n=1, cutoff=0.9)
    return wordings.DID_YOU_MEAN(path=close[0]) if close else ""
