"""Finds the file, and any class and method, that an entry of a log is about."""

from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from dashboard.catalog.git import Git
from dashboard.catalog.names import SUFFIXES
from dashboard.history.objects import GitBlobs, entries_at
from dashboard.reported.tries import EntryName
from runner.upstream.builds import BUILDS
from runner.upstream.registry import Registry, is_test_file

WHOLE_FILE = "(file)"  # in pirboard's own JUnit XML


class Subject(NamedTuple):
    path: str
    class_name: str = ""
    case: str = ""


class Matcher:
    """A name that could mean several files matches none."""

    def __init__(self, git: Git, sha: str) -> None:
        self.git, self.sha = git, sha
        self.by_module: dict[str, list[str]] = {}  # by each way to end its dotted path
        for path in filter(is_test_file, git.python_files(sha)):
            parts = path.removesuffix(".py").split("/")
            for start in range(len(parts)):
                self.by_module.setdefault(".".join(parts[start:]), []).append(path)

    def subject(self, entry: EntryName) -> Subject | None:
        if entry.class_path:
            return self.test(entry)
        # It is ctest's entry, or a module that pytest could not import.
        paths = self.by_ctest_name.get(entry.name) or set(self.files(entry.name))
        return Subject(*paths) if len(paths) == 1 else None

    def test(self, entry: EntryName) -> Subject | None:
        parts = entry.class_path.replace("/", ".").split(".")
        ends = [n + 1 for n, part in enumerate(parts) if part.startswith("test_")]
        end = next((n for n in reversed(ends) if parts[n - 1] in self.by_module), 0)
        paths = self.files(entry.file) or self.files(".".join(parts[:end]))
        if len(paths) != 1:
            return None
        if entry.name == WHOLE_FILE:
            return Subject(paths[0])
        class_name = ".".join(part for part in parts[end:] if part not in ("py", "__main__"))
        return Subject(paths[0], class_name, SUFFIXES.sub("", entry.name) or entry.name)

    def files(self, module: str) -> list[str]:
        """CI may have run it from any folder, or from the copy of `test` under `build`."""
        dotted = module.removesuffix(".py").replace("/", ".")
        for name in (dotted, "test." + dotted.rpartition(".test.")[2]):
            if found := self.by_module.get(name):
                return self.by_module.get(f"test.{name}", found) if "." in name else found
        return []

    @cached_property
    def by_ctest_name(self) -> dict[str, set[str]]:
        """CMake may give a file several entries, and tells apart files that share a stem."""
        blobs = {file.path: file.blob for file in entries_at(self.git, self.sha)}
        found: dict[str, set[str]] = {}
        with closing(GitBlobs(self.git)) as store:

            def read(path: str) -> str | None:
                source = store.read(blobs[path])
                return None if source is None else source.decode(errors="replace")

            registry = Registry(read, blobs)
            for path in registry.test_files:
                for build in BUILDS.values():
                    for entry in registry.registration(path, build).entries:
                        found.setdefault(entry.name, set()).add(path)
        return found
