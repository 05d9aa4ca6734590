"""`pirboard bisect`, as a process, with real Paddle."""

import json
import sysconfig
from pathlib import Path

import pytest

from tests.support.processes import PROGRAM_TESTS

FILE, HELPER = "test/test_scale.py", "test/helper.py"
TEST = f"{FILE}::TestScale::test_it"
SOURCE = f"""import helper
{PROGRAM_TESTS}
    def test_it(self):
        np.testing.assert_allclose(doubled([1, helper.X]), [2, 4], atol=0.1)
"""


@pytest.fixture
def bisect(pirboard, checkout, tmp_path):
    def bisect(changes, start=()):
        shas = [checkout.commit({FILE: SOURCE, HELPER: "X = 2"} | dict(start))]
        shas += [checkout.commit(each, f"Change (#{n})") for n, each in enumerate(changes, 1)]
        ends = ["--good", shas[0], "--bad", shas[-1], "--mode=pir", "--json=out.json"]
        done = pirboard("bisect", "--repo", checkout.folder, *ends, TEST)
        assert done.returncode in (0, 1), done.stderr
        return shas, done, json.loads((tmp_path / "out.json").read_text())

    return bisect


def test_it_passes_over_a_commit_that_does_not_import(bisect):
    shas, done, found = bisect({HELPER: x} for x in ["X = 2 ", "X = (", "X = 2", "X = 3"])
    assert (done.returncode, found["first_bad"]) == (0, shas[4])
    assert shas[2] in found["tested"]
    assert f"First bad commit: {shas[4]} Change (#4)" in done.stdout


def test_it_takes_a_diff_that_grew(bisect):
    shas, _, found = bisect([{HELPER: "X = 2.01"}, {}])
    assert (found["first_bad"], found["diff_limit"]) == (shas[1], pytest.approx(0.01, rel=0.01))


def test_a_change_to_cpp_with_no_wheels_is_a_range(bisect):
    shas, done, found = bisect([{"paddle/a.cc": ""}, {}, {"paddle/b.cc": ""}])
    assert (done.returncode, found["first_bad"], found["candidates"]) == (1, None, shas[1::2])


def test_a_change_to_paddles_python_is_found_without_wheels(bisect):
    source = "python/paddle/__init__.py"
    original = Path(sysconfig.get_path("purelib"), "paddle/__init__.py").read_text()
    triples = "\nscale = lambda x, by, scale=scale: scale(x, 3.0)\n"
    shas, _, found = bisect([{source: original + triples}], {source: original})
    assert (found["first_bad"], "laid over" in found["explanation"]) == (shas[1], True)


def test_each_mistake_gets_one_line_and_exit_2(pirboard, checkout):
    checkout.commit({FILE: SOURCE, "test/test_b.py": ""}), checkout.commit()
    mistakes = {
        "does not come before": ["--good=HEAD", "--bad=HEAD^", TEST],
        "takes one file": ["test"],
        "needs {sha}": ["--wheels=a.whl", TEST],
    }
    for words, args in mistakes.items():
        usual = ["--repo", checkout.folder, "--mode=pir", "--good=HEAD^", "--bad=HEAD"]
        done = pirboard("bisect", *usual, *args)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert words in done.stderr
