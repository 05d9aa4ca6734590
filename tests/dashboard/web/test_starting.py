import pytest

from dashboard.runs.models import Environment, Job, Result, Run, Worker
from tests.support.world import FILE, result


def asked():
    """What the open jobs would run: by file, its modes and selectors."""
    return {
        spec.file: (
            [mode.name for mode in spec.modes],
            [(each.case, each.modes) for each in spec.selectors],
        )
        for spec in (job.job_spec() for job in Job.objects.open())
    }


def start(client, **fields):
    usual = {"modes": ["pir"], "environment": Environment.objects.get().id}
    return client.post("/runs/new/", usual | fields)


def test_it_runs_the_registered_files_of_the_chosen_commit(maintainer, world):
    world.checkout.commit({"test/test_new.py": ""})
    start(maintainer, rev=world.first)
    assert asked() == {FILE: (["pir"], [])}
    response = start(maintainer)
    assert Run.objects.first().jobs.count() == 2
    assert response.url == Run.objects.first().get_absolute_url()


def test_it_can_list_tests_without_running_them(maintainer, world):
    start(maintainer, collect="")
    assert asked() == {FILE: ([], [])}


@pytest.mark.parametrize(
    "fields", [{"tests": "nope"}, {"tests": "a\n" * 5001}, {"rev": "--all"}, {"modes": ["x"]}]
)
def test_a_wrong_field_is_named_and_starts_nothing(maintainer, world, fields):
    assert start(maintainer, **fields).context["form"].errors.keys() == fields.keys()
    assert not Run.objects.exists()


def test_a_cell_is_run_once_at_the_new_tip_however_often_it_is_clicked(maintainer, world):
    world.run(result(), result("test_y"))
    fix = world.checkout.commit()
    for _ in range(2):
        maintainer.post(f"/tests/{Result.objects.first().test_id}/rerun/?mode=pt")
    assert asked() == {FILE: (["pt"], [("test_x", ["pt"])])}
    assert Run.objects.get(finished_at=None).commit.sha == fix


def test_a_filter_runs_exactly_its_cells(maintainer, world):
    world.run(result(outcome="fail"), result("test_y"), result("test_y", "fail", mode="pt"))
    maintainer.post("/matrix/rerun/?state=broken")
    assert asked() == {FILE: (["pt", "pir"], [("test_x", ["pir"]), ("test_y", ["pt"])])}


def test_a_directory_runs_files_that_were_never_collected(maintainer, world):
    world.advance({"test/unit_more/test_b.py": ""})
    maintainer.post("/matrix/rerun/?path=test/unit/&mode=pir")
    assert asked() == {FILE: (["pir"], [])}


def test_it_says_why_nothing_started(maintainer, world):
    assert "nothing to run" in maintainer.post("/matrix/rerun/?state=broken").text
    Worker.objects.update(seen_at="2020-01-01T00:00Z")
    assert "No worker" in maintainer.post("/matrix/rerun/").text
    assert not Run.objects.exists()


def test_it_registers_and_removes(maintainer, world):
    maintainer.post("/registered/", {"patterns": " ./test/unit/ \r\n\r\n**/test_a.py"})
    maintainer.post("/registered/remove/", {"pattern": "test"})
    patterns = maintainer.get("/registered/").context["patterns"]
    assert sorted(patterns) == [("**/test_a.py", 1), ("test/unit", 1)]
