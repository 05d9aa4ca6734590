from argparse import ArgumentParser
from typing import Any

from dashboard.catalog.models import Repository
from dashboard.catalog.names import matching
from dashboard.catalog.registry import files_at_tip, register, unregister
from dashboard.catalog.sources import open_repository
from dashboard.commands.base import PirboardCommand
from dashboard.runs.branch.tracking import follow
from runner import SetupError
from runner.text import printable


class Command(PirboardCommand):
    help = "Choose the tests that progress is measured over, and list those chosen."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", metavar="PATH", help="a directory, glob or file")
        parser.add_argument("--repo", help="default: the repository that the site shows")
        parser.add_argument("--remove", action="store_true", help="their results are kept")

    def handle(self, paths: list[str], repo: str | None, remove: bool, **options: Any) -> None:
        repository = open_repository(repo, "HEAD") if repo else Repository.objects.current()
        if not repository:
            raise SetupError("No repository is known yet. Name one with --repo.")
        follow(repository)
        (unregister if remove else register)(repository, paths)
        files = files_at_tip(repository)
        patterns = repository.registrations.values_list("pattern", flat=True)
        for pattern in patterns:
            count = len(matching(pattern, files))
            self.say(f"{printable(pattern)}  ({count} {'file' if count == 1 else 'files'})")
        if not patterns:
            self.say("Nothing is registered.")
