"""The files of one commit that matter to its tests, and what their imports mean."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from dashboard.history import wordings
from dashboard.history.source.outline import UNPARSABLE, Outline
from runner.upstream.harnesses import OP_TEST_MODULE
from runner.upstream.registry import READ_FOLDERS
from runner.upstream.registry import ROOTS as ROOTS
from runner.upstream.registry import is_test_file as is_test_file

FLAG_FILES = ("paddle/common/flags.cc", "paddle/phi/core/flags.cc")
TO_STATIC = "python/paddle/jit/api.py"
DEFAULT_FILES = (*FLAG_FILES, TO_STATIC)  # these say which IR and backend a test gets by default
WATCHED = (*READ_FOLDERS, *DEFAULT_FILES)
SHARED_FOLDERS = ("test/legacy_test", "test", "python/paddle/fluid/tests/unittests")
SYMLINK = "120000"


class Blobs(Protocol):
    def read(self, blob: str) -> bytes | None:
        """A blob's contents, or None if this copy of the repository lacks them."""


@dataclass(frozen=True, slots=True)
class TreeFile:
    path: str
    blob: str  # empty once it is deleted
    mode: str = ""


class Unread(NamedTuple):
    path: str
    blob: str
    reason: str
    fallback: str = ""  # the last version that could be read


@dataclass(eq=False, slots=True)
class Version:
    blob: str
    outline: Outline
    unread: Unread | None = None  # if set, the outline is of the last readable version


def stem(path: str) -> str:
    """The last part of a file's module name."""
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def is_op_harness(path: str) -> bool:
    return OP_TEST_MODULE.fullmatch(stem(path)) is not None


def is_checked_out(path: str) -> bool:
    """Git can store a name with `..`, though it would not check it out."""
    return ".." not in path.split("/")


def matters(path: str) -> bool:
    """Whether the Tree holds it. CMake's files are left to `launches`."""
    is_python = path.endswith(".py") and not path.startswith("cmake/")
    return is_checked_out(path) and (is_python or path in FLAG_FILES)


class Tree:
    """One commit's files. Each is parsed when first needed, so a new commit costs little."""

    def __init__(self, blobs: Blobs, fallbacks: dict[tuple[str, str], str]) -> None:
        self.blobs, self.fallbacks = blobs, fallbacks
        self.files: dict[str, str] = {}
        self.unread: dict[tuple[str, str], Unread] = {}  # found since it was last emptied
        self._stems: dict[str, set[str]] = defaultdict(set)
        self._versions: dict[str, Version] = {}

    def put(self, path: str, blob: str, version: Version | None = None) -> None:
        self._versions.pop(path, None)
        self.files.pop(path, None)
        if blob:
            self.files[path] = blob
        if version:
            self._versions[path] = version
        if path.endswith(".py"):
            paths = self._stems[stem(path)]
            (paths.add if blob else paths.discard)(path)

    def version(self, path: str) -> Version:
        if path not in self._versions:
            self._versions[path] = self.parse(path, self.files[path], None)
        return self._versions[path]

    def parse(self, path: str, blob: str, earlier: Version | None) -> Version:
        if earlier and earlier.blob == blob and not earlier.unread:  # it only moved
            return earlier
        source = self.read(path, blob)
        try:
            if source is not None:
                return Version(blob, Outline.of(source, earlier.outline if earlier else None))
        except UNPARSABLE as error:
            self.skip(path, blob, wordings.UNPARSABLE(error=str(error).replace("<unknown>, ", "")))
        if earlier is None and (fallback := self.fallbacks.get((path, blob))):
            earlier = self.parse(path, fallback, None)
        earlier = earlier or Version("", Outline())
        fallback = earlier.unread.fallback if earlier.unread else earlier.blob
        unread = self.skip(path, blob, self.unread[path, blob].reason, fallback)
        return Version(blob, earlier.outline, unread)

    def read(self, path: str, blob: str) -> bytes | None:
        source = self.blobs.read(blob)
        if source is None:
            self.skip(path, blob, wordings.NO_BLOB())
        return source

    def skip(self, path: str, blob: str, reason: str, fallback: str = "") -> Unread:
        self.unread[path, blob] = Unread(path, blob, reason, fallback)
        return self.unread[path, blob]

    def find(self, importer: str, module: str) -> str | None:
        return self._nearest(importer, module, self._stems.get(module.rpartition(".")[2], ()))

    def would_find(self, importer: str, module: str, path: str) -> bool:
        """Whether the import means `path`, or would once that is added."""
        return self._nearest(importer, module, {path, *self._stems[stem(path)]}) == path

    def _nearest(self, importer: str, module: str, paths: Iterable[str]) -> str | None:
        """The file that an import means: the nearest, since tests put any folder on sys.path."""
        name = module.lstrip(".")
        if level := len(module) - len(name):
            folder = importer.rsplit("/", level)[0]
            name = f"{folder}/{name}".rstrip("/")
        elif name.startswith("paddle.") and ".tests." not in name:
            return None
        tail = "/" + name.replace(".", "/")
        endings = (f"{tail}.py", f"{tail}/__init__.py")
        found = [path for path in paths if f"/{path}".endswith(endings) and path != importer]
        if len(found) < 2:
            return found[0] if found else None
        return max(found, key=lambda path: _nearness(importer, path))


def _nearness(importer: str, path: str) -> tuple[bool, bool, int, int, str]:
    folder = posixpath.dirname(path)
    return (
        folder == posixpath.dirname(importer),
        folder in SHARED_FOLDERS or importer.startswith(f"{folder}/"),
        posixpath.commonprefix([importer, path]).count("/"),
        -path.count("/"),
        path,
    )
