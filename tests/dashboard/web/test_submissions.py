"""A double click or a reload sends a form twice."""

import copy
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from dashboard.accounts.links import sign_in_link
from dashboard.accounts.models import Action, ApiToken, Role, Submission
from dashboard.reported.models import CiLog
from dashboard.runs.models import Platform, Run, Schedule, Worker
from dashboard.web import submissions
from tests.support.signing_in import form_on
from tests.support.world import result


@pytest.fixture
def browser(world, signed_in):
    return signed_in(Role.ADMINISTRATOR, enforce_csrf_checks=True)


def twin_of(browser):
    """The same browser, which will not see what the other one is answered."""
    twin = Client(enforce_csrf_checks=True)
    twin.cookies = copy.deepcopy(browser.cookies)
    return twin


def at_once(*sends):
    barrier = Barrier(len(sends))

    def send(how):
        with closing(connection):
            barrier.wait()
            return how()

    with ThreadPoolExecutor(len(sends)) as pool:
        return list(pool.map(send, sends))


def double_click(browser, path, **values):
    form, twin = form_on(browser, path, **values), twin_of(browser)
    return at_once(*(lambda b=b: b.post(path, form, follow=True) for b in (twin, browser)))


def secret_on(page):
    return re.search(r'id="secret">([^<]+)', page.text)[1]


@pytest.mark.django_db(transaction=True)
def test_two_requests_at_once_act_once_and_get_the_same_answer(browser):
    secrets = []
    for path in ("/account/", "/admin/", "/admin/tokens/"):
        first, second = double_click(browser, path, name="li", role=1)
        reloaded = browser.get(second.redirect_chain[-1][0])
        assert secret_on(first) == secret_on(second) == secret_on(reloaded)
        secrets.append(re.search(r"(?:^|=)([\w-]{20,})", secret_on(first))[1])
    assert ApiToken.objects.count() == 1 and ApiToken.objects.holder(secrets[0])
    assert Worker.objects.with_token(secrets[2])
    sessions = [session.get_decoded() for session in Session.objects.all()]
    stored = f"{list(Submission.objects.values())} {sessions} {browser.cookies}"
    assert not any(secret in stored for secret in secrets)

    schedule = {"trigger": "nightly", "at": "18:00", "modes": "pir"}
    double_click(browser, "/schedules/", platform=Platform.objects.get().id, **schedule)
    assert Schedule.objects.count() == 1
    assert Action.objects.filter(verb="added the schedule").count() == 1

    # One of two people gets a link, and a double click is one person.
    link = sign_in_link(User.objects.get(username="li"))
    people = [Client(), Client()]
    at_once(*(lambda each=each: each.post(link) for each in people))
    assert sorted(each.get("/account/").status_code for each in people) == [200, 302]
    pages = double_click(Client(), sign_in_link())
    assert [page.context["user"].username for page in pages] == ["owner", "owner"]


def test_a_second_click_may_come_with_the_cookies_that_the_first_one_set(world):
    browser, link = Client(enforce_csrf_checks=True), sign_in_link()
    form = form_on(browser, link)
    assert [browser.post(link, form).url for _ in range(2)] == ["/account/password/"] * 2
    stranger = Client()
    stranger.post(link, form)
    assert stranger.get("/account/").status_code == 302


def test_a_late_repeat_says_that_it_did_nothing(browser, monkeypatch):
    form = form_on(browser, "/account/", name="script")
    twin_of(browser).post("/account/", form)  # its answer is lost
    monkeypatch.setattr(submissions, "DOUBLE_CLICK", timedelta(0))
    page = browser.post("/account/", form, follow=True, headers={"Accept-Language": "zh-hans"})
    assert "已经提交过" in page.text and ApiToken.objects.holder(secret_on(page))
    assert ApiToken.objects.count() == 1
    browser.post("/account/", form | {"name": "another"})
    browser.post("/account/", form_on(browser, "/account/", name="script"))
    assert ApiToken.objects.count() == 3


def test_a_secret_is_shown_only_to_the_session_that_made_it(browser, maintainer):
    address = browser.post("/account/", form_on(browser, "/account/", name="script")).url
    assert browser.get(address).context["new"] and not browser.get("/account/").context["new"]
    browser.force_login(maintainer.user)
    assert not browser.get(address).context["new"]


def test_a_form_with_errors_can_be_sent_again(browser):
    browser.post("/admin/tokens/", form_on(browser, "/admin/tokens/", name="gpu-1"))
    again = form_on(browser, "/admin/tokens/", name="gpu-1")
    assert "Revoke it first" in browser.post("/admin/tokens/", again).text
    revoke = form_on(browser, "/admin/tokens/", name="gpu-1")
    assert [browser.post("/admin/tokens/revoke/", revoke).status_code for _ in "12"] == [302] * 2
    assert "No worker" not in browser.get("/admin/tokens/").text
    assert secret_on(browser.post("/admin/tokens/", again, follow=True))


def test_a_button_on_an_open_page_works_again_after_the_double_click(world, browser):
    world.run(result())
    headers = {"HX-Request": "true", "X-CSRFToken": form_on(browser, "/")["csrfmiddlewaretoken"]}

    def click():
        answer = browser.post("/matrix/rerun/", headers=headers)
        Run.objects.update(finished_at=timezone.now())
        return answer.text, answer["HX-Trigger"]

    first = click()
    assert (click(), Run.objects.count()) == (first, 2)
    assert Submission.objects.get().expires_at <= timezone.now() + submissions.DOUBLE_CLICK
    Submission.objects.update(expires_at=timezone.now())
    assert click() != first and Run.objects.count() == 3


def test_an_upload_is_told_apart_by_its_content(browser):
    form = form_on(browser, "/reported/new/", rev="HEAD", platform="ci")
    for outcome in ("Passed", "Passed", "***Failed"):
        text = f"1/1 Test #1: test_a ...........   {outcome}    0.10 sec\n"
        upload = {"log": SimpleUploadedFile("ctest.log", text.encode())}
        assert (
            "imported already"
            not in browser.post("/reported/new/", form | upload, follow=True).text
        )
    assert CiLog.objects.count() == 2


def test_a_repeat_of_a_request_that_was_cut_off_is_not_acted_on(browser, monkeypatch):
    form = form_on(browser, "/account/", name="script")
    browser.post("/account/", form)
    Submission.objects.update(answer="")
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0.1)
    assert "Look whether it took effect" in browser.post("/account/", form, follow=True).text
    assert ApiToken.objects.count() == 1
