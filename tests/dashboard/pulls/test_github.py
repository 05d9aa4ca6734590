import hmac
import re
import time
from urllib.parse import urlencode

import pytest
from django.core.cache import cache

from dashboard.pulls.github import limits, webhooks
from dashboard.pulls.models import Check, Hint, Options, Pull
from dashboard.runs.models import Run
from tests.dashboard.pulls.test_findings import FAIL, PASS
from tests.support.checks import finish
from tests.support.github import SECRET, signed
from tests.support.rounds import deliver, tick
from tests.support.world import FILE, result

EDIT = {FILE: "edited = 1"}


def test_githubs_own_example_of_a_signature(settings):
    settings.GITHUB_WEBHOOK_SECRET = "It's a Secret to Everybody"
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert webhooks.is_signed(b"Hello, World!", f"sha256={digest}")


def test_only_a_rightly_signed_delivery_is_taken(github, settings):
    body, headers = signed("pull_request", {"number": 1})
    assert deliver(body, headers | {"X-Hub-Signature-256": "é"}) == 403
    assert deliver(body, {"X-GitHub-Event": "pull_request"}) == 403
    assert deliver(*signed("pull_request", {"number": 1}, "wrong")) == 403
    assert deliver(*signed("pull_request", {"number": "one"})) == 400
    assert deliver(*signed("new_kind", {"number": "one"})) == 202
    assert (
        deliver(*signed("pull_request", {"number": 1, "repository": {"full_name": "a/b"}})) == 202
    )
    settings.GITHUB_WEBHOOK_SECRET = ""
    assert deliver(*signed("pull_request", {"number": 1}, "")) == 403
    assert not Hint.objects.exists()


def test_a_delivery_may_be_a_form(github):
    body, headers = signed("pull_request", {"number": 1})
    form = urlencode({"payload": body}).encode()
    headers["X-Hub-Signature-256"] = (
        "sha256=" + hmac.new(SECRET.encode(), form, "sha256").hexdigest()
    )
    assert deliver(form, headers, "application/x-www-form-urlencoded") == 202
    assert Hint.objects.get().number == 1


def test_late_and_repeated_deliveries_change_nothing(world, github):
    github.push(1, EDIT)
    old = signed("pull_request", {"number": 1, "action": "closed", "pull_request": github.pulls[1]})
    newest = github.push(1, {FILE: "newer = 1"})
    for _ in range(2):
        deliver(*old)
        tick()
    assert (Check.objects.get().head.sha, Pull.objects.get().is_open) == (newest, True)
    assert world.checkout.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_polling_reads_every_page_and_then_only_asks_what_changed(github):
    github.push(1, EDIT, fork=True, user=None)
    for number in (2, 3):
        github.pulls[number] = github.pulls[1] | {
            "number": number,
            "head": github.pulls[1]["head"] | {"repo": None},
        }
    tick(poll=True)
    assert list(Pull.objects.values_list("is_fork", "author").distinct()) == [(True, "")]
    assert (Pull.objects.count(), Run.objects.count()) == (3, 0)
    github.requests.clear()
    tick(poll=True)
    assert {request[-3:] for request in github.requests} == {"304"}
    github.pulls[1] |= {"state": "closed", "updated_at": github.now()}
    tick(poll=True)
    assert (Pull.objects.get(number=1).is_open, Check.objects.get().status) == (False, "superseded")


def test_changed_files_come_from_git_so_githubs_cap_hides_none(github):
    github.push(1, {f"docs/{number}.md": "" for number in range(3001)} | EDIT)
    assert tick(poll=True).picks.get().path == FILE


def test_nothing_is_posted_until_it_is_turned_on(world, github):
    github.push(1, EDIT)
    finish(world, tick(poll=True), [PASS], [FAIL])
    tick()
    assert not github.statuses and not github.comments


def test_one_comment_is_edited_and_a_late_result_stays_with_its_own_commit(world, posting):
    first = posting.push(1, EDIT)
    finish(world, tick(poll=True), [PASS], [FAIL])
    tick()
    second = posting.push(1, {FILE: "fixed = 1"})
    finish(world, tick(poll=True), [], [PASS])
    third = posting.push(1, {FILE: "unheard_of = 1"})
    tick(), tick()
    assert [posting.states(sha) for sha in (first, second, third)] == [
        ["pending", "failure"],
        ["pending", "success"],
        ["pending"],
    ]
    (comment,) = posting.ours()
    assert third in comment and "success" not in comment


@pytest.mark.parametrize("took_effect", [True, False])
def test_a_post_with_no_answer_is_looked_for_before_it_is_repeated(world, posting, took_effect):
    sha = posting.push(1, EDIT)
    finish(world, tick(poll=True), [PASS], [PASS])
    for _ in range(3):
        posting.say(1, None, login=None)
    posting.faults += [(f"POST {kind}", (502, {}), took_effect) for kind in ("statuses", "issues")]
    for _ in range(3):
        tick()
    assert (posting.states(sha), len(posting.ours())) == (["pending", "success"], 1)
    assert Pull.objects.get().problem == ""


def test_a_deleted_comment_is_made_again(world, posting):
    posting.push(1, EDIT)
    finish(world, tick(poll=True), [PASS], [PASS])
    tick()
    posting.comments.clear()
    posting.push(1, {FILE: "more = 1"})
    tick(poll=True), tick()
    assert len(posting.ours()) == 1


@pytest.mark.parametrize(
    "status, body, headers, seconds",
    [
        (403, {}, {"Retry-After": "500"}, 500),
        (429, {}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "900"}, 900),
        (403, {"message": "You have exceeded a secondary rate limit."}, {}, 60),
    ],
)
def test_a_rate_limit_is_waited_out_and_loses_nothing(github, status, body, headers, seconds):
    github.push(1, EDIT)
    start = int(time.time())
    reset = {"X-RateLimit-Reset": str(start + seconds)} if "X-RateLimit-Reset" in headers else {}
    github.faults.append(("GET", (status, body, headers | reset), False))
    deliver(*signed("pull_request", {"number": 1}))
    assert (tick(poll=True), len(github.requests)) == (None, 1)
    assert start + seconds <= cache.get(limits.ALL_PAUSED) <= time.time() + seconds
    assert "rate limit" in Options.objects.get().problem
    cache.delete(limits.ALL_PAUSED)
    assert (tick(poll=True).status, Options.objects.get().problem) == ("running", "")


def test_the_token_goes_to_no_other_address(github):
    elsewhere = github.address.replace("127.0.0.1", "localhost")
    github.faults.append(("GET pulls", (200, [], {"Link": f'<{elsewhere}/x>; rel="next"'}), False))
    tick(poll=True)
    assert "another host" in Options.objects.get().problem
    assert github.requests == ["GET pulls 200", "GET issues/comments 200"]


def test_a_fork_runs_only_at_the_commit_that_a_maintainer_named(posting):
    first = posting.push(1, EDIT, fork=True)
    tick(poll=True)
    posting.say(1, f"/pirboard rerun {first}", login="stranger")
    posting.say(1, "/pirboard rerun")
    posting.say(1, f"They said:\n/pirboard rerun {first}")
    posting.say(1, f"/pirboard rerun {first}")["updated_at"] = posting.now()
    assert tick(poll=True).status == tick().status == "unapproved"
    posting.say(1, f"/pirboard rerun {first}")
    second = posting.push(1, {FILE: "slipped_in = 1"}, fork=True)
    tick(poll=True)
    assert (tick().status, Run.objects.count()) == ("unapproved", 0)
    comment = posting.say(1, f" /Pirboard rerun `{second[:12]}`\r\nThanks!")
    deliver(
        *signed(
            "issue_comment",
            {"action": "created", "issue": {"number": 1, "pull_request": {}}, "comment": comment},
        )
    )
    assert (tick().approved_by, tick().head_run.commit.sha) == ("writer on GitHub", second)
    posting.push(1, {FILE: "and_again = 1"}, fork=True)
    assert tick(poll=True).status == "unapproved"


def test_a_comment_reruns_once_however_often_it_is_heard(world, github):
    github.push(1, EDIT)
    finish(world, tick(poll=True), [PASS], [PASS])
    comment = github.say(1, "/pirboard rerun")
    delivery = signed(
        "issue_comment",
        {"action": "created", "issue": {"number": 1, "pull_request": {}}, "comment": comment},
    )
    deliver(*delivery)
    finish(world, tick(), [], [PASS])
    deliver(*delivery)
    tick(poll=True), tick()
    assert Check.objects.count() == 2


def test_a_comment_stays_short_and_inert_whatever_the_names(world, posting):
    posting.push(1, EDIT)
    hostile = "`@everyone [link](x) <img src=x> #1\n# Heading " + "y" * 3000
    finish(
        world,
        tick(poll=True),
        [PASS],
        [result(f"{n}{hostile}", "fail", cause=hostile) for n in range(40)],
    )
    tick()
    (comment,) = posting.ours()
    outside_code = re.sub(r"`[^`\n]*`", "", comment)
    assert not re.search(r"@|`|img|\[link|#1|Heading", outside_code) and "@everyone" not in comment
    assert "more" in outside_code
