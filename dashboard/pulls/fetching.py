"""Fetches pull requests into a git store of our own, since the repository is never written to."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from dashboard.catalog.git import NETWORK_SECONDS, Git, GitError
from dashboard.catalog.models import Repository
from dashboard.pulls import wordings
from runner import SetupError

BRANCH = re.compile(r"[^\s~^:?*\[\\\x00-\x1f]+")


def fetch_head(repository: Repository, number: int) -> str:
    return fetch(repository, f"refs/pull/{number}/head")


def fetch_branch(repository: Repository, name: str) -> str:
    if not BRANCH.fullmatch(name):
        raise SetupError(wordings.NOT_A_BRANCH(name=name))
    return fetch(repository, f"refs/heads/{name}")


def fetch(repository: Repository, ref: str) -> str:
    try:
        with own_store(repository) as store:
            options = ["--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"]
            store.call("fetch", *options, "--", origin(repository), ref, timeout=NETWORK_SECONDS)
            sha = store.resolve("FETCH_HEAD")
            # Each fetched commit keeps a ref, so that a force-push takes no checked one away.
            store.call("update-ref", f"refs/kept/{sha}", sha)
    except GitError as error:
        raise SetupError(wordings.CANNOT_FETCH(ref=ref, cause=error)) from None
    return sha


@contextmanager
def own_store(repository: Repository) -> Iterator[Git]:
    store = repository.pulls_git
    store.folder.parent.mkdir(exist_ok=True)
    with FileLock(store.folder.with_suffix(".lock")):
        prepare(repository, store)
        yield store


def prepare(repository: Repository, store: Git) -> None:
    """The store borrows the repository's objects, so only what is new is fetched."""
    Git(store.folder.parent).call("init", "--quiet", "--bare", str(store.folder))
    where = ["rev-parse", "--path-format=absolute", "--git-path"]
    objects, shallow = (repository.git.call(*where, name) for name in ("objects", "shallow"))
    (store.folder / "objects/info/alternates").write_text(f"{objects}\n")
    with suppress(FileNotFoundError):
        (store.folder / "shallow").write_bytes(Path(shallow).read_bytes())


def origin(repository: Repository) -> str:
    if repository.is_remote:
        return repository.source
    if settings.GITHUB_REPO:
        return f"{settings.GITHUB_URL}/{settings.GITHUB_REPO}.git"
    with suppress(GitError):
        return repository.git.call("remote", "get-url", "origin")
    return repository.source
