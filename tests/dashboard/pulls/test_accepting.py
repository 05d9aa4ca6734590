"""A maintainer accepts a verdict, and no status on GitHub stays pending for ever."""

from datetime import timedelta

import pytest

from dashboard.accounts.models import Action, Role
from dashboard.pulls.models import Check
from dashboard.runs.models import Run
from tests.dashboard.pulls.test_findings import FAIL, PASS, SKIP
from tests.support.checks import finish
from tests.support.rounds import tick
from tests.support.world import FILE, result

EDIT = {FILE: "edited = 1"}


@pytest.fixture
def weaker(world, posting):
    posting.push(1, EDIT)
    check = finish(world, tick(poll=True), [PASS, result("test_y")], [SKIP, result("test_y")])
    tick()
    return check


def accept(client, check, reason="It is tracked in the other repository."):
    response = client.post(f"/checks/{check.id}/accept/", {"reason": reason})
    tick()
    return response


def test_on_the_page_for_one_commit(world, posting, weaker, maintainer, signed_in):
    assert f"/pirboard accept {weaker.head.sha} REASON" in posting.ours()[0]
    assert accept(signed_in(Role.VIEWER), weaker).status_code == 403
    assert "errorlist" in accept(maintainer, weaker, " ").text
    accept(maintainer, weaker, "Known, <b>@all</b>")
    assert posting.states(weaker.head.sha) == ["pending", "pending", "success"]
    assert "pirboard: accepted" in posting.ours()[0] and "@all" not in posting.ours()[0]
    assert "Known, &lt;b&gt;@all" in maintainer.get("/pulls/1/").text
    assert weaker.head.sha in Action.objects.get(actor="maintainer", verb="accepted").subject
    second = posting.push(1, {FILE: "again = 1"})
    finish(world, tick(poll=True), [], [SKIP, result("test_y")])
    tick()
    assert posting.states(second)[-1] == "pending"
    assert "Only the latest check" in accept(maintainer, weaker).text


def test_it_can_be_withdrawn(posting, weaker, maintainer):
    accept(maintainer, weaker)
    maintainer.post(f"/checks/{weaker.id}/withdraw/")
    tick()
    assert posting.states(weaker.head.sha)[-2:] == ["success", "pending"]


def test_a_failure_cannot_be_accepted(world, posting, maintainer):
    sha = posting.push(1, EDIT)
    accept(maintainer, finish(world, tick(poll=True), [PASS], [FAIL]))
    assert posting.states(sha)[-1] == "failure"


@pytest.mark.parametrize("outcome, state", [("pass", "accepted"), ("skip", "needs_review")])
def test_a_rerun_keeps_it_unless_it_finds_more(world, weaker, maintainer, outcome, state):
    accept(maintainer, weaker)
    maintainer.post(f"/checks/{weaker.id}/again/")
    assert finish(world, tick(), [], [SKIP, result("test_y", outcome)]).state == state


def test_by_a_comment_that_names_the_commit_and_a_reason(posting, weaker):
    sha = weaker.head.sha
    posting.say(1, f"/pirboard accept {sha} Mine is fine", login="stranger")
    for text, why in [("Fine", "12 or more digits"), (sha, "needs a reason")]:
        posting.say(1, f"/pirboard accept {text}")
        tick(poll=True)
        assert why in posting.ours()[0] and posting.states(sha)[-1] == "pending"
    posting.say(1, f"/pirboard accept `{sha[:12]}`:\r\nThe operator\nis going.")
    check = tick(poll=True)
    assert (check.accepted_by, check.accepted_reason) == (
        "writer on GitHub",
        "The operator is going.",
    )
    assert posting.states(sha)[-1] == "success"


def test_a_comment_accepts_no_verdict_that_came_after_it(posting, weaker):
    posting.say(1, f"/pirboard accept {weaker.head.sha} Whatever it finds")
    Check.objects.update(finished_at=posting.clock + timedelta(seconds=30))
    assert tick(poll=True).state == "needs_review"


@pytest.mark.parametrize("has_verdict", [True, False])
def test_closing_ends_a_pending_status(world, posting, has_verdict):
    sha = posting.push(1, EDIT)
    check = tick(poll=True)
    if has_verdict:
        finish(world, check, [PASS], [SKIP])
    posting.pulls[1] |= {"state": "closed", "updated_at": posting.now()}
    tick(poll=True), tick(), tick()
    assert posting.states(sha) == ["pending", "error"]
    assert posting.statuses[-1]["description"].startswith("Closed")
    posting.pulls[1] |= {"state": "open", "updated_at": posting.now()}
    tick(poll=True)
    assert posting.states(sha)[-1] == "pending"


def test_a_forks_first_push_is_told_how_it_is_approved(posting):
    sha = posting.push(1, EDIT, fork=True)
    tick(poll=True)
    assert f"/pirboard rerun {sha}" in posting.ours()[0]


def test_a_fork_with_nothing_to_run_needs_no_approval(posting, maintainer):
    sha = posting.push(1, {"README.md": "Hello", FILE: "# a comment"}, fork=True)
    check = tick(poll=True)
    assert (posting.states(sha), posting.ours(), Run.objects.count()) == (["success"], [], 0)
    maintainer.post(f"/checks/{check.id}/again/", {"tests": FILE})
    assert tick().status == "unapproved"
