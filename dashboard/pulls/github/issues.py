"""Reads an issue with its comments, for a campaign to import."""

from datetime import datetime

from django.utils.translation import gettext as _
from pydantic import BaseModel

from dashboard.pulls.github import client
from runner import SetupError


class Author(BaseModel):
    login: str


class IssuePost(BaseModel):
    user: Author | None  # None once the account is deleted
    body: str | None
    updated_at: datetime


def read_issue(number: int) -> list[IssuePost]:
    """The issue's body, and then its comments."""
    if not client.is_configured():
        raise SetupError(_("Set PIRBOARD_GITHUB_REPO to import an issue, or paste its text."))
    with client.GitHub() as github:
        if (issue := github.read_if_there(f"issues/{number}")) is None:
            raise SetupError(_("GitHub has no issue %(number)s.") % {"number": number})
        posts = [issue, *github.read_all(f"issues/{number}/comments")]
    return [client.parse(IssuePost, post) for post in posts]
