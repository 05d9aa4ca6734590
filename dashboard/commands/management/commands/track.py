from argparse import ArgumentParser
from typing import Any

from dashboard.catalog.sources import open_repository
from dashboard.commands.base import PirboardCommand
from dashboard.commands.options import (
    add_repository_options,
)
from dashboard.runs.branch import tracking
from runner.text import printable


class Command(PirboardCommand):
    help = "Choose the repository that the site shows, and the branch that it follows."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_repository_options(parser, "the branch or commit to track")

    def handle(self, repo: str, rev: str, **options: Any) -> None:
        repository = open_repository(repo, rev)
        tracking.serve(repository, rev)
        self.say(printable(f"Tracking {rev} of {repository.address}, at {repository.tip}."))
