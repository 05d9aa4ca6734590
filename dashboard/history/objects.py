"""Trees and blobs from git, in bulk."""

import subprocess
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from dashboard.catalog.git import Git, GitError
from dashboard.history.source.tree import WATCHED, TreeFile

ABSENT, SUBMODULE = "000000", "160000"


def entries_at(git: Git, sha: str) -> list[TreeFile]:
    if not sha:
        return []
    rows = git.call("ls-tree", "-r", "-z", "--full-tree", sha, "--", *WATCHED).split("\0")
    pairs = (row.split("\t", 1) for row in rows if row)
    fields = ((path, *info.split()) for info, path in pairs)
    return [TreeFile(path, blob, mode) for path, mode, kind, blob in fields if kind == "blob"]


def differences(git: Git, before: str, shas: list[str]) -> dict[str, list[TreeFile]]:
    """What each commit changes against the one before it in the list, whatever its parents."""
    pairs = "".join(f"{new} {old}\n" for old, new in pairwise([before, *shas]))
    options = ("--stdin", "-r", "-z", "--no-renames", "--no-abbrev")
    fields = iter(git.call("diff-tree", *options, "--", *WATCHED, feed=pairs).split("\0"))
    found: dict[str, list[TreeFile]] = {sha: [] for sha in shas}
    for field in fields:
        if field in found:
            entries = found[field]
        elif field:
            _, mode, _, blob, _ = field.split()
            entries.append(
                TreeFile(next(fields), "" if mode in (ABSENT, SUBMODULE) else blob, mode)
            )
    return found


class GitBlobs:
    def __init__(self, git: Git) -> None:
        self.git = git
        self.process: subprocess.Popen[bytes] | None = None

    def read(self, blob: str) -> bytes | None:
        self.process = self.process or self._start()
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{blob}\n".encode())
        self.process.stdin.flush()
        match self.process.stdout.readline().split():
            case [_, b"blob", size]:
                return self.process.stdout.read(int(size) + 1)[:-1]
            case []:  # in a partial clone, git exits on a blob that it may not fetch
                self.close()
                if not self._is_partial:
                    raise GitError(f"git could not read the blob {blob}.")
        return None

    @cached_property
    def _is_partial(self) -> bool:
        return self.git.is_partial()

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            ["git", "-C", self.git.folder, "cat-file", "--batch"],
            env=self.git.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # if Ctrl-C stopped git, blobs would seem to be missing
        )

    def close(self) -> None:
        if self.process:
            with suppress(OSError), self.process:
                self.process.kill()
        self.process = None
