"""Only GitHub can sign a stranger up, and that account has no rights."""

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: object) -> bool:
        return False

    def add_message(self, *args: object, **kwargs: object) -> None:
        """The page's header already says who is signed in."""


class GitHubAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: object, sociallogin: object) -> bool:
        return True
