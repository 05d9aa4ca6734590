"""Turns a request into a run with one job for each file."""

import hashlib
from collections.abc import Collection, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from pirboard.dashboard.catalog.models import Commit
from pirboard.dashboard.catalog.names import TestName
from pirboard.dashboard.grouping import grouped
from pirboard.dashboard.runs import queue
from pirboard.dashboard.runs.models import Cell, Environment, Job, Run
from pirboard.dashboard.runs.modes import all_modes, modes_named
from pirboard.runner import JobSpec, Mode, Selector, SetupError

MAX_FILES = 20_000


def specs_for_names(
    names: Iterable[TestName], paths: Collection[str], modes: list[Mode], **options: Any
) -> list[JobSpec]:
    """`options` are further fields of JobSpec."""
    specs = []
    pairs = [(path, name.selector) for name in names for path in name.files(paths)]
    for path, asked in sorted(grouped(pairs, lambda pair: pair[0]).items()):
        selectors = [selector for _, selector in asked if selector]
        whole_file = len(selectors) < len(asked)
        specs.append(
            JobSpec(file=path, selectors=[] if whole_file else selectors, modes=modes, **options)
        )
    return specs


def specs_for_cells(cells: QuerySet[Cell]) -> list[JobSpec]:
    known = all_modes()
    fields = ["file__path", "test__class_name", "test__case", "mode"]
    rows = cells.filter(mode__in=known).order_by(*fields).values_list(*fields)
    specs = []
    for path, part in grouped(rows, lambda row: row[0]).items():
        selectors = [
            Selector(class_name=class_name, case=case, modes=[row[3] for row in same])
            for (class_name, case), same in grouped(part, lambda row: row[1:3]).items()
        ]
        wanted = {row[3] for row in part}
        modes = [mode for name, mode in known.items() if name in wanted]
        specs.append(JobSpec(file=path, selectors=selectors, modes=modes))
    return specs


def title_for(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


def start_run(
    commit: Commit,
    environment: Environment,
    specs: list[JobSpec],
    *,
    title: str,
    origin: Run.Origin,
    user: User | None = None,
) -> Run:
    """If the same work is already under way on the workers, return that run."""
    blobs = commit.repository.git.python_files(commit.sha)
    specs = [spec for spec in specs if spec.file in blobs]
    if not specs:
        raise SetupError(f"There is nothing to run at {commit}.")
    if len(specs) > MAX_FILES:
        raise SetupError(f"A run can have at most {MAX_FILES:,} files.")
    work = f"{commit.id} {environment.id} " + "".join(spec.model_dump_json() for spec in specs)
    names = {mode.name for spec in specs for mode in spec.modes}
    fields = {
        "commit": commit,
        "environment": environment,
        "title": title,
        "modes": [mode.name for mode in modes_named(names)] if names else [],
        "origin": origin,
        "started_by": user,
    }
    with transaction.atomic():
        run, created = open_run(hashlib.sha256(work.encode()).hexdigest(), fields)
        if created:
            add_jobs(run, specs, blobs)
    return run


def open_run(fingerprint: str, fields: dict[str, Any]) -> tuple[Run, bool]:
    if fields["origin"] == Run.Origin.COMMAND:
        return Run.objects.create(fingerprint=fingerprint, **fields), True
    on_workers = Run.objects.exclude(origin=Run.Origin.COMMAND)
    return on_workers.get_or_create(fingerprint=fingerprint, finished_at=None, defaults=fields)


def add_jobs(run: Run, specs: list[JobSpec], blobs: dict[str, str]) -> None:
    repository = run.commit.repository
    files = repository.files_named([spec.file for spec in specs])
    Job.objects.bulk_create(
        Job(
            run=run, file=files[spec.file], blob=blobs[spec.file], spec=spec.model_dump(mode="json")
        )
        for spec in specs
    )
    repository.touch()
    transaction.on_commit(lambda: queue.publish(run.jobs.all()))
