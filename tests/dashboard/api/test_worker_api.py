import pytest
from django.test import Client

from dashboard.accounts.models import ApiToken
from dashboard.runs.jobs import workers
from dashboard.runs.models import Result, Worker
from runner import SetupError
from runner.worker import broker
from runner.worker.protocol import JobReport
from runner.worker.trees import KEEP_TREES, TreeCache
from tests.support.world import FILE, collection, new_claim, result


def post(token, path, body="", **extra):
    client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})
    return client.post(f"/worker/{path}", body, content_type="application/json", **extra)


def claim(token):
    return post(token, "claim", new_claim().model_dump_json())


@pytest.mark.parametrize(
    "step", ["presence", "claim", "jobs/1/tree", "jobs/1/report", "jobs/1/finish"]
)
def test_every_step_needs_a_workers_token(world, step, maintainer):
    persons = ApiToken.objects.issue(maintainer.user, "mine")
    assert post("", step).status_code == post(persons, step).status_code == 401


def test_tokens_are_hashed_and_a_new_one_replaces_the_old(world):
    assert world.token not in str(Worker.objects.values().get())
    new = workers.issue_token("tester")
    assert (claim(world.token).status_code, claim(new).status_code) == (401, 204)


def test_revoking_frees_its_jobs_and_outlasts_adopting_the_token_again(world):
    job = world.queue()
    claim(world.token)
    workers.revoke("tester", None)
    workers.issue_token("tester", token=world.token)
    job.refresh_from_db()
    assert (claim(world.token).status_code, job.status, job.setbacks) == (401, "queued", 0)


@pytest.mark.parametrize("name, token", [("a b", None), ("a", "short"), ("a", "")])
def test_a_wrong_name_or_weak_token_is_refused(db, name, token):
    with pytest.raises(SetupError):
        workers.issue_token(name, token=token)


def test_only_the_holder_reports_finishes_or_downloads(world):
    job = world.queue()
    lease = claim(world.token).json()["lease"]
    other = workers.issue_token("other")
    report = JobReport(attempt=1, events=[collection("test_x"), result(log="x" * 3_000_000)])
    assert post(other, f"jobs/{job.id}/tree", lease).status_code == 409
    assert post(other, f"jobs/{job.id}/report", report.model_dump_json()).json() == {"held": False}
    post(other, f"jobs/{job.id}/finish", {"attempt": 1, "status": "done"})
    assert not Result.objects.exists()
    post(world.token, f"jobs/{job.id}/report", report.model_dump_json())
    assert world.states() == {"test_x": "migrated"}


def test_bad_messages_are_refused(world):
    assert post(world.token, "presence", "{").status_code == 400
    assert post(world.token, "presence", "{}", CONTENT_LENGTH=str(2**30)).status_code == 413


def test_a_tree_is_downloaded_once_and_never_half(world, tmp_path):
    cache, export = TreeCache(tmp_path / "trees"), world.queue().export
    with pytest.raises(SetupError, match="Cannot unpack"):
        fetched(cache, export.name, lambda into: into.write(b"not a tar file" * 100))
    tree = fetched(cache, export.name, export.write)
    assert (tree / FILE).exists()
    assert fetched(cache, export.name, lambda into: pytest.fail("downloaded again")) == tree


def test_the_oldest_trees_are_pruned_unless_a_job_uses_them(world, tmp_path):
    cache, export = TreeCache(tmp_path / "trees"), world.queue().export
    with cache.use("in use", export.write) as used:
        trees = [fetched(cache, str(number), export.write) for number in range(KEEP_TREES + 1)]
        assert [tree for tree in trees if not tree.exists()] == trees[:1]
        cache.prune(keep=0)
        assert list(cache.folder.iterdir()) == [used]


def fetched(cache, name, download):
    with cache.use(name, download) as tree:
        return tree


def test_links_that_lead_out_of_a_tree_are_dropped(world, tmp_path):
    for name, target in {
        "in": "unit",
        "out": "../..",
        "absolute": tmp_path,
        "via": "out/x",
    }.items():
        (world.checkout.folder / "test" / name).symlink_to(target)
    world.advance()
    export = world.queue().export
    tree = fetched(TreeCache(tmp_path / "trees"), export.name, export.write)
    assert sorted(path.name for path in (tree / "test").iterdir() if path.exists()) == [
        "in",
        "unit",
    ]


def test_a_replaced_token_cannot_be_adopted_again(world):
    new = workers.issue_token("tester")
    workers.issue_token("tester", token=world.token)
    assert (claim(world.token).status_code, claim(new).status_code) == (401, 204)


def test_a_wrong_broker_address_is_refused_without_its_password():
    with pytest.raises(SetupError, match="percent-encoded") as refusal:
        broker.create_app("redis://:hunter2/x@host:6379/0")
    assert "hunter2" not in str(refusal.value)
