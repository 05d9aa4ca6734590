import pytest

from dashboard.catalog.registry import register
from dashboard.catalog.sources import open_repository
from dashboard.runs.branch import stale_files, tracking
from dashboard.runs.jobs import leases
from dashboard.runs.models import Cell, Job
from dashboard.runs.modes import all_modes, define_mode, parse_mode, remove_mode
from dashboard.runs.results import cells
from dashboard.runs.results.reasons import reason
from runner import MODES, Doubt, SetupError
from tests.support.world import FILE, collection, result

IMPORT_ERROR = collection(status="import_error", cause="ImportError")


def test_collected_tests_are_not_run_until_they_are(world):
    world.run(collection("test_x", "test_y"), result())
    assert world.states() == {"test_x": "migrated", "test_y": "not_run"}
    assert (world.progress().percent, world.progress("cinn").percent) == (50, None)


def test_progress_leaves_out_only_the_tests_that_do_not_apply(world):
    others = ["not_applicable", "skip", "unavailable"]
    world.run(result(), *(result(f"test_{outcome}", outcome) for outcome in others))
    assert (world.progress().migrated, world.progress().applicable) == (1, 3)


def test_a_newer_commit_replaces_the_state_and_an_older_one_does_not(world):
    world.run(result(outcome="fail"))
    world.advance()
    assert world.progress().behind == 1
    world.run(result())
    world.run(result(outcome="fail"), result("test_gone"), rev=world.first)
    assert world.states() == {"test_x": "migrated"}
    assert world.progress().behind == 0


def test_disagreement_is_flaky_only_in_one_environment(world):
    world.run(result(outcome="fail"), paddle="2.6.2")
    world.upgrade()
    world.run(result())
    assert world.states() == {"test_x": "migrated"}
    world.run(result(outcome="fail"))
    world.run(result())
    assert world.states() == {"test_x": "flaky"}


def test_platforms_never_mix(world):
    world.run(result())
    world.run(result(outcome="fail"), result("test_gpu"), platform="A100")
    assert world.states() == {"test_x": "migrated"}
    assert world.states(platform="A100") == {"test_x": "broken", "test_gpu": "migrated"}


def test_a_commit_counts_only_while_it_is_on_the_branch(world):
    world.run(result(outcome="fail"))
    world.checkout.git("switch", "-qc", "fix")
    world.checkout.commit()
    world.run(result(), result("test_new"), rev="fix")
    assert world.states() == {"test_x": "broken"}
    tracking.serve(world.repository, "fix")
    assert world.states() == {"test_x": "migrated", "test_new": "migrated"}
    tracking.serve(world.repository, "main")
    assert world.states() == {"test_x": "broken"}


def test_a_file_that_stops_importing_loses_its_green_but_not_its_tests(world):
    world.run(result())
    world.advance()
    world.run(IMPORT_ERROR)
    world.run(result(), rev=world.first)
    assert world.states() == {"test_x": "not_run"}
    world.run(result())
    assert world.states() == {"test_x": "migrated"}


def test_an_edited_file_is_collected_again_once_and_its_deleted_tests_leave(world):
    world.run(result(), result("test_gone"))
    world.advance({FILE: "# edited"})
    stale_files.collect_changed(world.repository.tip)
    job = Job.objects.open().get()
    assert job.job_spec().modes == []
    lease = world.claim(job)
    world.report(lease, collection("test_x"))
    world.finish(lease)
    stale_files.collect_changed(world.repository.tip)
    assert world.states() == {"test_x": "migrated"}
    assert not Job.objects.open().exists()


def test_a_cell_waits_for_all_of_its_variants(world):
    job = world.queue()
    world.report(
        world.claim(job), collection("test_x", variants=["ast", "sot"]), result(variant="ast")
    )
    leases.cancel(job.run)
    assert world.states() == {"test_x": "not_run"}


def test_a_finished_job_has_given_all_the_variants_that_it_will(world):
    world.run(collection("test_x", variants=["ast", "sot"]), result(variant="ast"))
    assert world.states() == {"test_x": "migrated"}


def test_one_mode_can_show_that_a_test_does_need_a_program(world):
    world.run(result(proof="unexercised", observed=[], asked=False))
    assert world.states() == {"test_x": "not_applicable"}
    world.run(result(mode="legacy"))
    assert world.states() == {"test_x": "unproven"}


def test_rebuilding_gives_the_same_cells(world):
    world.run(result(), result("test_y"), result(mode="pt"))
    world.advance()
    world.run(result(outcome="fail"), result("test_y"))
    world.run(collection("test_x", "test_y"), result())
    rows = Cell.objects.values_list("test", "mode", "state", "result", "commit")
    before = set(rows)
    cells.rebuild(world.repository.files.get(path=FILE))
    assert set(rows.all()) == before


def test_a_user_defined_mode_starts_as_not_run(world):
    world.run(result())
    define_mode(parse_mode("Strict", "PIR", ["FLAGS_check_nan_inf=a=b"]))
    assert all_modes()["strict"].flags == {"FLAGS_check_nan_inf": "a=b"}
    assert world.states("strict") == {"test_x": "not_run"}
    remove_mode("strict")
    assert all_modes() == MODES


def test_a_mode_that_has_run_keeps_its_flags(world):
    define_mode(parse_mode("strict", "pir", ["A=1"]))
    run = world.queue().run
    run.modes = ["strict"]
    run.save()
    with pytest.raises(SetupError, match="other flags"):
        define_mode(parse_mode("strict", "pir", ["A=2"]))


@pytest.mark.parametrize(
    "typed", [("pir", "pir", []), ("<b>", "pir", []), ("a", "nope", []), ("a", "pir", ["A"])]
)
def test_a_wrong_mode_is_refused(typed):
    with pytest.raises(SetupError):
        parse_mode(*typed)


def rebuilt(world):
    cells.rebuild(world.repository.files.get(path=FILE))
    return world.states()


def test_a_job_that_stops_before_the_second_try_leaves_no_green(world):
    world.run(result(), result("test_leak", order_dependent=True))
    world.advance()
    job = world.queue()
    doubts = [Doubt(class_name="TestA", case=case, mode="pir") for case in ("test_x", "test_leak")]
    world.report(world.claim(job), collection("test_x", "test_leak"), *doubts)
    cell = Cell.objects.get(test__case="test_x", mode="pir")
    assert "has not ended" in reason(cell)
    leases.cancel(job.run)
    assert "its job stopped before the second" in reason(cell)
    assert world.states() == rebuilt(world) == {"test_x": "not_run", "test_leak": "migrated"}
    world.run(collection("test_x"), doubts[0], result(order_dependent=True))
    assert world.states() == rebuilt(world) == {"test_x": "migrated"}


def test_a_test_that_opts_out_is_no_longer_migrated(world):
    world.run(result())
    world.advance()
    world.run(collection("test_x", enabled=["legacy"]), result(mode="legacy"))
    assert world.states() == rebuilt(world) == {"test_x": "not_run"}
    world.run(collection("test_x", enabled=["legacy"]), result(enabled=False))
    assert world.states() == rebuilt(world) == {"test_x": "ready"}


@pytest.mark.parametrize(
    "found, edited, again",
    [
        (collection("test_x", depends_on=["test/unit/helper.py"]), "test/unit/helper.py", True),
        (collection("test_x", depends_on=["test/unit/helper.py"]), "test/unit/other.py", False),
        (IMPORT_ERROR, "test/unit/other.py", True),
    ],
)
def test_a_file_is_collected_again_when_what_it_imports_changes(world, found, edited, again):
    world.run(found)
    world.advance({edited: "# edited"})
    stale_files.collect_changed(world.repository.tip)
    assert Job.objects.open().exists() == again


def test_a_cancelled_run_does_not_keep_a_file_from_being_collected(world):
    world.run(result())
    world.advance({FILE: "# edited"})
    leases.cancel(world.queue().run)
    stale_files.collect_changed(world.repository.tip)
    leases.cancel(Job.objects.open().get().run)
    stale_files.collect_changed(world.repository.tip)
    assert not Job.objects.open().exists()


def test_a_shallow_clone_keeps_its_order_as_it_is_cut_and_deepened(world, tmp_path):
    world.checkout.commit(), world.checkout.commit()
    clone = tmp_path / "shallow"
    world.checkout.git("clone", "--bare", "--depth=2", world.checkout.folder.as_uri(), clone)
    world.repository = open_repository(str(clone), "main")
    tracking.serve(world.repository, "main")
    register(world.repository, ["test"])
    world.run(result(outcome="fail"))
    world.checkout.commit()
    world.checkout.git("-C", clone, "fetch", "--depth=1", "origin", "+main:main")
    tracking.follow(world.repository)
    assert world.states() == {"test_x": "broken"}
    world.run(result())
    world.checkout.git("-C", clone, "fetch", "--unshallow", "origin", "+main:main")
    world.run(result(outcome="fail"), rev="main~2")
    assert world.states() == {"test_x": "migrated"}


def test_a_tip_that_was_pruned_is_a_force_push(world):
    world.advance({FILE: "# dropped"})
    world.run(result())
    world.checkout.git("commit", "--amend", "-m", "Rewritten")
    world.checkout.git("reflog", "expire", "--expire=now", "--all")
    world.checkout.git("gc", "--prune=now")
    assert tracking.follow(world.repository).subject == "Rewritten"
    assert world.states() == {}
