import os
from argparse import ArgumentParser
from typing import Any

from dashboard.catalog.models import Repository
from dashboard.commands.base import PirboardCommand
from dashboard.commands.children import stop_with_parent
from dashboard.history.reading import lock, read


class Command(PirboardCommand):
    help = "Read the tracked branch's new commits. The scheduler runs this; you want `history`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("repository", type=int)

    def handle(self, repository: int, **options: Any) -> None:
        stop_with_parent()
        os.nice(5)  # pages and tests come first
        tracked = Repository.objects.get(id=repository)
        with lock(tracked):
            read(tracked, tracked.rev)
