"""The dashboard over HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import httpx
from pydantic import BaseModel
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_exponential_jitter

from runner import SetupError
from runner.messages import WITH_CODES
from runner.worker.protocol import (
    Assignment,
    Ending,
    JobReport,
    JobRequest,
    Lease,
    Presence,
    Renewal,
)

LOOPBACK = {"127.0.0.1", "::1", "localhost"}


class Unreachable(SetupError):
    """The dashboard may be restarting, so asking again can help."""


patiently = retry(
    retry=retry_if_exception_type(Unreachable),
    stop=stop_after_delay(20),
    wait=wait_exponential_jitter(0.2, max=3),
    reraise=True,
)


class HttpDashboard:
    def __init__(self, server: str, token: str) -> None:
        self.server = server.rstrip("/")
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.tls = httpx.create_ssl_context()
        self.use_proxy = httpx.URL(server).host not in LOOPBACK

    def present(self, presence: Presence) -> None:
        self.post("presence", presence)

    @patiently
    def claim(self, claim: JobRequest) -> Assignment | None:
        answer = self.post("claim", claim)
        return Assignment.model_validate_json(answer) if answer else None

    @patiently
    def download_tree(self, lease: Lease, into: BinaryIO) -> None:
        into.seek(0)
        into.truncate()
        with self.request(f"jobs/{lease.job}/tree", lease) as response:
            into.writelines(response.iter_bytes())

    @patiently
    def report(self, job: int, report: JobReport) -> Renewal:
        return Renewal.model_validate_json(self.post(f"jobs/{job}/report", report))

    @patiently
    def finish(self, job: int, ending: Ending) -> None:
        self.post(f"jobs/{job}/finish", ending)

    def post(self, path: str, message: BaseModel | None = None) -> bytes:
        with self.request(path, message) as response:
            return response.read()

    @contextmanager
    def request(self, path: str, message: BaseModel | None) -> Iterator[httpx.Response]:
        """One connection for each request, since the dashboard keeps none open."""
        try:
            with httpx.stream(
                "POST",
                f"{self.server}/worker/{path}",
                content=message.model_dump_json(context=WITH_CODES) if message else "",
                headers=self.headers,
                verify=self.tls,
                trust_env=self.use_proxy,
                timeout=httpx.Timeout(60, connect=5),
            ) as response:
                self.check(response)
                yield response
        except httpx.TransportError as error:
            raise Unreachable(f"Cannot reach the dashboard at {self.server}: {error}") from None

    def check(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        problem = f"The dashboard at {self.server} answered {response.status_code}"
        if response.headers.get("Content-Type", "").startswith("text/plain"):
            problem += f": {response.read().decode(errors='replace')[:300]}"
        raise (Unreachable if response.is_server_error else SetupError)(problem)
