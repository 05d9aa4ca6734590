"""Takes the source reader through a list of commits, and saves its findings every few seconds."""

import gc
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from dashboard.catalog.git import GitError
from dashboard.history import mainline, objects, storing, wordings
from dashboard.history.models import History
from dashboard.history.source import never_run
from dashboard.history.source.reader import CommitChanges, Reader
from dashboard.history.source.tree import Tree, TreeFile, Unread, is_test_file
from runner.batching import batches

SAVE_SECONDS = 2.0
BATCH = 250

OnProgress = Callable[[History], None]


class Walk:
    def __init__(self, history: History, blobs: objects.GitBlobs, on_progress: OnProgress) -> None:
        self.history, self.git, self.on_progress = history, blobs.git, on_progress
        self.store = storing.Store(history)
        needed = dict(history.files.values_list("path", "needs"))
        self.reader = Reader(Tree(blobs, self.store.fallbacks), needed)
        last = history.steps.exclude(gaps__reason__contains=f'"{wordings.NO_TREE.code}"').last()
        self.current_sha = last.sha if last else ""
        self.reader.start_at(objects.entries_at(self.git, self.current_sha))

    @classmethod
    @contextmanager
    def begin(cls, history: History, on_progress: OnProgress) -> Iterator["Walk"]:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore"))  # about the tests' syntax
            stack.enter_context(_rare_collections())
            blobs = stack.enter_context(closing(objects.GitBlobs(history.repository.git)))
            yield cls(history, blobs, on_progress)

    def read(self, commits: list[mainline.LoggedCommit], whole: mainline.Mainline) -> None:
        saved = time.monotonic()
        for commit, entries in self._entries(commits):
            is_start = commit.sha == whole.start
            reading = CommitChanges() if entries is None else self.reader.advance(entries)
            step = self.store.add(commit, reading, is_start)
            reasons = [wordings.MERGED_FROM_SIDE(subject=pr.subject) for pr in commit.side_prs]
            if is_start and whole.is_shallow:
                reasons.append(wordings.SHALLOW())
            if entries is None:
                reasons.append(wordings.NO_TREE())
            gaps = [*self.reader.tree.unread.values(), *(Unread("", "", r) for r in reasons)]
            self.store.add_gaps(step, gaps)
            self.reader.tree.unread.clear()
            if time.monotonic() - saved > SAVE_SECONDS:
                self._save()
                saved = time.monotonic()
        self._save()
        self._find_never_run()

    def _entries(
        self, commits: list[mainline.LoggedCommit]
    ) -> Iterator[tuple[mainline.LoggedCommit, list[TreeFile] | None]]:
        for batch in batches(commits, BATCH):
            found = self._differences([commit.sha for commit in batch])
            for commit in batch:
                entries = (found or self._differences([commit.sha])).get(commit.sha)
                self.current_sha = self.current_sha if entries is None else commit.sha
                yield commit, entries

    def _differences(self, shas: list[str]) -> dict[str, list[TreeFile]]:
        """The files that each commit changes. Empty if a partial clone lacks one of the trees."""
        try:
            if self.current_sha:
                return objects.differences(self.git, self.current_sha, shas)
            rest = objects.differences(self.git, shas[0], shas[1:])
            return {shas[0]: objects.entries_at(self.git, shas[0]), **rest}
        except GitError:
            if not self.git.is_partial():
                raise
            return {}

    def _save(self) -> None:
        self.store.save(self.reader)
        self.on_progress(self.history)

    def _find_never_run(self) -> None:
        """Search the files that changed for classes that never run, at the last commit only."""
        files = list(self.history.files.filter(is_searched=False))
        for file in files:
            module = self.reader.modules[file.path]
            file.suspects = never_run.suspects(module) if is_test_file(file.path) else []
            file.borrowed, file.is_searched = never_run.borrowed(module), True
        storing.save_searched(files)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Collect only young garbage. A full collection takes seconds here, and frees nothing."""
    before = gc.get_threshold()
    gc.set_threshold(500_000, 2**30)
    try:
        yield
    finally:
        gc.freeze()  # or a full collection would start at once
        gc.set_threshold(*before)
