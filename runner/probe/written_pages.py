"""Copies ahead the memory pages that a fork will probably write. No byte of them changes.

A fork shares its parent's pages until it writes one, and Python writes to every object that it
uses. Those faults take about 40% of a short case, and a file's cases write much the same pages.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import re
import select
from contextlib import suppress
from pathlib import Path
from typing import Iterator, List, Tuple

MADV_POPULATE_WRITE = 23  # since Linux 5.14
ENTRY = 8  # bytes of pagemap for each page
OWN_PAGES = re.compile(b"\x81+")  # an entry's last byte: present, and in no other process
LARGEST_MAPPING = 1 << 30
MOST_PAGES = 10_000  # a case that writes more is busy with its arrays, and too long to gain
BETWEEN_LOOKS = 32  # spans

Spans = List[Tuple[int, int]]  # each an address and a length

_madvise = ctypes.CDLL(None).madvise
_madvise.argtypes = ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int


def of_fork(pid: int) -> Spans:
    """The pages of this process that a fork of it has its own copies of."""
    with suppress(OSError), open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        spans = [span for mapping in _writable() for span in _own(pagemap.fileno(), *mapping)]
        if sum(length for _, length in spans) <= MOST_PAGES * mmap.PAGESIZE:
            return spans
    return []


def _writable() -> Iterator[tuple[int, int]]:
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if b" rw-p " in line:
            start, end = (int(address, 16) for address in line.partition(b" ")[0].split(b"-"))
            if end - start <= LARGEST_MAPPING:
                yield start, end - start


def _own(pagemap: int, start: int, length: int) -> Iterator[tuple[int, int]]:
    data = os.pread(pagemap, length // mmap.PAGESIZE * ENTRY, start // mmap.PAGESIZE * ENTRY)
    for run in OWN_PAGES.finditer(data[ENTRY - 1 :: ENTRY]):
        yield start + run.start() * mmap.PAGESIZE, len(run[0]) * mmap.PAGESIZE


def copy(spans: Spans, until_readable: int) -> None:
    """Stop as soon as there is real work. A span that the kernel refuses is only not copied."""
    waiting = select.poll()
    waiting.register(until_readable, select.POLLIN)
    for number, (address, length) in enumerate(spans):
        if not number % BETWEEN_LOOKS and waiting.poll(0):
            return
        _madvise(address, length, MADV_POPULATE_WRITE)
