"""The ways in which a request to GitHub fails, and what each means for trying again."""

import re
import time
from contextlib import suppress

import httpx
from pydantic import ValidationError

from dashboard.pulls import wordings
from dashboard.pulls.github.payloads import Failure
from runner import SetupError
from runner.messages import sentences

REFUSALS = {400, 401, 403, 404, 410, 422, 451}
# How GitHub words a refusal that every pull request would get.
ABOUT_TOKEN = re.compile(
    r"not accessible by|must have (push|admin)|was archived|protected by organization", re.I
)


class GitHubError(SetupError):
    def __init__(self, message: str, status: int = 0, explanation: str = "") -> None:
        super().__init__(sentences(message, explanation))
        self.status, self.explanation = status, explanation

    @classmethod
    def of(cls, response: httpx.Response) -> "GitHubError":
        request, status, explanation = response.request, response.status_code, ""
        with suppress(ValidationError):
            if text := Failure.model_validate_json(response.content).text:
                explanation = wordings.GITHUB_SAYS(text=text)
        answered = wordings.ANSWERED(status=status, method=request.method, path=request.url.path)
        return cls(answered, status, explanation)

    @property
    def is_refusal(self) -> bool:
        """Whether the same request would get the same answer until a person changes something."""
        return self.status in REFUSALS

    @property
    def is_about_token(self) -> bool:
        is_worded_so = bool(ABOUT_TOKEN.search(self.explanation))
        return self.status == 401 or (self.is_refusal and is_worded_so)

    @property
    def may_be_about_token(self) -> bool:
        """GitHub answers 404 to a token that may not write, so that nothing private is revealed."""
        return self.status in (403, 404) and "locked" not in self.explanation


class RateLimited(GitHubError):
    def __init__(self, until: float, writes_only: bool = False) -> None:
        wording = wordings.WRITES_LIMITED if writes_only else wordings.RATE_LIMITED
        super().__init__(wording(time=time.strftime("%H:%M:%S", time.gmtime(until))), 429)
