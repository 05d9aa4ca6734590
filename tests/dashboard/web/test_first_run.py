"""An empty site offers its folders."""

import pytest

from dashboard.accounts.models import Role
from dashboard.catalog import folders
from dashboard.catalog.registry import unregister
from dashboard.runs.branch.tracking import follow
from dashboard.runs.models import Job, Worker

BUTTON = "/registered/first-run/"
DY2ST = ["test/dygraph_to_static/test_x.py", "test/dygraph_to_static/deep/test_y.py"]


@pytest.fixture
def empty(world):
    others = ["test/test_top.py", "test/dygraph_to_static/helper.py", "python/test_z.py"]
    world.checkout.commit(dict.fromkeys([*DY2ST, *others], ""))
    follow(world.repository)
    unregister(world.repository, [str(each) for each in world.repository.registrations.all()])
    folders.folders_at.cache_clear()
    return world.repository


def test_the_sizes_are_what_registering_gives(empty, maintainer):
    found = maintainer.get("/").context["folders"]
    assert {"test/test_*.py", "test/dygraph_to_static"} < {each.pattern for each in found}
    for folder in found:
        assert folder.is_suggested
        maintainer.post(BUTTON, {"folder": folder.pattern})
        assert empty.files.filter(registered=True).count() == folder.files
        unregister(empty, [folder.pattern])


def test_the_button_registers_and_runs(empty, maintainer):
    page = maintainer.post(BUTTON, {"folder": "test/dygraph_to_static"}, follow=True)
    assert sorted(job.path for job in Job.objects.all()) == sorted(DY2ST)
    assert "A run is under way" in page.text


def test_a_large_repository_suggests_one_folder(empty, maintainer, monkeypatch):
    monkeypatch.setattr(folders, "FEW_FILES", 2)
    found = maintainer.get("/").context["folders"]
    assert (
        [each for each in found if each.is_suggested]
        == [found[0]]
        == [("test/dygraph_to_static", 2, True)]
    )


def test_it_says_what_is_missing(empty, maintainer, signed_in):
    assert "Register and run" not in signed_in(Role.VIEWER).get("/").text
    assert "at least one folder" in maintainer.post(BUTTON, follow=True).text
    Worker.objects.update(seen_at=None)
    page = maintainer.post(BUTTON, {"folder": "test/dygraph_to_static"}, follow=True).text
    assert "No worker" in page and "Run the registered tests" in page
