from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from dashboard.accounts.models import Action, Role
from dashboard.runs.jobs import workers
from dashboard.watch import chores
from dashboard.watch.models import Address, Delivery, Notice
from dashboard.watch.notices import addresses
from runner.worker.protocol import Presence
from tests.support.inbox import Inbox

BOOM = "fail: ValueError: boom"


@pytest.fixture
def admin(signed_in):
    return signed_in(Role.ADMINISTRATOR)


@pytest.fixture
def inbox(admin, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Inbox() as server:
        admin.post("/admin/messages/", {"name": "team", "url": server.url, "language": "en"})
        yield server


def send(**later):
    with time_machine.travel(timezone.now() + timedelta(**later)):
        for _ in range(5):
            chores.send_messages()


def test_nothing_is_sent_by_default_and_a_new_address_hears_nothing_old(watched, request):
    watched.commit(test_x=BOOM)
    watched.settle(), send()
    inbox = request.getfixturevalue("inbox")
    send()
    assert (inbox.received, Notice.objects.count()) == ([], 0)


def test_each_event_is_told_once_and_in_order_after_an_outage(watched, inbox, admin):
    inbox.status = 503
    watched.commit(), watched.commit(title="Tidy up", test_x=BOOM), watched.commit()
    number = watched.settle().regression_id
    send(), send(seconds=31)
    watched.commit(test_x=0.0), watched.measure()
    inbox.status = 200
    send(seconds=40)
    assert (inbox.titles, "503" in admin.get("/admin/messages/").text) == ([], True)
    send(minutes=2), send(minutes=9)
    endings = [": 1 test broke", ": the culprit is found", " has recovered"]
    assert inbox.titles == [f"Regression {number}{ending}" for ending in endings]
    (culprit,) = inbox.naming("#3 ")
    assert "Tidy up" in culprit["message"] and f"/regressions/{number}/" in culprit["message"]


def test_a_skipped_test_is_not_announced_as_a_recovery(watched, inbox):
    watched.commit(test_x=BOOM), watched.measure()
    watched.commit(test_x="skip"), watched.measure()
    send()
    assert inbox.titles[-1].endswith("has closed without recovering")


def test_names_stay_text(watched, inbox):
    hostile = '@all <at user_id="all"></at> <!channel> `[a](http://a)`'
    watched.commit(title=hostile, test_x=f"fail: {hostile}\nsecond line")
    watched.settle(), send()
    assert len(inbox.naming("channel")) == 2
    for each in inbox.received:
        live = ("@all", "<at", "<!channel", "`[a]", "\nsecond")
        assert (each["type"], [word for word in live if word in each["message"]]) == ("info", [])


def test_a_schedule_that_cannot_run_is_told_after_ten_minutes(watched, inbox):
    workers.hear(watched.world.worker, Presence())
    watched.commit(test_x=0.1), watched.measure(), send(minutes=9)
    assert inbox.titles == []
    send(minutes=11), watched.measure(), send(minutes=30)
    assert (inbox.titles, len(inbox.naming("No worker"))) == (["A schedule cannot run"], 1)


def test_the_week_is_summed_up_once_in_the_addresss_language(watched, inbox):
    Address.objects.update(language="zh-hans")
    send(days=7, hours=2), send(days=7, hours=2, seconds=1)
    (summary,) = inbox.received
    assert "pir：已迁移 2 / 2，本周未运行" in summary["message"]


def test_a_message_that_is_always_refused_is_passed_over_and_given_up(watched, inbox, admin):
    for _ in range(2):
        admin.post(f"/admin/messages/{Address.objects.get().id}/")
    first = Delivery.objects.filter(id=Delivery.objects.first().id)
    first.update(attempts=10, due_at=timezone.now() + timedelta(hours=1))
    send()
    assert inbox.titles == ["A test message"]
    inbox.status = 400
    send(days=8)
    assert (first.get().due_at, first.get().sent_at) == (None, None)


def test_only_an_administrator_sets_an_address_and_it_is_never_shown(inbox, admin, maintainer):
    assert {
        maintainer.get(url).status_code for url in ("/admin/messages/", "/api/v1/messages")
    } == {403}
    wrong = {"name": "other", "url": "nowhere://token", "language": "en"}
    assert "does not take this address" in admin.post("/admin/messages/", wrong).text
    shown = admin.get("/admin/messages/").text + admin.get("/api/v1/addresses").text
    assert "secret-token" not in shown + str(list(Action.objects.values()))


@pytest.mark.parametrize(
    "url, service",
    [
        ("feishu://abc123", "Feishu"),
        ("wecombot://abc123", "WeCom Bot"),
        ("dingtalk://abc123", "DingTalk"),
        ("https://hooks.slack.com/services/T1/B1/abc", "Slack"),
        ("mailtos://ann:password@mail.example.invalid?to=bo@example.invalid", "E-Mail"),
    ],
)
def test_the_forms_of_address_that_the_page_names_are_taken(url, service):
    assert addresses.service_of(url) == service  # which only parses it
