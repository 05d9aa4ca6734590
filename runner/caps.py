"""How much memory and disk one case may use. They are watched, since RLIMIT_AS breaks CUDA."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from runner.records import SetupError

MB = 2**20
MEMORY_MB, DISK_MB = 32 * 1024, 8 * 1024
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Caps:
    memory: int  # bytes
    disk: int

    @classmethod
    def of_host(cls) -> "Caps":
        """Memory stays below the point at which the kernel would choose what to kill."""
        memory = _megabytes("PIRBOARD_CASE_MEMORY_MB", min(MEMORY_MB, host_memory() // MB // 2))
        return cls(memory * MB, _megabytes("PIRBOARD_CASE_DISK_MB", DISK_MB) * MB)


def _megabytes(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not (text.isdecimal() and int(text)):
        raise SetupError(f"{variable} must be a whole number of megabytes, above 0.")
    return int(text)


def host_memory() -> int:
    limits = [psutil.virtual_memory().total]
    for file in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # "max" means none
            limits.append(int(Path(file).read_text()))
    return min(limits)


def exceeds_memory(processes: list[psutil.Process], limit: int) -> bool:
    """RSS counts a page once for each fork that shares it. PSS does not, but is slow to read."""
    return all(_memory(processes, exact) > limit for exact in (False, True))


def _memory(processes: list[psutil.Process], exact: bool) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            found = process.memory_full_info() if exact else process.memory_info()
            total += getattr(found, "pss", found.rss)
    return total


def deleted_file_bytes(processes: Iterable[psutil.Process]) -> int:
    """A file that is open but has no name, as `TemporaryFile` makes, is in no folder."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in os.scandir(f"/proc/{process.pid}/fd"):
                with suppress(OSError):
                    if (status := descriptor.stat()).st_nlink == 0:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
