import tarfile

import pytest

from dashboard.catalog.export import Export
from dashboard.catalog.models import Repository
from dashboard.catalog.registry import register, unregister
from dashboard.catalog.sources import open_repository
from runner import SetupError
from tests.support.world import FILE, result


def registered(world):
    return sorted(world.repository.files.filter(registered=True).values_list("path", flat=True))


def test_a_checkout_is_one_repository_by_any_path(world):
    for inside in (".", "test/unit", ".git"):
        assert open_repository(f"{world.checkout.folder}/{inside}/", "HEAD") == world.repository


def test_a_url_is_cloned_and_then_fetched(world):
    url = world.checkout.folder.as_uri()
    assert open_repository(url, "HEAD").commit_at("HEAD").sha == world.first
    later = world.checkout.commit()
    assert open_repository(url, "HEAD").commit_at("HEAD").sha == later


def test_a_password_in_the_url_is_never_shown():
    repository = Repository(source="https://me:secret@example.invalid/Paddle.git")
    assert (repository.address, str(repository)) == ("https://example.invalid/Paddle.git", "Paddle")


@pytest.mark.parametrize("rev", ["nope", "--all", "^main", "main..main", "", "main:test", "a\0"])
def test_a_wrong_revision_stores_nothing(db, checkout, rev):
    checkout.commit({FILE: ""})
    with pytest.raises(SetupError, match="has no commit"):
        open_repository(str(checkout.folder), rev)
    assert not Repository.objects.exists()


def test_an_export_holds_what_a_file_needs_and_no_more(world):
    wanted = ["python/paddle/pir_utils.py", "-more [x]/test_b.py"]
    sha = world.advance(dict.fromkeys([*wanted, "python/paddle/other.py", "docs/a.md"], ""))
    with open(world.checkout.folder.parent / "tree.tar", "w+b") as archive:
        Export(world.repository.commit_at(sha), wanted[1]).write(archive)
        archive.seek(0)
        with tarfile.open(fileobj=archive) as tar:
            files = {member.name for member in tar if member.isfile()}
    assert files == {*wanted, FILE, "test/unit/helper.py"}


def test_new_files_are_found_and_deleted_ones_leave(world):
    world.advance({"test/new/test_b.py": "", "other/test_c.py": "", FILE: None})
    assert registered(world) == ["test/new/test_b.py"]


def test_one_wrong_pattern_registers_none(world):
    with pytest.raises(SetupError, match="test/nope"):
        register(world.repository, ["test/unit", "test/nope"])
    assert world.repository.registrations.count() == 1


def test_results_outlive_their_registration(world):
    world.run(result())
    unregister(world.repository, ["./test/"])
    assert world.states() == {}
    register(world.repository, ["**/test_a.py"])
    assert world.states() == {"test_x": "migrated"}
