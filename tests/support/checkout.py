import os
import subprocess
from pathlib import Path


class Checkout:
    def __init__(self, folder: Path):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *args, **variables):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid"]
        command = ["git", "-C", self.folder, *identity, "-c", "commit.gpgsign=false", *args]
        done = subprocess.run(
            command, check=True, capture_output=True, text=True, env=os.environ | variables
        )
        return done.stdout.strip()

    def commit(self, files=None, subject="Change", day=None, author="Tester"):
        """A file whose text is None is deleted."""
        for name, text in (files or {}).items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.git("add", "-A")
        dated = {"GIT_COMMITTER_DATE": f"{day}T12:00:00Z"} if day else {}
        self.git("commit", "-q", "--allow-empty", "-m", subject, **dated, GIT_AUTHOR_NAME=author)
        return self.git("rev-parse", "HEAD")
