"""Writes many rows at once. `bulk_create` spends longer on a row than all the rest of storing."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from django.db import connection, models
from pydantic_core import to_json

from dashboard.messages import MessageField, MessagesField, stored_message
from dashboard.runs.models.fields import FigureField, stored_figure
from runner.messages import dump, load

Row = dict[str, Any]  # a value for every column but the id, by its name


def write(model: type[models.Model], rows: list[Row], key: Sequence[str] = ()) -> None:
    """A row replaces the one that has the same values in the columns of `key`."""
    if not rows:
        return
    quote = connection.ops.quote_name
    table, columns = quote(model._meta.db_table), _columns(model)
    names = ", ".join(map(quote, columns))
    insert, conflict = f"INSERT INTO {table} ({names})", ""
    if key:
        new = (f"{quote(name)} = excluded.{quote(name)}" for name in columns if name not in key)
        conflict = f"ON CONFLICT ({', '.join(map(quote, key))}) DO UPDATE SET {', '.join(new)}"
    adapters = _adapters(model)
    rows = [row | {name: adapt(row[name]) for name, adapt in adapters} for row in rows]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            source = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"
            document = to_json(rows, inf_nan_mode="strings").decode()
            cursor.execute(f"{insert} {source} {conflict}", [document])
        else:
            values = [[row[name] for name in columns] for row in rows]
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"{insert} VALUES ({marks}) {conflict}", values)


@cache
def _columns(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if not field.primary_key]


@cache
def _adapters(model: type[models.Model]) -> list[tuple[str, Callable[[Any], Any]]]:
    kinds: dict[type, Callable[[Any], Any]] = {
        FigureField: stored_figure,
        MessageField: lambda text: text and stored_message(load(text)),
        MessagesField: dump,
    }
    if connection.vendor == "sqlite":
        kinds[models.JSONField] = _json_text
        kinds[MessagesField] = lambda value: _json_text(dump(value))
        kinds[models.DateTimeField] = lru_cache(16)(connection.ops.adapt_datetimefield_value)
    fields = model._meta.concrete_fields
    return [(field.attname, kinds[type(field)]) for field in fields if type(field) in kinds]


def _json_text(value: Any) -> str | None:
    return None if value is None else to_json(value).decode()
