"""What `pirboard doctor` says of GitHub: one fresh question, and what the scheduler has met."""

from collections.abc import Iterator

from django.conf import settings
from django.db import connection

from dashboard.catalog.models import Repository
from dashboard.pulls.github import limits, payloads
from dashboard.pulls.github.client import GitHub, parse
from dashboard.pulls.github.errors import GitHubError, RateLimited
from dashboard.pulls.models import Setback
from runner.worker.diagnosis import Diagnosis

MAX_PULLS = 5
RETRY = "Once that is mended, press 'Try again now' under Admin → Checks."


def of_github() -> Iterator[Diagnosis]:
    if Setback._meta.db_table not in connection.introspection.table_names():
        yield Diagnosis("limit", "The database is not up to date.", "Run `pirboard migrate`.")
        return
    yield from of_access()
    if pause := limits.pause(is_write=True):
        yield Diagnosis("limit", str(pause), "It is waited out.")
    setbacks = Setback.objects.filter(repository=Repository.objects.current())
    for setback in setbacks.filter(number=0):
        yield Diagnosis("problem", str(setback), RETRY)
    of_pulls = setbacks.exclude(number=0).order_by("-number")
    for setback in of_pulls[:MAX_PULLS]:
        advice = "It is tried again." if setback.retry_at else "It waits for the next push."
        yield Diagnosis("limit", f"#{setback.number}: {setback}", advice)
    if (more := of_pulls.count() - MAX_PULLS) > 0:
        yield Diagnosis("limit", f"And {more:,} more.", "Admin → Checks lists them.")


def of_access() -> Iterator[Diagnosis]:
    try:
        with GitHub() as github:
            repo = parse(payloads.Repo, github.read_repository())
    except RateLimited:
        return
    except GitHubError as error:
        advice = "Check PIRBOARD_GITHUB_REPO, PIRBOARD_GITHUB_TOKEN and the network."
        yield Diagnosis("problem", str(error), advice)
        return
    yield Diagnosis("ok", f"{repo.full_name} can be read.")
    if repo.full_name.lower() != settings.GITHUB_REPO.lower():
        text = f"{settings.GITHUB_REPO} was renamed, so each request is redirected."
        yield Diagnosis("limit", text, f"Set PIRBOARD_GITHUB_REPO to {repo.full_name}.")
    if not settings.GITHUB_TOKEN:
        text = "With no token, nothing can be posted, and GitHub allows 60 requests an hour."
        yield Diagnosis("problem", text, "Set PIRBOARD_GITHUB_TOKEN.")
    elif repo.permissions.get("push") is False:
        text = "The token lacks push access, so it cannot post a status or verify an approval."
        yield Diagnosis("problem", text, "Use the token of an account that can write.")
