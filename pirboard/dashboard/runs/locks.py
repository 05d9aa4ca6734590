from django.db import connection

from pirboard.dashboard.catalog.models import TestFile


def lock(file_id: int) -> None:
    """Jobs on one file take turns. SQLite has one writer anyway."""
    if connection.features.has_select_for_update:
        list(TestFile.objects.select_for_update(no_key=True).filter(id=file_id).values("id"))
