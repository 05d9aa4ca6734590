import os
import re
from pathlib import Path

import pytest

from runner import MODES, JobSpec, Selector, execute
from tests.support.measured import one_paddle
from tests.support.system import eventually, named
from tests.support.trees import FILE, make_tree, run, run_afresh, sample

pytestmark = one_paddle


@pytest.fixture(scope="module")
def results(tmp_path_factory, paddle):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIRBOARD_TOKEN", "secret")
        patch.setenv("FLAGS_use_cinn", "1")
        folder = tmp_path_factory.mktemp("survival")
        results = run_afresh(folder, paddle, sample("survival"), [paddle.default_mode], timeout=4)
    return {int(result.case.split("_")[1]): result for result in results.values()}


def only(*cases):
    return [Selector(class_name="Survival", case=case) for case in cases]


def test_every_case_gets_its_own_outcome(results):
    outcomes = " ".join(results[number].outcome for number in range(1, 18))
    assert outcomes == (
        "pass pass pass crash crash crash error timeout pass fail pass pass pass pass skip error"
        " error"
    )


def test_a_crash_has_its_signal_and_log(results):
    assert [results[number].signal for number in (4, 5, 6)] == ["SIGSEGV", "SIGABRT", None]
    assert "last words" in results[4].log
    assert "last words" not in results[5].log
    assert results[6].cause == "exit status 0 (in Survival::test_06_hard_exit)"


def test_a_hang_shows_where(results):
    assert "test_08_hangs" in results[8].log


@pytest.mark.parametrize("number", [8, 14])
def test_no_child_is_left(results, number):
    name = re.search(r"child (.+)", results[number].log)[1]
    assert eventually(lambda: not named(name))


@pytest.mark.parametrize("number", [3, 9])
def test_a_case_that_needs_a_leak_is_order_dependent(results, number):
    result = results[number]
    assert (result.order_dependent, result.start) == (True, "in_order")
    assert [(a.start, a.outcome) for a in result.other_attempts] == [("clean", "fail")]


def test_a_forced_mode_is_not_blamed_for_a_missing_leak(paddle, tmp_path):
    results = run(
        tmp_path, paddle, sample("survival"), ["pt"], selectors=only("test_03_needs_the_leak")
    )
    (result,) = results.values()
    assert (result.enabled, result.outcome, result.order_dependent) == (False, "pass", True)


def test_a_case_that_fails_both_ways_is_not_order_dependent(results):
    assert (results[10].order_dependent, results[10].start) == (False, "clean")


def test_output_is_bounded_and_storable(results):
    result = results[10]
    assert result.log.startswith("first") and result.log.rstrip().endswith("last")
    text = result.model_dump_json()
    assert len(text) < 150_000
    assert "\\u0000" not in text


def test_a_traceback_shows_only_the_tests_frames(results):
    assert re.findall(r'File "(.*?)"', results[16].traceback) == [FILE]
    assert re.fullmatch(r"OSError: no data \(at test_sample.py:\d+\)", results[16].cause)


def test_home_is_the_jobs_own(results):
    home = Path(results[11].log.strip())
    assert home != Path.home() and not home.exists()


def test_the_network_is_off_where_it_says_so(results, paddle):
    apart = results[12].log.strip() != os.readlink("/proc/self/ns/net")
    assert apart == paddle.network_off


def test_a_case_alone_without_fork_ends_the_same(results, paddle, tmp_path):
    cases = only("test_01_leaks", "test_02_is_clean", "test_04_segfault", "test_13_random")
    alone = run(tmp_path, paddle, sample("survival"), ["pt"], selectors=cases, fork=False)
    assert [alone[key].outcome for key in sorted(alone)] == ["pass", "pass", "crash", "pass"]
    assert alone["test_13_random pt"].log == results[13].log


def test_the_seed_changes_the_numbers(results, paddle, tmp_path):
    other = run(
        tmp_path, paddle, sample("survival"), ["pt"], selectors=only("test_13_random"), seed=1
    )
    pairs = zip(other["test_13_random pt"].log.split(), results[13].log.split(), strict=True)
    assert all(ours != theirs for ours, theirs in pairs)


def test_a_files_own_seed_is_kept(paddle, tmp_path):
    source = """
import random, unittest, numpy as np
np.random.seed(7), random.seed(7)
class Seeded(unittest.TestCase):
    def test_seeded(self):
        assert np.random.rand() == np.random.RandomState(7).rand()
        assert random.random() == random.Random(7).random()
"""
    assert run(tmp_path, paddle, source, ["pt"])["test_seeded pt"].outcome == "pass"


def test_files_that_a_case_changes_or_removes_are_back_for_the_next(paddle, tmp_path):
    source = """
import pathlib, tempfile, unittest
FOLDER = tempfile.TemporaryDirectory()
class Files(unittest.TestCase):
    def test_files(self):
        data = pathlib.Path("data/input.txt")
        assert data.read_text() == "fresh" and pathlib.Path(FOLDER.name).exists()
        data.write_text("used")
        FOLDER.cleanup()
"""
    data = "test/legacy_test/data/input.txt"
    results = run_afresh(tmp_path, paddle, source, ["legacy", "pir"], others={data: "fresh"})
    assert [result.outcome for result in results.values()] == ["pass", "pass"]
    assert (tmp_path / "tree" / data).read_text() == "fresh"


def test_the_tree_is_not_written_to(paddle, tmp_path):
    tree = make_tree(tmp_path, "")
    before = sorted(tree.rglob("*"))
    job = JobSpec(file="test/dygraph_to_static/test_layers.py", modes=[])
    (collection,) = execute(job, tree, paddle)
    assert "test/dygraph_to_static/dygraph_to_static_utils.py" in collection.depends_on
    assert sorted(tree.rglob("*")) == before


def test_a_failure_is_announced_before_its_second_try(paddle, tmp_path):
    job = JobSpec(
        file=FILE, modes=[MODES[paddle.default_mode]], selectors=only("test_03_needs_the_leak")
    )
    events = list(execute(job, make_tree(tmp_path, sample("survival")), paddle))
    assert [event.kind for event in events] == ["collection", "doubt", "result"]
