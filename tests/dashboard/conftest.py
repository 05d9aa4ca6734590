import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from pirboard.dashboard.accounts.models import Role, grant
from tests.checkout import Checkout
from tests.dashboard.processes import Pirboard, postgresql_server
from tests.dashboard.world import World
from tests.system import PATIENCE, need

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "checkout")


@pytest.fixture
def world(db, checkout):
    return World(checkout)


@pytest.fixture
def signed_in(django_user_model):
    """A browser with a new account that has the given role."""

    def sign_in(role, **options):
        client = Client(**options)
        client.user = django_user_model.objects.create_user(role.name.lower())
        grant(client.user, role, None)
        client.force_login(client.user)
        return client

    return sign_in


@pytest.fixture
def maintainer(signed_in):
    return signed_in(Role.MAINTAINER)


@pytest.fixture
def pirboard(tmp_path):
    return Pirboard(tmp_path)


@pytest.fixture(scope="session")
def postgresql():
    with postgresql_server() as url:
        yield url


@pytest.fixture
def page():
    """A browser tab. Any error in its console, a CSP violation included, fails the test."""
    chromium = need("chromium")
    errors = []
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield page
    assert errors == []
