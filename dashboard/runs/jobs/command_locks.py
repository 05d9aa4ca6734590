"""Tells a command that is suspended from one that is dead.

Neither renews its leases, but the kernel keeps a suspended process's file locks.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

from dashboard.runs.models import Run


def path_of(run: int) -> Path:
    return Path(settings.HOME, "commands", f"{run}.lock")


@contextmanager
def holding(runs: Iterable[Run]) -> Iterator[None]:
    with ExitStack() as stack:
        for run in runs:
            stack.callback(path_of(run.id).unlink, missing_ok=True)
            stack.enter_context(FileLock(path_of(run.id)))
        yield


def living_runs() -> list[int]:
    """The open runs whose command still exists, as far as this data folder can tell."""
    runs = Run.objects.filter(origin=Run.Origin.COMMAND, finished_at=None)
    return [run for run in runs.values_list("id", flat=True) if is_held(path_of(run))]


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, blocking=False):
            path.unlink(missing_ok=True)  # a killed command left it
    except Timeout:
        return True
    return False
