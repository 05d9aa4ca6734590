import functools
import os
import shutil
import sys

import pytest
from django.core.cache import cache
from django.test import Client
from django.utils import translation

from dashboard import keeping
from dashboard.accounts.models import Role, grant
from dashboard.pulls.github import limits
from runner import MODES, Selector, probe_environment
from tests.support.checkout import Checkout
from tests.support.community import Community
from tests.support.github import REPO, SECRET, TOKEN, LookAlike
from tests.support.processes import Pirboard, postgresql_server
from tests.support.story import Story
from tests.support.trees import run, sample
from tests.support.world import World

MORE_PYTHONS = os.environ.get("PIRBOARD_TEST_PYTHONS", "").split(os.pathsep)
PYTHONS = [sys.executable, *filter(None, MORE_PYTHONS)]
SLOW = {"checks_with_paddle", "run_command", "faults", "deploying", "browser", "demo", "upgrade"}
DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}


@pytest.fixture(scope="session", params=PYTHONS, ids=range(len(PYTHONS)))
def paddle(request):
    """Each Paddle interpreter at hand, probed in every mode."""
    return probed(request.param)


@functools.cache  # pytest makes a session's fixture anew whenever its parameter changes
def probed(python):
    return probe_environment(python, MODES.values())


@pytest.fixture(autouse=True)
def english():
    """A request in Chinese leaves its language on for the thread, and so for the next test."""
    translation.deactivate()


@pytest.fixture(autouse=True)
def nothing_kept(monkeypatch):
    """A test's rollback lets the next one use its ids again, which no site does."""
    versions_of, own = keeping.versions_of, object()
    monkeypatch.setattr(keeping, "versions_of", lambda args: (own, *versions_of(args)))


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


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    command = Pirboard(tmp_path_factory.mktemp("migrated"))
    command("mode").check_returncode()
    return command.env["PIRBOARD_HOME"]


@pytest.fixture
def pirboard(tmp_path, migrated_home):
    """Its database is empty but migrated, which spares each test some seconds."""
    command = Pirboard(tmp_path)
    shutil.copytree(migrated_home, command.env["PIRBOARD_HOME"])
    return command


@pytest.fixture(scope="session")
def postgresql():
    with postgresql_server() as url:
        yield url


@pytest.fixture
def story(db, checkout):
    return Story(checkout)


@pytest.fixture
def community(world):
    return Community(world)


@pytest.fixture
def look_alike(checkout):
    with LookAlike(checkout) as server:
        yield server


@pytest.fixture
def github(world, look_alike, settings, monkeypatch):
    settings.GITHUB_API, settings.GITHUB_REPO = look_alike.address, REPO
    settings.GITHUB_TOKEN, settings.GITHUB_WEBHOOK_SECRET = TOKEN, SECRET
    settings.GITHUB_URL = look_alike.git_address
    monkeypatch.setattr(limits, "WRITE_GAP", 0)
    monkeypatch.setenv("no_proxy", "*")
    cache.clear()
    return look_alike


@pytest.fixture(scope="session")
def reported(tmp_path_factory, paddle):
    folder = tmp_path_factory.mktemp("reported")
    names = ("Reported", "Crashing", "Leaking", "Tolerance", "Unseen")
    selectors = [Selector(class_name=name, modes=["pir"]) for name in names]
    selectors.append(Selector(class_name="Across"))
    modes = ["legacy", "pir", "cinn"]
    known = [Selector(class_name="Reported", case="test_large_values")]
    options = {"selectors": selectors, "known_failures": known, "follow_ups": True}
    return run(folder, paddle, sample("reported"), modes, **options)


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if DATABASE_FIXTURES & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker("database")
    # The slow files go first, so that no process is left with one at the end.
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOW)
