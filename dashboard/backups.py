"""All data in one file that either database can read: gzipped lines of JSON.

The first line names the migrations that the rows fit, so a later version can read them into the
tables as they were then, and migrate from there. Django's loaddata cannot.
"""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor

from dashboard.messages import MessageField, MessagesField
from runner import SetupError
from runner.long_names import shortened
from runner.messages import dump

FORMAT = "pirboard backup 1"
BATCH = 200
REMADE = {"accounts.submission", "auth.permission", "contenttypes.contenttype", "sessions.session"}
# SQLite used to take names here that PostgreSQL cannot index, and older backups have them.
INDEXED_NAMES = {("catalog_test", "class_name"), ("catalog_test", "case"), ("runs_site", "name")}


def kept(registry: Apps) -> dict[str, type[models.Model]]:
    found = {
        model._meta.label_lower: model for model in registry.get_models(include_auto_created=True)
    }
    return {label: model for label, model in found.items() if label not in REMADE}


def back_up(file: Path) -> int:
    if file.exists():
        raise SetupError(f"'{file}' exists already. A backup never replaces a file.")
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        partial.touch(mode=0o600)  # it holds the hashes of passwords and tokens
        with gzip.open(partial, "wt", compresslevel=3) as out, one_moment():
            leaves = MigrationExecutor(connection).loader.graph.leaf_nodes()
            print(json.dumps({"format": FORMAT, "migrations": leaves}), file=out)
            rows = sum(write_table(label, model, out) for label, model in kept(apps).items())
        partial.rename(file)
    except OSError as error:
        raise SetupError(f"Cannot write '{file}': {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()
    return rows


@contextmanager
def one_moment() -> Iterator[None]:
    """Read from one snapshot. Not atomic(), which on SQLite would keep every writer waiting."""
    isolation = "ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {isolation}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def write_table(label: str, model: type[models.Model], out: IO[str]) -> int:
    names = [field.attname for field in model._meta.concrete_fields]
    rows = model._base_manager.order_by("pk").values_list(*names).iterator(BATCH)
    fields = enumerate(model._meta.concrete_fields)
    with_messages = [n for n, field in fields if isinstance(field, MessageField | MessagesField)]
    count = 0
    while batch := list(map(list, islice(rows, BATCH))):
        for row, index in product(batch, with_messages):
            row[index] = dump(row[index])
        print(json.dumps({"table": label, "fields": names, "rows": batch}, default=str), file=out)
        count += len(batch)
    return count


def restore(file: Path) -> int:
    made = connection.introspection.installed_models(connection.introspection.table_names())
    if any(model._base_manager.exists() for model in kept(apps).values() if model in made):
        raise SetupError("This database has data. Restore into an empty one.")
    try:
        with gzip.open(file, "rt") as source:
            lines = map(json.loads, source)
            tables = kept(migrate_to(next(lines, {})))
            with transaction.atomic():
                rows = sum(
                    insert(tables[line["table"]], line["fields"], line["rows"]) for line in lines
                )
                with connection.cursor() as cursor:
                    for sql in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
                        cursor.execute(sql)
    except (OSError, EOFError, zlib.error, ValueError, KeyError, DatabaseError) as error:
        problem = getattr(error, "strerror", "") or str(error).partition("\n")[0]
        raise SetupError(f"Nothing was restored from '{file}': {problem}") from None
    return rows


def migrate_to(header: Any) -> Apps:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("it is not a backup of pirboard.")
    executor = MigrationExecutor(connection)
    targets = [(app, name) for app, name in header["migrations"]]
    if any(target not in executor.loader.graph.nodes for target in targets):
        raise ValueError("a later version of pirboard wrote it.")
    newer = executor.loader.migrated_apps - {app for app, _ in targets}
    executor.migrate([*((app, None) for app in sorted(newer)), *targets])
    return executor.loader.project_state(targets).apps


def insert(model: type[models.Model], names: list[str], rows: list[list[Any]]) -> int:
    """Insert rows as they are. bulk_create() would stamp each with the present time."""
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields, quote = [by_name[name] for name in names], connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    places = ", ".join(["%s"] * len(fields))
    database = connections[connection.alias]  # each use of the proxy would look it up again
    for index, field in enumerate(fields):
        if (model._meta.db_table, field.attname) in INDEXED_NAMES:
            for row in rows:
                row[index] = shortened(row[index])
        elif not is_plain(field):
            for row in rows:
                row[index] = field.get_db_prep_save(field.to_python(row[index]), database)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({places})", rows
        )
    return len(rows)


def is_plain(field: "models.Field[Any, Any]") -> bool:
    """Whether JSON gives its values just as the database takes them."""
    kinds = models.IntegerField | models.BooleanField | models.CharField | models.TextField
    own = field.target_field if isinstance(field, models.ForeignKey) else field
    return isinstance(own, kinds) and not isinstance(own, MessageField)
