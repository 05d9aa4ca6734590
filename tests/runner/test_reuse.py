"""One imported Paddle serves many cases and files, and none of them can tell."""

import sys
from contextlib import closing

import pytest

from pirboard.runner import MODES, JobSpec, Part, Seat, Spares, execute, probe_environment
from tests.runner.trees import FILE, Results, make_tree, sample

VANDAL = "test/legacy_test/test_vandal.py"
OTHERS = {"test/legacy_test/helper.py": "SHARED = []", VANDAL: "from test_sample import *\nleak()"}


@pytest.fixture(scope="module")
def run(tmp_path_factory, paddle):
    tree = make_tree(tmp_path_factory.mktemp("leaks"), sample("leaks"), others=OTHERS)

    def run(file=FILE, modes=(paddle.default_mode,), **options):
        job = JobSpec(file=file, modes=[MODES[mode] for mode in modes], **options)
        return Results(list(execute(job, tree, paddle, spares=spares)))

    with closing(Spares()) as spares:
        yield run


def homes_and_states(results):
    assert [result.outcome for result in results.values()] == ["pass"] * 3
    homes, states = zip(*(result.log.splitlines()[:2] for result in results.values()), strict=True)
    return homes, set(states)


def test_a_file_leaves_nothing_to_the_next_that_its_paddle_serves(run):
    homes, states = homes_and_states(run())
    assert run(VANDAL, modes=[]).collection.status == "ok"
    assert homes_and_states(run()) == (homes, states)
    assert len(set(homes)) == len(states) == 1


def test_parts_share_out_a_files_tests(run):
    parts = [run(part=Part(index=index, count=2)) for index in range(2)]
    assert sorted(key for part in parts for key in part) == sorted(run())
    counts = [(len(part.collection.tests), part.collection.expected) for part in parts]
    assert counts == [(3, 2), (3, 1)]


def test_without_fork_a_case_is_undone_or_else_its_interpreter_ends(run):
    _, forked = homes_and_states(run())
    (first, second, third), states = homes_and_states(run(fork=False))
    assert states == forked
    assert first == second != third


def test_the_self_check_forks_where_it_can(paddle):
    assert paddle.can_fork == (sys.platform == "linux")


def test_a_paddle_that_does_not_survive_a_fork_runs_without(tmp_path, monkeypatch):
    fatal = "import os\nos.register_at_fork(after_in_child=lambda: os._exit(3))"
    (tmp_path / "sitecustomize.py").write_text(fatal)
    monkeypatch.setenv("PIRBOARD_SHARE", str(tmp_path))
    monkeypatch.setattr(Seat, "variables", lambda _: {"PYTHONPATH": str(tmp_path)})
    found = probe_environment(sys.executable, [MODES["pir"]])
    assert (found.can_fork, found.unavailable) == (False, {})
