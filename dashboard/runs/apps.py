from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


class Runs(AppConfig):
    name = "dashboard.runs"

    def ready(self) -> None:
        connection_created.connect(tune_planner)


def tune_planner(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """PostgreSQL's default cost suits spinning disks, and makes it scan all past jobs.

    Compiling a query, or starting workers for it, takes longer than running any of ours. A
    search's subqueries must fit in memory.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SET random_page_cost = 1.1; SET jit = off; SET work_mem = '32MB'; "
                "SET max_parallel_workers_per_gather = 0"
            )
