"""What fails with GitHub backs off or stops, says why, and holds up nothing else."""

import pytest
from allauth.socialaccount.models import SocialAccount

from dashboard.accounts.models import Role
from dashboard.commands import doctor
from dashboard.pulls import checks, fetching, setbacks
from dashboard.pulls.github import limits
from dashboard.pulls.models import Options, Pull, Setback
from tests.dashboard.api.test_api import Api
from tests.dashboard.pulls.test_findings import FAIL, PASS
from tests.support.checks import finish
from tests.support.github import REPO_ID, signed
from tests.support.rounds import deliver, one_round, tick
from tests.support.world import FILE

pytestmark = pytest.mark.one_database

EDIT = {FILE: "edited = 1"}
NO_ACCESS = (403, {"message": "Resource not accessible by personal access token"})


def minutes_of(clock, count, total_minutes, every):
    """The minutes at which `count` grew, with a round every so many seconds."""
    minutes = []
    for second in range(0, total_minutes * 60, every):
        before = count()
        one_round()
        minutes += [second / 60] * (count() - before)
        clock.shift(every)
    return minutes


def requests(github, start):
    return sum(request.startswith(start) for request in github.requests)


@pytest.mark.parametrize("broken", ["GET pulls/1$", "POST statuses/{sha}"])
def test_a_request_that_keeps_failing_backs_off_and_stops_no_other(clock, posting, broken):
    broken = broken.format(sha=posting.push(1, EDIT))
    posting.lasting[broken] = (500, {})
    deliver(*signed("pull_request", {"number": 1}))
    tries = minutes_of(clock, lambda: requests(posting, broken.replace("$", " ")), 8, every=30)
    assert tries == [0, 0.5, 1.5, 3.5, 7.5]
    assert "answered 500" in Pull.objects.get().problem and not Options.objects.get().problem
    other = posting.push(2, {FILE: "other = 1"})
    one_round()
    assert posting.states(other) == ["pending"]
    posting.lasting.clear()
    tick()
    assert not Setback.objects.exists() and Pull.objects.get(number=1).problem == ""


def test_a_pull_request_that_vanished_and_fails_does_not_stop_the_poll(posting):
    posting.push(1, EDIT)
    tick(poll=True)
    posting.pulls[1]["state"], posting.lasting["GET pulls/1$"] = "closed", (500, {})
    other = posting.push(2, {FILE: "other = 1"})
    posting.pulls[3] = {"state": "open", "number": "unusable"}
    tick(poll=True)
    assert posting.states(other) == ["pending"]


def test_what_cannot_be_fetched_is_given_up_until_the_next_push(github, monkeypatch):
    github.push(1, EDIT)
    github.hosted.git("update-ref", "-d", "refs/pull/1/head")
    fetches, fetch = [], fetching.fetch_head
    monkeypatch.setattr(fetching, "fetch_head", lambda *args: fetches.append(1) or fetch(*args))
    for _ in range(setbacks.MAX_FAILURES + 3):
        tick(poll=True)
    assert len(fetches) == setbacks.MAX_FAILURES
    github.push(1, {FILE: "again = 1"})
    assert (tick(poll=True).status, Pull.objects.get().problem) == ("running", "")


def test_what_can_never_be_checked_is_tried_once(world, github):
    github.push(1, EDIT)
    github.hosted.git("update-ref", "refs/pull/1/head", world.first)
    github.pulls[1]["head"]["sha"] = world.first
    tick(poll=True), tick()
    assert (Setback.objects.get().failures, Setback.objects.get().retry_at) == (1, None)
    assert "nothing to check" in Pull.objects.get().problem


def test_a_fault_of_ours_with_one_pull_request_stops_no_other(github, monkeypatch):
    good, bad, plan = github.push(1, EDIT), github.push(2, {FILE: "bad = 1"}), checks.plan
    monkeypatch.setattr(checks, "plan", lambda *args: 1 / 0 if bad in args else plan(*args))
    assert tick(poll=True).head.sha == good
    assert "ZeroDivisionError" in Pull.objects.get(number=2).problem


def test_a_token_that_may_not_write_is_tried_once_and_explained(posting, signed_in):
    posting.lasting["POST statuses"] = NO_ACCESS
    shas = [posting.push(number, {FILE: f"edit = {number}"}) for number in (1, 2)]
    tick(poll=True), tick(poll=True)
    assert requests(posting, "POST") == 1
    admin = signed_in(Role.ADMINISTRATOR)
    page = admin.get("/admin/checks/").text
    assert "not accessible by personal access token" in page and "Commit statuses: write" in page
    assert "已停止发布状态" in admin.get("/pulls/", headers={"Accept-Language": "zh-CN"}).text
    posting.lasting.clear()
    assert signed_in(Role.MAINTAINER).post("/admin/checks/retry/").status_code == 403
    admin.post("/admin/checks/retry/")
    tick()
    assert [posting.states(sha) for sha in shas] == [["pending"], ["pending"]]
    assert Options.objects.get().problem == ""


def test_refusals_in_a_row_are_blamed_on_the_token_even_if_unexplained(posting, monkeypatch):
    monkeypatch.setattr(setbacks, "REFUSALS_IN_A_ROW", 2)
    posting.lasting["POST statuses"] = (404, {"message": "Not Found"})
    for number in range(1, 5):
        posting.push(number, {FILE: f"edit = {number}"})
    tick(poll=True), tick()
    assert requests(posting, "POST") == 2 and "push access" in Options.objects.get().problem


def test_a_locked_conversation_stops_only_its_own_comment(world, posting):
    locked = {"message": "Forbidden", "errors": [{"message": "issue is locked"}]}
    posting.lasting["POST issues/1/"] = (403, locked)
    sha = posting.push(1, EDIT)
    finish(world, tick(poll=True), [PASS], [FAIL])
    posting.push(2, {FILE: "other = 1"})
    finish(world, tick(poll=True), [PASS], [PASS])
    tick(), tick()
    assert (requests(posting, "POST issues/1/"), len(posting.ours())) == (1, 1)
    assert posting.states(sha)[-1] == "failure"
    assert "Forbidden: issue is locked" in Pull.objects.get(number=1).problem


def test_a_bad_token_is_tried_hourly_and_a_new_one_at_once(clock, github, settings):
    token, settings.GITHUB_TOKEN = settings.GITHUB_TOKEN, "expired"
    github.push(1, EDIT)
    deliver(*signed("pull_request", {"number": 1}))
    assert minutes_of(clock, lambda: len(github.requests), 70, every=300) == [0, 60]
    assert "Bad credentials" in Options.objects.get().problem
    settings.GITHUB_TOKEN = token
    one_round()
    assert (Pull.objects.get().is_checked, Options.objects.get().problem) == (True, "")


def test_with_no_token_what_needs_one_stops_and_reading_goes_on(posting, settings):
    settings.GITHUB_TOKEN = ""
    posting.push(1, EDIT)
    posting.say(1, "/pirboard rerun")
    tick(poll=True)
    posting.push(2, {FILE: "other = 1"})
    deliver(*signed("pull_request", {"number": 2}))
    assert tick().pull.number == 2
    assert sorted(Setback.objects.values_list("task", flat=True)) == ["permission", "status"]


def test_a_limit_on_writes_stops_no_read(clock, posting):
    sha = posting.push(1, EDIT)
    posting.faults.append(("POST", (403, {}, {"Retry-After": "600"}), False))
    tick(poll=True)
    posting.push(2, {FILE: "other = 1"})
    assert (tick(poll=True).pull.number, requests(posting, "POST")) == (2, 1)
    assert "holds posting back" in Options.objects.get().problem
    clock.shift(601)
    tick()
    assert (posting.states(sha), Options.objects.get().problem) == (["pending"], "")


def test_a_writer_that_never_rests_stays_within_the_limits(db, clock):
    seconds = []
    for second in range(4000):
        if limits.may_write():
            limits.count_write()
            seconds.append(second)
        clock.shift(1)
    assert 400 < sum(second < 3600 for second in seconds) <= 500
    assert max(later - earlier for earlier, later in zip(seconds, seconds[1:], strict=False)) < 10


def test_an_approval_waits_for_a_token_that_may_ask_who_can_write(
    clock, github, maintainer, settings, signed_in
):
    needs_push = {"message": "Must have push access to view collaborator permission."}
    github.lasting["GET collaborators"] = (403, needs_push)
    sha = github.push(1, EDIT, fork=True)
    tick(poll=True)
    github.say(1, f"/pirboard rerun {sha}")
    tick(poll=True)
    clock.shift(10 * 24 * 3600)
    assert (tick(poll=True).status, requests(github, "GET collaborators")) == ("unapproved", 1)
    page = maintainer.get("/pulls/1/").text
    assert "A command by writer has not been obeyed" in page and "needs push access" in page
    github.lasting.clear()
    api = Api(signed_in(Role.ADMINISTRATOR))
    (setback,) = api("get", "setbacks")["items"]
    assert (setback["task"], setback["retry_at"]) == ("permission", None)
    api("delete", "setbacks")
    assert tick().approved_by == "writer on GitHub"


def test_the_sites_own_maintainer_approves_whatever_the_token(github, maintainer):
    github.lasting["GET collaborators"] = (403, {})
    SocialAccount.objects.create(user=maintainer.user, provider="github", uid=len("linked-user"))
    sha = github.push(1, EDIT, fork=True)
    tick(poll=True)
    github.say(1, "/pirboard rerun")
    tick(poll=True)
    github.say(1, f"/pirboard rerun {sha}", login="linked-user")
    assert tick(poll=True).approved_by == "linked-user on GitHub"


def test_an_approval_outlasts_a_failed_fetch(github):
    sha = github.push(1, EDIT, fork=True)
    tick(poll=True)
    github.say(1, f"/pirboard rerun {sha}")
    github.hosted.git("update-ref", "-d", "refs/pull/1/head")
    assert tick(poll=True).status == "unapproved"
    github.hosted.git("update-ref", "refs/pull/1/head", sha)
    assert tick().status == "running"


def test_a_renamed_repository_is_followed(world, posting):
    posting.push(1, EDIT)
    tick(poll=True)
    posting.name = "Example/Renamed"
    sha = posting.push(1, {FILE: "after_the_rename = 1"})
    for repository in ({"id": 1}, {}):
        stranger = {"number": 1, "repository": {"full_name": posting.name} | repository}
        deliver(*signed("pull_request", stranger))
    assert tick().head.sha != sha
    renamed = {"full_name": posting.name, "id": REPO_ID}
    deliver(*signed("pull_request", {"number": 1, "repository": renamed}))
    finish(world, tick(), [PASS], [PASS])
    tick()
    assert (posting.states(sha), len(posting.ours())) == (["pending", "success"], 1)


@pytest.mark.parametrize("request_, status", [("GET pulls", 301), ("POST statuses", 307)])
def test_a_redirect_to_another_host_is_not_followed(posting, request_, status):
    elsewhere = posting.address.replace("127.0.0.1", "localhost")
    posting.lasting[request_] = (status, {}, {"Location": f"{elsewhere}/repos/a/b/elsewhere"})
    posting.push(1, EDIT)
    tick(poll=True)
    assert "another host" in Setback.objects.get().problem
    assert not any("elsewhere" in request for request in posting.requests)


def test_the_doctor_gives_githubs_explanation(posting):
    def report():
        sections = doctor.github_sections()
        return {each.text: each.level for _, diagnoses in sections for each in diagnoses}

    assert report() == {"Example/Paddle can be read.": "ok"}
    posting.lasting["POST statuses"] = NO_ACCESS
    posting.push(1, EDIT)
    tick(poll=True)
    posting.name, posting.can_push = "Example/Renamed", False
    texts = list(report())
    assert list(report().values()) == ["ok", "limit", "problem", "problem"]
    assert "renamed" in texts[1] and "lacks push" in texts[2] and "not accessible by" in texts[3]
