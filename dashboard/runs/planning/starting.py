"""Turns a request into a run with one job for each file, or several for a slow one."""

import hashlib
from collections.abc import Collection, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Commit
from dashboard.catalog.names import TestName
from dashboard.catalog.registry import registered_paths
from dashboard.grouping import grouped
from dashboard.runs import wordings
from dashboard.runs.jobs import waking
from dashboard.runs.jobs.dispatch import Fleet
from dashboard.runs.models import Cell, Environment, Job, Run
from dashboard.runs.modes import all_modes, modes_named
from dashboard.runs.planning import reference
from dashboard.runs.planning.balancing import balanced, recorded_seconds
from runner import JobSpec, Mode, Selector, SetupError

MAX_FILES = 20_000
MAX_WAITING = 200_000  # jobs, over all runs
PRIORITIES = {
    Run.Origin.SITE: Run.Priority.PERSON,
    Run.Origin.COMMAND: Run.Priority.PERSON,
    Run.Origin.CHECK: Run.Priority.CHECK,
    Run.Origin.SCHEDULER: Run.Priority.SCHEDULED,
}


def specs_for_lines(
    commit: Commit, lines: list[str], modes: list[Mode], **options: Any
) -> list[JobSpec]:
    """Specs for test names as they were typed. With no names, for all registered tests."""
    blobs = commit.repository.git.python_files(commit.sha)
    names = [TestName.parse(line) for line in lines]
    names = names or [TestName(path) for path in registered_paths(commit.repository, blobs)]
    if not names:
        raise SetupError(wordings.NO_REGISTERED_TEST())
    return specs_for_names(names, blobs, modes, **options)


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


def with_seeds(specs: list[JobSpec], first: int, times: int) -> list[JobSpec]:
    """A job for each seed, since seeds are set before the import."""
    if len(specs) * times > MAX_FILES:
        raise SetupError(wordings.TOO_MANY_REPEATS(limit=f"{MAX_FILES:,}"))
    seeds = range(first, first + times)
    return [spec.model_copy(update={"seed": seed}) for spec in specs for seed in seeds]


def title_for(names: list[str]) -> str:
    if not names:
        return wordings.ALL_TESTS()
    if len(names) <= 3:
        return ", ".join(names)
    return wordings.AND_MORE(first=names[0], count=len(names) - 1)


def start_run(
    commit: Commit,
    environment: Environment,
    specs: list[JobSpec],
    *,
    title: str,
    origin: Run.Origin,
    user: User | None = None,
    wheel: str = "",
    untrusted: bool = False,
    approves: bool = True,
    slots: int = 1,
    scratch: str = "",
    priority: int | None = None,
    notes: Iterable[str] = (),
) -> Run:
    """If the same work is already under way on the workers, return that run.

    `slots` is how many jobs `pirboard run` runs at once. A check leaves it at 1, so that no file
    is split. `scratch` is a `Run.Scratch`, for a reason that the build does not give. `approves` is
    whether starting an untrusted commit is the user's approval of it. A check records its own.
    """
    blobs = commit.repository.git.python_files(commit.sha)
    specs = [spec for spec in specs if spec.file in blobs]
    if not specs:
        raise SetupError(wordings.NOTHING_TO_RUN(commit=commit))
    check_size(specs)
    untrusted = untrusted or (origin != Run.Origin.COMMAND and not is_trusted(commit))
    if untrusted and not environment.sandboxed:
        raise SetupError(wordings.NEEDS_SANDBOX(commit=commit))
    if not (scratch or commit.aside or reference.counts(environment, commit)):
        scratch = Run.Scratch.BUILD
    commit = commit.repository.commit_aside(commit.sha) if scratch else commit
    priority = PRIORITIES[origin] if priority is None else priority
    work = f"{commit.id} {environment.id} {scratch}"
    work += "".join(spec.model_dump_json() for spec in specs)
    names = {mode.name for spec in specs for mode in spec.modes}
    fields = {
        "commit": commit,
        "environment": environment,
        "title": title,
        "modes": [mode.name for mode in modes_named(names)] if names else [],
        "origin": origin,
        "priority": priority,
        "scratch": scratch,
        "notes": list(notes),
        "untrusted": untrusted,
        "wheel": wheel,
        "started_by": user,
    }
    with transaction.atomic():
        run, created = open_run(hashlib.sha256(work.encode()).hexdigest(), fields)
        if created:
            add_jobs(run, specs, blobs, slots)
        hurried = Run.objects.filter(id=run.id, priority__gt=priority)
        subject = actions.RUN(id=run.id, title=run.title)
        if hurried.update(priority=priority):
            record(user, actions.MOVED_UP, subject)
        elif created and (user or origin == Run.Origin.COMMAND):
            action = actions.APPROVED_AND_STARTED if untrusted and approves else actions.STARTED
            record(user, action, subject, commit=commit)
    return run


def check_size(specs: list[JobSpec]) -> None:
    if len(specs) > MAX_FILES:
        raise SetupError(wordings.TOO_MANY_FILES(limit=f"{MAX_FILES:,}"))
    if Job.objects.filter(status=Job.Status.QUEUED).count() + len(specs) > MAX_WAITING:
        raise SetupError(wordings.TOO_MANY_WAITING(limit=f"{MAX_WAITING:,}"))


def is_trusted(commit: Commit) -> bool:
    """A commit that only a pull request's or a remote's ref reaches may be anyone's."""
    own = ["for-each-ref", "--count=1", "--contains", commit.sha, "refs/heads", "refs/tags"]
    return commit.on_branch or bool(commit.repository.git.call(*own))


def open_run(fingerprint: str, fields: dict[str, Any]) -> tuple[Run, bool]:
    if fields["origin"] == Run.Origin.COMMAND:
        return Run.objects.create(fingerprint=fingerprint, **fields), True
    on_workers = Run.objects.exclude(origin=Run.Origin.COMMAND)
    return on_workers.get_or_create(fingerprint=fingerprint, finished_at=None, defaults=fields)


def add_jobs(run: Run, specs: list[JobSpec], blobs: dict[str, str], slots: int) -> None:
    """Create the run's jobs, in the order in which they will be taken."""
    repository = run.commit.repository
    files = repository.files_named([spec.file for spec in specs])
    is_bisection = run.scratch == Run.Scratch.BISECTION  # each of its jobs is one whole try
    if run.origin in (Run.Origin.SITE, Run.Origin.SCHEDULER) and not is_bisection:
        slots = max(len(Fleet.now().slots(run)), 1)
    by_id = recorded_seconds(files.values(), run.environment.platform)
    recorded = {path: by_id[file.id] for path, file in files.items() if file.id in by_id}
    Job.objects.bulk_create(
        Job(
            run=run, file=files[spec.file], blob=blobs[spec.file], spec=spec.model_dump(mode="json")
        )
        for spec in balanced(specs, recorded, slots)
    )
    repository.touch()
    transaction.on_commit(lambda: waking.wake_for(run))
