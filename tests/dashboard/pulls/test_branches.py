"""A branch's check follows the branch."""

import pytest

from dashboard.accounts.models import Action, Role
from dashboard.pulls import chores, queries
from dashboard.pulls.models import Check, Pull
from tests.dashboard.pulls.test_findings import FAIL, PASS, SOURCE
from tests.support.checks import branch, finish
from tests.support.world import FILE, result

OTHER = "test/unit/test_other.py"


@pytest.fixture
def green(world, maintainer):
    world.advance({OTHER: SOURCE})
    branch(world, {FILE: "edited = 1"})
    maintainer.post("/pulls/", {"pull": "work", "tests": f"{OTHER}::TestA::test_x"})
    return finish(world, Check.objects.get(), [PASS], [PASS])


def listed(world):
    return [str(pull) for pull in queries.pulls_of(world.repository, is_open=True)]


def test_a_push_is_checked_once_with_the_added_tests(world, green, maintainer):
    assert green.verdict == "success" and str(green.head) in maintainer.get("/pulls/").text
    sha = branch(world, {FILE: "again = 1"})
    chores.follow_branches(), chores.follow_branches()
    check, _ = Check.objects.all()
    assert (check.head.sha, check.more_tests) == (sha, green.more_tests)
    page = maintainer.get("/pulls/").text
    assert sha[:10] in page and "success" not in page
    assert finish(world, check, [PASS], [FAIL]).verdict == "failure"


def test_an_added_test_that_the_push_deletes_is_dropped(world, green):
    branch(world, {OTHER: SOURCE.replace("test_x", "test_y")})
    chores.follow_branches()
    assert (Check.objects.count(), Check.objects.first().more_tests) == (2, [])


def test_a_rerun_takes_the_branch_as_it_is_now(world, green, maintainer):
    sha = branch(world, {FILE: "again = 1"})
    maintainer.post(f"/checks/{green.id}/again/")
    assert Check.objects.first().head.sha == sha


@pytest.mark.parametrize(
    "command", ["branch -D work", "merge -q --no-edit work", "cherry-pick work"]
)
def test_a_merged_or_deleted_branch_leaves_the_list(world, green, command):
    world.advance({"README.md": "The branch is behind now."})
    chores.follow_branches()
    assert listed(world) == ["work"]
    world.checkout.git(*command.split())
    chores.follow_branches()
    assert (listed(world), Check.objects.count()) == ([], 1)


def test_a_push_to_a_ref_that_may_be_anyones_waits_for_approval(world, maintainer):
    def push(text):
        world.checkout.git("update-ref", "refs/remotes/them/x", branch(world, {FILE: text}))
        world.checkout.git("branch", "-D", "work")

    push("first = 1")
    maintainer.post("/pulls/", {"pull": "them/x"})
    assert Check.objects.get().approved_by == "maintainer"
    push("second = 1")
    chores.follow_branches()
    assert Check.objects.first().status == "unapproved"


@pytest.mark.parametrize(
    "form, words",
    [
        ({"pull": "main"}, "nothing to check"),
        ({"pull": "work", "tests": "test/test_nope.py"}, "test/test_nope.py"),
        ({"pull": "work", "tests": f"{OTHER}::TestA::test_nope"}, "has no test"),
        ({"pull": "work", "tests": f"{OTHER}::TestB"}, "has no test"),
        ({"pull": "https://github.com/PaddlePaddle/PaddleNLP/pull/7"}, "this site is for"),
    ],
)
def test_a_refused_request_leaves_no_trace(world, maintainer, form, words):
    world.advance({OTHER: SOURCE})
    world.checkout.git("update-ref", "refs/pull/7/head", branch(world, {FILE: "edited = 1"}))
    assert words in maintainer.post("/pulls/", form).text
    assert not Pull.objects.exists()


def test_a_branch_may_begin_with_a_number(world, maintainer):
    branch(world, {FILE: "edited = 1"}, "123/fix-docs")
    maintainer.post("/pulls/", {"pull": "123/fix-docs"})
    assert listed(world) == ["123/fix-docs"]


def test_a_wrong_name_under_add_tests_comes_back_as_it_was_typed(green, maintainer):
    typed = f"{OTHER}\n{FILE}::TestA::test_nope"
    page = maintainer.post(f"/checks/{green.id}/again/", {"tests": typed}).text
    assert f"{typed}</textarea>" in page and "has no test" in page
    assert Check.objects.count() == 1


def test_a_name_that_only_an_import_could_refute_is_no_success(world, maintainer):
    branch(world, {FILE: f"{SOURCE}setattr(TestA, 'test_y', TestA.test_x)"})
    maintainer.post("/pulls/", {"pull": "work", "tests": f"{FILE}::TestA::test_z"})
    check = finish(world, Check.objects.get(), [PASS], [PASS, result("test_y")])
    assert (check.verdict, check.gaps[0][1]) == ("incomplete", f"{FILE}::TestA::test_z")


def test_the_record_names_only_who_approved(world, maintainer, signed_in):
    world.checkout.git("update-ref", "refs/pull/7/head", branch(world, {FILE: "edited = 1"}))
    maintainer.post("/pulls/", {"pull": "7"})
    maintainer.post(f"/checks/{Check.objects.get().id}/approve/")
    helper = signed_in(Role.ADMINISTRATOR)
    helper.post(f"/checks/{Check.objects.get().id}/again/", {"tests": "test/unit/helper.py"})
    assert Check.objects.first().head_run
    assert [each.actor for each in Action.objects.filter(verb__contains="approved")] == [
        "maintainer"
    ]
