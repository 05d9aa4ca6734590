import subprocess
import sys

import pytest

# In a process of its own, since pytest's has threads.
SCRIPT = """
import ctypes, mmap, os, signal
from runner.probe import written_pages

memory = mmap.mmap(-1, 64 * mmap.PAGESIZE, mmap.MAP_PRIVATE)
memory.write(before := os.urandom(len(memory)))
start = ctypes.addressof(ctypes.c_char.from_buffer(memory))

def own_pages(work):
    if not (child := os.fork()):
        work()
        os.kill(os.getpid(), signal.SIGSTOP)
    os.waitpid(child, os.WUNTRACED)
    spans = written_pages.of_fork(child)
    os.kill(child, signal.SIGKILL)
    pages = range(start, start + len(memory), mmap.PAGESIZE)
    print([n for n, page in enumerate(pages) if any(0 <= page - a < size for a, size in spans)])
    return spans

def write():
    for page in (3, 4, 40):
        memory[page * mmap.PAGESIZE] ^= 1

def copy():
    written_pages.copy(spans, commands)
    assert memory[:] == before

spans, (commands, other_end) = own_pages(write), os.pipe()
own_pages(copy)
os.write(other_end, b"work")
own_pages(copy)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_fork_copies_what_the_last_one_wrote_unless_it_has_work():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr) == (["[3, 4, 40]", "[3, 4, 40]", "[]"], "")
