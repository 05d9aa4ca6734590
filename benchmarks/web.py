"""A database for a benchmark, and the site under gunicorn, as `up` and Compose start it."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import django
import httpx
import psutil
from django.core.management import call_command
from django.db import connection
from django.test import Client

from benchmarks.memory import peak_megabytes
from tests.support.processes import free_port, postgresql_server, server


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


@dataclass
class Web:
    client: httpx.Client

    def seconds(self, method: str, url: str, body: bytes | None = None, token: str = "") -> float:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        start = time.perf_counter()
        self.client.request(method, url, content=body, headers=headers).raise_for_status()
        return time.perf_counter() - start

    def sign_in(self) -> None:
        from dashboard.accounts.owner import owner

        browser = Client()
        browser.force_login(owner())
        self.client.cookies.update({name: kept.value for name, kept in browser.cookies.items()})

    def cpu_seconds(self) -> float:
        """Of gunicorn and PostgreSQL so far. Other work on the machine changes this little."""
        return sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children(recursive=True))

    def is_up(self) -> bool:
        with suppress(httpx.TransportError):
            return self.client.get("/health/database/").is_success
        return False

    def peak_megabytes(self) -> float:
        return peak_megabytes(psutil.Process().children(recursive=True), "gunicorn")


@contextmanager
def database(postgresql: bool, kept_in: Path | None = None) -> Iterator[Path]:
    """Set Django up. Only then can models be imported. Gives a folder for the site's files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept_in.resolve() / ("postgresql" if postgresql else "sqlite") if kept_in else None
        home = Path(folder or scratch, "home")
        home.mkdir(parents=True, exist_ok=True)
        with postgresql_server(folder) if postgresql else nullcontext("") as url:
            os.environ.update(PIRBOARD_HOME=str(home), DATABASE_URL=url, BROKER_URL="")
            os.environ.update(DJANGO_SETTINGS_MODULE="dashboard.settings")
            os.environ.update(PIRBOARD_SECRET_KEY="only for a benchmark")
            django.setup()
            call_command("migrate", verbosity=0)
            yield home


@contextmanager
def serving() -> Iterator[Web]:
    processes = 2 if connection.vendor == "postgresql" else 1  # as Compose does, and `up`
    address = f"127.0.0.1:{free_port()}"
    options = ["--config=python:dashboard.gunicorn", f"--workers={processes}"]
    with httpx.Client(base_url=f"http://{address}", timeout=600, trust_env=False) as client:
        web = Web(client)
        with server([sys.executable, "-m", "gunicorn", f"--bind={address}", *options], web.is_up):
            web.sign_in()
            yield web
