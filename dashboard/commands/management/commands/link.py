from argparse import ArgumentParser
from typing import Any

from dashboard.accounts import people
from dashboard.accounts.links import sign_in_link
from dashboard.accounts.owner import owner
from dashboard.commands.base import PirboardCommand
from runner import SetupError


class Command(PirboardCommand):
    help = "Print a link that signs an account in, once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="default: the site's owner")
        # dashboard.commands.cli acts on it, since the data folder is chosen before Django starts.
        parser.add_argument("--demo", action="store_true", help="for the demo's site")

    def handle(self, name: str | None, **options: Any) -> None:
        user = people.current().filter(username__iexact=name).first() if name else owner()
        if not user:
            raise SetupError(f"There is no account '{name}'.")
        self.say(sign_in_link(user))
