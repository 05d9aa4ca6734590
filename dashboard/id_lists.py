"""Any number of ids as one value, into a query or out of it."""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import Aggregate, TextField
from django.db.models.expressions import RawSQL


def id_list(ids: Iterable[int | str]) -> RawSQL:
    """For `__in`. A plain list costs Django a value for each id, and SQLite takes only 32,766."""
    joined = ",".join(map(str, ids))
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{joined}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [f"[{joined}]"])


class JoinedIds(Aggregate):
    """A group's ids with commas between, as `id_list` takes them. A row for each costs far more."""

    name = "JoinedIds"
    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        own = self.copy()
        own.template = "STRING_AGG(%(expressions)s::text, ',')"
        return own.as_sql(compiler, connection, **context)
