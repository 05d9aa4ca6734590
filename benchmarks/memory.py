from collections.abc import Iterable
from pathlib import Path

import psutil


def peak_megabytes(processes: Iterable[psutil.Process], word: str) -> float:
    """The most resident memory that any one of them has had, of those whose command has `word`."""
    own = [p for p in processes if word in (Path(each).name for each in p.cmdline()[:5])]
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in own)
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024
