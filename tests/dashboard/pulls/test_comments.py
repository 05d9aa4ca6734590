"""An edit of comments or docstrings alone is no edit."""

import pytest

from dashboard.pulls import manual
from tests.dashboard.pulls.test_findings import PASS, SKIP, SOURCE
from tests.support.checks import branch, finish
from tests.support.world import FILE, result

API, KERNEL = "python/paddle/tensor/stat.py", "paddle/phi/kernels/a_kernel.cu"
TREE = {
    FILE: SOURCE,
    API: 'def a(x):\n    """The mean."""\n    return x + "#"\n',
    KERNEL: '#define A 1\nint a = 1; // one\nauto b = R"(x // y)";\n',
    "paddle/ops.yaml": "- op : a\n",
    "test/unit/CMakeLists.txt": "set(A 1)\n",
}


@pytest.fixture
def check_of(world, maintainer):
    def check_of(path, old, new, tree=TREE):
        world.advance(tree)
        assert old in tree[path]
        branch(world, {path: tree[path].replace(old, new)})
        return manual.start_check(world.repository, "work", [], maintainer.user)

    return check_of


@pytest.mark.parametrize(
    "path, old, new",
    [
        (FILE, "value = 1", '"""Why."""\n        value = (1)  # one'),
        (API, "The mean.", "The mean.\n\n    >>> paddle.mean(x)\n    "),
        (KERNEL, "int a = 1; // one", "/* The\n first */\nint a = 1;"),
        ("paddle/ops.yaml", "- op", "# An operator\n- op"),
        ("test/unit/CMakeLists.txt", "\n", " # not test_a\n"),
    ],
)
def test_it_is_a_success_with_nothing_to_run(check_of, path, old, new):
    check = check_of(path, old, new)
    assert (check.verdict, check.picks.count()) == ("success", 0)
    assert check.sentence == "Only comments, docstrings or layout changed."


@pytest.mark.parametrize(
    "path, old, new",
    [
        (FILE, "self.assertTrue", "# self.assertTrue"),
        (FILE, "value = 1", "value = ("),
        (API, '"#"', '"# "'),
        (KERNEL, "x // y", "x // z"),
        (KERNEL, "A 1\nint", "A 1 int"),
        (KERNEL, "// one", "// one \\"),
    ],
)
def test_code_that_looks_like_a_comment_is_code(check_of, path, old, new):
    check = check_of(path, old, new)
    assert check.verdict != "success" and not check.source_changes.only_comments


def test_a_test_that_reads_line_numbers_still_runs(check_of):
    tree = {FILE: SOURCE.replace("value = 1", "value = frame.f_lineno")}
    assert check_of(FILE, "class", "# One more line\nclass", tree).head_run


def test_a_comment_in_a_test_that_cannot_run_here_beside_a_real_edit(world, check_of):
    tree = {FILE: f"{SOURCE}    def test_gpu(self):\n        run()\n"}
    old, new = "(value)\n    def test_gpu(self):", "(2)\n    def test_gpu(self):  # on a GPU"
    results = [PASS, result("test_gpu", "skip", note=SKIP.note)]
    assert finish(world, check_of(FILE, old, new, tree), results, results).verdict == "success"
