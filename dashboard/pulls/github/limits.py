"""GitHub's rate limits. Their state is in the cache, so that every process keeps to them."""

import time

import httpx
from django.core.cache import cache

from dashboard.pulls.github.errors import RateLimited

ALL_PAUSED, WRITES_PAUSED = "github:paused-until", "github:writes-paused-until"
WRITES, LIMITS_HIT = "github:writes", "github:limits-hit"

# GitHub allows 80 writes a minute and 500 an hour, and asks for a second between them.
WRITE_GAP = 1.0
# After a burst, one write every so many seconds: at most 60 + 400 in any hour. Unlike an hourly
# count, this cannot be used up by a backlog, so a new push never waits long.
BURST, WRITE_INTERVAL = 60, 9


def pause(is_write: bool) -> RateLimited | None:
    """The wait that GitHub has asked for, if it is not over."""
    for key in [ALL_PAUSED, WRITES_PAUSED] if is_write else [ALL_PAUSED]:
        if (until := cache.get(key, 0)) > time.time():
            return RateLimited(until, writes_only=key == WRITES_PAUSED)
    return None


def may_write() -> bool:
    last, paid_until = cache.get(WRITES, (0, 0))
    earliest = max(last + WRITE_GAP, paid_until - (BURST - 1) * WRITE_INTERVAL)
    return earliest <= time.time() and not pause(is_write=True)


def count_write() -> None:
    _, paid_until = cache.get(WRITES, (0, 0))
    cache.set(WRITES, (time.time(), max(paid_until, time.time()) + WRITE_INTERVAL), 3600)


def obey(response: httpx.Response) -> None:
    """Start the pause that an answer asks for. Raises if a limit made GitHub refuse the request."""
    headers = response.headers
    wait, reset = (headers.get(name, "") for name in ("Retry-After", "X-RateLimit-Reset"))
    is_used_up = headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal()
    is_refused = response.status_code == 429 or (
        response.status_code == 403
        and (is_used_up or wait or "rate limit" in response.text.lower())
    )
    if not (is_refused or is_used_up):
        return
    ends = [time.time() + int(wait)] if wait.isdecimal() else []
    ends += [max(int(reset), time.time() + 1)] if is_used_up else []
    until = max(ends) if ends else time.time() + growing_wait()
    writes_only = response.request.method != "GET" and not is_used_up
    cache.set(WRITES_PAUSED if writes_only else ALL_PAUSED, until, int(until - time.time()) + 1)
    if is_refused:
        raise RateLimited(until, writes_only)


def growing_wait() -> float:
    """For a limit that names no time, GitHub asks for a minute, and more if it comes again."""
    earlier = cache.get(LIMITS_HIT, 0)
    cache.set(LIMITS_HIT, earlier + 1, 3600)
    return 60 * 2.0 ** min(earlier, 5)
