"""Reads the commits that a history lacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock, Timeout

from pirboard.dashboard.catalog.git import Git, GitError
from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.history import line, storing
from pirboard.dashboard.history.models import History
from pirboard.dashboard.history.walk import Tick, Walk


@contextmanager
def lock(repository: Repository, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    file = FileLock(settings.HOME / f"history-{repository.id}.lock")
    try:
        held = file.acquire(blocking=False)
    except Timeout:
        waiting()
        held = file.acquire()
    with held:
        yield


def read(
    repository: Repository,
    rev: str,
    since: str = "",
    afresh: bool = False,
    tick: Tick = lambda history: None,
) -> tuple[History, int]:
    """The caller holds the lock.

    Also gives the position of the first step that was asked for: earlier ones are kept.
    """
    git = repository.git
    tip = git.resolve(rev)
    asked = line.line_since(git, tip, since)
    history = _history_for(repository, rev, tip)
    is_kept = not afresh and history.read > 0 and _covers(git, history.start, asked)
    whole = asked
    if is_kept and history.start != asked.start:
        whole = line.line_after(git, tip, history.start)
        if asked.start not in {commit.sha for commit in whole.commits}:  # it is on a side branch
            whole, is_kept = asked, False
    _read_line(history, whole, is_kept, tick)
    history.tip = tip
    history.save()
    repository.touch()
    return history, history.read - len(asked.commits)


def _history_for(repository: Repository, rev: str, tip: str) -> History:
    """A branch goes on from where its own commit, named otherwise, was read."""
    if known := repository.histories.filter(rev=rev).first():
        return known
    spare = repository.histories.exclude(tip="")
    if repository.served_at:
        if served := spare.filter(rev=repository.rev, tip=tip).first():
            return served
        spare = spare.exclude(rev=repository.rev)
    for history in spare.order_by("-read"):
        if _is_ancestor(repository.git, history.tip, tip):
            history.rev = rev
            return history
    return History.objects.create(repository=repository, rev=rev)


def _covers(git: Git, start: str, asked: line.Line) -> bool:
    if not start or start == asked.start:
        return True
    return bool(asked.start) and _is_ancestor(git, start, asked.start)


def _is_ancestor(git: Git, sha: str, of: str) -> bool:
    try:
        git.call("merge-base", "--is-ancestor", sha, of)
    except GitError:
        return False
    return True


def _read_line(history: History, whole: line.Line, is_kept: bool, tick: Tick) -> None:
    git = history.repository.git
    commits = [line.describe(git, whole.start), *whole.commits] if whole.start else whole.commits
    stored = list(history.steps.values_list("sha", flat=True))
    same = (n for n, sha in enumerate(stored) if n >= len(commits) or commits[n].sha != sha)
    kept = next(same, len(stored)) if is_kept else 0
    history.start, history.total, history.tip, history.problem = whole.start, len(commits), "", ""
    if kept < len(stored):
        storing.rewind(history, kept)
    history.save()
    history.repository.touch()
    tick(history)
    with Walk.begin(history, tick) as walk:
        walk.read(commits[kept:], whole)
