from argparse import ArgumentParser
from typing import Any

from pirboard.dashboard.web.management.base import PirboardCommand
from pirboard.dashboard.web.owner import sign_in_link


class Command(PirboardCommand):
    help = "Print a link that signs the site's owner in, once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # pirboard.cli acts on it, since the data folder is chosen before Django starts.
        parser.add_argument("--demo", action="store_true", help="for the demo's site")

    def handle(self, **options: Any) -> None:
        self.say(sign_in_link())
