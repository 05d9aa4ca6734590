"""Ends a job's processes and removes its folder, even if the worker was killed.

It runs as a script, and waits for the worker's end of its input to close.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress


def end_processes(home: str) -> None:
    """The job's HOME gives away even those that left their process group."""
    mark = os.fsencode(f"HOME={home}")
    for pid in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else []):
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as variables:
            if mark in variables.read().split(b"\0"):
                os.kill(int(pid), signal.SIGKILL)


if __name__ == "__main__":
    base, home = sys.argv[1:]
    sys.stdin.read()
    end_processes(home)
    shutil.rmtree(base, ignore_errors=True)
