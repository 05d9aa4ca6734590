"""The site under gunicorn, as `up` and Compose start it."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

from benchmarks.memory import peak_megabytes
from tests.support.processes import free_port, server


@dataclass
class Web:
    client: httpx.Client

    def seconds(self, method: str, url: str, body: bytes | None = None, token: str = "") -> float:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        start = time.perf_counter()
        self.client.request(method, url, content=body, headers=headers).raise_for_status()
        return time.perf_counter() - start

    def is_up(self) -> bool:
        with suppress(httpx.TransportError):
            return self.client.get("/health/database/").is_success
        return False

    def peak_megabytes(self) -> float:
        return peak_megabytes(psutil.Process().children(recursive=True), "gunicorn")


@contextmanager
def serving(processes: int) -> Iterator[Web]:
    address = f"127.0.0.1:{free_port()}"
    options = ["--config=python:dashboard.gunicorn", f"--workers={processes}"]
    with httpx.Client(base_url=f"http://{address}", timeout=600, trust_env=False) as client:
        web = Web(client)
        with server([sys.executable, "-m", "gunicorn", f"--bind={address}", *options], web.is_up):
            yield web
