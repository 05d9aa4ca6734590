import pytest

from dashboard.catalog.registry import register, unregister
from dashboard.runs import chores
from dashboard.runs.jobs import leases
from dashboard.runs.models import Job, Platform, Run
from tests.support.world import FILE, collection, probed, result

OTHER, ELSEWHERE = "test/unit/test_b.py", "test/far/test_c.py"
ALL = [ELSEWHERE, FILE, OTHER]
LIST = "test/unit/CMakeLists.txt"
ENTRIES = "py_test_modules(test_a MODULES test_a)\npy_test_modules(test_b MODULES test_b%s)\n"
TREE = {
    FILE: "import helper\n",
    OTHER: "def test():\n    import late\n    run('worker.py')\n",
    ELSEWHERE: "open('../unit/data/weights.npz')\n",
    "test/unit/late.py": "from deep import (\n    x,\n)\n",
    "test/unit/deep.py": "",
    "test/unit/worker.py": "",
    "test/unit/unused.py": "",
    "tools/static_mode_white_list.py": "LIST = [\n]\n",
    LIST: ENTRIES % "",
}


@pytest.fixture
def ran(world):
    """Commits some files, and gives the files that the scheduler then runs or collects."""

    def ran(files=None, finish=True):
        world.checkout.commit(files)
        chores.follow_branch()
        world.repository.refresh_from_db()
        jobs = list(Job.objects.open())
        for job in jobs if finish else ():
            imports = ["test/unit/helper.py"] * (job.path == FILE)
            lease = world.claim(job)
            world.report(lease, collection("test_x", depends_on=[*imports, LIST]), result())
            world.finish(lease)
        return sorted(job.path for job in jobs)

    fields = {"platform": Platform.objects.get(), "tests": [], "modes": ["pir"]}
    world.repository.schedules.create(trigger="commit", **fields)
    assert ran(TREE) == ALL
    return ran


def test_a_commit_runs_only_what_it_can_affect(ran):
    affected = [
        ({FILE: "import helper  # edited\n"}, [FILE]),
        ({"test/unit/helper.py": "# edited"}, [FILE]),
        ({"test/helper.py": "# it may hide the other"}, [FILE]),
        ({"test/unit/deep.py": "x = 1"}, [OTHER]),
        ({"test/unit/worker.py": "# edited"}, [OTHER]),
        ({"test/unit/data/weights.npz": "1"}, ALL),
        ({"test/far/input.txt": "1"}, [ELSEWHERE]),
        ({LIST: ENTRIES % " ENVS FLAGS_a=1"}, [OTHER]),
        ({"tools/static_mode_white_list.py": "LIST = [\n    'test_c',\n]\n"}, [ELSEWHERE]),
        ({"tools/test_runner.py": ""}, ALL),
        ({"test/unit/unused.py": "# edited", "test/unit/README.md": "", "paddle/a.cc": ""}, []),
        ({LIST: "# a comment\n" + ENTRIES % " ENVS FLAGS_a=1"}, []),
    ]
    assert [(files, ran(files)) for files, _ in affected] == affected


def test_the_rest_keep_their_result_and_say_where_it_was_measured(world, ran, maintainer):
    first = Run.objects.get().commit
    ran({FILE: "# edited"})
    assert (world.progress().migrated, world.progress().behind) == (3, 2)
    assert f"Measured at {first}, " in maintainer.get("/search/?q=test_b").text
    assert "2 other files keep" in maintainer.get(Run.objects.first().get_absolute_url()).text
    assert (ran(), Run.objects.count()) == ([], 2)
    assert "Nothing to run up to" in maintainer.get("/schedules/").text


def test_a_new_build_runs_everything_and_so_does_a_force_push(world, ran):
    world.offer(probed(paddle="3.4.0"))
    world.upgrade("3.4.0")
    assert ran() == ALL
    world.checkout.git("commit", "-q", "--amend", "--allow-empty", "-m", "Rewritten")
    assert ran() == ALL


def test_a_new_wheel_runs_everything_only_if_its_source_differs(world, ran, tmp_path):
    world.repository.schedules.update(follows_builds=True)
    Platform.objects.update(wheel_template=f"{tmp_path}/{{sha}}.whl")
    seen = []
    for files in ({}, {FILE: "# edited"}, {"paddle/a.cc": ""}):
        (tmp_path / f"{world.checkout.commit(files)}.whl").touch()
        seen.append(ran())
    assert seen == [ALL, [FILE], ALL]


def test_what_was_cancelled_or_was_not_covered_meanwhile_runs_next_time(world, ran):
    ran({"test/unit/deep.py": "x = 1"}, finish=False)
    leases.cancel(Run.objects.first())
    assert ran() == [OTHER]
    register(world.repository, ["test/far"]), unregister(world.repository, ["test"])
    assert ran({"test/unit/deep.py": "x = 2"}) == []
    register(world.repository, ["test"])
    assert ran() == [FILE, OTHER]
