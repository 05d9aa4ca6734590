"""A git store in the data folder, for the commits that we fetch or make ourselves."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from dashboard.catalog.git import Git
from dashboard.catalog.models import Repository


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


def write_commit(store: Git, tree: str, parents: list[str], subject: str) -> str:
    """It has its first parent's date, so the same contents always give the same hash."""
    date = f"{store.describe(parents[0])[0].timestamp():.0f} +0000"
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
    lines += [f"{role} pirboard <> {date}" for role in ("author", "committer")]
    text = "\n".join([*lines, "", subject, ""])
    sha = store.call("hash-object", "-t", "commit", "-w", "--stdin", feed=text)
    store.call("update-ref", f"refs/kept/{sha}", sha)
    return sha
