"""Takes the reader along a line of commits, and saves what it finds every few seconds."""

import gc
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from dashboard.catalog.git import GitError
from dashboard.history import mainline, objects, storing
from dashboard.history.models import History
from dashboard.history.source import never_run
from dashboard.history.source.reader import CommitChanges, Reader
from dashboard.history.source.tree import Tree, TreeFile, Unread, is_test_file

SAVE_SECONDS = 2.0
BATCH = 250
CUT = "This copy is shallow, so nothing before this commit was read."
NO_TREE = "This copy lacks the commit's files. Its changes count with the next that has them."

Tick = Callable[[History], None]


class Walk:
    def __init__(
        self, history: History, blobs: objects.GitBlobs, scratch: Path, tick: Tick
    ) -> None:
        self.history, self.git, self.tick = history, blobs.git, tick
        self.store = storing.Store(history)
        needed = dict(history.files.values_list("path", "needs"))
        self.reader = Reader(Tree(blobs, self.store.fallbacks), scratch, needed)
        last = history.steps.exclude(gaps__reason=NO_TREE).last()
        self.at = last.sha if last else ""
        self.reader.start_at(objects.entries_at(self.git, self.at))

    @classmethod
    @contextmanager
    def begin(cls, history: History, tick: Tick) -> Iterator["Walk"]:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore"))  # about the tests' syntax
            stack.enter_context(_rare_collections())
            blobs = stack.enter_context(closing(objects.GitBlobs(history.repository.git)))
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="pirboard-"))
            yield cls(history, blobs, Path(scratch), tick)

    def read(self, commits: list[mainline.LoggedCommit], whole: mainline.Mainline) -> None:
        saved = time.monotonic()
        for commit, entries in self._entries(commits):
            is_start = commit.sha == whole.start
            reading = CommitChanges() if entries is None else self.reader.advance(entries)
            step = self.store.add(commit, reading, is_start)
            reasons = [_folded(other) for other in commit.folded]
            reasons += [CUT] * (is_start and whole.is_cut) + [NO_TREE] * (entries is None)
            gaps = [*self.reader.tree.unread.values(), *(Unread("", "", r) for r in reasons)]
            self.store.add_gaps(step, gaps)
            self.reader.tree.unread.clear()
            if time.monotonic() - saved > SAVE_SECONDS:
                self._save()
                saved = time.monotonic()
        self._save()
        self._search()

    def _entries(
        self, commits: list[mainline.LoggedCommit]
    ) -> Iterator[tuple[mainline.LoggedCommit, list[TreeFile] | None]]:
        for first in range(0, len(commits), BATCH):
            batch = commits[first : first + BATCH]
            found = self._differences([commit.sha for commit in batch])
            for commit in batch:
                entries = (found or self._differences([commit.sha])).get(commit.sha)
                self.at = self.at if entries is None else commit.sha
                yield commit, entries

    def _differences(self, shas: list[str]) -> dict[str, list[TreeFile]]:
        """Empty if a partial clone lacks one of their trees."""
        try:
            if self.at:
                return objects.differences(self.git, self.at, shas)
            rest = objects.differences(self.git, shas[0], shas[1:])
            return {shas[0]: objects.entries_at(self.git, shas[0]), **rest}
        except GitError:
            if not self.git.is_partial():
                raise
            return {}

    def _save(self) -> None:
        self.store.save(self.reader)
        self.tick(self.history)

    def _search(self) -> None:
        """For classes that never run. Only the last version of each file matters."""
        files = list(self.history.files.filter(is_searched=False))
        for file in files:
            module = self.reader.modules[file.path]
            file.suspects = never_run.suspects(module) if is_test_file(file.path) else []
            file.borrowed, file.is_searched = never_run.borrowed(module), True
        storing.save_searched(files)


def _folded(commit: mainline.LoggedCommit) -> str:
    return f"“{commit.subject}” came from the side of this merge, and counts as part of it."


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Only of young objects: a scan of all that the tree holds takes seconds, and frees nothing."""
    before = gc.get_threshold()
    gc.set_threshold(500_000, 2**30)
    try:
        yield
    finally:
        gc.freeze()  # or that scan would come now
        gc.set_threshold(*before)
