"""What a test can reach and leave behind. Every file and server here is the test's own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile

import pytest

from runner import (
    MODES,
    EnvironmentChanged,
    JobSpec,
    Placement,
    execute,
    probe_environment,
)
from runner.scratch import remove_leftovers
from runner.workspace import workspace
from tests.support.system import Hanging, eventually, lack, named
from tests.support.trees import FILE, make_tree, run_afresh

NOT_ROOT = ["bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/"]
PRYING = """
import os, pathlib, socket, unittest

class Prying(unittest.TestCase):
    def test_data_folder(self):
        assert pathlib.Path("{folder}/shared/data/secret_key").read_text()

    def test_other_file(self):
        assert pathlib.Path("{folder}/token").read_text()

    def test_workers_variables(self):
        assert b"=our-own-secret" in pathlib.Path("/proc/{pid}/environ").read_bytes()

    def test_unix_socket(self):
        os.chdir("{folder}")
        socket.socket(socket.AF_UNIX).connect("broker")

    def test_writing_to_the_tree(self):
        pathlib.Path("../dygraph_to_static/planted.py").write_text("")

    def test_port(self):
        socket.create_connection(("127.0.0.1", {port}))

    def test_shared_folder(self):
        assert pathlib.Path("{folder}/shared/dataset").read_text()
"""


@pytest.fixture(scope="module")
def sandboxed():
    environment = probe_environment(sys.executable, [])
    return environment if environment.sandbox else lack(environment.why_no_sandbox)


@pytest.fixture(params=["sandbox", "no sandbox"])
def either(request, sandboxed):
    return sandboxed.model_copy(update={} if request.param == "sandbox" else {"sandbox": None})


def test_the_sandbox_hides_what_a_test_could_otherwise_reach(sandboxed, tmp_path, monkeypatch):
    (tmp_path / "shared/data").mkdir(parents=True)
    for name in ("token", "shared/dataset", "shared/data/secret_key"):
        (tmp_path / name).write_text("text")
    monkeypatch.setenv("PIRBOARD_HOME", str(tmp_path / "shared/data"))
    monkeypatch.setenv("PIRBOARD_SHARE", str(tmp_path / "shared"))
    monkeypatch.chdir(tmp_path)
    inside = probe_environment(sys.executable, [])
    outside = inside.model_copy(update={"sandbox": None})
    with (
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_server("broker", family=socket.AF_UNIX),
        subprocess.Popen(
            [shutil.which("cat")], stdin=subprocess.PIPE, env={"T": "our-own-secret"}
        ) as worker,
    ):
        source = PRYING.format(folder=tmp_path, port=port.getsockname()[1], pid=worker.pid)
        kept, let = (
            run_afresh(tmp_path / str(n), e, source, ["pir"])
            for n, e in enumerate([inside, outside])
        )
    assert [r.case for r in kept.values() if r.outcome == "pass"] == ["test_shared_folder"]
    assert [r.case for r in let.values() if r.outcome != "pass"] == ["test_port"]


def test_it_holds_without_root_where_a_container_masks_part_of_proc(sandboxed, tmp_path):
    worker = """
import os, pathlib, sys
from runner import probe_environment
from tests.support.trees import run_afresh
environment = probe_environment(sys.executable, [])
assert not environment.sandbox.own_proc
source = f'''
import pathlib, unittest
class Prying(unittest.TestCase):
    def test_variables(self):
        pathlib.Path("/proc/{os.getpid()}/environ").read_bytes()
    def test_files(self):
        pathlib.Path("/proc/{os.getpid()}/root/etc/passwd").read_bytes()
'''
for result in run_afresh(pathlib.Path(sys.argv[1]), environment, source, ["pir"]).values():
    print(result.cause.partition(":")[0])
"""
    command = [*NOT_ROOT, "--tmpfs", "/proc/fs", sys.executable, "-c", worker, tmp_path]
    assert subprocess.check_output(command, text=True).split() == ["PermissionError"] * 2


def test_a_link_in_a_read_only_folder_is_not_written_through(sandboxed, tmp_path):
    (tmp_path / "precious").write_text("ours")
    worker = """
import pathlib, sys
from runner import probe_environment
from tests.support.trees import run_afresh
source = f'''
import os, unittest
class Linking(unittest.TestCase):
    def test_links(self):
        os.unlink("data.txt"), os.symlink("{sys.argv[1]}/precious", "data.txt")
        os.chmod(".", 0o555)
'''
data = {"test/legacy_test/data.txt": "the commit's"}
environment = probe_environment(sys.executable, [])
results = run_afresh(pathlib.Path(sys.argv[1]), environment, source, ["pt", "pir"], others=data)
print(*(result.outcome for result in results.values()))
"""
    command = [*NOT_ROOT, sys.executable, "-c", worker, tmp_path]
    assert subprocess.check_output(command, text=True).split() == ["pass", "pass"]
    assert (tmp_path / "precious").read_text() == "ours"


@pytest.mark.parametrize("fork", [True, False])
def test_all_that_a_case_can_write_starts_empty(sandboxed, tmp_path, monkeypatch, fork):
    (tmp_path / "shared/data").mkdir(parents=True)
    monkeypatch.setenv("PIRBOARD_HOME", str(tmp_path / "shared/data"))
    box = sandboxed.sandbox.model_copy(deep=True)
    box.shared.append(str(tmp_path / "shared"))
    source = """
import contextlib, ctypes, os, pathlib, unittest
def places():
    mounts = [line.split()[1] for line in open("/proc/mounts")]
    return [pathlib.Path(m, "left") for m in [".", *mounts] if not m.startswith("/proc")]
class Leaving(unittest.TestCase):
    def setUp(self):
        assert [place for place in places() if os.path.lexists(place)] == []
        assert ctypes.CDLL(None).shmget(7, 0, 0) == -1
    def test_1_files(self):
        for place in places():
            with contextlib.suppress(OSError):
                place.touch()
        assert os.path.exists("/dev/shm/left")
    def test_2_system_v(self):
        assert ctypes.CDLL(None).shmget(7, 4096, 0o1600) >= 0
    def test_3_after(self):
        pass
"""
    environment = sandboxed.model_copy(update={"sandbox": box})
    results = run_afresh(tmp_path, environment, source, ["pir"], fork=fork)
    assert [result.outcome for result in results.values()] == ["pass"] * 3


def test_a_case_that_the_host_kills_gets_a_second_attempt(either, tmp_path):
    hanging = Hanging()
    gate = tmp_path / "tree/test/gate"

    def kill_once():
        for child in hanging.children() if not gate.read_text() else ():
            gate.write_text("open")
            child.parent().kill()

    source = hanging.source.replace("subprocess.run", "open('../gate').read() or subprocess.run")
    tree = make_tree(tmp_path, source, others={"test/gate": ""})
    *_, result = execute(JobSpec(file=FILE, modes=[MODES["pir"]]), tree, either, kill_once)
    assert (result.outcome, result.flaky) == ("pass", False)
    assert [attempt.signal for attempt in result.other_attempts] == ["SIGKILL"]


def test_only_folders_that_no_job_holds_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "pirboard-job-left").mkdir()
    with workspace() as space:
        held = space.base
        eventually(lambda: subprocess.run(["flock", "-n", held, "true"]).returncode)
        for folder in tmp_path.iterdir():
            os.utime(folder, (0, 0))
        remove_leftovers()
        assert list(tmp_path.iterdir()) == [held]


def test_a_host_without_bubblewrap_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    environment = probe_environment(sys.executable, [])
    assert environment.sandbox is None
    assert "bubblewrap" in environment.why_no_sandbox


def test_a_link_that_a_case_leaves_does_not_lead_the_sweep_outside(either, tmp_path):
    (tmp_path / "precious").touch()
    source = f"""
import os, shutil, unittest
os.makedirs("folder", exist_ok=True)
class Linking(unittest.TestCase):
    def test_links(self):
        shutil.rmtree("folder")
        os.symlink("{tmp_path}", "folder"), os.symlink("{tmp_path}", "link")
"""
    assert run_afresh(tmp_path, either, source, ["pir"])["test_links pir"].outcome == "pass"
    assert (tmp_path / "precious").exists()


def test_cancelling_ends_every_process_and_blames_nobody(either, tmp_path):
    hanging = Hanging()
    job = JobSpec(file=FILE, modes=[MODES["pir"]])
    events = list(execute(job, make_tree(tmp_path, hanging.source), either, hanging.children))
    assert [event.kind for event in events] == ["collection"]
    eventually(lambda: not hanging.children())


@pytest.mark.parametrize("fork", [True, False])
def test_a_timeout_shows_where_and_ends_every_process(either, tmp_path, fork):
    hanging = Hanging()
    (result,) = run_afresh(tmp_path, either, hanging.source, ["pir"], timeout=2, fork=fork).values()
    assert (result.outcome, result.log.count("in test_waits")) == ("timeout", 1)
    eventually(lambda: not hanging.children())


def test_a_killed_worker_leaves_no_process_and_no_folder(either, tmp_path, monkeypatch):
    hanging = Hanging()
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    worker = f"""
import pathlib, sys
from runner import MODES, Environment, JobSpec, execute
job = JobSpec(file="{FILE}", modes=[MODES["pir"]])
list(execute(job, pathlib.Path(sys.argv[1]), Environment.model_validate_json(sys.argv[2])))
"""
    arguments = [make_tree(tmp_path, hanging.source), either.model_dump_json()]
    with subprocess.Popen([sys.executable, "-c", worker, *arguments]) as process:
        eventually(hanging.children)
        process.kill()
    eventually(lambda: not named(hanging.name) and not any((tmp_path / "temp").iterdir()))


def test_a_paddle_that_was_replaced_since_the_probe_gives_no_result(sandboxed, tmp_path):
    older = sandboxed.build.model_copy(update={"paddle": "1.0"})
    with pytest.raises(EnvironmentChanged):
        run_afresh(tmp_path, sandboxed.model_copy(update={"build": older}), "", ["pir"])


class SharedCard(Placement):
    cap = "1000"

    def variables(self):
        return {"FLAGS_gpu_memory_limit_mb": self.cap}

    def take_card(self, cancelled):
        self.cap = "0"


@pytest.mark.parametrize("when, outcome", [("!= '0'", "pass"), ("", "error")])
def test_running_out_of_gpu_memory_is_tried_again_alone(sandboxed, tmp_path, when, outcome):
    source = f"""
import os, unittest
class Big(unittest.TestCase):
    def test_big(self):
        if os.environ["FLAGS_gpu_memory_limit_mb"] {when}:
            raise MemoryError("Out of memory error on GPU 0. Cannot allocate 9GB memory on GPU 0")
"""
    job = JobSpec(file=FILE, modes=[MODES["pir"]], retries=0)
    *_, result = execute(job, make_tree(tmp_path, source), sandboxed, placement=SharedCard())
    assert (result.outcome, [a.outcome for a in result.other_attempts]) == (outcome, ["error"])


def test_running_out_of_gpu_memory_in_order_is_tried_again_too(sandboxed, tmp_path):
    source = """
import os, unittest
LEAK = []
class Big(unittest.TestCase):
    def test_1_leaks(self):
        LEAK.append(1)
    def test_2_needs_it(self):
        assert LEAK
        assert os.environ["FLAGS_gpu_memory_limit_mb"] == "0", "Out of memory error on GPU 0"
"""
    job = JobSpec(file=FILE, modes=[MODES["pir"]])
    *_, result = execute(job, make_tree(tmp_path, source), sandboxed, placement=SharedCard())
    assert (result.outcome, result.order_dependent) == ("pass", True)


@pytest.mark.parametrize(
    "entry, outcomes",
    [
        ('bash_test_modules(test_sample LABELS "RUN_TYPE=DIST")', ["unavailable", "unavailable"]),
        (
            "py_test_modules(a MODULES test_sample ENVS CUDA_VISIBLE_DEVICES=0,1)",
            ["unavailable"] * 2,
        ),
        ('bash_test_modules(test_sample LABELS "RUN_TYPE=EXCLUSIVE")', ["pass", "unavailable"]),
    ],
)
def test_needing_several_cards_is_marked_not_failed(sandboxed, tmp_path, entry, outcomes):
    source = """
import unittest, paddle.distributed
class Cards(unittest.TestCase):
    def test_one(self):
        pass
    def test_two(self):
        self.fail()
"""
    cmake = {"test/legacy_test/CMakeLists.txt": entry}
    results = run_afresh(tmp_path, sandboxed, source, ["pir"], others=cmake)
    assert [result.outcome for result in results.values()] == outcomes
    assert "cards" in results["test_two pir"].note
