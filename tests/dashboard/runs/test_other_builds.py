"""A file that only another kind of build registers is left out of progress here."""

from dashboard.commands.output import junit
from dashboard.progress.activity.run_summary import RunSummary
from dashboard.runs.models import Cell
from dashboard.runs.modes import define_mode
from dashboard.runs.results.cells import rebuild
from dashboard.runs.results.reasons import reason
from runner import MODES, Mode
from tests.support.world import collection, result

ELSEWHERE = collection("test_x", status="not_applicable", enabled=())


def test_collecting_it_is_enough_in_every_mode(world):
    world.run(result(outcome="fail"))
    world.advance()
    job = world.run(ELSEWHERE)
    define_mode(Mode(name="own", base="pir", flags={"FLAGS_x": "1"}))
    for _ in range(2):
        assert [world.progress(mode).applicable for mode in (*MODES, "own")] == [0] * 6
        assert "another kind of build" in reason(Cell.objects.get(mode="pir"))
        rebuild(job.file)


def test_it_counts_again_once_this_build_registers_it(world):
    world.run(ELSEWHERE, result(outcome="not_applicable", enabled=False))
    world.advance()
    world.run(collection("test_x"))
    assert world.states() == world.states("prim") == {"test_x": "not_run"}


def test_junit_calls_it_skipped(world):
    (file,) = RunSummary.of(world.run(ELSEWHERE).run).files
    assert [ending.tag for case in junit.cases(file) for ending in case] == ["skipped"]
