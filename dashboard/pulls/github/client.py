"""The few calls that are needed. It never sleeps out a rate limit, and never repeats a request."""

import functools
import hashlib
import time
from collections.abc import Iterator
from typing import Any

import httpx
from django.conf import settings
from django.core.cache import cache

from runner import SetupError

API_VERSION = "2022-11-28"
MAX_PAGES = 100
KEEP_ETAGS = 7 * 24 * 3600
PAUSED, REFUSALS = "github:paused-until", "github:refusals"
WRITE_GAP = 1.0  # that GitHub asks for


class GitHubError(SetupError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class RateLimited(GitHubError):
    def __init__(self, until: float) -> None:
        moment = time.strftime("%H:%M:%S", time.gmtime(until))
        super().__init__(f"GitHub's rate limit holds until {moment} UTC.", 429)


def is_configured() -> bool:
    return bool(settings.GITHUB_REPO)


tls = functools.cache(httpx.create_ssl_context)  # slow to make, and a client is made each second


class GitHub(httpx.Client):
    def __init__(self) -> None:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION}
        if settings.GITHUB_TOKEN:
            headers["Authorization"] = f"Bearer {settings.GITHUB_TOKEN}"
        base = f"{settings.GITHUB_API}/repos/{settings.GITHUB_REPO}/"
        super().__init__(base_url=base, headers=headers, timeout=20, verify=tls())
        self.written_at = 0.0

    def read(self, path: str) -> Any:
        return self._page(path)[0]

    def read_all(self, path: str) -> Iterator[Any]:
        url: str | None = f"{path}{'&' if '?' in path else '?'}per_page=100"
        for _ in range(MAX_PAGES):
            if url is None:
                return
            items, url = self._page(url)
            yield from items
        raise GitHubError(f"GitHub's list has more than {MAX_PAGES} pages.")

    def write(self, method: str, path: str, body: dict[str, str]) -> Any:
        time.sleep(max(0, self.written_at + WRITE_GAP - time.monotonic()))
        try:
            return parsed(self._send(method, path, json=body))
        finally:
            self.written_at = time.monotonic()

    def _page(self, url: str) -> tuple[Any, str | None]:
        """An answer of 304 does not count against the rate limit."""
        key = "github:" + hashlib.sha256(f"{self.base_url} {url}".encode()).hexdigest()
        etag, body, following = cache.get(key) or ("", None, None)
        # A full last page is unchanged even when one has come after it.
        is_open_ended = isinstance(body, list) and len(body) == 100 and not following
        headers = {"If-None-Match": etag} if etag and not is_open_ended else {}
        response = self._send("GET", url, headers=headers, follow_redirects=True)
        if response.status_code != 304:
            body, following = parsed(response), response.links.get("next", {}).get("url")
            if etag := response.headers.get("ETag"):
                cache.set(key, (etag, body, following), KEEP_ETAGS)
        return body, following

    def _send(self, method: str, url: str, **options: Any) -> httpx.Response:
        if (until := cache.get(PAUSED, 0)) > time.time():
            raise RateLimited(until)
        target = self.base_url.join(url)
        if (target.scheme, target.netloc) != (self.base_url.scheme, self.base_url.netloc):
            raise GitHubError("GitHub pointed to another host, which is not given the token.")
        try:
            response = self.request(method, target, **options)
        except httpx.HTTPError as error:
            raise GitHubError(f"Cannot reach GitHub: {error}") from None
        if until := limited_until(response):
            cache.set(PAUSED, until, int(until - time.time()) + 1)
            raise RateLimited(until)
        if not response.is_success and response.status_code != 304:
            problem = f"GitHub answered {response.status_code} to {method} {target.path}."
            raise GitHubError(problem, response.status_code)
        return response


def parsed(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise GitHubError("GitHub's answer is not JSON.") from None


def limited_until(response: httpx.Response) -> float:
    if response.status_code not in (403, 429):
        return 0
    wait, reset = (response.headers.get(name, "") for name in ("Retry-After", "X-RateLimit-Reset"))
    if wait.isdecimal():
        return time.time() + int(wait)
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(int(reset), time.time() + 1)
    if response.status_code == 403 and "rate limit" not in response.text.lower():
        return 0
    refusals = cache.get(REFUSALS, 0)
    cache.set(REFUSALS, refusals + 1, 3600)
    return time.time() + 60 * 2.0 ** min(refusals, 5)
