"""The file that `pirboard run --json` writes."""

import json
import os
from pathlib import Path
from typing import Any

from pirboard.dashboard.progress.summary import Summary
from pirboard.dashboard.runs.models import Result
from pirboard.runner import Environment, SetupError


def check_writable(file: Path) -> None:
    """Before the run, rather than after an hour of it."""
    target = file if file.exists() else file.parent
    if file.is_dir() or not file.parent.is_dir() or not os.access(target, os.W_OK):
        raise SetupError(f"Cannot write JSON to '{file}'.")


def write_json(file: Path, summary: Summary, environment: Environment) -> None:
    dump_json(file, document(summary, environment))


def dump_json(file: Path, document: dict[str, Any]) -> None:
    try:
        with file.open("w", encoding="utf-8") as out:
            json.dump(document, out, allow_nan=False, indent=1)
            out.write("\n")
    except OSError as error:
        raise SetupError(f"Cannot write JSON to '{file}': {error.strerror}.") from None


def document(summary: Summary, environment: Environment) -> dict[str, Any]:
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
        "warnings": summary.warnings,
        "files": [{"file": f.file, "status": f.status, "cause": f.cause} for f in summary.files],
        "results": [
            result.record().model_dump(mode="json", exclude={"kind"})
            | {"state": states.get((result.test_id, result.mode))}
            for result in results.order_by("job", "id").iterator()
        ],
    }
