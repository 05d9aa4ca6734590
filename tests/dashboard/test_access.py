import pytest
from django.test import Client

from pirboard.dashboard.runs.models import Result, Run
from pirboard.dashboard.web.owner import sign_in_link
from tests.dashboard.world import result


@pytest.fixture
def pages(world):
    job = world.run(result())
    stored = Result.objects.get()
    fixed = ["/", "/matrix/", "/runs/", "/registered/", f"/tests/{stored.test_id}/"]
    return [*fixed, *(row.get_absolute_url() for row in (job, job.run, stored))]


@pytest.fixture
def actions(world):
    world.run(result())
    rerun = f"/tests/{Result.objects.get().test_id}/rerun/"
    cancel = f"/runs/{world.queue().run_id}/cancel/"
    return ["/runs/new/", "/matrix/rerun/", "/registered/", "/registered/remove/", rerun, cancel]


def test_viewing_needs_a_sign_in_unless_the_site_is_public(client, pages, settings):
    assert all(client.get(page).url.startswith("/sign-in/") for page in pages)
    settings.PUBLIC = True
    assert {client.get(page).status_code for page in pages} == {200}


def test_changing_needs_a_sign_in_even_then(client, actions, settings):
    settings.PUBLIC = True
    assert all(client.post(action).url.startswith("/sign-in/") for action in actions)
    assert Run.objects.filter(finished_at=None).count() == 1


def test_changing_needs_a_csrf_token(actions, django_user_model):
    client = Client(enforce_csrf_checks=True)
    client.force_login(django_user_model.objects.create_user("maintainer"))
    assert {client.post(action).status_code for action in actions} == {403}


def test_the_link_signs_in_once(world):
    link, first, second = sign_in_link(), Client(), Client()
    assert first.get(link, follow=True).context["user"].username == "owner"
    assert "has been used already" in second.get(link, follow=True).text
    assert second.get("/").status_code == 302


def test_an_open_page_that_is_signed_out_leaves_for_the_sign_in_page(client, world):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/runs/"}
    assert client.get("/runs/", headers=headers)["HX-Redirect"] == "/sign-in/?next=/runs/"


def test_another_repository_is_not_shown(maintainer, world, pages):
    type(world.repository).objects.create(source="/other", served_at="2999-01-01T00:00Z")
    assert [maintainer.get(page).status_code for page in pages] == [200] * 4 + [404] * 4
