import os
from argparse import ArgumentParser
from typing import Any

from dashboard.commands.base import PirboardCommand
from dashboard.runs.jobs import workers


class Command(PirboardCommand):
    help = "Print a new PIRBOARD_TOKEN for a worker. The worker's earlier token stops working."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the worker's name, such as its host's")
        how = parser.add_mutually_exclusive_group().add_argument
        how("--revoke", action="store_true", help="make no new one")
        how("--adopt", action="store_true", help="take the one in PIRBOARD_TOKEN instead")

    def handle(self, name: str, revoke: bool, adopt: bool, **options: Any) -> None:
        if revoke:
            workers.revoke(name, None)
        elif adopt:
            workers.issue_token(name, token=os.environ.get("PIRBOARD_TOKEN", "").strip())
        else:
            self.say(workers.issue_token(name))
