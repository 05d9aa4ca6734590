"""Turns what was given as --repo into a repository."""

import os
import shutil
from pathlib import Path

from filelock import FileLock

from dashboard.catalog import wordings
from dashboard.catalog.git import Git, GitError
from dashboard.catalog.models import Repository, is_url
from runner import SetupError


def open_repository(typed: str, rev: str) -> Repository:
    """Nothing is stored unless both the repository and `rev` exist."""
    found = Repository(source=typed.rstrip("/") if is_url(typed) else local_root(typed))
    update_clone(found)
    found.git.resolve(rev)
    return Repository.objects.get_or_create(source=found.source)[0]


def local_root(typed: str) -> str:
    folder = Path(os.path.expanduser(typed))
    if not typed or not folder.is_dir():
        raise SetupError(f"There is no folder '{typed}'. --repo takes a git repository or a URL.")
    try:
        return str(Git(folder).root())
    except GitError as error:
        raise SetupError(f"Cannot read '{typed}': {error}") from None


def update_clone(repository: Repository) -> None:
    if not repository.is_remote:
        return
    clone = repository.git.folder
    clone.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(clone.with_suffix(".lock")):
            if clone.exists():
                repository.git.fetch()
                return
            partial = clone.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            Git(clone.parent).clone(repository.source, partial)
            partial.rename(clone)
    except GitError as error:
        raise SetupError(wordings.CANNOT_FETCH(address=repository.address, error=error)) from None
