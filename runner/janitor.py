"""Ends a job's processes and removes its folders, even if the worker was killed.

It runs as a script, and waits for the worker's end of its input to close.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress


def end_processes(home: str) -> None:
    """Kill every process that has this HOME, which finds even one that left its group."""
    mark = os.fsencode(f"HOME={home}")
    for pid in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else []):
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as variables:
            if mark in variables.read().split(b"\0"):
                os.kill(int(pid), signal.SIGKILL)


def remove(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.exists(folder):  # a test may have made part of it read-only
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager sends it to every process
    home, *folders = sys.argv[1:]
    for folder in folders:
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # the lock marks it as in use
    sys.stdin.read()
    end_processes(home)
    for folder in folders:
        remove(folder)
