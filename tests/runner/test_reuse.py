"""One imported Paddle serves many cases and files, and none of them can tell."""

import sys
from contextlib import closing

import pytest

from pirboard.runner import MODES, JobSpec, Part, Seat, Spares, execute, probe_environment
from pirboard.runner.probe.server import LIGHT_BYTES
from tests.runner.trees import FILE, Results, make_tree, sample

VANDAL = "test/legacy_test/test_vandal.py"
HEAVY = "test/legacy_test/test_heavy.py"  # too long to import again for each case
BEYOND = "test/legacy_test/test_beyond.py"
OTHERS = {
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
    monkeypatch.setattr(Seat, "variables", lambda _: {"PYTHONPATH": str(tmp_path)})
    found = probe_environment(sys.executable, [MODES["pir"]])
    assert (found.can_fork, found.unavailable) == (False, {})
