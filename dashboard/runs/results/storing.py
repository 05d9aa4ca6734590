"""Stores a job's events. Storing one twice changes nothing."""

import json
import re
from collections import Counter
from typing import NamedTuple, TypeVar

from django.db.models import QuerySet
from django.utils import timezone

import runner
from dashboard.catalog.models import Test, TestFile
from dashboard.catalog.names import selector_name
from dashboard.grouping import grouped
from dashboard.runs.models import Collection, Job, Result
from dashboard.runs.results import bulk, call_sites, cells, operators, subtotals
from dashboard.runs.results.tolerances import by_call_site
from runner.explaining.records import Explanation
from runner.messages import WITH_CODES

Record = TypeVar("Record", runner.Collection, runner.Doubt, runner.Result, Explanation)
Name = tuple[str, str]  # class and case

ESCAPE = re.compile(r"\\u0000|\\.")
FIGURES = ("max_abs_diff", "max_rel_diff", "tolerance_used")


class StoredTest(NamedTuple):
    id: int
    family: str
    operator: str


def store(job: Job, events: list[runner.Event]) -> None:
    """The caller holds a transaction, and the lock of the job's file."""
    collections = [without_nul(event) for event in events if isinstance(event, runner.Collection)]
    doubts = [without_nul(event) for event in events if isinstance(event, runner.Doubt)]
    results = [without_nul(event) for event in events if isinstance(event, runner.Result)]
    families = {(each.class_name, each.case): "" for some in (doubts, results) for each in some}
    families |= {(t.class_name, t.case): t.family for found in collections for t in found.tests}
    tests = tests_named(job.file, families)
    for collection in collections:
        store_collection(job, collection, tests)
    if doubts:
        store_doubts(job, doubts, tests)
    if results:
        store_results(job, results, tests)
    subtotals.recount(job.file_id)


def store_collection(job: Job, record: runner.Collection, tests: dict[Name, StoredTest]) -> None:
    if record.status == "import_error" and Collection.objects.filter(job=job, status="ok").exists():
        raise runner.SetupError(f"The file imported on an earlier try, but not now: {record.cause}")
    fields = record.model_dump(exclude={"kind", "file", "tests", "unmatched"}, context=WITH_CODES)
    fields["variants"] = {str(tests[t.class_name, t.case].id): t.variants for t in record.tests}
    fields["enabled"] = {str(tests[t.class_name, t.case].id): t.enabled for t in record.tests}
    fields["origins"] = {
        str(tests[t.class_name, t.case].id): t.origin.model_dump() for t in record.tests
    }
    fields["unmatched"] = [selector_name(selector) for selector in record.unmatched]
    collection = Collection(job=job, **fields)
    Collection.objects.bulk_create(
        [collection], update_conflicts=True, unique_fields=["job"], update_fields=list(fields)
    )
    cells.apply_collection(collection)


def store_doubts(job: Job, records: list[runner.Doubt], tests: dict[Name, StoredTest]) -> None:
    places = {(tests[record.class_name, record.case].id, record.mode) for record in records}
    for collection in Collection.objects.filter(job=job).only("doubts"):
        collection.doubts = sorted(places | {(test, mode) for test, mode in collection.doubts})
        collection.save(update_fields=["doubts"])
    cells.apply_doubts(job, places - cells.complete_places(job, places))


def store_results(job: Job, records: list[runner.Result], tests: dict[Name, StoredTest]) -> None:
    """When a job is attempted again, the result that arrived first stays."""
    keyed = {(tests[r.class_name, r.case].id, r.mode, r.variant): r for r in reversed(records)}
    own = job.results.filter(test__in={test for test, _, _ in keyed}).order_by()
    stored = own.values_list("test", "mode", "variant", "id")
    earlier = {row[:3] for row in stored}
    new = {key: record for key, record in reversed(keyed.items()) if key not in earlier}
    shared = {"job_id": job.id, "created_at": timezone.now(), "commit_id": job.run.commit_id}
    shared["environment_id"] = job.run.environment_id
    bulk.write(Result, [row_of(r) | shared | {"test_id": key[0]} for key, r in new.items()])
    note_operators(tests, records)
    operators.apply_results(job, [(key[0], record) for key, record in new.items()])
    ids = {row[:3]: row[3] for row in stored.all()}
    call_sites.apply_results(
        job,
        [
            call_sites.MeasuredResult(ids[key], *key, r.seed, by_call_site_of(r))
            for key, r in new.items()
        ],
    )
    places = {key[:2] for key in keyed}
    arrived = Counter(key[:2] for key in ids if key[:2] in places)
    cells.apply_results(job, cells.with_all_variants(job, arrived))


def row_of(record: runner.Result) -> bulk.Row:
    names = {"kind", "file", "class_name", "case", "checks_values", "operators"}
    row = record.model_dump(mode="json", exclude=names, context=WITH_CODES)
    row |= {name: row[name] or "" for name in ("proof", "cause", "signal")}
    row |= {name: getattr(record, name) for name in FIGURES}
    row["across_finding"] = Result.finding_of(record.across) if record.across else ""
    row["across_diff"] = record.across.max_abs_diff if record.across else None
    return row


def by_call_site_of(record: runner.Result) -> dict[str, runner.Comparison]:
    return by_call_site(record.comparisons, test_passed=record.outcome not in runner.FAILING)


def note_operators(tests: dict[Name, StoredTest], records: list[runner.Result]) -> None:
    named = ((tests[record.class_name, record.case], record.operator) for record in records)
    changed = {test.id: operator for test, operator in named if operator not in ("", test.operator)}
    for operator, ids in grouped(changed, changed.__getitem__).items():
        Test.objects.filter(id__in=ids).update(operator=operator)


def tests_named(file: TestFile, families: dict[Name, str]) -> dict[Name, StoredTest]:
    """Look tests up, creating the new ones. An empty family leaves a test's family as it is."""
    classes, cases = ({name[part] for name in families} for part in (0, 1))
    wanted = file.tests.filter(class_name__in=classes, case__in=cases)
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
    return by_name(wanted) if changed else known


def by_name(tests: QuerySet[Test]) -> dict[Name, StoredTest]:
    rows = tests.values_list("class_name", "case", "id", "family", "operator")
    return {row[:2]: StoredTest(*row[2:]) for row in rows}


def without_nul(record: Record) -> Record:
    """PostgreSQL refuses NUL in text and in JSON, and a crashing test may well print one."""
    text = record.model_dump_json(context=WITH_CODES)
    if "\\u0000" not in text:
        return record
    text = ESCAPE.sub(lambda match: "␀" if match[0] == "\\u0000" else match[0], text)
    return record.model_validate(json.loads(text))
