"""A git repository in which the made-up suite was migrated over a year, a file at a time."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.suite import File
from dashboard.grouping import grouped

YEAR = 365 * 24 * 3600
AUTHORS, SERIES = 40, 20
HARNESS = """\
import unittest
class OpTest(unittest.TestCase):
    def check_output(self, atol=1e-5, check_pir=False): ...
"""
CMAKE = """\
file(GLOB FILES RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "test_*.py")
string(REPLACE ".py" "" NAMES "${FILES}")
list(REMOVE_ITEM NAMES none %s)
foreach(NAME ${NAMES})
  py_test_modules(${NAME} MODULES ${NAME})
endforeach()
"""


def commits(suite: list[File]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each commit's title and files. Every fourth that migrates a file also loosens it."""
    first = {file.path: file.source(False, 1e-6 if file.number % 4 else 1e-7) for file in suite}
    for folder, files in grouped(suite, lambda file: Path(file.path).parent).items():
        off = " ".join(file.stem for file in files if file.is_turned_off)
        first[f"{folder}/CMakeLists.txt"] = CMAKE % off
    yield "Add the tests", first | {"test/op_test.py": HARNESS}
    for file in suite:
        yield f"[Series{file.number % SERIES}] Migrate {file.stem}", {file.path: file.source()}
        yield "Change a kernel", {"paddle/phi/kernel.cc": f"// {file.number}\n"}


def write_repository(folder: Path, suite: list[File]) -> None:
    made, stream = list(commits(suite)), []
    for number, (title, files) in enumerate(made, 1):
        at = int(time.time()) - YEAR + (number - 1) * YEAR // len(made)
        stream.append("commit refs/heads/main\n")
        stream.append(f"committer Author {number % AUTHORS} <a@example.invalid> {at} +0000\n")
        stream.append(data(f"{title} (#{number})"))
        stream += (f"M 644 inline {path}\n{data(text)}" for path, text in files.items())
    folder.mkdir()
    git(folder, "init", "-b", "main")
    git(folder, "fast-import", text="".join(stream))
    git(folder, "reset", "--hard")


def data(text: str) -> str:
    return f"data {len(text)}\n{text}\n"


def commit(folder: Path, title: str) -> None:
    git(folder, "commit", "--all", "--allow-empty", "-m", title)


def git(folder: Path, *words: str, text: str = "") -> None:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    command = ["git", "-C", folder, *identity, "-c", "commit.gpgsign=false", *words]
    subprocess.run(command, input=text.encode(), check=True, capture_output=True)
