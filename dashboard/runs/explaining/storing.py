from dashboard.runs.models import Explanation, Job, Run
from dashboard.runs.results.storing import tests_named, without_nul
from runner.explaining import records
from runner.messages import WITH_CODES

BULKY = {"before", "after", "call"}


def store(job: Job, found: list[records.Explanation]) -> None:
    """Storing one twice changes nothing."""
    found = [without_nul(record) for record in found]
    tests = tests_named(job.file, {(record.class_name, record.case): "" for record in found})
    rows = [row_of(job, record, tests[record.class_name, record.case].id) for record in found]
    Explanation.objects.bulk_create(rows, ignore_conflicts=True)


def row_of(job: Job, record: records.Explanation, test: int) -> Explanation:
    call = record.call if may_offer_script(job.run) else None
    return Explanation(
        job=job,
        test_id=test,
        variant=record.variant,
        mode=record.mode,
        operator=record.main_operator
        or (record.output_diff is None and record.first_operator)
        or "",
        details=record.model_dump(mode="json", exclude=BULKY, context=WITH_CODES),
        before=record.before,
        after=record.after,
        call=call and call.model_dump(mode="json"),
        has_script=call is not None,
    )


def may_offer_script(run: Run) -> bool:
    """People run a script outside any sandbox, so none is made from a stranger's code."""
    return not run.untrusted
