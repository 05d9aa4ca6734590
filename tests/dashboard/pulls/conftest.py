import pytest
from django.core.cache import cache

from pirboard.dashboard.pulls.github import client
from tests.dashboard.conftest import checkout, maintainer, page, pirboard, signed_in, world  # noqa: F401
from tests.pulls.look_alike import REPO, SECRET, TOKEN, LookAlike


@pytest.fixture
def look_alike(checkout):  # noqa: F811
    with LookAlike(checkout) as server:
        yield server


@pytest.fixture
def github(world, look_alike, settings, monkeypatch):  # noqa: F811
    settings.GITHUB_API, settings.GITHUB_REPO = look_alike.address, REPO
    settings.GITHUB_TOKEN, settings.GITHUB_WEBHOOK_SECRET = TOKEN, SECRET
    settings.GITHUB_URL = look_alike.git_address
    monkeypatch.setattr(client, "WRITE_GAP", 0)
    monkeypatch.setenv("no_proxy", "*")
    cache.clear()
    return look_alike
