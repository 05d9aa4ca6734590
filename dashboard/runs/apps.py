from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


class Runs(AppConfig):
    name = "dashboard.runs"

    def ready(self) -> None:
        connection_created.connect(prefer_indexes)


def prefer_indexes(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """PostgreSQL's default cost suits spinning disks, and makes it scan all past jobs."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET random_page_cost = 1.1")
