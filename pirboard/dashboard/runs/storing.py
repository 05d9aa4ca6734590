"""Stores a job's events. Storing one twice changes nothing."""

import json
import re
from collections.abc import Iterable
from typing import TypeVar

from pirboard import runner
from pirboard.dashboard.catalog.models import Test, TestFile
from pirboard.dashboard.catalog.names import selector_name
from pirboard.dashboard.runs import cells, sites
from pirboard.dashboard.runs.models import Collection, Job, Result

Record = TypeVar("Record", runner.Collection, runner.Doubt, runner.Result)
Name = tuple[str, str]  # class and case

ESCAPE = re.compile(r"\\u0000|\\.")


def store(job: Job, events: list[runner.Event]) -> None:
    """The caller holds a transaction."""
    cells.lock(job.file_id)
    for event in events:
        if isinstance(event, runner.Collection):
            store_collection(job, without_nul(event))
    if doubts := [without_nul(event) for event in events if isinstance(event, runner.Doubt)]:
        store_doubts(job, doubts)
    if results := [without_nul(event) for event in events if isinstance(event, runner.Result)]:
        store_results(job, results)


def store_collection(job: Job, record: runner.Collection) -> None:
    if record.status == "import_error" and Collection.objects.filter(job=job, status="ok").exists():
        raise runner.SetupError(f"The file imported on an earlier try, but not now: {record.cause}")
    tests = tests_named(
        job.file, {(test.class_name, test.case): test.family for test in record.tests}
    )
    fields = record.model_dump(exclude={"kind", "file", "tests", "unmatched"})
    fields["variants"] = {str(tests[t.class_name, t.case].id): t.variants for t in record.tests}
    fields["enabled"] = {str(tests[t.class_name, t.case].id): t.enabled for t in record.tests}
    fields["origins"] = {
        str(tests[t.class_name, t.case].id): t.origin.model_dump() for t in record.tests
    }
    fields["unmatched"] = [selector_name(selector) for selector in record.unmatched]
    collection, _ = Collection.objects.update_or_create(job=job, defaults=fields)
    collection.job = job
    cells.apply_collection(collection)


def store_doubts(job: Job, records: list[runner.Doubt]) -> None:
    tests = tests_named(job.file, {(record.class_name, record.case): "" for record in records})
    places = {(tests[record.class_name, record.case].id, record.mode) for record in records}
    for collection in Collection.objects.filter(job=job).only("doubts"):
        collection.doubts = sorted(places | {(test, mode) for test, mode in collection.doubts})
        collection.save(update_fields=["doubts"])
    cells.apply_doubts(job, places - cells.complete_places(job, places))


def store_results(job: Job, records: list[runner.Result]) -> None:
    tests = tests_named(job.file, {(record.class_name, record.case): "" for record in records})
    rows = [
        Result.from_record(record, job, tests[record.class_name, record.case]) for record in records
    ]
    Result.objects.bulk_create(rows, ignore_conflicts=True)
    sites.apply_results(job, as_stored(job, [row for row in rows if row.comparisons]))
    cells.apply_results(job, cells.complete_places(job, {(row.test_id, row.mode) for row in rows}))


def as_stored(job: Job, rows: list[Result]) -> list[Result]:
    """Of a job that is attempted again, the first result stays."""
    keys = {(row.test_id, row.variant, row.mode) for row in rows}
    stored = job.results.filter(test__in={row.test_id for row in rows})
    brief = stored.defer("other_attempts", "traceback", "log")
    return [row for row in brief if (row.test_id, row.variant, row.mode) in keys]


def tests_named(file: TestFile, families: dict[Name, str]) -> dict[Name, Test]:
    """Create those that are new. An empty family leaves a known one as it is."""
    wanted = file.tests.filter(case__in={case for _, case in families})
    known = by_name(wanted)
    changed = [
        Test(file=file, class_name=name[0], case=name[1], family=family)
        for name, family in families.items()
        if name not in known or family not in ("", known[name].family)
    ]
    unique = ["file", "class_name", "case"]
    Test.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=unique, update_fields=["family"]
    )
    return by_name(wanted.all()) if changed else known


def by_name(tests: Iterable[Test]) -> dict[Name, Test]:
    return {(test.class_name, test.case): test for test in tests}


def without_nul(record: Record) -> Record:
    """PostgreSQL refuses NUL in text and in JSON, and a crashing test may well print one."""
    text = record.model_dump_json()
    if "\\u0000" not in text:
        return record
    text = ESCAPE.sub(lambda match: "␀" if match[0] == "\\u0000" else match[0], text)
    return record.model_validate(json.loads(text))
