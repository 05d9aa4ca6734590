"""Any number of ids as one value of a query."""

from collections.abc import Iterable

from django.db import connection
from django.db.models.expressions import RawSQL


def id_list(ids: Iterable[int]) -> RawSQL:
    """For `__in`. A plain list costs Django a value for each id, and SQLite takes only 32,766."""
    joined = ",".join(map(str, ids))
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{joined}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [f"[{joined}]"])
