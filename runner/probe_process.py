"""One probe process: send it commands, read its events and its log, and end it."""

import json
import os
import re
import selectors
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from runner import sandbox
from runner.messages import WORDINGS
from runner.records import PaddleRaises, Sandbox, SetupError
from runner.workspace import Workspace

LAUNCH = str(sandbox.PROBE / "launch.py")
POLL_SECONDS = 0.1
START_SECONDS = 300  # importing a GPU build from a cold disk is slow
LOG_HEAD, LOG_TAIL = 8_000, 24_000
READ_SIZE = 1 << 20  # more than a pipe holds
COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # Paddle prints it even to a pipe

Fields = dict[str, Any]


class Cancelled(Exception):
    pass


class Log:
    """Keeps the start and the end of any amount of output."""

    def __init__(self) -> None:
        self.head, self.tail, self.size = b"", b"", 0

    def add(self, data: bytes) -> None:
        self.size += len(data)
        room = LOG_HEAD - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-LOG_TAIL:]

    def text(self) -> str:
        cut = self.size - len(self.head) - len(self.tail)
        gap = f"\n[{cut:,} bytes cut]\n".encode() if cut else b""
        text = (self.head + gap + self.tail).decode(errors="replace")
        return COLOUR.sub("", storable(text))


def storable(value: Any) -> Any:
    """Escape NUL and half surrogate pairs, which databases refuse, and make notes messages."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
    if isinstance(value, dict) and value.keys() == {"wording", "values"}:
        return WORDINGS[value["wording"]](**storable(value["values"]))
    if isinstance(value, dict):
        return {key: storable(item) for key, item in value.items()}
    return [storable(item) for item in value] if isinstance(value, list) else value


class ProbeProcess:
    def __init__(
        self,
        python: str,
        space: Workspace,
        box: Sandbox | None,
        variables: dict[str, str],
        config: Fields,
    ) -> None:
        self._python = python
        self.cancelled: Callable[[], bool] = bool  # set by the job that uses it
        self._log = Log()
        self._unread = bytearray()
        self._received: deque[Fields] = deque()
        self._sandboxed = box is not None
        self._events, theirs = os.pipe()
        config = config | {"events": theirs, "sandboxed": self._sandboxed}
        wrapper = sandbox.arguments(box, space) if box else []
        try:
            self._process = subprocess.Popen(
                [*wrapper, python, LAUNCH, json.dumps(config)],
                cwd=space.root,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs],
                start_new_session=True,
                bufsize=0,
            )
        except OSError as error:
            os.close(self._events)
            raise SetupError(f"Cannot start {python}: {error.strerror}.") from error
        finally:
            os.close(theirs)
        assert self._process.stdout
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._process.stdout, selectors.EVENT_READ, self._add_log)
        self._selector.register(self._events, selectors.EVENT_READ, self._add_events)

    def wait_for_paddle(self) -> Fields:
        event = self.receive(time.monotonic() + START_SECONDS)
        if event["event"] == "started":
            return event
        reason = event.get("reason") or self.take_log().strip() or "it is not a Python that answers"
        kind = PaddleRaises if event["event"] == "no_paddle" else SetupError
        raise kind(f"{self._python} cannot import Paddle: {reason.splitlines()[-1][:200]}")

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, command: Fields) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the next `receive` reports its death
            self._process.stdin.write(json.dumps(command).encode() + b"\n")

    def receive(self, deadline: float) -> Fields:
        """The next event, "exit" if the process has gone, or "timeout"."""
        while True:
            if self.cancelled():
                raise Cancelled
            if self._received:
                return self._received.popleft()
            # Not by end of file: a process that the test started may hold the pipe open.
            status = self._process.poll()
            late = time.monotonic() > deadline
            self._read(0 if status is not None or late else POLL_SECONDS)
            if status is not None and not self._received:
                by_signal = self._sandboxed and status - 128 in signal.valid_signals()
                return {"event": "exit", "status": 128 - status if by_signal else status}
            if late and not self._received:
                return {"event": "timeout"}

    def take_log(self) -> str:
        self._read(0)
        log, self._log = self._log, Log()
        return log.text()

    def show_stack(self) -> None:
        """Have a process that hangs write where it is to its log."""
        for process in self.family():
            with suppress(psutil.Error):
                if process.cmdline()[1:2] == [LAUNCH]:
                    process.send_signal(signal.SIGUSR1)
        deadline = time.monotonic() + 0.3
        while time.monotonic() < deadline:
            self._read(POLL_SECONDS)

    def close(self) -> None:
        for process in reversed(self.family()):
            with suppress(psutil.Error):
                process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._selector.close()
        os.close(self._events)
        self._process.__exit__(None, None, None)

    def family(self) -> list[psutil.Process]:
        """It and its descendants, by the system's list: an id from a test could be anyone's."""
        with suppress(psutil.Error):
            if self.alive:
                first = psutil.Process(self._process.pid)
                return [first, *first.children(recursive=True)]
        return []

    def _read(self, seconds: float) -> None:
        if not self._selector.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
            return
        for key, _ in self._selector.select(seconds):
            if data := os.read(key.fd, READ_SIZE):
                key.data(data)
            else:
                self._selector.unregister(key.fileobj)

    def _add_log(self, data: bytes) -> None:
        self._log.add(data)

    def _add_events(self, data: bytes) -> None:
        if b"\n" not in data:  # or a long line would be copied for each piece
            self._unread += data
            return
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in filter(None, lines):
            with suppress(ValueError):  # a process can die in mid-line
                is_plain = b"\\u" not in line and b'"wording"' not in line
                self._received.append(json.loads(line) if is_plain else storable(json.loads(line)))
