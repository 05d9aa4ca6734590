import subprocess

from dashboard import example
from dashboard.example.history import COMMITS, LATER_COMMITS


def test_it_has_the_same_commits_every_time(tmp_path):
    commits = example.build(tmp_path / "one")
    assert len(commits) == 4
    assert example.build(tmp_path / "one") == example.build(tmp_path / "two") == commits


def test_every_file_and_edit_is_in_its_history(tmp_path):
    tree = tmp_path / "example"
    example.build(tree, commits := [*COMMITS, *LATER_COMMITS])
    tracked = subprocess.check_output(["git", "-C", tree, "ls-files"], text=True).split()
    files = example.repository.FILES
    shipped = [path for path in files.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert sorted(tracked) == sorted(str(path.relative_to(files)) for path in shipped)
    edits = [edit for commit in commits for edit in commit.edits]
    assert all(edit.new in (tree / edit.file).read_text() for edit in edits)


def test_an_earlier_example_is_brought_up_to_date(tmp_path):
    assert len(example.build(tmp_path, COMMITS[:1])) == 1
    assert len(example.build(tmp_path)) == 4
