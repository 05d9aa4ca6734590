"""What is said of one test, given its results at the base and the head."""

import pytest

from dashboard.pulls import manual
from runner import Comparison
from tests.support.checks import branch, finish
from tests.support.world import FILE, collection, result

pytestmark = pytest.mark.one_database

PASS, FAIL = result(), result(outcome="fail", assertions=1)
SKIP = result(outcome="skip", note="later")
READY, BLOCKED = result(enabled=False), result(outcome="fail", enabled=False)
OLD_IR = result(proof="unexercised", observed=["legacy"])
NO_CINN = result(outcome="unavailable", enabled=False)
IMPORT_ERROR = collection(status="import_error", cause="SyntaxError")


def compared(diff, atol, site="a and b", **fields):
    where = {
        "file": FILE,
        "line": 1,
        "function": "test_x",
        "source": "",
        "check": "assert_allclose",
    }
    figures = {
        "max_abs_diff": diff,
        "max_rel_diff": diff,
        "needed_atol": diff,
        "tolerance_used": diff / atol,
    }
    check = Comparison(
        **where,
        **figures,
        dtype="float32",
        shapes=[[1], [1]],
        atol=atol,
        rtol=0,
        passed=diff <= atol,
        count=1,
        site=site,
    )
    return result(
        outcome="pass" if check.passed else "fail",
        comparisons=[check],
        **{"assertions": 1} | fields,
    )


@pytest.fixture
def checked(world, maintainer):
    def checked(base, head, source="edited = 1"):
        branch(world, {FILE: source})
        return finish(
            world, manual.start_check(world.repository, "work", [], maintainer.user), base, head
        )

    return checked


@pytest.mark.parametrize(
    "base, head, change, verdict",
    [
        ([PASS], [PASS], "unchanged", "success"),
        ([FAIL], [PASS], "fixed", "success"),
        ([PASS], [FAIL], "new_failure", "failure"),
        ([SKIP], [FAIL], "new_failure", "failure"),
        ([BLOCKED], [FAIL], "new_failure", "failure"),
        ([READY], [BLOCKED], "new_failure", "success"),
        ([PASS], [BLOCKED], "new_failure", "needs_review"),
        ([result("test_y")], [FAIL, result("test_y")], "new_failure", "failure"),
        ([PASS], [IMPORT_ERROR], "new_failure", "failure"),
        ([FAIL], [FAIL], "still_failing", "success"),
        ([FAIL], [BLOCKED], "still_failing", "needs_review"),
        ([result("test_y")], [PASS, result("test_y")], "added", "success"),
        ([PASS, result("test_y")], [result("test_y")], "removed", "needs_review"),
        ([FAIL], [SKIP], "skipped", "needs_review"),
        ([PASS], [READY], "opted_out", "needs_review"),
        ([PASS], [OLD_IR], "opted_out", "needs_review"),
        ([FAIL], [OLD_IR], "opted_out", "needs_review"),
        ([FAIL], [result(proof="unchecked", assertions=0)], "unchecked", "needs_review"),
        (
            [PASS],
            [result(proof="unexercised", observed=[], assertions=0)],
            "unchecked",
            "needs_review",
        ),
        ([FAIL], [result(proof="unexercised", observed=[])], "unchanged", "success"),
        ([FAIL], [result(proof="unexercised", observed=[], asked=False)], "fixed", "success"),
        ([result(assertions=9)], [PASS], "unchanged", "success"),
        ([READY], [result(enabled=False, proof="unexercised")], "unchanged", "success"),
        ([READY], [OLD_IR.model_copy(update={"enabled": False})], "opted_out", "needs_review"),
        ([READY], [PASS], "enabled", "success"),
        ([BLOCKED], [PASS], "enabled", "success"),
        ([OLD_IR], [PASS], "enabled", "success"),
        ([PASS], [result(outcome="fail", flaky=True)], "flaky", "incomplete"),
        ([result(outcome="fail", flaky=True)], [FAIL], "flaky", "incomplete"),
        ([IMPORT_ERROR], [PASS], "fixed", "success"),
        ([IMPORT_ERROR], [FAIL], "unknown", "incomplete"),
        ([NO_CINN], [NO_CINN], "unchanged", "incomplete"),
        ([compared(5e-7, 1e-8)], [compared(5e-7, 1e-6)], "loosened", "needs_review"),
        (
            [compared(5e-7, 1e-8)],
            [compared(5e-7, 1e-6, site="renamed")],
            "loosened",
            "needs_review",
        ),
        ([compared(0, 1e-8)], [compared(5e-7, 1e-6)], "loosened", "needs_review"),
        (
            [compared(5e-7, 1e-8)],
            [compared(5e-7, 1e-6).model_copy(update={"outcome": "not_applicable", "proof": None})],
            "loosened",
            "needs_review",
        ),
        ([compared(0, 1e-8)], [compared(0, 1e-6)], "loosened", "needs_review"),
        ([compared(5e-7, 1e-8)], [compared(0, 1e-6)], "fixed", "needs_review"),
        ([compared(5e-7, 1e-8)], [compared(0, 1e-9)], "fixed", "success"),
        (
            [result(outcome="fail", variant="ast"), result(variant="sot")],
            [result(outcome="fail", variant="ast"), result(outcome="fail", variant="sot")],
            "new_failure",
            "failure",
        ),
        ([PASS], [result(variant="ast"), result(variant="sot")], "unchanged", "success"),
        ([FAIL], [result(outcome="fail", variant="ast")], "still_failing", "success"),
        ([result(variant="ast"), result(variant="sot")], [PASS], "opted_out", "needs_review"),
        (
            [result(variant="ast"), result(outcome="fail", variant="sot")],
            [result(variant="ast"), result(outcome="fail", variant="sot", enabled=False)],
            "opted_out",
            "needs_review",
        ),
    ],
)
def test_the_word_and_the_verdict(checked, base, head, change, verdict):
    check = checked(base, head)
    assert (check.findings.get(case="test_x", mode="pir").change, check.verdict) == (
        change,
        verdict,
    )


def test_it_says_how_much_the_tolerance_grew(checked):
    check = checked([compared(5e-7, 1e-8)], [compared(5e-7, 1e-6)])
    assert check.findings.first().detail == "It passes only because atol grew 100 times."
    assert check.sentence == "Checking got weaker: 1 test loosened."


def test_a_check_of_the_harness_that_a_new_decorator_drops_is_not_the_tests(checked):
    base = compared(0, 1e-5, "test_old: a and b", enabled=False, assertions=2)
    harness = {"file": "test/dygraph_to_static_utils.py", "site": "impl: assert_equal", "atol": 0.0}
    base.comparisons.insert(0, base.comparisons[0].model_copy(update=harness))
    check = checked([base], [compared(0, 1e-5, "test_new: a and b")])
    assert (check.findings.first().change, check.verdict) == ("enabled", "success")


def test_a_mode_that_is_enabled_without_proof_is_said_to_be(checked):
    check = checked([READY], [result(proof="unexercised")])
    assert check.sentence.endswith("in 1 test: 1 enabled (1 without proof).")


SOURCE = """import unittest
class TestA(unittest.TestCase):
    def test_x(self):
        value = 1
        self.assertIn(value, [2])
        self.assertTrue(value)
"""


def test_deleting_only_the_failing_assertion_is_no_fix(world, checked):
    world.advance({FILE: SOURCE})
    check = checked([FAIL], [PASS], SOURCE.replace("        self.assertIn(value, [2])\n", ""))
    assert check.findings.first().change == "unchecked"


@pytest.mark.parametrize(
    "name, changes", [("test_x_again", {"fixed"}), ("test_other", {"added", "removed"})]
)
def test_a_rename_is_followed_only_if_the_names_are_alike(world, checked, name, changes):
    source = f"{SOURCE}    def test_y(self): pass\n"
    world.advance({FILE: source})
    check = checked([FAIL], [result(name)], source.replace("test_x", name))
    assert set(check.findings.filter(mode="pir").values_list("change", flat=True)) == changes


def test_an_edited_test_that_only_skips_here_is_not_a_success(world, checked):
    world.advance({FILE: SOURCE})
    check = checked([SKIP], [SKIP], SOURCE.replace("[2]", "[3]"))
    assert (check.verdict, check.sentence) == (
        "incomplete",
        "Tests that it adds or edits do not run here.",
    )


def test_an_enabled_mode_that_cannot_run_here_is_untested(checked):
    results = [PASS, result(outcome="unavailable", mode="cinn")]
    assert checked(results, results).sentence == "Tests that enable cinn cannot run in it here."


def test_a_file_that_imports_on_neither_side_is_untested(checked):
    check = checked([IMPORT_ERROR], [IMPORT_ERROR])
    assert (check.verdict, check.gaps[0][1]) == ("incomplete", f"{FILE} (SyntaxError)")


@pytest.mark.parametrize("base", [FAIL, BLOCKED, SKIP, result(outcome="fail", flaky=True)])
def test_a_file_that_stops_importing_fails_whatever_its_tests_did(checked, base):
    check = checked([base], [IMPORT_ERROR])
    assert (check.verdict, check.sentence) == ("failure", "1 file fails to import.")


def test_a_failure_is_quoted_with_its_numbers(checked, maintainer):
    message = "AssertionError: \nNot equal to tolerance rtol=1e-07, atol=0\n\nMax difference: 0.25"
    failure = result(
        outcome="fail",
        cause="AssertionError: Not equal to tolerance rtol=N, atol=N",
        traceback=f'Traceback (most recent call last):\n  File "a.py", line 1\n{message}\n',
    )
    check = checked([PASS, result("test_same")], [failure, result("test_same")])
    page = maintainer.get(check.get_absolute_url()).text
    assert "rtol=1e-07" in check.findings.first().detail and "Max difference: 0.25" in page
    assert "rtol=N" not in page
    assert "test_same" not in page and "1 unchanged test is folded away" in page
    assert "test_same" in maintainer.get(check.get_absolute_url(), {"change": "all"}).text


@pytest.mark.parametrize(
    "base, head, remedy",
    [
        ([PASS], [result(outcome="fail", flaky=True)], "Make the flaky tests steady"),
        ([IMPORT_ERROR], [FAIL], "where the files import at the base"),
        ([IMPORT_ERROR], [IMPORT_ERROR], "where the files import at the base"),
        ([NO_CINN], [NO_CINN], "where those tests run"),
        ([NO_CINN], [PASS], "a platform that can run pir"),
    ],
)
def test_an_incomplete_verdict_says_what_would_complete_it(checked, base, head, remedy):
    check = checked(base, head)
    assert check.verdict == "incomplete" and remedy in " ".join(check.remedies)


def test_an_error_that_became_a_pass_with_no_program_is_no_fix_here_or_in_compare(
    checked, maintainer
):
    check = checked([result(outcome="error")], [result(proof="unexercised", observed=[])])
    sides = {"first": f"run:{check.base_run_id}", "second": f"run:{check.head_run_id}"}
    (change,) = maintainer.get("/compare/", sides).context["compared"].changes
    assert check.findings.first().change == change.kind == "opted_out"


def test_source_too_deep_to_read_is_no_fix(world, checked):
    world.advance({FILE: SOURCE})
    check = checked([FAIL], [PASS], SOURCE.replace("[2]", "+".join(["1"] * 600)))
    assert check.verdict == "needs_review" and "too deeply" in check.findings.first().detail


@pytest.mark.parametrize("value, verdict", [(1, "success"), (2, "needs_review")])
def test_a_check_may_move_to_a_new_test_with_its_input(world, checked, value, verdict):
    world.advance({FILE: SOURCE})
    second = f"    def test_y(self):\n        value = {value}\n        self.assertTrue"
    ran = {"file": FILE, "line": 8, "function": "test_y", "source": "", "kind": "assertTrue"}
    ran |= {"count": 1, "failed": False, "void": "", "after": [], "stack": [(FILE, 8)]}
    head = [PASS, result("test_y", ledger={"checks": [ran]})]
    assert (
        checked([PASS], head, SOURCE.replace("        self.assertTrue", second)).verdict == verdict
    )
