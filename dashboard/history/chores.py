"""Keeps the served repository's history up to date."""

import subprocess
import sys
import time

from dashboard.catalog.models import Repository
from dashboard.history import wordings
from runner.text import printable

RETRY_SECONDS = 60

# Repositories that this process has read. Each is read once even if its tip is current, because
# `history --since` may have left out earlier commits.
_checked: set[int] = set()


def read_history() -> None:
    if repository := Repository.objects.current():
        catch_up(repository)


def catch_up(repository: Repository) -> None:
    """Read new commits in a child process, so that the scheduler stays quick and small."""
    tip = repository.tip
    if tip is None:
        return
    is_current = repository.histories.filter(rev=repository.rev, tip=tip.sha).exists()
    if is_current and repository.id in _checked:
        return
    _checked.add(repository.id)
    command = [sys.executable, "-P", "-m", "dashboard", "catch_up", str(repository.id)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2].removeprefix("pirboard: ")
        problem = printable(last_line) or wordings.READER_STOPPED(status=done.returncode)
        repository.histories.update_or_create(rev=repository.rev, defaults={"problem": problem})
        _checked.discard(repository.id)
        repository.touch()
        time.sleep(RETRY_SECONDS)
