"""Keeps the database's planner from a guess that can cost minutes."""

from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q


class ReadOnce(ExpressionWrapper):  # type: ignore[type-arg]
    """A condition whose subqueries are each read once, into a hash table.

    Neither database can tell how many rows a search finds. Each guesses a few, and may then go
    through them again for every row or file. Inside IS TRUE, a subquery is not made into a join.
    """

    def __init__(self, condition: Q) -> None:
        super().__init__(condition, BooleanField())

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        sql, params = super().as_sql(compiler, connection)
        return f"({sql}) IS TRUE", params
