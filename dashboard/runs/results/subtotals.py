"""Keeps subtotals and failures in step with cells.

Whoever changes a file's cells calls this, under its lock.
"""

from django.db import connection

from dashboard.runs.models import Cell, Collection, Failure, FileState, Result, Subtotal
from runner import FAILING

GROUPED_BY = "file_id, platform_id, mode, state, commit_id, job_id"
CLEAR = [f"DELETE FROM {model._meta.db_table} WHERE file_id = %s" for model in (Subtotal, Failure)]
COUNT = f"""
    INSERT INTO {Subtotal._meta.db_table} ({GROUPED_BY}, tests, oldest, newest, is_earlier)
    SELECT {GROUPED_BY}, COUNT(*), MIN(measured_at), MAX(measured_at),
        job_id IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM {FileState._meta.db_table} latest
            JOIN {Collection._meta.db_table} own ON own.id = latest.collection_id
            WHERE latest.file_id = cell.file_id AND own.job_id = cell.job_id
        )
    FROM {Cell._meta.db_table} cell WHERE file_id = %s GROUP BY {GROUPED_BY}
"""
FAILED = f"outcome IN {tuple(sorted(FAILING))}"
LIST = f"""
    INSERT INTO {Failure._meta.db_table}
        (cell_id, result_id, test_id, platform_id, file_id, mode, cause, operator, enabled, blocks)
    SELECT cell.id, own.id, cell.test_id, platform_id, file_id, cell.mode,
        cause, own.operator, enabled,
        {FAILED} AND (state = 'blocked' OR state = 'broken' AND enabled)
    FROM {Cell._meta.db_table} cell JOIN {Result._meta.db_table} own
        ON own.job_id = cell.job_id AND own.test_id = cell.test_id AND own.mode = cell.mode
    WHERE file_id = %s AND ({FAILED} OR cause <> '')
"""


def recount(file_id: int) -> None:
    with connection.cursor() as cursor:
        for statement in (*CLEAR, COUNT, LIST):
            cursor.execute(statement, [file_id])
