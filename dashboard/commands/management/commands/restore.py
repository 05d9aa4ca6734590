from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import call_command

from dashboard import home
from dashboard.backups import restore
from dashboard.commands.base import PirboardCommand, migrate, migration_executor


class Command(PirboardCommand):
    help = "Read a backup into an empty SQLite or PostgreSQL database: all of it, or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def prepare_database(self) -> None:
        """A new database is left to the backup, which may need older tables than today's."""
        if migration_executor().loader.applied_migrations:
            migrate()

    def handle(self, file: Path, **options: Any) -> None:
        with home.lock():
            rows = restore(file)
            call_command("migrate", verbosity=0)
        self.say(f"Restored {rows:,} rows.")
