from django.db import connection
from django.db.models import Subquery

from dashboard.catalog.models import TestFile


def lock(file: int | Subquery) -> None:
    """Make the jobs on one file take turns. SQLite needs no lock, since it has one writer."""
    if connection.features.has_select_for_update:
        list(TestFile.objects.select_for_update(no_key=True).filter(id=file).values("id"))
