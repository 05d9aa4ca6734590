"""The files of one commit, read from git."""

import ast
import re
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from dashboard.catalog.git import Git, GitError
from dashboard.progress.enabling.source import HeldBack, Source

IMPORTS_A_TEST = ("-F", "-e", "test_", "--and", "(", "-e", "import ", "-e", "from ", ")")
EVERYTHING = "*"


@dataclass(frozen=True)
class CommitFiles:
    git: Git
    sha: str

    def find(self, *paths: str) -> Source | None:
        """The source of the first of these paths that exists."""
        return next(filter(None, (_read(self, path) for path in paths)), None)

    def borrowed_from(self, path: str) -> set[str]:
        """The names that other files may take from this one. Their tests can inherit an edit."""
        stem, names = PurePosixPath(path).stem, set[str]()
        for importer in _importers(self).get(stem, set()) - {path}:
            try:
                source = self.find(importer)
            except HeldBack:
                return {EVERYTHING}
            names |= _borrowed(source.module, stem) if source else set()
        return names


@lru_cache(maxsize=128)
def _read(tree: CommitFiles, path: str) -> Source | None:
    with tempfile.TemporaryFile() as file:
        try:
            tree.git.call("cat-file", "blob", f"{tree.sha}:{path}", into=file)
        except GitError:
            return None
        file.seek(0)
        return Source(file.read())


@lru_cache(maxsize=4)
def _importers(tree: CommitFiles) -> dict[str, set[str]]:
    try:
        lines = tree.git.call("grep", "-z", "-I", *IMPORTS_A_TEST, tree.sha, "--", "test")
    except GitError as error:
        if str(error):  # git says nothing when there is just no match
            raise
        return {}
    found: dict[str, set[str]] = {}
    for name, _, line in (row.partition("\0") for row in lines.split("\n")):
        for stem in re.findall(r"\btest_\w+", line) if name.endswith(".py") else ():
            found.setdefault(stem, set()).add(name.partition(":")[2])
    return found


def _borrowed(module: ast.Module, stem: str) -> set[str]:
    names, whole = set[str](), False
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom) and (node.module or "").rpartition(".")[2] == stem:
            names |= {alias.name for alias in node.names}
        whole |= isinstance(node, ast.alias) and node.name.rpartition(".")[2] == stem
    attributes = (node.attr for node in ast.walk(module) if isinstance(node, ast.Attribute))
    return names | set(attributes) if whole else names
