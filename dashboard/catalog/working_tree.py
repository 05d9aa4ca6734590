"""A checkout as it is on the disk. It becomes a commit in our own git store, and runs like any."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from dashboard.catalog.git import Git
from dashboard.catalog.models import Repository
from dashboard.catalog.store import own_store, write_commit
from runner import EXPORTED, SetupError

# Untracked files count only here, so that a stray log or `--json out.json` is no edit.
SOURCE_FOLDERS = (*EXPORTED, "python", "paddle")
MAX_MEGABYTES = 500


@dataclass(frozen=True)
class Snapshot:
    sha: str
    edited: list[str] = field(default_factory=list)  # the paths that differ from HEAD


def snapshot(repository: Repository, test_paths: list[str]) -> Snapshot:
    """HEAD itself, unless the repository is a checkout with uncommitted edits."""
    git = repository.git
    head = git.resolve("HEAD")
    if git.call("rev-parse", "--is-inside-work-tree") != "true":
        return Snapshot(head)
    folders = {*SOURCE_FOLDERS, *(path.partition("/")[0] for path in test_paths)}
    if not (paths := possibly_edited(git, sorted(folders))):
        return Snapshot(head)
    check_size(git.folder, paths)
    with own_store(repository) as store:
        tree = write_tree(git, store, head, paths)
        if not (edited := sorted(filter(None, git.changed_paths(head, tree)))):
            return Snapshot(head)
        return Snapshot(
            write_commit(store, tree, [head], f"Uncommitted edits to {head[:10]}"), edited
        )


def possibly_edited(git: Git, folders: list[str]) -> list[str]:
    options = ["--porcelain", "-z", "--no-renames", "--ignore-submodules=all"]
    tracked = git.call("status", *options, "--untracked-files=no").split("\0")
    new = git.call("ls-files", "-z", "--others", "--exclude-standard", "--", *folders).split("\0")
    # `git status` does not look at a file that is marked assume-unchanged or skip-worktree.
    marked = [
        entry[2:] for entry in git.call("ls-files", "-z", "-v").split("\0") if entry[:1] != "H"
    ]
    paths = {entry[3:] for entry in tracked}
    paths |= {path for path in new if not path.endswith(("/", ".pyc"))}
    paths |= {path for path in marked if (git.folder / path).is_file()}
    return sorted(paths - {""})


def check_size(root: Path, paths: list[str]) -> None:
    sizes = {path: (root / path).lstat().st_size for path in paths if (root / path).is_file()}
    if sum(sizes.values()) > MAX_MEGABYTES * 2**20:
        raise SetupError(
            f"The uncommitted files have over {MAX_MEGABYTES} MB, and the largest is "
            f"{max(sizes, key=sizes.__getitem__)}. Have git ignore it, or pass --rev HEAD."
        )


def write_tree(checkout: Git, store: Git, head: str, paths: list[str]) -> str:
    """With an index and objects of our own, since the repository is never written to."""
    with tempfile.TemporaryDirectory() as folder:
        elsewhere = {
            "GIT_INDEX_FILE": f"{folder}/index",
            "GIT_OBJECT_DIRECTORY": str(store.folder / "objects"),
        }
        git = replace(checkout, variables=elsewhere)
        settings = ("splitIndex=false", "sparseCheckout=false", "hooksPath=/dev/null")
        plainly = [word for setting in settings for word in ("-c", f"core.{setting}")]
        git.call(*plainly, "read-tree", head)
        update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
        git.call(*plainly, *update, feed="\0".join(paths))
        return git.call(*plainly, "write-tree")
