"""A small client for GitHub's API. It never sleeps, and never repeats a request that failed."""

import functools
import hashlib
from collections.abc import Iterator
from typing import Any, TypeVar

import httpx
from django.conf import settings
from django.core.cache import cache
from pydantic import BaseModel, ValidationError

from dashboard.pulls import wordings
from dashboard.pulls.github import limits
from dashboard.pulls.github.errors import GitHubError

API_VERSION = "2022-11-28"
MAX_PAGES, MAX_REDIRECTS = 100, 5
KEEP_ETAGS = 7 * 24 * 3600

Payload = TypeVar("Payload", bound=BaseModel)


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

    def read(self, path: str) -> Any:
        return self._page(path)[0]

    def read_repository(self) -> Any:
        return json_of(self._send("GET", str(self.base_url).removesuffix("/")))

    def read_if_there(self, path: str) -> Any:
        try:
            return self.read(path)
        except GitHubError as error:
            if error.status != 404:
                raise
        return None

    def read_all(self, path: str) -> Iterator[Any]:
        url: str | None = f"{path}{'&' if '?' in path else '?'}per_page=100"
        for _ in range(MAX_PAGES):
            if url is None:
                return
            items, url = self._page(url)
            yield from items
        raise GitHubError(wordings.TOO_MANY_PAGES(pages=MAX_PAGES))

    def write(self, method: str, path: str, body: dict[str, str]) -> Any:
        """Ask `limits.may_write` first."""
        try:
            return json_of(self._send(method, path, json=body))
        finally:
            limits.count_write()

    def _page(self, url: str) -> tuple[Any, str | None]:
        """An answer of 304 does not count against the rate limit."""
        key = "github:" + hashlib.sha256(f"{self.base_url} {url}".encode()).hexdigest()
        etag, body, following = cache.get(key) or ("", None, None)
        # A full last page is unchanged even when one has come after it.
        is_open_ended = isinstance(body, list) and len(body) == 100 and not following
        headers = {"If-None-Match": etag} if etag and not is_open_ended else {}
        response = self._send("GET", url, headers=headers)
        if response.status_code != 304:
            body, following = json_of(response), response.links.get("next", {}).get("url")
            if etag := response.headers.get("ETag"):
                cache.set(key, (etag, body, following), KEEP_ETAGS)
        return body, following

    def _send(self, method: str, url: str, **options: Any) -> httpx.Response:
        """A renamed repository redirects, and GitHub wants the same request at the new address."""
        if pause := limits.pause(is_write=method != "GET"):
            raise pause
        target = self.base_url
        for _ in range(MAX_REDIRECTS):
            response = self._send_once(method, target := target.join(url), **options)
            if not response.has_redirect_location:
                break
            url = response.headers["Location"]
        limits.obey(response)
        if not response.is_success and response.status_code != 304:
            raise GitHubError.of(response)
        return response

    def _send_once(self, method: str, target: httpx.URL, **options: Any) -> httpx.Response:
        if (target.scheme, target.netloc) != (self.base_url.scheme, self.base_url.netloc):
            raise GitHubError(wordings.OTHER_HOST())
        try:
            return self.request(method, target, **options)
        except httpx.HTTPError as error:
            raise GitHubError(wordings.UNREACHABLE(cause=error)) from None


def json_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise GitHubError(wordings.NOT_JSON()) from None


def parse(kind: type[Payload], answer: Any) -> Payload:
    try:
        return kind.model_validate(answer)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise GitHubError(wordings.UNUSABLE(field=field)) from None
