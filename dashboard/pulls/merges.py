"""CI builds a pull request merged with its base branch. This works out what such a wheel holds."""

import re
from contextlib import suppress
from typing import NamedTuple

from dashboard.catalog.git import Git, GitError
from dashboard.catalog.models import Repository
from dashboard.catalog.store import own_store, write_commit
from dashboard.pulls import wordings
from dashboard.pulls.models import Check
from runner import SetupError
from runner.messages import Message
from runner.worker.wordings import OTHER_COMMIT

Kind = Check.WheelOrigin


class HeadWheel(NamedTuple):
    """What is known of the head's wheel. The default is a build of the head itself."""

    origin: str = Kind.OWN
    commit: str = ""  # that it says it was built from
    merged_base: str = ""  # the base branch's commit that it holds, if that is known

    @classmethod
    def of(cls, check: Check) -> "HeadWheel":
        is_known = check.wheel_origin in (Kind.VERIFIED, Kind.STATED)
        return cls(check.wheel_origin, check.wheel_commit, check.base.sha if is_known else "")


OWN_WHEEL = HeadWheel()


def refused_commit(error: str) -> str:
    """The commit that a wheel was built from, if that is why a worker refused it."""
    if isinstance(error, Message) and error.code == OTHER_COMMIT.code:
        commit = str(error.values.get("commit"))
        return commit if re.fullmatch(r"[0-9a-f]{40,64}", commit) else ""
    return ""


def trace(repository: Repository, commit: str, head: str, branch: str) -> HeadWheel:
    """Place the commit that a wheel names. Raises if it is known, and not this pull request."""
    git = repository.git
    if commit == head:
        return OWN_WHEEL
    try:
        git.resolve(commit)
    except GitError:  # as with Paddle's own CI, which never publishes its merge
        return HeadWheel(Kind.UNKNOWN, commit)
    with suppress(SetupError):
        base = git.call("merge-base", commit, git.resolve(branch))
        is_merge = git.contains(commit, head) and not git.contains(base, head)
        if is_merge and tree_of(git, merge(repository, base, head)) == tree_of(git, commit):
            return HeadWheel(Kind.VERIFIED, commit, base)
    raise SetupError(OTHER_COMMIT(wanted=head[:10], commit=commit))


def stated(repository: Repository, wheel: HeadWheel, rev: str, head: str, branch: str) -> HeadWheel:
    """Take a person's word for the commit that CI merged, if CI can have merged it."""
    if wheel.origin not in (Kind.UNKNOWN, Kind.STATED):
        raise SetupError(wordings.NOTHING_TO_STATE())
    git = repository.git
    base, tip = git.resolve(rev), git.resolve(branch)
    if not (git.contains(tip, base) and git.contains(base, git.call("merge-base", tip, head))):
        raise SetupError(wordings.NOT_ON_BASE_BRANCH(sha=base[:10]))
    return HeadWheel(Kind.STATED, wheel.commit, base)


def merge(repository: Repository, base: str, head: str) -> str:
    """Our own merge of the two, whose tests fit the wheel. It always has the same hash."""
    if repository.git.contains(head, base):
        return head
    try:
        tree = merged_tree(repository, base, head)
    except GitError as error:
        cause = str(error) or wordings.CONFLICT()
        failure = wordings.CANNOT_MERGE(head=head[:10], base=base[:10], cause=cause)
        raise SetupError(failure) from None
    with own_store(repository) as store:
        return write_commit(store, tree, [base, head], f"Merge {head[:10]} into {base[:10]}")


def merged_tree(repository: Repository, base: str, head: str) -> str:
    with own_store(repository) as store:
        return store.call("merge-tree", "--write-tree", base, head)


def tree_of(git: Git, commit: str) -> str:
    return git.call("rev-parse", f"{commit}^{{tree}}")
