from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from dashboard.catalog.git import Git, GitError
from dashboard.catalog.models import Repository
from dashboard.watch.models.bisections import NamedCommit

LENGTH = 30


class RecentCommit(NamedTuple):
    sha: str
    pr: int | None
    title: str
    at: datetime


def recent(repository: Repository) -> list[RecentCommit]:
    """The tracked branch's latest commits along first parents, newest first."""
    try:
        return _before(repository.git, repository.tip.sha) if repository.tip else []
    except GitError:  # the repository is gone, which pages already say
        return []


@lru_cache(maxsize=2)
def _before(git: Git, tip: str) -> list[RecentCommit]:
    options = ["--first-parent", f"-{LENGTH}", "--no-show-signature", "-z", "--format=%H %ct %s"]
    entries = (
        entry.split(" ", 2) for entry in git.call("log", *options, tip, "--").split("\0") if entry
    )
    return [
        RecentCommit(*NamedCommit.of(sha, subject), datetime.fromtimestamp(int(time), UTC))
        for sha, time, subject in entries
    ]
