"""Which test files the change between two commits can affect, with the build as it is.

Whatever is left out keeps a result that nobody measured again, so every rule errs towards running.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from dashboard.catalog.git import Git, GitError
from dashboard.history.objects import GitBlobs
from runner.upstream.builds import BUILDS
from runner.upstream.launch import STATIC_LIST
from runner.upstream.registry import READ_FOLDERS, FileRegistration, Registry, is_test_file

LAUNCHER = "tools/test_runner.py"
PROSE = re.compile(r"\.(md|rst)$")
CMAKE = re.compile(r"(^|/)CMakeLists\.txt$|\.cmake$")
AT_LOAD = re.compile(r"(import|from)\s")  # at the top of a module, so a run has seen its effect
# An import in a function or a branch, one name of a long import, or an import by a string.
LATER = re.compile(r"\b(import|import_module|__import__)\b|^\s+from\s|^\s+\w+( as \w+)?,\s*(#.*)?$")
FILE_NAME = re.compile(r"[\w.-]+\.\w+")


@dataclass(frozen=True)
class Impact:
    git: Git
    old: str
    new: str

    @cached_property
    def changed(self) -> set[str]:
        paths = self.git.changed_paths(self.old, self.new)
        return {path for path in paths if path and not PROSE.search(path)}

    @property
    def changes_source(self) -> bool:
        """Whether a wheel of the new commit may differ from one of the old."""
        return not all(path.startswith(("test/", "tools/")) for path in self.changed)

    def can_change_tests(self, file: str, imports: Collection[str]) -> bool:
        """Whether the file may now have other tests, or other modes. `imports` are from a run."""
        modules = [path for path in imports if not CMAKE.search(path)]
        return file in self.relaunched or not self.changed.isdisjoint([file, *modules])

    def can_change_results(self, file: str, imports: Collection[str]) -> bool:
        return (
            LAUNCHER in self.changed
            or self.can_change_tests(file, imports)
            or posixpath.dirname(file) in self.folders_with_new_data
            or not self.late_users.isdisjoint([file, *imports])
            or not self.added_modules.isdisjoint(map(name_of, imports))  # it may hide another
        )

    @cached_property
    def relaunched(self) -> set[str]:
        """The test files that upstream's CI now launches in another way."""
        files: set[str] = set()
        if any(path.startswith(READ_FOLDERS) and not path.endswith(".py") for path in self.changed):
            before, after = self.registrations(self.old), self.registrations(self.new)
            files = {file for file in after if after[file] != before.get(file)}
        if STATIC_LIST in self.changed:
            patch = self.git.call("diff-tree", "-p", "-U0", self.old, self.new, "--", STATIC_LIST)
            names = set(re.findall(r"\w+", patch))
            files |= {file for file in self.python_files if name_of(file) in names}
        return files

    def registrations(self, sha: str) -> dict[str, list[FileRegistration]]:
        listing = self.git.call("ls-tree", "-r", "-z", "--full-tree", sha, "--", *READ_FOLDERS)
        rows = (row.split("\t", 1) for row in listing.split("\0") if row)
        hashes = {path: facts.split()[2] for facts, path in rows}
        with closing(GitBlobs(self.git)) as blobs:

            def read(path: str) -> str:
                return (blobs.read(hashes[path]) or b"").decode(errors="replace")

            registry = Registry(read, hashes)
            return {
                file: [registry.registration(file, build) for build in BUILDS.values()]
                for file in registry.test_files
            }

    @cached_property
    def python_files(self) -> dict[str, str]:
        return self.git.python_files(self.new)

    @cached_property
    def roots(self) -> list[str]:
        """The top folders that a test can read. Paddle's own Python comes from the build."""
        tops = {path.partition("/")[0] for path in self.python_files if is_test_file(path)}
        return sorted(tops - {"python", "paddle"} | {"test", "tools"})

    @cached_property
    def readable(self) -> list[str]:
        """The changed files that a test can import or open."""
        inside = (path for path in self.changed if path.partition("/")[0] in self.roots)
        return [path for path in inside if not CMAKE.search(path)]

    @cached_property
    def added_modules(self) -> set[str]:
        modules = [path for path in self.readable if path.endswith(".py")]
        before = self.git.python_files(self.old) if modules else {}
        return {name_of(path) for path in modules if path not in before}

    @cached_property
    def folders_with_new_data(self) -> set[str]:
        """For each changed data file, the nearest folder with tests. They may compose its name."""
        with_tests = {posixpath.dirname(path) for path in self.python_files if is_test_file(path)}
        data = (path for path in self.readable if not path.endswith(".py"))
        return {next((f for f in folders_of(path) if f in with_tests), "/") for path in data}

    @cached_property
    def late_users(self) -> set[str]:
        """The Python files that may import, run or open a changed file after they have loaded.

        A run sees only the imports of loading. These are found by name, through any module between.
        """
        late, reached, names = set(), set(self.readable), set(map(name_of, self.readable))
        searched: set[str] = set()
        while new := names - searched:
            searched |= new
            for path, line in self.lines_with(new):
                as_file = not new.isdisjoint(map(name_of, FILE_NAME.findall(line)))
                if AT_LOAD.match(line) or LATER.search(line) or as_file:
                    reached.add(path)
                    late.update([] if AT_LOAD.match(line) else [path])
            names = set(map(name_of, reached))
        return late

    def lines_with(self, words: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The path and the text of each line of test code that has one of the words."""
        options = [
            "-z",
            "-I",
            "-w",
            "-F",
            "--no-color",
            "--no-line-number",
            "--no-column",
            "-f",
            "-",
        ]
        try:
            found = self.git.call(
                "grep", *options, self.new, "--", *self.roots, feed="\n".join(words)
            )
        except GitError as error:
            if str(error):  # git grep fails silently when nothing matches
                raise
            return
        for entry in found.split("\n"):
            place, _, line = entry.partition("\0")
            if place.endswith(".py") and not line.lstrip().startswith("#"):
                yield place.partition(":")[2], line


def name_of(path: str) -> str:
    """What code calls a file: a module or a package by its name, and any other by its file's."""
    return posixpath.basename(path.removesuffix("/__init__.py")).removesuffix(".py")


def folders_of(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path
