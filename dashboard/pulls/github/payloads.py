"""The parts of GitHub's JSON that are read. What GitHub may omit or set to null is optional."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

COMMAND = re.compile(
    r"\s*/pirboard[ \t]+(?:re-?run|(?P<accept>accept)\b)(?:[ \t]+`?(?P<sha>[0-9a-f]{12,64})\b`?)?"
    r"(?(accept)[\s:,：，]*(?P<reason>.*)|[ \t\r]*(?:\n|$))",
    re.I | re.S,
)

Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", "")[:1000])]
Number = Annotated[int, Field(gt=0, lt=2**31)]


class User(BaseModel):
    id: int = Field(ge=0, lt=2**63)
    login: Text


class Repo(BaseModel):
    full_name: str
    id: int | None = Field(None, ge=0, lt=2**63)
    default_branch: Text = ""
    permissions: dict[str, bool] = {}  # of the token's account


class Branch(BaseModel):
    sha: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    ref: Text
    repo: Repo | None = None


class PullRequest(BaseModel):
    number: Number
    title: Text = ""
    state: str
    draft: bool = False
    user: User | None = None
    head: Branch
    base: Branch
    created_at: datetime | None = None
    updated_at: datetime

    @property
    def is_fork(self) -> bool:
        """A fork that was deleted is still one."""
        head, base = self.head.repo, self.base.repo
        return not (head and base and head.full_name == base.full_name)


class Comment(BaseModel):
    id: int
    body: str | None = None
    user: User | None = None
    html_url: str = ""
    created_at: datetime
    updated_at: datetime

    @property
    def command(self) -> re.Match[str] | None:
        """An edited comment holds no command, since someone else may have made the edit."""
        is_original = self.user and self.created_at == self.updated_at
        return COMMAND.match(self.body or "") if is_original else None


class Detail(BaseModel):
    message: Text = ""


class Failure(BaseModel):
    """The body of an answer that is an error."""

    message: Text = ""
    errors: list[Detail | Text] = []

    @property
    def text(self) -> str:
        details = [each.message if isinstance(each, Detail) else each for each in self.errors]
        return ": ".join(filter(None, [self.message, *details[:3]]))


class Issue(BaseModel):
    number: Number
    pull_request: dict[str, object] | None = None


class WebhookPayload(BaseModel):
    action: str = ""
    repository: Repo | None = None
    number: Number | None = None
    issue: Issue | None = None
    comment: Comment | None = None
