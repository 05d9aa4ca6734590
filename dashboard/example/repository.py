"""Builds the example repository. The same first day gives the same hashes."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from dashboard.example.history import COMMITS, ExampleCommit

FILES = Path(__file__).parent / "commits"


def build(
    path: Path, commits: Sequence[ExampleCommit] = COMMITS, first_day: date = date(2025, 1, 6)
) -> list[str]:
    """Create the repository or bring it up to date, and return its commits, oldest first."""
    path = path.absolute()
    path.mkdir(parents=True, exist_ok=True)
    _git(path, "init", "--initial-branch=develop")
    # Built aside and fetched, so that an earlier example's commits stay for their stored results.
    with tempfile.TemporaryDirectory() as draft:
        _git(Path(draft), "init")
        for commit in commits:
            _commit(Path(draft), commit, first_day)
        _git(path, "fetch", draft, "HEAD")
    _git(path, "reset", "--hard", "FETCH_HEAD")
    return _git(path, "rev-list", "--reverse", "HEAD").split()


def branch_off(path: Path, name: str) -> None:
    """Move the last commit from `develop` to a branch of its own."""
    _git(path, "branch", "--force", name)
    _git(path, "reset", "--hard", "HEAD^")


def _commit(repository: Path, commit: ExampleCommit, first_day: date) -> None:
    for source in (source for pattern in commit.adds for source in FILES.glob(pattern)):
        if source.is_file():  # an installer may have added __pycache__
            target = repository / source.relative_to(FILES)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    for old, new in commit.moves:
        os.renames(repository / old, repository / new)
    for edit in commit.edits:
        file = repository / edit.file
        file.write_text(file.read_text().replace(edit.old, edit.new, 1))
    _git(repository, "add", "--all")
    when = f"{first_day + timedelta(commit.days)}T10:00:00Z"
    _git(repository, "commit", "--message", commit.subject, when=when)


def _git(repository: Path, *arguments: str, when: str = "") -> str:
    # None of the user's own settings, such as signing or hooks.
    variables = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        identity = {"NAME": "pirboard example", "EMAIL": "example@example.invalid", "DATE": when}
        variables |= {f"GIT_{role}_{key}": value for key, value in identity.items()}
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.run(command, env=variables, check=True, capture_output=True, text=True).stdout
