"""What two commits' source says about the change between them. None of it is executed."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from pydantic import BaseModel

from dashboard.catalog.git import Git, GitError
from dashboard.history import objects
from dashboard.history.source import reader
from dashboard.history.source.links import TestDifference
from dashboard.history.source.tree import ROOTS, Tree, is_test_file
from dashboard.pulls import comments, wordings

Name = tuple[str, str, str]  # file, class and case

NO_CODE = re.compile(
    r"(^|/)(README|LICENSE|AUTHORS|OWNERS|\.(?!gitmodules$))[^/]*(/.*)?$|\.(md|rst|png|jpe?g|svg)$"
    r"|^(ci|docs?|security|tools|paddle/scripts)/",
    re.I,
)
SAME_NAME = 0.6  # how alike two names must be for one to count as a rename of the other


class EditedTest(BaseModel):
    test: Name
    was: Name | None  # None if it is new
    is_edited: bool
    unregistered: bool = False  # CMake ran its file on a CPU or a GPU build, and now on neither


class ToleranceEdit(BaseModel):
    file: str
    function: str
    parameter: str
    old: float | None  # None is exact equality
    new: float | None
    is_loosened: bool
    tests: list[Name]

    model_config = {"ser_json_inf_nan": "strings"}

    def __str__(self) -> str:
        old, new = (wordings.EXACT() if n is None else f"{n:.3g}" for n in (self.old, self.new))
        return wordings.TOLERANCE_EDIT(parameter=self.parameter, old=old, new=new)


class SourceChanges(BaseModel):
    source: list[str]  # the changed files that only a build of Paddle can test
    native_tests: list[str]  # changed C++ tests
    moves: dict[str, str]  # from the new path to the old
    edits: list[EditedTest]
    tolerances: list[ToleranceEdit]
    only_comments: bool = False  # it changes nothing but comments, docstrings and layout


def is_test_code(path: str) -> bool:
    in_paddle = path.startswith(("python/", "paddle/", "tools/"))
    return path.startswith(tuple(f"{root}/" for root in ROOTS)) or (
        is_test_file(path) and not in_paddle
    )


def is_source(path: str) -> bool:
    return not is_test_code(path) and not NO_CODE.search(path)


@dataclass
class Diff:
    git: Git
    base: str
    head: str
    blobs: objects.GitBlobs

    @classmethod
    @contextmanager
    def between(cls, git: Git, base: str, head: str) -> Iterator["Diff"]:
        # The warnings would be about the tests' syntax.
        with closing(objects.GitBlobs(git)) as blobs, warnings.catch_warnings(action="ignore"):
            yield cls(git, base, head, blobs)

    @cached_property
    def paths(self) -> list[str]:
        """The files whose change can matter."""
        return [p for p in self.all_paths if not self.has_same_code(p) or self.reads_itself(p)]

    @cached_property
    def all_paths(self) -> list[str]:
        return sorted(filter(None, self.git.changed_paths(self.base, self.head)))

    @cached_property
    def uncommented(self) -> comments.UncommentedBlobs:
        old, new = ({*map(files.get, self.all_paths)} for files in (self.before, self.after))
        return comments.UncommentedBlobs(self.blobs, {blob for blob in old ^ new if blob})

    def has_same_code(self, path: str) -> bool:
        if path in self.before and path in self.after:
            old, new = (self.uncommented.read(files[path]) for files in (self.before, self.after))
            return new is not None and old == new
        if not (path.isprintable() and comments.reader_of(path)):
            return False
        old, new = (self.blobs.read(f"{sha}:{path}") for sha in (self.base, self.head))
        return old is not None and new is not None and comments.is_same_code(path, old, new)

    def reads_itself(self, path: str) -> bool:
        source = self.blobs.read(self.after[path]) if path in self.after else None
        return bool(source and is_test_code(path) and comments.READS_ITS_SOURCE.search(source))

    @cached_property
    def before(self) -> dict[str, str]:
        return self.git.python_files(self.base)

    @cached_property
    def after(self) -> dict[str, str]:
        return self.git.python_files(self.head)

    def text(self, sha: str, path: str) -> str:
        try:
            return self.git.call("cat-file", "blob", f"{sha}:{path}")
        except GitError:  # the file is absent at that commit
            return ""

    def changed_lines(self, path: str) -> Iterator[tuple[str, range]]:
        """For each hunk, the base and then the head with their changed lines, counted from 0."""
        options = ["-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-renames"]
        patch = self.git.call("diff-tree", *options, self.base, self.head, "--", path)
        for hunk in re.finditer(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", patch, re.M):
            old, old_count, new, new_count = map(int, hunk.groups("1"))
            yield self.base, range(old - 1, old - 1 + old_count)
            yield self.head, range(new - 1, new - 1 + new_count)

    def mentioning(self, patterns: list[str], *options: str) -> list[str]:
        """The head's Python test files in which `git grep` finds one of the patterns."""
        changed = [p for p in self.paths if is_test_code(p) and not p.startswith("python/")]
        roots = sorted({*ROOTS, *(path.partition("/")[0] for path in changed)})
        grep = ["grep", "-l", "-z", "-I", "--no-color", *options, "-f", "-", self.head, "--"]
        try:
            found = self.git.call(*grep, *roots, feed="\n".join(patterns)) if patterns else ""
        except GitError as error:
            if str(error):  # git grep fails silently when nothing matches
                raise
            return []
        paths = (entry.partition(":")[2] for entry in found.split("\0"))
        return [path for path in paths if path in self.after]

    def tree(self) -> Tree:
        tree = Tree(self.blobs, {})
        for path, blob in (self.before | self.after).items():
            if not path.startswith("python/") or is_test_code(path):
                tree.put(path, blob)
        return tree

    @cached_property
    def tests(self) -> reader.CommitChanges:
        """The changes to tests whose file was edited, or is now launched differently."""
        entries = objects.entries_at(self.git, self.base)
        unparsed: dict[str, list[str]] = {entry.path: [] for entry in entries}
        walk = reader.Reader(Tree(self.uncommented, {}), unparsed)
        walk.start_at(entries)
        return walk.advance(objects.differences(self.git, self.base, [self.head])[self.head])

    def source_changes(self) -> SourceChanges:
        tolerances = [
            ToleranceEdit(
                file=file, **change._asdict(), is_loosened=change.is_loosened, tests=[*names]
            )
            for file, change, names in self.tests.tolerances
        ]
        return SourceChanges(
            source=list(filter(is_source, self.paths)),
            native_tests=[p for p in self.paths if p.startswith("test/cpp/")],
            moves=self.tests.moves,
            only_comments=bool(self.all_paths) and all(map(self.has_same_code, self.all_paths)),
            edits=list(filter(None, map(edit_of, self.tests.tests))),
            tolerances=sorted(tolerances, key=lambda change: not change.is_loosened),
        )


def edit_of(difference: TestDifference) -> EditedTest | None:
    before, after = difference.before, difference.after
    if after is None:
        return None
    is_same = before and (difference.is_only_test or are_alike(before.name.case, after.name.case))
    was = before.name if before and is_same else None
    return EditedTest(
        test=after.name,
        was=was,
        is_edited=difference.edited or not was,
        unregistered=bool(before and after.modes.left_out and not before.modes.left_out),
    )


def are_alike(old: str, new: str) -> bool:
    """Stricter than the history's rule, so that no deleted test hides behind a new one."""
    old, new = old.removeprefix("test"), new.removeprefix("test")
    return old in new or new in old or SequenceMatcher(None, old, new).ratio() >= SAME_NAME
