"""Fetches pull requests into a git store of our own, since the repository is never written to."""

import re
from contextlib import suppress

from django.conf import settings

from dashboard.catalog.git import NETWORK_SECONDS, GitError
from dashboard.catalog.models import Repository
from dashboard.catalog.store import own_store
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


def origin(repository: Repository) -> str:
    if repository.is_remote:
        return repository.source
    if settings.GITHUB_REPO:
        return f"{settings.GITHUB_URL}/{settings.GITHUB_REPO}.git"
    with suppress(GitError):
        return repository.git.call("remote", "get-url", "origin")
    return repository.source
