"""Real pirboard processes, and the servers that they talk to."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import psutil

from tests.support.system import PATIENCE, eventually, need

PROGRAM_TESTS = """
import os, time, unittest
import numpy as np
import paddle

def doubled(x):
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
        y = paddle.scale(paddle.static.data("x", [2], "float32"), 2.0)
        return paddle.static.Executor().run(feed={"x": np.float32(x)}, fetch_list=[y])[0]

class TestScale(unittest.TestCase):
    def test_right(self):
        np.testing.assert_allclose(doubled([1, 2]), [2, 4])

    def test_wrong(self):
        np.testing.assert_allclose(doubled([1, 2]), [2, 5])
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Pirboard:
    """The command, with a data folder of its own."""

    def __init__(self, folder: Path):
        self.folder = folder
        ours = ("PIRBOARD_", "DJANGO_", "DATABASE_URL", "BROKER_URL")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env["PIRBOARD_HOME"] = str(folder / "data #1")
        self.command = [sys.executable, "-m", "dashboard"]

    def __call__(self, *args):
        return subprocess.run(
            [*self.command, *map(str, args)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    @contextmanager
    def started(self, *args, echo=True):
        with tempfile.NamedTemporaryFile(dir=self.folder) as log:
            command = [*self.command, *map(str, args)]
            options = {"env": self.env, "cwd": self.folder, "start_new_session": True}
            running = Running(
                subprocess.Popen(command, stdout=log, stderr=log, **options), log.name
            )
            try:
                yield running
            finally:
                running.interrupt()
                if echo:
                    print(running.output)


class Running:
    def __init__(self, process, log):
        self.process = process
        self.log = Path(log)

    @property
    def output(self):
        return self.log.read_text()

    def printed(self, pattern):
        eventually(lambda: re.search(pattern, self.output) or self.process.poll() is not None)
        assert re.search(pattern, self.output), self.output
        return re.search(pattern, self.output)[1]

    @property
    def address(self):
        return self.printed(r"Site +(\S+)/\n")

    @property
    def link(self):
        return self.printed(r"Sign in +(\S+)\n")

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def interrupt(self):
        """As Ctrl-C does: to the whole foreground group."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE)


@contextmanager
def server(command, is_ready, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            eventually(lambda: process.poll() is not None or is_ready())
            assert process.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            process.send_signal(signal.SIGINT)


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@contextmanager
def redis_server():
    port = str(free_port())
    command = [need("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with server(command, lambda: succeeds(need("redis-cli"), "-p", port, "ping")):
        yield f"redis://127.0.0.1:{port}/0"


def init_postgresql(folder):
    """Return the command that serves it, and how to run that. Data that is there is kept."""
    programs = Path(need("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    if user:
        shutil.chown(folder, user)
    options = {"user": user, "cwd": folder}
    init = [programs / "initdb", "--no-sync", "-Atrust", "-Upirboard", "-EUTF8", "-Ddata"]
    if not Path(folder, "data").exists():
        subprocess.run(init, check=True, capture_output=True, **options)
    return [programs / "postgres", "-Ddata", "-F", "-k", folder, "-h", "127.0.0.1"], options


@contextmanager
def postgresql_server(kept_in=None):
    port = str(free_port())
    with nullcontext(kept_in) if kept_in else tempfile.TemporaryDirectory() as folder:
        command, options = init_postgresql(folder)
        ask = [command[0].with_name("pg_isready"), "-h", "127.0.0.1", "-p", port]
        with server([*command, "-p", port], lambda: succeeds(*ask), **options):
            yield f"postgresql://pirboard@127.0.0.1:{port}/postgres"
