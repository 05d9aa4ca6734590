"""Keeps a test's processes from outliving it, and off the network. All of it needs Linux."""

import ctypes
import fcntl
import os
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36

has_own_ipc = False  # in the sandbox, where all IPC objects are the tests'
_libc = ctypes.CDLL(None, use_errno=True)


def die_with_parent() -> None:
    if sys.platform == "linux":
        _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def adopt_orphans() -> None:
    """A process that a test detaches becomes our child, and so can be found and ended."""
    if sys.platform == "linux":
        _libc.prctl(PR_SET_CHILD_SUBREAPER, 1)


def has_ipc_objects() -> bool:
    """Whether a test left a System V object or a message queue, which outlive its process."""
    if not has_own_ipc:
        return False
    # It runs between any two cases, where pathlib would take several times as long.
    with suppress(FileNotFoundError):
        for kind in os.listdir("/proc/sysvipc"):
            with open(f"/proc/sysvipc/{kind}", "rb", buffering=0) as table:
                if table.read().count(b"\n") > 1:
                    return True
    return os.path.isdir("/dev/mqueue") and bool(os.listdir("/dev/mqueue"))


def turn_network_off() -> bool:
    """Move into a network namespace that has only loopback, if the host allows one."""
    if sys.platform != "linux":
        return False
    # Some hosts grant the namespace and then refuse to set it up, and there is no way back.
    pid = os.fork()
    if pid == 0:
        try:
            _enter_namespace()
        except OSError:
            os._exit(1)
        os._exit(0)
    if os.waitpid(pid, 0)[1] != 0:
        return False
    _enter_namespace()
    return True


def _enter_namespace() -> None:
    uid, gid = os.getuid(), os.getgid()
    if _libc.unshare(CLONE_NEWNET) != 0:
        if _libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "unshare")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
