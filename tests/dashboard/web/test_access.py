"""Roles, alike in pages and the API."""

import pytest
from django.test import Client

from dashboard.accounts.models import Action, ApiToken, Role, grant
from dashboard.accounts.owner import owner
from dashboard.runs.models import Result, Run
from tests.support.world import result

ADMIN_PAGES = ["/admin/", "/admin/tokens/", "/admin/record/"]


@pytest.fixture
def pages(world):
    job = world.run(result())
    stored = Result.objects.get()
    fixed = ["/", "/matrix/", "/runs/", "/workers/", "/schedules/", "/registered/"]
    rows = (job, job.run, stored)
    return [*fixed, f"/tests/{stored.test_id}/", *(row.get_absolute_url() for row in rows)]


@pytest.fixture
def actions(world):
    world.run(result())
    rerun = f"/tests/{Result.objects.last().test_id}/rerun/"
    cancel = f"/runs/{world.queue().run_id}/cancel/"
    fixed = ["/runs/new/", "/matrix/rerun/", "/registered/", "/registered/remove/", "/schedules/"]
    return [*fixed, rerun, cancel]


def with_token(browser):
    token = ApiToken.objects.issue(browser.user, "script")
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})


def start(client, **asked):
    return client.post("/api/v1/runs", asked, content_type="application/json")


def allowed(responses):
    (refused,) = {response.status_code == 403 for response in responses}
    return not refused


@pytest.mark.parametrize("role", Role)
def test_a_role_has_the_same_rights_in_pages_and_the_api(signed_in, role, pages, actions):
    browser = signed_in(role)
    api, run = with_token(browser), Run.objects.first()
    reading = [*map(browser.get, pages), *map(api.get, ["/api/v1/runs", "/api/v1/workers"])]
    changing = [*map(browser.post, actions), start(api), api.post(f"/api/v1/runs/{run.id}/cancel")]
    person = [f"/admin/people/{owner().id}/{action}" for action in ("", "link/", "remove/")]
    administering = [*map(browser.get, ADMIN_PAGES), api.get("/api/v1/record")]
    administering += map(browser.post, ["/admin/tokens/revoke/", *person])
    assert allowed(reading) == (role >= Role.VIEWER)
    assert allowed(changing) == (role >= Role.MAINTAINER)
    assert allowed(administering) == (role >= Role.ADMINISTRATOR)
    assert ("Start a run" in browser.get("/account/").text) == (role >= Role.MAINTAINER)


def test_viewing_needs_a_sign_in_unless_the_site_is_public(client, pages, settings):
    assert all(client.get(page).url.startswith("/sign-in/") for page in pages)
    assert client.get("/api/v1/runs").status_code == 401
    settings.PUBLIC = True
    assert {client.get(page).status_code for page in [*pages, "/api/v1/runs"]} == {200}
    assert all(client.get(page).url.startswith("/sign-in/") for page in [*ADMIN_PAGES, "/account/"])
    assert client.get("/api/v1/record").status_code == 401


def test_changing_needs_a_sign_in_even_then(client, actions, settings):
    settings.PUBLIC = True
    assert all(client.post(action).url.startswith("/sign-in/") for action in actions)
    assert start(client).status_code == 401
    assert Run.objects.filter(finished_at=None).count() == 1


def test_a_cookie_changes_nothing_without_a_csrf_token(actions, signed_in):
    browser = signed_in(Role.MAINTAINER, enforce_csrf_checks=True)
    assert {browser.post(action).status_code for action in actions} == {403}
    assert (browser.get("/api/v1/runs").status_code, start(browser).status_code) == (200, 401)


def test_an_api_token_is_hashed_follows_its_role_and_can_be_revoked(world, maintainer, signed_in):
    token = maintainer.post("/account/", {"name": "<b>"}, follow=True).context["new"]["token"]
    api = Client(headers={"Authorization": f"Bearer {token}"})
    assert token not in str(ApiToken.objects.values().get())
    assert start(api).json()["jobs"] == {"queued": 1}
    grant(maintainer.user, Role.VIEWER, None)
    assert start(api).status_code == 403
    revoke = f"/account/tokens/{ApiToken.objects.get().id}/revoke/"
    assert signed_in(Role.VIEWER).post(revoke).status_code == 404
    signed_in(Role.ADMINISTRATOR).post(revoke)
    assert api.get("/api/v1/runs").status_code == 401


@pytest.mark.parametrize(
    "asked, words",
    [
        ({"rev": "--output=/nowhere"}, "has no commit"),
        ({"tests": ["--help"]}, "names no test file"),
        ({"tests": ["test"] * 5001}, "at most 5,000"),
        ({"modes": ["pir --flag=A=1"]}, "no mode"),
        ({"platform": "moon"}, "Choose a platform: cpu"),
    ],
)
def test_what_is_typed_stays_a_name(world, maintainer, asked, words):
    response = start(with_token(maintainer), **asked)
    assert (response.status_code, words in response.text) == (400, True)


def test_a_huge_request_is_refused_unread(client):
    response = client.post("/sign-in/", CONTENT_LENGTH=str(3 * 2**20))
    assert (response.status_code, response.text) == (413, "A request can have at most 2 MB.")


def test_who_started_and_cancelled_is_recorded(world, maintainer, signed_in):
    run = start(with_token(maintainer), modes=["PIR"]).json()
    signed_in(Role.ADMINISTRATOR).post(f"/runs/{run['id']}/cancel/")
    now = maintainer.get(f"/api/v1/runs/{run['id']}").json()
    assert (now["started_by"], now["cancelled_by"]) == ("maintainer", "administrator")
    assert [str(action) for action in Action.objects.filter(subject__startswith="run")] == [
        f"administrator cancelled run {run['id']}: All registered tests",
        f"maintainer started run {run['id']}: All registered tests",
    ]


def test_guessing_a_password_locks_it_for_a_while(client, django_user_model, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    django_user_model.objects.create_user("li", password="right")
    for _ in range(5):
        assert "not correct" in client.post("/sign-in/", {"login": "li", "password": "no"}).text
    assert "Too many" in client.post("/sign-in/", {"login": "Li", "password": "right"}).text


def test_an_open_page_that_is_signed_out_leaves_for_the_sign_in_page(client, world):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/runs/"}
    assert client.get("/runs/", headers=headers)["HX-Redirect"] == "/sign-in/?next=/runs/"


def test_another_repository_is_not_shown(maintainer, world, pages):
    type(world.repository).objects.create(source="/other", served_at="2999-01-01T00:00Z")
    assert [maintainer.get(page).status_code for page in pages] == [200] * 6 + [404] * 4
