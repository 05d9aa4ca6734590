"""One imported Paddle serves many cases and files, and none of them can tell."""

import random
import re
import sys
from contextlib import closing

import pytest

from runner import MODES, JobSpec, Part, Placement, ProcessPool, execute, probe_environment
from tests.support.trees import FILE, Results, make_tree, sample

VANDAL = "test/legacy_test/test_vandal.py"
ELSEWHERE = "test/prim/test_elsewhere.py"
CACHED = "test/legacy_test/test_cached.py"
SHARING = """
import mmap, subprocess, threading, time, unittest
{}
class Sharing(unittest.TestCase):
    def test_1(self):
        {}
    test_2 = test_1
"""
# What an import can leave that its forks would share, or lose.
SHARED = {
    "file": ("held = open(__file__, 'rb', buffering=0)", "assert held.read()"),
    "memory": ("held = mmap.mmap(-1, 1)", "assert held[0] == 0; held[0] = 1"),
    "child": ("held = subprocess.Popen(['sh', '-c', 'exit 3'])", "assert held.wait() == 3"),
    "thread": (
        "held = threading.Thread(target=time.sleep, args=[99], daemon=True); held.start()",
        "assert held.is_alive()",
    ),
}
OTHERS = {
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
    def test_whitelist(self):
        import numpy, paddle, types
        converter = paddle.jit.dy2static.convert_call_func
        own, module = lambda: 0, types.ModuleType("ignored")
        module.own = own
        self.assertEqual([converter.is_unsupported(f) for f in (numpy.exp, own)], [True, False])
        paddle.jit.ignore_module([module])
        self.assertTrue(converter.is_unsupported(own))
        self.assertIn(numpy.exp, converter.get_module_functions(numpy))
    def test_kernels(self):
        from paddle.base import core
        ours = core._get_all_register_op_kernels
        first = ours()
        self.assertEqual(first, ours.__wrapped__())
        first.clear()
        self.assertIn("softmax", ours())
    test_kernels_again = test_kernels
""",
    "test/legacy_test/helper.py": "SHARED = []",
    VANDAL: "from test_sample import *\nleak()",
    ELSEWHERE: "from test_sample import Leaks",
    **{f"test/sharing/test_{name}.py": SHARING.format(*code) for name, code in SHARED.items()},
}


@pytest.fixture(scope="module")
def run(tmp_path_factory, paddle):
    tree = make_tree(tmp_path_factory.mktemp("leaks"), sample("leaks"), others=OTHERS)

    def run(file=FILE, modes=(paddle.default_mode,), **options):
        job = JobSpec(file=file, modes=[MODES[mode] for mode in modes], **options)
        return Results(list(execute(job, tree, paddle, pool=pool)))

    with closing(ProcessPool()) as pool:
        yield run


def seen(results):
    """Each case's HOME, which tells its interpreter, its process, and the state that it met."""
    assert [result.outcome for result in results.values()] == ["pass"] * 3
    lines = [result.log.splitlines() for result in results.values()]
    homes, processes = zip(*(own[0].split() for own in lines), strict=True)
    return set(homes), set(processes), {own[1] for own in lines}


def test_one_interpreter_forks_for_each_case_of_any_folder(run):
    homes, processes, states = seen(run())
    assert (len(homes), len(processes), len(states)) == (1, 3, 1)
    assert run(VANDAL, modes=[]).collection.status == "ok"
    later_homes, later_processes, later_states = seen(run(ELSEWHERE))
    assert (later_homes, later_states) == (homes, states)
    assert later_processes.isdisjoint(processes)


def test_paddle_is_imported_ahead_for_a_file_with_other_variables(paddle, tmp_path, monkeypatch):
    monkeypatch.setattr("runner.pool.cores", lambda: 2)
    tree, later = make_tree(tmp_path, ""), "test/dygraph_to_static/test_layers.py"
    with closing(ProcessPool()) as pool:
        list(execute(JobSpec(file=FILE, modes=[], upcoming=[later]), tree, paddle, pool=pool))
        monkeypatch.setattr("runner.pool.PaddleProcess", None)  # so none can start now
        (collection,) = execute(JobSpec(file=later, modes=[]), tree, paddle, pool=pool)
    assert collection.status == "ok"


def test_without_a_fork_each_case_has_a_new_interpreter(run):
    homes, _, states = seen(run(fork=False))
    assert (len(homes), states) == (3, seen(run())[2])


@pytest.mark.parametrize("name", SHARED)
def test_a_file_whose_forks_would_share_something_is_imported_for_each_case(run, name):
    results = run(f"test/sharing/test_{name}.py")
    assert [(r.outcome, r.other_attempts) for r in results.values()] == [("pass", [])] * 2


def test_what_is_cached_for_speed_gives_pythons_own_answers(run):
    assert [result.outcome for result in run(CACHED).values()] == ["pass"] * 5


def test_the_order_of_files_and_cases_changes_no_outcome_and_no_diff(paddle, tmp_path):
    chance = random.Random(13)
    habits = re.findall(r"def (habit_\w+)", sample("habits"))
    files = {}
    for number in range(3):
        folder = chance.choice(["legacy_test", "prim", "ir/pir"])
        ordered = enumerate(chance.sample(habits, len(habits)))
        lines = (f"    test_{place:02}_{name} = after_a_look({name})" for place, name in ordered)
        header = "from habits import *\nclass Shuffled(unittest.TestCase):"
        files[f"test/{folder}/test_{number}.py"] = "\n".join([header, *lines])
    tree = make_tree(tmp_path, "", others=files | {"test/habits.py": sample("habits")})
    found = {name: set() for name in habits}
    with closing(ProcessPool()) as pool:
        for file in chance.sample([*files, *files], 6):
            job = JobSpec(file=file, modes=[MODES["pir"]], retries=0)
            for result in Results(list(execute(job, tree, paddle, pool=pool))).values():
                first = next((a for a in result.other_attempts if a.start == "clean"), result)
                found[result.case.split("_", 2)[2]].add((first.outcome, first.max_abs_diff))
    assert [name for name, endings in found.items() if len(endings) != 1] == []
    outcomes = [outcome for ((outcome, _),) in found.values()]
    assert sorted(set(outcomes)) == ["fail", "pass"] and outcomes.count("fail") == 1
    assert [name for name, ((_, diff),) in found.items() if not diff] == []


def test_parts_share_out_a_files_tests(run):
    parts = [run(part=Part(index=index, count=2)) for index in range(2)]
    assert sorted(key for part in parts for key in part) == sorted(run())
    counts = [(len(part.collection.tests), part.collection.expected) for part in parts]
    assert counts == [(3, 2), (3, 1)]


def test_the_self_check_forks_where_it_can(paddle):
    assert paddle.can_fork == (sys.platform == "linux")


def test_a_paddle_that_does_not_survive_a_fork_runs_without(tmp_path, monkeypatch):
    fatal = "import os\nos.register_at_fork(after_in_child=lambda: os._exit(3))"
    (tmp_path / "sitecustomize.py").write_text(fatal)
    monkeypatch.setenv("PIRBOARD_SHARE", str(tmp_path))
    monkeypatch.setattr(Placement, "variables", lambda _: {"PYTHONPATH": str(tmp_path)})
    found = probe_environment(sys.executable, [MODES["pir"]])
    assert (found.can_fork, found.unavailable) == (False, {})
