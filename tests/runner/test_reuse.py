"""One imported Paddle serves many cases and files, and none of them can tell."""

import sys
from contextlib import closing

import pytest

from runner import MODES, JobSpec, Part, Placement, Spares, execute, probe_environment
from runner.probe.server import LIGHT_BYTES
from runner.session import FORKS_AFTER_FAILURE
from tests.support.trees import FILE, Results, make_tree, sample

VANDAL = "test/legacy_test/test_vandal.py"
HEAVY = "test/legacy_test/test_heavy.py"  # too long to import again for each case
BEYOND = "test/legacy_test/test_beyond.py"
LIGHT = "test/legacy_test/test_light.py"
UNEVEN = "test/legacy_test/test_uneven.py"
CACHED = "test/legacy_test/test_cached.py"
OTHERS = {
    LIGHT: """
import os, unittest
class Light(unittest.TestCase):
    def test_where(self):
        print(os.getpid())
""",
    UNEVEN: f"""
import os, time, unittest
class Uneven(unittest.TestCase):
    def test_00_fails(self):
        self.fail()
    def test_99_hangs(self):
        time.sleep(600)
for number in range(1, {FORKS_AFTER_FAILURE} + 3):
    setattr(Uneven, f"test_{{number:02}}", lambda self: print(os.getpid()))
""",
    CACHED: """
import inspect, traceback, unittest
def listed(stack):
    return [tuple(frame) for frame in stack if "/probe/" not in frame.filename]
class Cached(unittest.TestCase):
    def test_stack(self):
        ours, pythons = traceback.extract_stack, traceback.extract_stack.__wrapped__
        for limit in (None, None, 2):
            self.assertEqual(listed(ours(limit=limit)), listed(pythons(limit=limit)))
        self.assertEqual(len(ours()), len(listed(pythons())))
    def test_source(self):
        inspect.getsourcelines(listed)[0].clear()
        self.assertEqual(inspect.getsource(listed).splitlines()[0], "def listed(stack):")
""",
    BEYOND: """
import faulthandler, unittest
class Beyond(unittest.TestCase):
    def test_1_leaks_what_is_not_undone(self):
        faulthandler.disable()
    def test_2_minds(self):
        assert faulthandler.is_enabled()
""",
    "test/legacy_test/helper.py": "SHARED = []",
    VANDAL: "from test_sample import *\nleak()",
    HEAVY: "from test_sample import Leaks\n" + "#" * LIGHT_BYTES,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory, paddle):
    tree = make_tree(tmp_path_factory.mktemp("leaks"), sample("leaks"), others=OTHERS)

    def run(file=FILE, modes=(paddle.default_mode,), **options):
        job = JobSpec(file=file, modes=[MODES[mode] for mode in modes], **options)
        return Results(list(execute(job, tree, paddle, spares=spares)))

    with closing(Spares()) as spares:
        yield run


@pytest.fixture(scope="module")
def clean(run):
    """What a case sees in a fork of its own."""
    processes, states = seen(run(HEAVY))
    assert len(set(processes)) == 3 and len(states) == 1
    return states


def seen(results):
    assert [result.outcome for result in results.values()] == ["pass"] * 3
    lines = [result.log.splitlines() for result in results.values()]
    return [tuple(own[0].split()) for own in lines], {own[1] for own in lines}


@pytest.mark.parametrize("fork", [True, False])
def test_a_case_is_undone_or_else_its_process_ends(run, clean, fork):
    (first, second, third), states = seen(run(fork=fork))
    assert states == clean
    assert first == second != third
    assert run(VANDAL, modes=[], fork=fork).collection.status == "ok"
    (last,) = run(fork=fork, part=Part(index=2, count=3)).values()
    assert last.log.splitlines()[1] in clean
    assert last.log.startswith(third[0])  # the same interpreter


def test_a_light_files_process_goes_on_to_the_next_but_a_heavy_file_is_forked(run, clean):
    (first,), (second,) = run(LIGHT).values(), run(LIGHT).values()
    assert first.log == second.log
    processes, states = seen(run(HEAVY))
    assert len({first.log.strip(), *(pid for _, pid in processes)}) == 4
    assert states == clean


def test_cases_are_forked_after_a_failure_until_several_have_passed(run):
    results = run(UNEVEN, timeout=3, retries=0)
    failed, *passed, hung = (results[key] for key in sorted(results))
    processes = [result.log for result in passed]
    assert (failed.outcome, hung.outcome) == ("fail", "timeout")
    assert len(set(processes[:-1])) == FORKS_AFTER_FAILURE + 1
    assert processes[-1] == processes[-2]
    assert "in test_99_hangs" in hung.log


def test_what_is_cached_for_speed_gives_pythons_own_answers(run):
    assert [result.outcome for result in run(CACHED).values()] == ["pass"] * 2


def test_parts_share_out_a_files_tests(run):
    parts = [run(part=Part(index=index, count=2)) for index in range(2)]
    assert sorted(key for part in parts for key in part) == sorted(run())
    counts = [(len(part.collection.tests), part.collection.expected) for part in parts]
    assert counts == [(3, 2), (3, 1)]


def test_a_failure_in_a_used_process_is_tried_in_a_new_one_and_neither_is_hidden(run):
    _, result = run(BEYOND).values()
    assert result.flaky
    assert [result.outcome, *(other.outcome for other in result.other_attempts)] == ["fail", "pass"]


def test_the_self_check_forks_where_it_can(paddle):
    assert paddle.can_fork == (sys.platform == "linux")


def test_a_paddle_that_does_not_survive_a_fork_runs_without(tmp_path, monkeypatch):
    fatal = "import os\nos.register_at_fork(after_in_child=lambda: os._exit(3))"
    (tmp_path / "sitecustomize.py").write_text(fatal)
    monkeypatch.setenv("PIRBOARD_SHARE", str(tmp_path))
    monkeypatch.setattr(Placement, "variables", lambda _: {"PYTHONPATH": str(tmp_path)})
    found = probe_environment(sys.executable, [MODES["pir"]])
    assert (found.can_fork, found.unavailable) == (False, {})
