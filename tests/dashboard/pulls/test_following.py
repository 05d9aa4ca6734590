"""Which of GitHub's pull requests are checked unasked, and how a crowd of them is handled."""

from bisect import bisect_left
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.accounts.models import Role
from dashboard.pulls import following
from dashboard.pulls.github import limits
from dashboard.pulls.models import Check, Options, Pull
from tests.dashboard.api.test_api import Api
from tests.dashboard.pulls.test_findings import FAIL, PASS
from tests.support.checks import finish
from tests.support.github import signed
from tests.support.rounds import deliver, one_round, tick
from tests.support.world import FILE, probed

pytestmark = pytest.mark.one_database

EDIT = {FILE: "edited = 1"}


def ago(**time):
    return f"{timezone.now() - timedelta(**time):%Y-%m-%dT%H:%M:%SZ}"


@pytest.fixture
def unfollowed(github, monkeypatch):
    """Four pull requests, each left alone for another reason."""
    github.push(1, {FILE: "edit = 1"}, draft=True)
    github.push(2, {FILE: "edit = 2"})
    github.hosted.git("branch", "release/2.6", "main")
    github.pulls[2]["base"]["ref"] = "release/2.6"
    github.push(3, {FILE: "edit = 3"}, updated_at=ago(days=15))
    with monkeypatch.context() as old:  # a bot has just commented on it
        old.setenv("GIT_COMMITTER_DATE", ago(days=700))
        github.push(4, {FILE: "edit = 4"}, created_at=ago(days=700))
    assert tick(poll=True) is None
    return github


def test_the_list_says_why_each_is_left_alone_and_asking_checks_it(unfollowed, maintainer):
    page = maintainer.get("/pulls/").text
    assert "A draft is" in page and "against release/2.6" in page
    assert page.count("no push for 14 days") == 2
    unfollowed.say(1, "/pirboard rerun")
    tick(poll=True)
    maintainer.post("/pulls/", {"pull": "2"})
    assert sorted(Check.objects.values_list("pull__number", flat=True)) == [1, 2]


def test_a_push_or_leaving_draft_brings_a_check_and_a_comment_does_not(unfollowed):
    unfollowed.pulls[1] |= {"draft": False, "updated_at": unfollowed.now()}
    unfollowed.pulls[3]["updated_at"] = unfollowed.now()
    unfollowed.push(4, EDIT, created_at=ago(days=700))
    tick(poll=True)
    assert sorted(Check.objects.values_list("pull__number", flat=True)) == [1, 4]


def test_an_administrator_can_have_them_all_checked(unfollowed, signed_in):
    form = {"recent_days": 1000, "drafts": "on", "other_branches": "on"}
    admin = signed_in(Role.ADMINISTRATOR)
    admin.post("/admin/checks/", form)
    others_only = {"platform": "", "posting": False}
    assert Api(admin)("put", "options", others_only)["drafts"]
    tick()
    assert Check.objects.count() == 4


def test_a_new_pull_request_of_an_old_commit_is_checked(github, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", ago(days=700))
    github.push(1, EDIT, created_at=ago(minutes=1))
    assert tick(poll=True)


@pytest.mark.parametrize("rev, branch", [("HEAD", "main"), ("other", "other"), ("main~0", "main")])
def test_a_fixed_commit_follows_githubs_default_branch(world, github, rev, branch):
    world.checkout.git("branch", "other")
    world.repository.rev = rev
    world.repository.save()
    github.push(1, EDIT)
    tick(poll=True)
    assert Options.objects.get().branch == branch


def test_a_backlog_goes_newest_first_and_leaves_room_for_a_new_push(world, github, monkeypatch):
    monkeypatch.setattr(following, "MAX_UNDER_WAY", 1)
    for number, days in ((1, 2), (2, 1), (3, 3)):
        github.push(number, {FILE: f"edit = {number}"}, updated_at=ago(days=days))
    first = tick(poll=True)
    github.push(4, EDIT)
    finish(world, tick(poll=True), [PASS], [PASS])
    finish(world, first, [PASS], [PASS])
    tick()
    assert list(Check.objects.order_by("id").values_list("pull__number", flat=True)) == [2, 4, 1]


def most_within(times, seconds):
    return max(bisect_left(times, time + seconds) - index for index, time in enumerate(times))


def test_among_700_a_new_push_is_checked_and_posted_within_a_minute(
    clock, world, posting, monkeypatch
):
    monkeypatch.setattr(limits, "WRITE_GAP", 1)
    monkeypatch.setattr(limits, "BURST", 5)  # so that a short backlog of writes uses it up
    posting.page_size = 100
    for number in range(1, 25):  # pushed today, from forks
        sha = posting.push(
            number, {FILE: f"edit = {number}"}, fork=True, updated_at=ago(hours=number)
        )
        if answer := {0: 500, 1: 403, 2: 422}.get(number % 6):
            posting.lasting[f"POST statuses/{sha}"] = (answer, {"message": "No"})
    left_alone = [{"draft": True}, {"updated_at": ago(days=900)}]
    left_alone.append({"base": posting.pulls[1]["base"] | {"ref": "release/2.6"}})
    for number in range(25, 700):  # the first twenty cannot be fetched
        fields = left_alone[number % 3] if number >= 45 else {}
        posting.pulls[number] = posting.pulls[1] | {"number": number} | fields
    posting.lasting[r"GET pulls/5\d$"] = (500, {})
    for number in range(50, 60):
        deliver(*signed("pull_request", {"number": number}))

    def run_until(condition, seconds):
        for _ in range(seconds):
            world.offer(probed())
            one_round()
            clock.shift(1)
            if condition():
                return True
        return False

    run_until(bool, 1)  # the worst moment is just after a poll, with no webhook
    sha = posting.push(700, EDIT, updated_at=ago(seconds=0))
    assert run_until(lambda: posting.states(sha), 60)
    finish(world, Check.objects.get(head__sha=sha), [PASS], [FAIL])
    assert run_until(lambda: any(sha in each for each in posting.ours()), 20)
    assert posting.states(sha) == ["pending", "failure"]
    assert len(posting.statuses) < 12  # it did not wait for the backlog

    assert (Pull.objects.count(), Check.objects.count()) == (700, 25)
    refused = Counter(each for each in posting.requests if each.endswith(("403", "422")))
    assert set(refused.values()) == {1}
    log = list(zip(posting.times, posting.requests, strict=True))
    writes = [time for time, request in log if not request.startswith("GET")]
    assert most_within(writes, 1) == 1 and most_within(writes, 60) <= 80
    assert most_within(posting.times, 60) + 4 * most_within(writes, 60) <= 900  # points
    assert len(log) / (log[-1][0] - log[0][0]) * 3600 <= 5000
