import pytest

from dashboard.catalog import working_tree
from dashboard.catalog.paddle_source import fork_point
from dashboard.catalog.sources import open_repository
from dashboard.catalog.working_tree import snapshot
from runner import SetupError
from tests.support.checkout import Checkout


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_kind_of_edit_is_in_the_snapshot_and_the_checkout_is_untouched(db, checkout):
    names = ["edited", "staged", "deleted", "hidden", "same"]
    head = checkout.commit({f"test/{name}.py": "old" for name in names} | {".gitignore": "*.log"})
    checkout.git("update-index", "--assume-unchanged", "test/hidden.py", "test/same.py")
    for name in ("edited.py", "staged.py", "hidden.py", "新 file.py", "ignored.log", "x.pyc"):
        (checkout.folder / "test" / name).write_text("new")
    checkout.git("add", "test/staged.py")
    (checkout.folder / "test/deleted.py").unlink()
    repository, before = open_repository(str(checkout.folder), "HEAD"), contents(checkout.folder)
    taken = snapshot(repository, [])
    changed = ["deleted", "edited", "hidden", "staged", "新 file"]
    assert taken.edited == [f"test/{name}.py" for name in changed]
    assert repository.git.call("show", f"{taken.sha}:test/hidden.py") == "new"
    assert "test/deleted.py" not in repository.git.python_files(taken.sha)
    assert repository.git.resolve(f"{taken.sha}^") == head
    assert snapshot(repository, []) == taken
    assert contents(checkout.folder) == before


def test_a_stray_file_is_no_edit_unless_tests_are_named_beside_it(db, checkout, monkeypatch):
    head = checkout.commit({"test/test_a.py": ""})
    (checkout.folder / "out.json").write_text("{}")
    (checkout.folder / "mine").mkdir()
    (checkout.folder / "mine/test_b.py").write_text("pass")
    repository = open_repository(str(checkout.folder), "HEAD")
    assert snapshot(repository, ["test"]).sha == head
    assert snapshot(repository, ["mine/test_b.py"]).edited == ["mine/test_b.py"]
    monkeypatch.setattr(working_tree, "MAX_MEGABYTES", 0)
    with pytest.raises(SetupError, match="the largest is mine/test_b.py"):
        snapshot(repository, ["mine"])


def test_a_change_starts_at_the_latest_of_the_branches_and_the_build(db, checkout, tmp_path):
    first, second = checkout.commit(), checkout.commit({"a": ""})
    clone = Checkout(tmp_path / "clone")
    clone.git("remote", "add", "upstream", str(checkout.folder))
    clone.git("pull", "-q", "upstream", "main")
    clone.git("update-ref", "refs/remotes/origin/develop", first)  # a fork that has fallen behind
    clone.git("remote", "add", "origin", str(checkout.folder))
    built, head = clone.commit({"b": ""}), clone.commit({"c": ""})
    repository = open_repository(str(clone.folder), "HEAD")
    assert [fork_point(repository, head, each) for each in ("", first, built)] == [
        *(second, second, built)
    ]
