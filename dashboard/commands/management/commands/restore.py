from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from dashboard import home
from dashboard.backups import restore
from dashboard.commands.base import PirboardCommand, migrate


class Command(PirboardCommand):
    help = "Read a backup into an empty SQLite or PostgreSQL database: all of it, or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> None:
        with home.lock():
            rows = restore(file)
        migrate()
        self.say(f"Restored {rows:,} rows.")
