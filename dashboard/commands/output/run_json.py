"""The file that `pirboard run --json` writes."""

from contextlib import suppress
from typing import Any

from django.db import OperationalError

from dashboard.progress.activity.run_summary import RunSummary
from dashboard.runs.models import Job, Result, Run
from runner import Environment


def document(summary: RunSummary, environment: Environment) -> dict[str, Any]:
    states = {
        (test.id, mode): verdict.state
        for file in summary.files
        for test, verdicts in file.tests.items()
        for mode, verdict in verdicts.items()
    }
    results = Result.objects.filter(job__run=summary.run).select_related("job", "test")
    return {
        "commit": summary.run.commit.sha,
        "environment": environment.model_dump(mode="json"),
        "scratch": summary.run.scratch or None,
        "warnings": summary.warnings,
        "files": [{"file": f.file, "status": f.status, "cause": f.cause} for f in summary.files],
        "results": [
            result.record().model_dump(mode="json", exclude={"kind", "value_key", "operators"})
            | {"state": states.get((result.test_id, result.mode))}
            for result in results.order_by("job__file__path", "job", "id").iterator()
        ],
    }


def after_failure(started: tuple[Run, Environment] | None, error: str) -> dict[str, Any]:
    """As much as can still be read. The database could not note that the open jobs are lost."""
    found: dict[str, Any] = {"warnings": [], "files": [], "results": []}
    if started:
        with suppress(OperationalError):
            found = document(RunSummary.of(started[0]), started[1])
    for file in found["files"]:
        if file["status"] in (Job.Status.QUEUED, Job.Status.RUNNING, Job.Status.CANCELLED):
            file |= {"status": Job.Status.LOST, "cause": error}
    return found | {"error": error}
