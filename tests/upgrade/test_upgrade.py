"""Data that each released version stored opens whole, on either database."""

import html
import json
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import httpx
import psycopg
import pytest
import sqlalchemy

from tests.support.processes import server
from tests.support.system import PATIENCE
from tests.upgrade.release import RELEASES, REPOSITORY, Release, git_variables, submit

# Django fills these again by itself, and a backup leaves them out.
BOOKKEEPING = ("django_", "auth_permission", "cache")
# Tables and columns that held only a timer of the scheduler.
DROPPED = {("pulls_pull", "retry_at")}


def comparable(value):
    """SQLite keeps JSON as text, and times without their zone."""
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value, parse_constant=str)
    return value


def stored_values(url):
    """Each value by its table, row and column, so that models may be renamed and columns added."""
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    tables = sqlalchemy.MetaData()
    tables.reflect(engine)
    with engine.connect() as database:
        values = {
            (name, *(row[key] for key in table.primary_key), column): comparable(value)
            for name, table in tables.tables.items()
            if not name.startswith(BOOKKEEPING)
            for row in database.execute(table.select()).mappings()
            for column, value in row.items()
            if (name, column) not in DROPPED
        }
    engine.dispose()
    return values


def new_database(server_url):
    name = f"upgrade_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as database:
        database.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


@contextmanager
def served(pirboard):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = [f"--bind=fd://{listener.fileno()}", "--config=python:dashboard.gunicorn"]
        command = [sys.executable, "-m", "gunicorn", *options]
        process = {
            "env": pirboard.env,
            "pass_fds": [listener.fileno()],
            "stdin": subprocess.DEVNULL,
        }
        with server(command, lambda: True, **process):
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            yield lambda: httpx.Client(base_url=address, trust_env=False, timeout=PATIENCE)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def check_credentials(new_browser, facts):
    for name, password in facts["passwords"].items():
        assert submit(new_browser(), "/sign-in/", login=name, password=password).is_redirect
    site = new_browser()

    def statuses(path, tokens):
        return [site.get(path, headers=bearer(token)).status_code for token in tokens]

    tokens = [facts["api_tokens"][name] for name in ("example-admin", "example-viewer")]
    assert statuses("/api/v1/runs", [*tokens, facts["revoked_api_token"]]) == [200, 200, 401]
    assert statuses("/api/v1/people", tokens) == [200, 403]
    request = {"ticket": uuid.uuid4().hex, "slot": 0}
    assert site.post(
        "/worker/claim", json=request, headers=bearer(facts["worker_token"])
    ).is_success


def check_pages(browser, facts):
    for url, texts in facts["pages"].items():
        for language in ("en", "zh-hans"):  # text that was stored in English stays so
            page = browser.get(url, headers={"Accept-Language": language})
            assert page.status_code == 200, url
            assert [text for text in texts if text not in html.unescape(page.text)] == [], url


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("way", ["in_place", "restored"])
@pytest.mark.parametrize("name", sorted(folder.name for folder in RELEASES.iterdir()))
def test_released_data_opens_whole(name, way, database, pirboard, tmp_path, request):
    release, home = Release(name), tmp_path / ("data" if way == "in_place" else "empty")
    release.unpack(tmp_path)
    before = stored_values(f"sqlite:///{tmp_path}/data/pirboard.db")
    pirboard.env |= git_variables(tmp_path / "origin.git") | {"PIRBOARD_HOME": str(home)}
    url = f"sqlite:///{home}/pirboard.db"
    if database == "postgresql":
        url = pirboard.env["DATABASE_URL"] = new_database(request.getfixturevalue("postgresql"))
        if way == "in_place":
            release.load_postgresql(url)

    # Any command migrates first, and `mode` changes nothing else.
    opened = pirboard("mode") if way == "in_place" else pirboard("restore", release.backup)
    assert opened.returncode == 0, opened.stderr
    after = stored_values(url)
    changed = {key: (old, after.get(key, "lost")) for key, old in before.items()}
    assert {key: pair for key, pair in changed.items() if pair[0] != pair[1]} == {}
    assert sum(key[0] == "runs_result" for key in before) > 1000

    if way == "restored":  # a backup holds no clone
        assert pirboard("track", "--repo", REPOSITORY, "--rev=develop").returncode == 0
    with served(pirboard) as new_browser:
        check_credentials(new_browser, release.facts)
        admin, password = new_browser(), release.facts["passwords"]["example-admin"]
        submit(admin, "/sign-in/", login="example-admin", password=password)
        check_pages(admin, release.facts)
        # New rows follow the old ones, and the repository can still be read.
        campaign = {"name": "After the upgrade", "mode": "pir", "tests": "test_layers"}
        token = bearer(release.facts["api_tokens"]["example-admin"])
        saved = admin.post("/api/v1/campaigns", json=campaign, headers=token)
        assert saved.json()["campaign"]["id"] == 2
