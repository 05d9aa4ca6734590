"""Child processes that stop when we do, and start again when they die."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from runner import SetupError

GRACE_SECONDS = 15
MAX_PAUSE_SECONDS = 60  # before a restart. A child that lasts this long has recovered
PR_SET_PDEATHSIG = 1
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def interrupt_on_stop_signals() -> None:
    """Treat `kill` and a closed terminal like Ctrl-C. Under nohup, SIGHUP stays ignored."""
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def stop_with_parent() -> None:
    """Have the kernel stop this child when its parent dies, even by `kill -9`."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


@dataclass
class Child:
    module: list[str]
    env: dict[str, str]
    fds: Sequence[int]
    pause: int = 0  # seconds before its latest restart
    restart_at: float | None = None  # set while it is down

    def start(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", *self.module],  # -P: never import from the current folder
            env=os.environ | self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # Celery's chatter; problems go to stderr
            pass_fds=self.fds,
            start_new_session=True,  # Ctrl-C reaches only us, and we stop them in order
            preexec_fn=stop_with_parent,
        )
        self.started_at, self.restart_at = time.monotonic(), None

    def plan_restart(self) -> None:
        """The pause doubles for as long as the child keeps dying early."""
        stop([self.process])  # whatever it left behind
        now = time.monotonic()
        had_recovered = now - self.started_at > MAX_PAUSE_SECONDS
        self.pause = 1 if had_recovered else min(self.pause * 2 or 1, MAX_PAUSE_SECONDS)
        self.restart_at = now + self.pause


class Children:
    def __init__(self) -> None:
        self.running: dict[str, Child] = {}

    def __enter__(self) -> "Children":
        interrupt_on_stop_signals()
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> bool:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        if kind is KeyboardInterrupt:
            with suppress(OSError):  # the terminal may be gone
                print("\nStopping…", flush=True)
        # The first is the site. It goes last, so that the worker can hand its jobs back.
        children = list(self.running.values())
        for some in (children[1:], children[:1]):
            stop([child.process for child in some if child.restart_at is None])
        return kind is KeyboardInterrupt

    def start(
        self,
        name: str,
        module: list[str],
        env: dict[str, str] | None = None,
        fds: Sequence[int] = (),
    ) -> None:
        child = Child(module, env or {}, fds)
        child.start()
        self.running[name] = child

    def check(self) -> None:
        """For the start, when a child that stops means that something is set up wrongly."""
        for name, child in self.running.items():
            if child.process.poll() == 2:  # a set-up error, which it has already explained
                sys.exit(2)
            if child.process.returncode is not None:
                raise SetupError(f"The {name} stopped with status {child.process.returncode}.")

    def revive(self) -> Iterator[str]:
        """Restart the children that have died, with back-off. Yields a line for each death."""
        for name, child in self.running.items():
            if child.restart_at is None and (status := child.process.poll()) is not None:
                child.plan_restart()
                yield f"The {name} stopped with status {status}. Restarting in {child.pause} s."
            elif child.restart_at is not None and child.restart_at <= time.monotonic():
                child.restart_at += child.pause  # in case there is no memory to start it with
                with suppress(OSError):
                    child.start()


def stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
