import random
import subprocess

import pytest

from dashboard.history import walk
from dashboard.history.models import History, HistoryStep
from runner import SetupError
from tests.support.story import BASICS, FILE, FLAGS, method

PLAIN = method("pass")
MARKED = method("pass", above="@test_with_pir_api")


def prs(found):
    return sorted({row["pr"] for row in found["mode_changes"]}, key=str)


def clone(story, target, *options):
    story.git("config", "uploadpack.allowFilter", "true")
    story.git("clone", "-q", *options, story.checkout.folder.as_uri(), target)
    return target


def random_commit(story, chance, files):
    """Files inherit from each other, move, break and come back."""
    path = f"test/{chance.choice('xy')}/test_{chance.choice('abc')}.py"
    base = chance.choice(["unittest.TestCase", "OpTest", "Other"])
    body = f"self.check_output(atol={chance.choice([1, 2])}, check_pir={chance.random() < 0.5})"
    text = f"from test_{chance.choice('abc')} import TestA as Other\n" + method(body, base)
    text = text.replace("test_x", chance.choice(["test_x", "test_y"]))
    old = chance.choice(sorted(files)) if files else path
    change = chance.choice(
        [{path: text}] * 4 + [{path: "def ("}, {old: None, path: files.get(old)}]
    )
    change = {name: new for name, new in change.items() if new or name in files}
    files.update(change)
    for name in [name for name, text in files.items() if text is None]:
        del files[name]
    default = {FLAGS: BASICS[FLAGS].replace("false", chance.choice(["false"] * 5 + ["true"]))}
    story.commit(change | default)


@pytest.mark.parametrize("seed", range(2))
def test_reading_in_pieces_and_after_force_pushes_equals_reading_at_once(story, seed):
    chance, files, states = random.Random(seed), {}, {}
    for step in range(24):
        if step % 8 == 7:
            story.git("reset", "-q", "--hard", "HEAD~2")
            files = dict(states[story.git("rev-parse", "HEAD")])
        random_commit(story, chance, files)
        states[story.git("rev-parse", "HEAD")] = dict(files)
        if step % 8 == 6 or chance.random() < 0.4:
            story.read()
    in_pieces = story.read()
    assert in_pieces["mode_changes"]
    assert in_pieces == story.read(afresh=True)


def test_it_resumes_after_an_interrupt(story, monkeypatch):
    for number, text in enumerate([PLAIN, MARKED, PLAIN, MARKED], 1):
        story.commit({FILE: text}, f"Change (#{number})")

    def interrupt(history):
        if history.read == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(walk, "SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        story.read(on_progress=interrupt)
    stored = set(HistoryStep.objects.values_list("id", flat=True))
    assert (len(stored), History.objects.get().tip) == (3, "")
    resumed = story.read()
    assert stored < set(HistoryStep.objects.values_list("id", flat=True))
    assert prs(resumed) == [1, 2, 3, 4]
    assert resumed == story.read(afresh=True)


def test_since_a_commit_or_a_date(story, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-09T23:59:59Z")
    story.git("commit", "-q", "--amend", "--no-edit")
    before = story.commit({FILE: PLAIN}, "Add (#1)")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-10T00:00:00Z")
    story.commit({FILE: MARKED}, "Enable (#2)")
    assert prs(story.read(since="main")) == []
    assert story.modes(since="main") == {"TestA.test_x": "legacy pir"}
    assert prs(story.read(since=before)) == [2]
    assert prs(story.read()) == [1, 2]
    for typed in ("2024-01-10", " 2024/1/10", "2024年1月10日", "2024-01-10t08:00+08:00", "HEAD~"):
        assert prs(story.read(since=typed)) == [2]
    assert story.history.read == 3  # asking for less forgets nothing


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("01/02/2024", "ambiguous"),
        ("2024-02-30", "not a date"),
        ("20240102", "write 2024-01-02"),
        ("last week", "no commit and no date"),
        ("--output=x", "no commit and no date"),
        ("later", "not an ancestor"),
    ],
)
def test_a_wrong_since(story, typed, message):
    story.git("branch", "later", story.commit())
    with pytest.raises(SetupError, match=message):
        story.read(story.first, typed)
    assert not History.objects.exists()


def test_a_branch_goes_on_from_a_commit_that_was_read_by_its_hash(story):
    story.read(story.commit({FILE: PLAIN}))
    stored = set(HistoryStep.objects.values_list("id", flat=True))
    story.commit({FILE: MARKED})
    story.read("main")
    assert len(set(HistoryStep.objects.values_list("id", flat=True)) - stored) == 1


def test_upstream_as_the_second_parent_keeps_its_prs(story):
    story.commit({FILE: PLAIN}, "Add (#1)")
    story.git("branch", "upstream")
    story.commit({"test/test_fork.py": PLAIN}, "The fork's own (#9)")
    story.read()
    story.git("checkout", "-q", "upstream")
    story.commit({FILE: MARKED}, "Enable (#2)")
    story.commit({FILE: PLAIN}, "Disable (#3)")
    story.git("checkout", "-q", "main")
    story.git("merge", "-q", "--no-edit", "upstream")
    found = story.read()
    assert (prs(found), len(found["tests"])) == ([1, 2, 3, None], 2)
    assert "The fork's own (#9)" in found["unread"][0]["reason"]


def test_a_merged_branch_counts_as_its_merge(story):
    story.commit({FILE: PLAIN}, "Add (#1)")
    story.git("checkout", "-q", "-b", "topic")
    story.commit({FILE: MARKED}, "work in progress")
    story.git("checkout", "-q", "main")
    story.git("merge", "-q", "--no-ff", "-m", "Merge pull request #2 from a/topic", "topic")
    assert prs(story.read()) == [1, 2]


def test_a_shallow_copy_starts_where_it_is_cut(story, tmp_path):
    story.commit({FILE: PLAIN}, "Add (#1)")
    story.commit({FILE: MARKED}, "Enable (#2)")
    copy = clone(story, tmp_path / "copy", "--bare", "--depth=2")
    found = story.read(repo=copy)
    assert prs(found) == [2]
    assert "shallow" in found["unread"][0]["reason"]
    subprocess.run(["git", "-C", copy, "fetch", "-q", "--unshallow"], check=True)
    found = story.read(repo=copy)
    assert (prs(found), found["unread"]) == ([1, 2], [])


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_copy_lists_what_it_lacks_and_fetches_nothing(story, tmp_path, lacking):
    story.commit({FILE: PLAIN})
    story.commit({FILE: MARKED})
    copy = clone(story, tmp_path / "copy", f"--filter={lacking}")
    before = set(copy.glob(".git/objects/**/*"))
    found = story.read(repo=copy)
    assert [test["modes"] for test in found["tests"]] == [["legacy", "pir"]]
    assert any("lacks" in row["reason"] for row in found["unread"])
    assert set(copy.glob(".git/objects/**/*")) == before


def test_a_file_that_does_not_parse_is_unknown_and_then_itself_again(story):
    story.commit({FILE: method("self.check_output(atol=1)", "OpTest")})
    broken = story.commit({FILE: "class TestA(:"})
    found = story.read()
    assert [(row["commit"], row["file"]) for row in found["unread"]] == [(broken, FILE)]
    assert story.modes() == {"TestA.test_x": "legacy? pt? pir? prim? cinn?"}
    story.commit({FILE: method("self.check_output(atol=2)", "OpTest")})
    assert [(row["old"], row["new"]) for row in story.read()["tolerance_changes"]] == [(1, 2)]
    assert story.history.tests.count() == 1


def test_odd_files(story):
    folder = story.checkout.folder / "test"
    (folder / "test_link.py").symlink_to("/etc/hostname")
    (folder / "test_bytes.py").write_bytes(b"\xff\0")
    (folder / "test_deep.py").write_text("x = " + "(" * 5000)
    (folder / "test_gbk.py").write_bytes(f"# coding: gbk\r\n# 测试\r\n{PLAIN}".encode("gbk"))
    story.commit({'test/test_"中 文\t.py': f'NOTE = """\n\nclass Quoted:\n"""\n{PLAIN}'})
    found = story.read()
    assert {test["file"] for test in found["tests"]} == {
        "test/test_gbk.py",
        'test/test_"中 文\t.py',
    }
    assert {row["file"][10:-3] for row in found["unread"]} == {"link", "bytes", "deep"}
