"""The little that is read from GitHub's JSON. Whatever it may leave out or make null, may be."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

COMMAND = re.compile(
    r"\s*/pirboard[ \t]+re-?run(?:[ \t]+`?([0-9a-f]{12,64})`?)?[ \t\r]*(\n|$)", re.I
)

Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", "")[:1000])]
Number = Annotated[int, Field(gt=0, lt=2**31)]


class User(BaseModel):
    id: int = Field(ge=0, lt=2**63)
    login: Text


class Repo(BaseModel):
    full_name: str


class End(BaseModel):
    sha: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    ref: Text
    repo: Repo | None = None


class PullRequest(BaseModel):
    number: Number
    title: Text = ""
    state: str
    user: User | None = None
    head: End
    base: End
    updated_at: datetime

    @property
    def is_fork(self) -> bool:
        """A fork that was deleted is still one."""
        return self.head.repo is None or self.head.repo != self.base.repo


class Comment(BaseModel):
    id: int
    body: str | None = None
    user: User | None = None
    html_url: str = ""
    created_at: datetime
    updated_at: datetime

    @property
    def command(self) -> re.Match[str] | None:
        """Never in an edited comment, which others than its author can have written."""
        is_original = self.user and self.created_at == self.updated_at
        return COMMAND.match(self.body or "") if is_original else None


class Issue(BaseModel):
    number: Number
    pull_request: dict[str, object] | None = None


class Delivery(BaseModel):
    action: str = ""
    repository: Repo | None = None
    number: Number | None = None
    issue: Issue | None = None
    comment: Comment | None = None
