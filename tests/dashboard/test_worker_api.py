import os

import pytest
from django.test import Client

from pirboard.dashboard.runs.models import Result, Worker
from pirboard.runner import SetupError
from pirboard.worker.protocol import Report
from pirboard.worker.trees import KEEP_TREES, TreeCache
from tests.dashboard.world import FILE, collection, result


def post(token, path, body="", **extra):
    client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})
    return client.post(f"/worker/{path}", body, content_type="application/json", **extra)


@pytest.mark.parametrize("step", ["claim", "tree", "report", "finish"])
def test_every_step_needs_a_token(world, step):
    assert post("", f"jobs/{world.queue().id}/{step}").status_code == 401


def test_tokens_are_hashed_and_a_new_one_replaces_the_old(world):
    assert world.token not in str(Worker.objects.values().get())
    new = Worker.objects.issue_token("tester")
    assert post(world.token, "jobs/1/claim").status_code == 401
    assert post(new, "jobs/1/claim").status_code == 204


def test_only_the_holder_reports_or_downloads(world):
    job = world.queue()
    lease = post(world.token, f"jobs/{job.id}/claim").json()["lease"]
    other = Worker.objects.issue_token("other")
    report = Report(attempt=1, events=[collection("test_x"), result(log="x" * 3_000_000)])
    assert post(other, f"jobs/{job.id}/tree", lease).status_code == 409
    assert post(other, f"jobs/{job.id}/report", report.model_dump_json()).json() == {"held": False}
    assert not Result.objects.exists()
    post(world.token, f"jobs/{job.id}/report", report.model_dump_json())
    assert world.states() == {"test_x": "migrated"}


def test_bad_messages_are_refused(world):
    assert post(world.token, "offer", "{").status_code == 400
    assert post(world.token, "offer", "{}", CONTENT_LENGTH=str(2**30)).status_code == 413


def test_a_tree_is_downloaded_once_and_never_half(world, tmp_path):
    cache, export = TreeCache(tmp_path / "trees"), world.queue().export
    with pytest.raises(SetupError, match="Cannot unpack"):
        cache.get(export.name, lambda into: into.write(b"not a tar file" * 100))
    tree = cache.get(export.name, export.write)
    assert (tree / FILE).exists()
    assert cache.get(export.name, lambda into: pytest.fail("downloaded again")) == tree


def test_only_trees_that_are_long_unused_are_pruned(world, tmp_path):
    cache, export = TreeCache(tmp_path / "trees"), world.queue().export
    trees = [cache.get(str(number), export.write) for number in range(KEEP_TREES + 3)]
    os.utime(trees[0], (0, 0))
    cache.get("one more", export.write)
    assert [tree for tree in trees if not tree.exists()] == trees[:1]
