"""The machine that the tests run on: its programs and its processes."""

import os
import shutil
import time
import uuid
from contextlib import suppress

import psutil
import pytest

PATIENCE = 180  # a bound against hanging on a busy machine, not a measure of speed


def need(program, *folders):
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    if found := shutil.which(program, path=path):
        return found
    return lack(f"{program} is not installed")


def lack(reason):
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def eventually(condition, pause=0.1):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return value


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if is_alive(process)]


def named(name):
    """By argv[0], since a process id means nothing outside its sandbox."""
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[:1] == [name]]


class Hanging:
    """A test file whose case waits for a child that has left its session."""

    def __init__(self):
        self.name = f"hanging-{uuid.uuid4()}"
        self.source = f"""
import subprocess, unittest

class TestSlow(unittest.TestCase):
    def test_waits(self):
        subprocess.run(["{self.name}", "250"], executable="sleep", start_new_session=True)
"""

    def children(self):
        return named(self.name)
