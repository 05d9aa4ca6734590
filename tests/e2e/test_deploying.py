import json
import os
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
import yaml

from tests.e2e.deployment import COMPOSE, SECRETS
from tests.support.processes import PROGRAM_TESTS, free_port, postgresql_server, server
from tests.support.system import need


def compose_config(*given):
    variables = {"PATH": os.environ["PATH"]} | dict.fromkeys(given, "secret")
    with tempfile.NamedTemporaryFile() as empty:  # so that a developer's own .env is not read
        command = [need("docker-compose"), "--env-file", empty.name, "-f", COMPOSE]
        command += ["--profile", "gpu", "config"]
        return subprocess.run(command, env=variables, capture_output=True, text=True)


def test_compose_is_valid_and_opens_no_port_to_the_outside():
    done = compose_config(*SECRETS)
    assert done.returncode == 0, done.stderr
    services = yaml.safe_load(done.stdout)["services"]
    ports = {name: str(each["ports"]) for name, each in services.items() if "ports" in each}
    assert {name: "127.0.0.1" in text for name, text in ports.items()} == {
        "web": True,
        "redis": True,
    }
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["migrate"]
    for worker in (services["cpu-worker"], services["gpu-worker"]):
        assert "database" not in worker["networks"] and "DATABASE_URL" not in worker["environment"]
        assert worker["platform"] == "linux/amd64"


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    done = compose_config(*set(SECRETS) - {missing})
    assert done.returncode and "put a secret in .env" in done.stderr


def test_djangos_deployment_check_is_clean(pirboard):
    pirboard.env["PIRBOARD_URL"] = "https://board.example.org"
    done = pirboard("check", "--deploy", "--fail-level=WARNING")
    assert "no issues (0 silenced)" in done.stdout, done.stderr


def test_data_moves_from_sqlite_to_postgresql(pirboard, checkout):
    checkout.commit({"test/test_scale.py": PROGRAM_TESTS})
    pirboard("run", "--repo", checkout.folder, "--mode=pir", "test")
    assert pirboard("backup", "sqlite.gz").returncode == 0
    with postgresql_server() as url:
        pirboard.env["DATABASE_URL"] = url
        restored = pirboard("restore", "sqlite.gz")
        assert pirboard("backup", "postgresql.gz").returncode == 0, restored.stderr
        assert pirboard("token", "new").returncode == 0
    before, after = (
        subprocess.check_output(["zcat", pirboard.folder / name]).splitlines()
        for name in ("sqlite.gz", "postgresql.gz")
    )
    assert list(map(json.loads, before)) == list(map(json.loads, after))
    assert b"test_wrong" in b"".join(after)


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"access_token": "token", "token_type": "bearer"})

    def do_GET(self):
        self.answer({"id": 7, "login": "owner", "name": None, "email": None})

    def answer(self, document):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), GitHub) as fake:
        threading.Thread(target=fake.serve_forever).start()
        yield f"http://127.0.0.1:{fake.server_port}"
        fake.shutdown()


def test_an_account_from_github_has_no_rights_whatever_its_name(pirboard, github):
    pirboard.env |= {
        "PIRBOARD_GITHUB_URL": github,
        "PIRBOARD_GITHUB_CLIENT_ID": "id",
        "no_proxy": "*",
    }
    pirboard("migrate")
    address = f"127.0.0.1:{free_port()}"
    web = [
        pirboard.command[0],
        "-m",
        "gunicorn",
        "-cpython:dashboard.gunicorn",
        f"-b{address}",
    ]
    browser = httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60)

    def answers():
        try:
            return browser.get("/sign-in/")
        except httpx.ConnectError:
            return None

    with server(web, answers, env=pirboard.env):
        assert "Sign in with GitHub" in answers().text
        csrf = {"csrfmiddlewaretoken": next(iter(browser.cookies.values()))}
        leaving = browser.post("/sign-in/github/login/", data=csrf).headers["Location"]
        assert leaving.startswith(f"{github}/login/oauth/authorize")
        back = {"code": "code", "state": parse_qs(urlsplit(leaving).query)["state"][0]}
        forged = browser.get("/sign-in/github/login/callback/", params=back | {"state": "x"})
        assert forged.status_code == 401
        page = browser.get("/sign-in/github/login/callback/", params=back, follow_redirects=True)
        assert (page.status_code, "is: no rights" in page.text) == (403, True)
        assert "of owner is" not in page.text
