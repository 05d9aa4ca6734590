import re
from argparse import ArgumentParser
from typing import Any

from pirboard.dashboard.runs.models import Worker
from pirboard.dashboard.web.management.base import PirboardCommand
from pirboard.runner import SetupError


class Command(PirboardCommand):
    help = "Print a new PIRBOARD_TOKEN for a worker. The worker's earlier token stops working."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the worker's name, such as its host's")

    def handle(self, name: str, **options: Any) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", name):
            raise SetupError("A worker's name has 1 to 100 letters, digits, dots, _ or -.")
        self.say(Worker.objects.issue_token(name))
