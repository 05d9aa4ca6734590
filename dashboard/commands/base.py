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
            self.prepare_database()
            super().execute(*args, **options)

    def prepare_database(self) -> None:
        migrate()

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()


def migration_executor() -> MigrationExecutor:
    try:
        return MigrationExecutor(connection)
    except DatabaseError as error:
        raise SetupError(f"Cannot open the database: {str(error).splitlines()[0]}") from None


def migrate() -> None:
    with home.lock():
        executor = migration_executor()
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
