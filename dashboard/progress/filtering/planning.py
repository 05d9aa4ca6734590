"""Keeps PostgreSQL's planner from a guess that can cost minutes."""

from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q


class ReadOnce(ExpressionWrapper):  # type: ignore[type-arg]
    """A condition whose subqueries are each read once, into a hash table.

    PostgreSQL cannot tell how many rows a search finds. It guesses a few, and may then read a
    subquery again for every row. It does not turn one that stands inside IS TRUE into a join.
    """

    def __init__(self, condition: Q) -> None:
        super().__init__(condition, BooleanField())

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        sql, params = self.as_sql(compiler, connection)
        return f"({sql}) IS TRUE", params
