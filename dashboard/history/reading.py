"""Reads the commits that a history lacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock, Timeout

from dashboard.catalog.git import Git, GitError
from dashboard.catalog.models import Repository
from dashboard.history import mainline, storing
from dashboard.history.models import History
from dashboard.history.walk import Tick, Walk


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
    tip, since = git.resolve(rev), since.strip() or mainline.MIGRATION_BEGAN
    history = _history_for(repository, rev, tip)
    if not afresh and (new := _only_added(history, tip, since)):
        _read_commits(history, new.commits, mainline.Mainline(history.start, []), tick)
        first = int(bool(history.start))
    else:
        asked = mainline.line_since(git, tip, since)
        _read_line(history, _to_read(history, asked, tip, afresh), afresh, tick)
        history.since = since if mainline.is_date(since) and history.start == asked.start else ""
        first = history.read - len(asked.commits)
    history.tip = tip
    history.save()
    repository.touch()
    return history, first


def _only_added(history: History, tip: str, since: str) -> mainline.Mainline | None:
    """The usual case, which need not list the whole line: plain commits on top of the last."""
    git = history.repository.git
    if history.since != since or not history.tip or not _is_ancestor(git, history.tip, tip):
        return None
    new = mainline.line_after(git, tip, history.tip)
    is_plain = new.commits and all(len(commit.parents) == 1 for commit in new.commits)
    return new if is_plain else None


def _to_read(
    history: History, asked: mainline.Mainline, tip: str, afresh: bool
) -> mainline.Mainline:
    """What was asked for, or more if more is stored."""
    git = history.repository.git
    if afresh or not history.read or history.start == asked.start or not asked.start:
        return asked
    if history.start and not _is_ancestor(git, history.start, asked.start):
        return asked
    whole = mainline.line_after(git, tip, history.start)
    return whole if asked.start in {commit.sha for commit in whole.commits} else asked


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
    return History(repository=repository, rev=rev)


def _is_ancestor(git: Git, sha: str, of: str) -> bool:
    try:
        git.call("merge-base", "--is-ancestor", sha, of)
    except GitError:
        return False
    return True


def _read_line(history: History, whole: mainline.Mainline, afresh: bool, tick: Tick) -> None:
    git = history.repository.git
    commits = (
        [mainline.describe(git, whole.start), *whole.commits] if whole.start else whole.commits
    )
    stored = list(history.steps.values_list("sha", flat=True)) if history.read else []
    differing = (n for n, sha in enumerate(stored) if n >= len(commits) or commits[n].sha != sha)
    kept = 0 if afresh or history.start != whole.start else next(differing, len(stored))
    history.start, history.since, history.tip = whole.start, "", ""
    if kept < len(stored):
        storing.rewind(history, kept)
    _read_commits(history, commits[kept:], whole, tick)


def _read_commits(
    history: History, commits: list[mainline.LoggedCommit], whole: mainline.Mainline, tick: Tick
) -> None:
    history.total, history.tip, history.problem = history.read + len(commits), "", ""
    history.save()
    history.repository.touch()
    tick(history)
    with Walk.begin(history, tick) as walk:
        walk.read(commits, whole)
