"""The commits between two others, along first parents: a merge stands for its whole branch."""

from typing import NamedTuple

from dashboard.catalog.git import Git
from dashboard.pulls.diffs import is_source


class Landed(NamedTuple):
    sha: str
    subject: str
    paths: list[str]

    @property
    def changes_source(self) -> bool:
        return any(map(is_source, self.paths))


def hashes_after(git: Git, good: str, bad: str) -> list[str]:
    """Oldest first. Empty unless `good` is an ancestor of `bad`."""
    options = ["--first-parent", "--reverse"]
    if not git.contains(bad, good):
        return []
    return git.call("rev-list", *options, bad, f"^{good}", "--").split()


def landed(git: Git, shas: list[str]) -> list[Landed]:
    """Each commit with the paths that it changes against its first parent."""
    if not shas:
        return []
    options = ["--stdin", "--no-walk=unsorted", "--first-parent", "-m", "--no-show-signature"]
    options += ["--name-only", "--no-renames", "-z", "--format=%x00%x00%H %s"]
    found = []
    for entry in git.call("log", *options, feed="\n".join(shas)).split("\0\0"):
        if entry.strip("\0"):
            heading, *paths = entry.strip("\0").split("\0")
            sha, _, subject = heading.partition(" ")
            found.append(Landed(sha, subject, [path.removeprefix("\n") for path in paths]))
    return found
