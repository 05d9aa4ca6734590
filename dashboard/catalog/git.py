"""Reads a repository through git's own command, and never writes to it."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from dashboard.catalog import wordings
from runner import SetupError

# Git sets these for its hooks, and they would point us at another repository.
LOCATING = {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"}
CAREFUL = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
NETWORK_SECONDS = 3600


class GitError(SetupError):
    pass


def without_password(text: str) -> str:
    return re.sub(r"(https?://)[^/@\s]+@", r"\1", text)


@dataclass(frozen=True)
class Git:
    folder: Path
    # A folder of further objects. Fetches go there, since the repository is never written to.
    borrowed: Path | None = None
    variables: dict[str, str] = field(default_factory=dict, compare=False)

    def environment(self) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if name not in LOCATING}
        if self.borrowed and self.borrowed.exists():
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = json.dumps(
                str(self.borrowed), ensure_ascii=False
            )
        return env | CAREFUL | self.variables

    def call(
        self, *args: str, feed: str = "", into: IO[bytes] | None = None, timeout: int = 600
    ) -> str:
        try:
            done = subprocess.run(
                ["git", "-C", self.folder, *args],
                env=self.environment(),
                input=feed.encode(),
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} took more than {timeout} seconds") from None
        except (OSError, ValueError) as error:
            raise GitError(f"git did not start: {error}") from None
        if done.returncode:
            problem = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(without_password(problem.removeprefix("fatal: ")))
        return (done.stdout or b"").decode(errors="replace").removesuffix("\n")

    def root(self) -> Path:
        """The repository's folder, which is the same from a checkout, a subfolder and .git."""
        if self.call("rev-parse", "--is-inside-work-tree") == "true":
            return Path(self.call("rev-parse", "--show-toplevel"))
        folder = Path(self.call("rev-parse", "--absolute-git-dir"))
        return folder.parent if folder.name == ".git" else folder

    def clone(self, url: str, target: Path) -> None:
        self.call("clone", "--quiet", "--bare", "--", url, str(target), timeout=NETWORK_SECONDS)

    def fetch(self) -> None:
        branches = "+refs/heads/*:refs/heads/*"
        self.call(
            "fetch", "--quiet", "--prune", "--tags", "origin", branches, timeout=NETWORK_SECONDS
        )

    def resolve(self, rev: str) -> str:
        try:
            sha = self.call("rev-parse", "--verify", "-q", "--end-of-options", f"{rev}^{{commit}}")
        except GitError as error:
            if str(error) and not self.folder.exists():
                raise
            sha = ""
        if not re.fullmatch(r"[0-9a-f]{40,64}", sha):
            raise GitError(wordings.NO_COMMIT(rev=rev))
        return sha

    def describe(self, sha: str) -> tuple[datetime, str]:
        line = self.call("log", "-1", "--no-show-signature", "--format=%ct %s", sha, "--")
        timestamp, _, subject = line.partition(" ")
        return datetime.fromtimestamp(int(timestamp), UTC), subject

    def ancestors(self, sha: str) -> list[str]:
        """Parents come before their children, and `sha` itself last."""
        return self.call("rev-list", "--topo-order", "--reverse", sha, "--").split()

    def is_shallow(self) -> bool:
        return self.call("rev-parse", "--is-shallow-repository") == "true"

    def is_cut_at(self, sha: str) -> bool:
        """Whether a commit that shows no parents has some that this shallow copy lacks."""
        return "\nparent " in self.call("cat-file", "commit", sha).partition("\n\n")[0]

    def is_partial(self) -> bool:
        return ".promisor=true" in self.call("config", "--local", "--list")

    def contains(self, tip: str, sha: str) -> bool:
        """Whether `sha` is `tip` or its ancestor. A tip that has been pruned contains nothing."""
        return not self.call("rev-list", "-1", "--ignore-missing", sha, f"^{tip}", "--")

    def changed_paths(self, old: str, new: str) -> set[str]:
        return set(self.call("diff-tree", "-r", "-z", "--name-only", old, new).split("\0"))

    def python_files(self, sha: str) -> dict[str, str]:
        """The blob hash of each Python file at a commit, by path."""
        entries = self.call("ls-tree", "-r", "-z", "--full-tree", sha).split("\0")
        pairs = (entry.split("\t", 1) for entry in entries if entry.endswith(".py"))
        return {path: info.split()[2] for info, path in pairs if " blob " in info}

    def archive(self, sha: str, paths: Iterable[str], into: IO[bytes]) -> None:
        """Write a tar file of those `paths` that exist."""
        names = self.call("ls-tree", "-r", "-t", "-z", "--name-only", sha, "--", *paths)
        existing = set(paths) & set(names.split("\0"))
        self.call("archive", "--format=tar", sha, "--", *sorted(existing), into=into)
