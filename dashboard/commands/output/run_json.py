"""The file that `pirboard run --json` writes."""

from typing import Any

from dashboard.progress.activity.run_summary import RunSummary
from dashboard.runs.models import Result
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
            result.record().model_dump(mode="json", exclude={"kind", "value_key"})
            | {"state": states.get((result.test_id, result.mode))}
            for result in results.order_by("job__file__path", "job", "id").iterator()
        ],
    }
