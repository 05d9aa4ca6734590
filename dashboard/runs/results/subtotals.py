"""Keeps subtotals in step with cells. Whoever changes a file's cells calls this, under its lock."""

from django.db import connection

from dashboard.runs.models import Cell, Subtotal

GROUPED_BY = "file_id, platform_id, mode, state, commit_id, job_id"
CLEAR = f"DELETE FROM {Subtotal._meta.db_table} WHERE file_id = %s"
COUNT = f"""
    INSERT INTO {Subtotal._meta.db_table} ({GROUPED_BY}, tests, oldest, newest)
    SELECT {GROUPED_BY}, COUNT(*), MIN(measured_at), MAX(measured_at)
    FROM {Cell._meta.db_table} WHERE file_id = %s GROUP BY {GROUPED_BY}
"""


def recount(file_id: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(CLEAR, [file_id])
        cursor.execute(COUNT, [file_id])
