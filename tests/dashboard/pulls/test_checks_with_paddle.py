"""`pirboard check` with real Paddle."""

import json
import zipfile

from tests.support.processes import PROGRAM_TESTS

FILE = "test/test_scale.py"
MORE = """
    def test_old_ir(self):
        np.testing.assert_allclose(doubled([1, 2]), [2, 4])

    def test_by_hand(self):
        assert abs(doubled([1, 2])[0] - 2.01) < 1e-5
"""
# A build is far too large to make here, so this one hands over to the installed Paddle.
WHEEL = """
import os, sys
sys.path.remove(os.path.dirname(os.path.dirname(__file__)))
del sys.modules["paddle"]
import paddle
paddle.version.commit, paddle.is_mended = {commit!r}, {is_mended}
"""
NEEDS_SOURCE = PROGRAM_TESTS.replace("[2, 5]", "[2, 4 if getattr(paddle, 'is_mended', 0) else 5]")


def write_wheel(path, commit, is_mended):
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("paddle/__init__.py", WHEEL.format(commit=commit, is_mended=is_mended))


def check(pirboard, checkout, *args):
    options = [
        "--repo",
        checkout.folder,
        "--base=HEAD~",
        "--head=HEAD",
        "--mode=pir",
        "--json=out.json",
    ]
    done = pirboard("check", *options, *args)
    assert done.returncode != 2, done.stderr
    document = json.loads((pirboard.folder / "out.json").read_text())
    assert done.returncode == (document["verdict"] != "success")
    return (
        document["verdict"],
        {each["case"]: each["change"] for each in document["findings"]},
        done.stdout,
    )


def test_it_says_why_each_test_turned_green(pirboard, checkout):
    checkout.commit({FILE: PROGRAM_TESTS + MORE})
    guard = "\n        with paddle.pir_utils.OldIrGuard():\n    "
    edited = PROGRAM_TESTS.replace("[2, 5])", "[2, 5], atol=2)") + MORE.replace(
        ":\n", f":{guard}", 1
    ).replace("1e-5", "0.1")
    checkout.commit({FILE: edited})
    verdict, changes, printed = check(pirboard, checkout)
    assert verdict == "needs_review"
    assert changes == {
        "test_right": "unchanged",
        "test_wrong": "loosened",
        "test_old_ir": "opted_out",
        "test_by_hand": "loosened",
    }
    assert "passes only because atol grew from 0 to 2" in printed


def test_turning_a_whole_file_off_needs_review(pirboard, checkout):
    skipping, lists = "test/test_skipping.py", "test/CMakeLists.txt"
    entry = "py_test_modules({0} MODULES {0})\n".format
    files = dict.fromkeys([FILE, skipping], PROGRAM_TESTS)
    checkout.commit(files | {lists: entry("test_scale") + entry("test_skipping")})
    skips = PROGRAM_TESTS.replace("def doubled", "raise unittest.SkipTest('later')\ndef doubled")
    checkout.commit({skipping: skips, lists: entry("test_skipping")})
    verdict, _, printed = check(pirboard, checkout)
    findings = json.loads((pirboard.folder / "out.json").read_text())["findings"]
    assert {verdict, *(each["verdict"] for each in findings)} == {"needs_review"}
    assert "Its whole file now skips itself" in printed and "CMake no longer" in printed
    assert "- py_test_modules(test_scale MODULES test_scale)" in printed


def test_a_source_change_is_tested_only_by_its_own_wheels(pirboard, checkout):
    commits = {
        "base": checkout.commit({FILE: NEEDS_SOURCE}),
        "head": checkout.commit({"paddle/phi/kernels/scale_kernel.cc": ""}),
    }
    for side, commit in commits.items():
        write_wheel(pirboard.folder / f"{side}.whl", commit, is_mended=side == "head")
    verdict, changes, printed = check(pirboard, checkout)
    assert (verdict, changes["test_wrong"]) == ("incomplete", "still_failing")
    assert "Source changes were not tested" in printed
    verdict, changes, _ = check(
        pirboard, checkout, "--base-wheel=base.whl", "--head-wheel=head.whl"
    )
    assert (verdict, changes["test_wrong"]) == ("success", "fixed")
    wrong = pirboard(
        "check",
        "--repo",
        checkout.folder,
        "--base=HEAD~",
        "--head=HEAD",
        "--mode=cinn",
        "--head-wheel=base.whl",
    )
    assert (wrong.returncode, f"was built from {commits['base'][:10]}" in wrong.stderr) == (2, True)


def test_a_wheel_of_cis_own_merge_is_judged_only_against_the_commit_that_it_merged(
    pirboard, checkout
):
    """Someone else mended the test on the base branch, and the change does nothing to it."""
    fork_point = checkout.commit({FILE: NEEDS_SOURCE})
    checkout.git("switch", "-qc", "work")
    checkout.commit({"paddle/phi/kernels/scale_kernel.cc": ""})
    checkout.git("switch", "-q", "main")
    newer = checkout.commit({"paddle/other.cc": ""})
    for name, commit in {"old": fork_point, "newer": newer, "ci": "c1" * 20}.items():
        write_wheel(pirboard.folder / f"{name}.whl", commit, is_mended=name != "old")
    options = ["--base=main", "--head=work", "--head-wheel=ci.whl"]
    verdict, changes, printed = check(pirboard, checkout, *options, "--base-wheel=old.whl")
    assert (verdict, changes["test_wrong"]) == ("incomplete", "unknown")
    assert "built from c1c1c1c1c1, which could not be verified" in printed
    options += ["--base-wheel=newer.whl", "--merged-base=main"]
    verdict, changes, _ = check(pirboard, checkout, *options)
    assert (verdict, changes["test_wrong"]) == ("success", "unchanged")
