"""Reads the commits that a history lacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from filelock import FileLock, Timeout

from dashboard.catalog.git import Git, GitError
from dashboard.catalog.models import Repository
from dashboard.history import mainline, storing
from dashboard.history.models import READER_VERSION, REPLACEMENT, History
from dashboard.history.walk import OnProgress, Walk


@contextmanager
def lock(repository: Repository, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    file = FileLock(settings.HOME / f"history-{repository.id}.lock")
    try:
        acquired = file.acquire(blocking=False)
    except Timeout:
        waiting()
        acquired = file.acquire()
    with acquired:
        yield


def read(
    repository: Repository,
    rev: str,
    since: str = "",
    afresh: bool = False,
    on_progress: OnProgress = lambda history: None,
) -> tuple[History, int]:
    """Bring the history of `rev` up to date. The caller holds the lock.

    Returns it with the position of the first step after `since`. Earlier steps stay stored.
    """
    git = repository.git
    tip, since = git.resolve(rev), since.strip() or mainline.MIGRATION_BEGAN
    history = _history_for(repository, rev, tip)
    outdated = history if history.is_outdated and history.read else None
    if outdated:  # pages go on showing it until its replacement is complete
        history = _replacement(repository)
    history.reader_version = READER_VERSION
    if not afresh and not outdated and (new := _only_added(history, tip, since)):
        _read_commits(history, new.commits, mainline.Mainline(history.start, []), on_progress)
        first = int(bool(history.start))
    else:
        asked = mainline.mainline_since(git, tip, since)
        _read_mainline(
            history, _to_read(outdated or history, asked, tip, afresh), afresh, on_progress
        )
        history.since = since if mainline.is_date(since) and history.start == asked.start else ""
        first = history.read - len(asked.commits)
    history.tip = tip
    with transaction.atomic():
        if outdated:
            history.rev = outdated.rev
            storing.delete(outdated)
        history.save()
    repository.touch()
    return history, first


def _replacement(repository: Repository) -> History:
    """A replacement whose reading was interrupted goes on where it stopped."""
    for stale in repository.histories.filter(rev=REPLACEMENT).exclude(
        reader_version=READER_VERSION
    ):
        storing.delete(stale)
    begun = repository.histories.filter(rev=REPLACEMENT).first()
    return begun or History(repository=repository, rev=REPLACEMENT)


def _only_added(history: History, tip: str, since: str) -> mainline.Mainline | None:
    """The new commits, if they only extend what was read. This spares listing the mainline."""
    git = history.repository.git
    if history.since != since or not history.tip or not _is_ancestor(git, history.tip, tip):
        return None
    new = mainline.mainline_after(git, tip, history.tip)
    is_plain = new.commits and all(len(commit.parents) == 1 for commit in new.commits)
    return new if is_plain else None


def _to_read(
    history: History, asked: mainline.Mainline, tip: str, afresh: bool
) -> mainline.Mainline:
    """The mainline that was asked for, extended back to the start of what is stored."""
    git = history.repository.git
    if afresh or not history.read or history.start == asked.start or not asked.start:
        return asked
    if history.start and not _is_ancestor(git, history.start, asked.start):
        return asked
    whole = mainline.mainline_after(git, tip, history.start)
    return whole if asked.start in {commit.sha for commit in whole.commits} else asked


def _history_for(repository: Repository, rev: str, tip: str) -> History:
    """The history to extend: that of `rev`, or else one of its ancestors under another name."""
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


def _read_mainline(
    history: History, whole: mainline.Mainline, afresh: bool, on_progress: OnProgress
) -> None:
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
    _read_commits(history, commits[kept:], whole, on_progress)


def _read_commits(
    history: History,
    commits: list[mainline.LoggedCommit],
    whole: mainline.Mainline,
    on_progress: OnProgress,
) -> None:
    history.total, history.tip, history.problem = history.read + len(commits), "", ""
    history.save()
    history.repository.touch()
    on_progress(history)
    with Walk.begin(history, on_progress) as walk:
        walk.read(commits, whole)
