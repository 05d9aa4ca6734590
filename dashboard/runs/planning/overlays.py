"""Tests a change to Paddle's Python without a build, by laying it over an environment's own."""

import hashlib
from contextlib import closing

from dashboard.catalog.git import Git
from dashboard.catalog.paddle_source import python_blobs
from dashboard.history.objects import GitBlobs
from dashboard.runs.models import Environment, Job
from runner.messages import Message
from runner.worker.overlays import NeedsBuild
from runner.worker.protocol import ChangedFile


def overlaid(build: Environment, git: Git, base: str, head: str, source: list[str]) -> Environment:
    """`build` with the changes to the `source` files. Raises NeedsBuild if none could take them."""
    blobs = python_blobs(git, base, head, source)
    digest = hashlib.sha256(f"{build.key} {base} {blobs}".encode()).hexdigest()
    return build.derived(
        digest[:16], paddle=f"{build.paddle}+{digest[:7]}", python_base=base, python_change=blobs
    )


def check_not_refused(environment: Environment) -> None:
    """Raises NeedsBuild if a worker has found that the change does not apply to its build."""
    lost = Job.objects.filter(run__environment=environment, status=Job.Status.LOST)
    for error in lost.order_by().values_list("error", flat=True).distinct():
        if isinstance(error, Message) and error.code.startswith("overlay."):
            raise NeedsBuild(error)


def changed_files(environment: Environment, git: Git) -> list[ChangedFile]:
    """What a worker lays over its build. It is empty for an ordinary environment."""
    if not environment.python_change:
        return []
    with closing(GitBlobs(git)) as blobs:
        return [
            ChangedFile(
                path=path.removeprefix("python/"),
                before=text_of(blobs, before),
                after=text_of(blobs, after),
            )
            for path, (before, after) in environment.python_change.items()
        ]


def text_of(blobs: GitBlobs, blob: str) -> bytes | None:
    return blobs.read(blob) if blob else None
