from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from dashboard.backups import back_up
from dashboard.commands.base import PirboardCommand


class Command(PirboardCommand):
    help = "Write all data to one new file, as it is at one moment. The site can stay up."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> None:
        self.say(f"Wrote {back_up(file):,} rows.")
