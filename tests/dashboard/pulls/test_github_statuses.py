"""Several pull requests at one commit share its status."""

import pytest

from dashboard.pulls import pushes
from dashboard.pulls.models import Pull
from tests.dashboard.pulls.test_findings import FAIL, PASS
from tests.support.checks import finish
from tests.support.rounds import tick
from tests.support.world import FILE


def open_twin(github, fork):
    """A second pull request at the first one's commit."""
    first = github.pulls[1]
    head = first["head"] | ({"repo": {"full_name": "stranger/Paddle"}} if fork else {})
    github.pulls[2] = first | {"number": 2, "head": head, "state": "open"}
    github.hosted.git("update-ref", "refs/pull/2/head", head["sha"])


@pytest.mark.parametrize("first_is", ["open", "closed"])
@pytest.mark.parametrize("head, state", [(FAIL, "failure"), (PASS, "success")])
def test_a_fork_at_the_same_commit_changes_no_verdict(world, posting, head, state, first_is):
    sha = posting.push(1, {FILE: "edited = 1"})
    finish(world, tick(poll=True), [PASS], [head])
    tick()
    posting.pulls[1] |= {"state": first_is, "updated_at": posting.now()}
    open_twin(posting, fork=True)
    assert tick(poll=True).status == "unapproved"
    tick(), tick()
    assert posting.states(sha) == ["pending", state, state]
    assert posting.statuses[-1]["description"].startswith("#1: ")


def test_the_worst_open_verdict_stands_until_its_pull_request_closes(world, posting):
    sha = posting.push(1, {FILE: "edited = 1"})
    finish(world, tick(poll=True), [PASS], [FAIL])
    open_twin(posting, fork=False)
    tick(poll=True)
    assert posting.states(sha)[-1] == "failure"
    posting.pulls[1] |= {"state": "closed", "updated_at": posting.now()}
    tick(poll=True)
    assert posting.states(sha)[-1] == "pending"


def test_a_rerun_replaces_its_own_pull_requests_verdict(world, posting):
    sha = posting.push(1, {FILE: "edited = 1"})
    finish(world, tick(poll=True), [PASS], [PASS])
    tick()
    pushes.again(Pull.objects.get().latest, [], None)
    finish(world, tick(), [], [PASS])
    tick()
    assert posting.states(sha) == ["pending", "success", "pending", "success"]
