"""Where a change to Paddle's own source starts, and whether it can be tested without a build."""

import re
from contextlib import suppress

from dashboard.catalog import wordings
from dashboard.catalog.git import Git, GitError
from dashboard.catalog.models import Repository
from runner.worker.overlays import NeedsBuild

PYTHON = re.compile(r"python/paddle/(?:[\w-]+/)*[\w-]+\.py")
# The build writes these, or runs them to write others.
GENERATED = re.compile(
    r"_pb2\.py$|/(phi_ops_map|generate_op_map|cuda_env)\.py$|^python/paddle/(version|utils/code_gen)/"
)
PLAIN_MODES = {"100644", "100755", "000000"}  # the last is git's for a file that is absent
MAX_FILES = 500
USUAL_BRANCHES = ("develop", "main", "master")

Blobs = dict[str, list[str]]  # by path, the hashes before and after; "" where the file is absent


def python_blobs(git: Git, base: str, head: str, source: list[str]) -> Blobs:
    """The changed `source` files. Raises NeedsBuild unless they are all Paddle's plain Python."""
    for path in source:
        if not PYTHON.fullmatch(path) or GENERATED.search(path):
            raise NeedsBuild(wordings.NEEDS_BUILD(path=path))
    if len(source) > MAX_FILES:
        raise NeedsBuild(wordings.TOO_MANY_SOURCES(limit=MAX_FILES))
    fields = git.call("diff-tree", "-r", "-z", "--no-renames", base, head, "--", *source).split(
        "\0"
    )
    blobs = {}
    for facts, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, old, new, _ = facts.removeprefix(":").split()
        if not {old_mode, new_mode} <= PLAIN_MODES:
            raise NeedsBuild(wordings.NEEDS_BUILD(path=path))
        blobs[path] = [blob if blob.strip("0") else "" for blob in (old, new)]
    return blobs


def fork_point(repository: Repository, sha: str, built_from: str) -> str:
    """Where `sha` leaves the branch, or the installed build's commit if that is later."""
    git, base = repository.git, sha
    if tips := branch_tips(repository):
        with suppress(GitError):  # they may be unrelated
            base = git.call("merge-base", sha, *tips)
    for built in resolved(git, [built_from] if re.fullmatch(r"[0-9a-f]{40}", built_from) else []):
        if git.contains(sha, built) and git.contains(built, base):
            return built
    return base


def branch_tips(repository: Repository) -> list[str]:
    """The tracked branch and each remote's default one. Local commits are on neither."""
    git = repository.git
    if git.call("rev-parse", "--is-bare-repository") == "true":
        return resolved(git, [repository.rev])
    tips = []
    if repository.rev != "HEAD":
        tips += resolved(git, [f"{repository.rev}@{{upstream}}", repository.rev])[:1]
    for remote in git.call("remote").split():
        names = [f"refs/remotes/{remote}/{name}" for name in ("HEAD", *USUAL_BRANCHES)]
        tips += resolved(git, names)[:1]
    return tips or resolved(git, [f"refs/heads/{name}" for name in USUAL_BRANCHES])[:1]


def resolved(git: Git, revs: list[str]) -> list[str]:
    found = []
    for rev in revs:
        with suppress(GitError):
            found.append(git.resolve(rev))
    return found
