"""What a case does to its host is its own failure, and the rest of its file still runs."""

import os
import subprocess
import sys

import pytest

from runner import MODES, JobSpec, SetupError, execute, probe_environment
from tests.support.system import need
from tests.support.trees import FILE, make_tree, run_afresh

HOGS = """
import errno, os, subprocess, sys, tempfile, time, unittest
MB = 2**20
def write(file, megabytes):
    file.write(b"x" * megabytes * MB), file.flush(), time.sleep(99)
class Hogs(unittest.TestCase):
    def test_1_memory(self):
        held = b"x" * 1500 * MB
        time.sleep(99)
    def test_2_childs_memory(self):
        code = "import time; held = b'x' * 1500 * 2**20; time.sleep(99)"
        subprocess.run([sys.executable, "-c", code])
    def test_3_disk(self):
        write(open("big", "wb"), 30)
    def test_4_nameless_file(self):
        write(tempfile.TemporaryFile(), 30)
    def test_5_sparse_file_and_reserved_memory(self):
        import mmap
        held = mmap.mmap(-1, 4000 * MB, flags=mmap.MAP_PRIVATE)
        open("sparse", "wb").truncate(4000 * MB)
        time.sleep(0.6)
    def test_6_speaks_of_a_full_disk(self):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    def test_7_after(self):
        assert not os.path.exists("big")
"""


@pytest.fixture(scope="module")
def environment():
    return probe_environment(sys.executable, [])


def test_a_case_that_passes_a_cap_fails_with_that_reason(environment, tmp_path, monkeypatch):
    monkeypatch.setenv("PIRBOARD_CASE_MEMORY_MB", "1200")
    monkeypatch.setenv("PIRBOARD_CASE_DISK_MB", "20")
    results = list(run_afresh(tmp_path, environment, HOGS, ["pir"], timeout=60).values())
    results.sort(key=lambda result: result.case)
    assert [result.outcome for result in results] == ["crash"] * 4 + ["pass", "error", "pass"]
    causes = [result.cause.partition(" (")[0] for result in results[:4]]
    assert causes == ["too much memory"] * 2 + ["too much disk"] * 2
    assert "1,200 MB of memory" in results[0].note and "20 MB of disk" in results[2].note


def test_a_cap_that_is_no_number_is_refused(environment, tmp_path, monkeypatch):
    monkeypatch.setenv("PIRBOARD_CASE_DISK_MB", "8G")
    with pytest.raises(SetupError, match="PIRBOARD_CASE_DISK_MB"):
        run_afresh(tmp_path, environment, "", [])


def test_a_disk_that_is_really_full_blames_no_test(environment, tmp_path):
    source = """
import unittest
class Saving(unittest.TestCase):
    def test_saves(self):
        open("weights", "wb", buffering=0).write(bytes(2**27))
        self.fail("it says nothing of a disk")
"""
    worker = f"""
import pathlib, sys
from runner import MODES, Environment, JobSpec, execute
job = JobSpec(file="{FILE}", modes=[MODES["pir"]])
list(execute(job, pathlib.Path(sys.argv[1]), Environment.model_validate_json(sys.argv[2])))
"""
    (small := tmp_path / "small").mkdir()
    disk = [need("bwrap"), "--dev-bind", "/", "/", "--size", str(2**26), "--tmpfs", small]
    plain = environment.model_copy(update={"sandbox": None}).model_dump_json()
    command = [*disk, sys.executable, "-c", worker, make_tree(tmp_path, source), plain]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(small)}, capture_output=True)
    assert b"SetupError: The worker's disk is full." in done.stderr


def test_a_module_that_raises_skiptest_skips_its_tests(environment, tmp_path):
    source = """
import unittest
raise unittest.SkipTest("needs a card")
class A(unittest.TestCase):
    def test_a(self): pass
class B(A):
    def test_b(self): pass
"""
    job = JobSpec(file=FILE, modes=[MODES["pir"]])
    collection, *results = execute(job, make_tree(tmp_path, source), environment)
    assert (collection.status, collection.cause) == ("skipped", "needs a card")
    assert [f"{r.class_name}.{r.case}" for r in results] == ["A.test_a", "B.test_a", "B.test_b"]
    assert {(r.outcome, r.note, r.enabled) for r in results} == {("skip", "needs a card", True)}


def test_functions_that_unittest_never_collects_are_named(environment, tmp_path):
    source = """
import unittest
def test_alone(): assert False
def test_helper(): pass
class TestPlain:
    def test_in_pytests_style(self): assert False
class TestMixIn:
    def test_mixed_in(self): test_helper()
class Real(TestMixIn, unittest.TestCase): pass
"""
    results = run_afresh(tmp_path, environment, source, ["pir"])
    (warning,) = results.collection.warnings
    assert warning.endswith("never run: test_alone, TestPlain::test_in_pytests_style.")
    assert list(results) == ["test_mixed_in pir"]
