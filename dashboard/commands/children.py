"""Child processes that stop when we do."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from runner import SetupError

GRACE_SECONDS = 15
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


class Children:
    def __init__(self) -> None:
        self.running: dict[str, subprocess.Popen[bytes]] = {}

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
        processes = list(self.running.values())
        stop(processes[1:])
        stop(processes[:1])
        return kind is KeyboardInterrupt

    def start(
        self,
        name: str,
        module: list[str],
        env: dict[str, str] | None = None,
        fds: Sequence[int] = (),
    ) -> None:
        self.running[name] = subprocess.Popen(
            [sys.executable, "-P", "-m", *module],  # -P: never import from the current folder
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # Celery's chatter; problems go to stderr
            pass_fds=fds,
            start_new_session=True,  # Ctrl-C reaches only us, and we stop them in order
            preexec_fn=stop_with_parent,
        )

    def check(self) -> None:
        for name, process in self.running.items():
            if process.poll() == 2:  # a set-up error, which it has already explained
                sys.exit(2)
            if process.returncode is not None:
                raise SetupError(f"The {name} stopped with status {process.returncode}.")


def stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
