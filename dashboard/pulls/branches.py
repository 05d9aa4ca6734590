"""A branch that was checked once is followed, until it is merged or deleted."""

from contextlib import suppress

from django.core.cache import cache

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Repository
from dashboard.pulls import merges, pushes
from dashboard.pulls.models import Check, Pull
from dashboard.runs.planning.starting import is_trusted
from runner import SetupError

RETRY_SECONDS = 3600  # for a branch that has not moved


def facts_of(repository: Repository, rev: str) -> dict[str, object]:
    """A commit that none of the repository's own branches holds needs approval, as a fork's."""
    head = repository.commit_aside(rev)
    return {
        "head_sha": head.sha,
        "title": head.subject,
        "is_fork": not is_trusted(head),
        "is_open": True,
        "base_ref": repository.rev,
        "problem": "",
    }


def follow_all(repository: Repository) -> None:
    branches = list(repository.pulls.filter(number=None, is_open=True).exclude(latest=None))
    names = [repository.rev, *(pull.branch for pull in branches)]
    tip, *heads = commits_named(repository, names) if branches else [""]
    for pull, head in zip(branches, heads, strict=True) if tip else ():
        key = f"branch:{pull.id}"
        if cache.get(key) != (tip, head, pull.latest_id):
            follow(pull, tip, head)
            cache.set(key, (tip, head, pull.latest_id), RETRY_SECONDS)


def commits_named(repository: Repository, names: list[str]) -> list[str]:
    """One call of git for all the names. A name that is gone gives an empty hash."""
    feed = "".join(f"{name}^{{commit}}\n" for name in names)
    found = repository.git.call("cat-file", "--batch-check=%(objectname)", feed=feed)
    return ["" if " " in line else line for line in found.split("\n")]


def follow(pull: Pull, tip: str, head: str) -> None:
    repository = pull.repository
    row = Pull.objects.filter(id=pull.id)
    if not head or is_merged(repository, tip, head):
        row.update(is_open=False)
        pushes.supersede(pull)
    elif not is_checked_at(pull, head):
        row.update(**facts_of(repository, head))
        pull.refresh_from_db()
        try:
            pushes.new_check(pull, tip, pushes.carried_tests(pull))
        except SetupError as error:
            row.update(problem=str(error))
            pushes.supersede(pull)


def is_checked_at(pull: Pull, head: str) -> bool:
    is_stopped = pull.latest and pull.latest.status == Check.Status.SUPERSEDED
    is_same = (pull.head_sha, pull.base_ref) == (head, pull.repository.rev)
    return is_same and pull.is_checked and not is_stopped


def is_merged(repository: Repository, tip: str, head: str) -> bool:
    """After a squash or a rebase the commits differ, but merging them again changes nothing."""
    if repository.git.contains(tip, head):
        return True
    with suppress(GitError):  # they conflict
        is_empty = merges.merged_tree(repository, tip, head) == merges.tree_of(repository.git, tip)
        return is_empty and not repository.git.contains(head, tip)
    return False
