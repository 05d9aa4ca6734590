"""Finds the wheel of a commit, by the addresses that an administrator has set."""

import hashlib
import os

import httpx
from django.core.cache import cache

from dashboard.catalog.models import Commit
from dashboard.runs import wordings
from dashboard.runs.models import Platform
from runner import SetupError
from runner.worker.wheels import is_url

ASK_AGAIN_SECONDS = 300
LOOK_BACK = 30  # commits


def wheel_for(platform: Platform, sha: str, pull: int | None = None) -> str:
    """The address of a commit's wheel, or "" if no wheel is there yet."""
    template = (pull and platform.pull_wheel_template) or platform.wheel_template
    return wheel_at(template.replace("{pr}", str(pull)), sha)


def wheel_at(template: str, sha: str) -> str:
    source = template.replace("{sha}", sha)
    key = f"wheel:{hashlib.sha256(source.encode()).hexdigest()}"
    return (
        source
        if source and cache.get_or_set(key, lambda: exists(source), ASK_AGAIN_SECONDS)
        else ""
    )


def exists(source: str) -> bool:
    if not is_url(source):
        return os.path.isfile(source)
    try:
        # Not HEAD, which signed addresses refuse. The body is never read.
        with httpx.stream("GET", source, follow_redirects=True, timeout=10) as response:
            return response.is_success
    except (httpx.HTTPError, httpx.InvalidURL):
        return False


def newest_build(platform: Platform, tip: Commit) -> tuple[Commit, str]:
    if not platform.wheel_template:
        raise SetupError(wordings.NO_WHEEL_ADDRESS(platform=platform))
    recent = tip.repository.git.call("rev-list", "--first-parent", f"-{LOOK_BACK}", tip.sha, "--")
    for sha in recent.split():
        if source := wheel_for(platform, sha):
            return tip.repository.commit_at(sha), source
    raise SetupError(wordings.NO_RECENT_WHEEL(count=LOOK_BACK))
