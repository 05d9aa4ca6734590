from typing import Any

from django.core.management import BaseCommand, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from dashboard import home
from dashboard.storage_errors import as_one_line
from runner import SetupError


class PirboardCommand(BaseCommand):
    """Migrates the database first. A SetupError becomes one line and exit status 2."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> None:
        with as_one_line():
            migrate()
            super().execute(*args, **options)

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()


def migrate() -> None:
    with home.lock():
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            raise SetupError(f"Cannot open the database: {str(error).splitlines()[0]}") from None
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
