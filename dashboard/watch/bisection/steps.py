"""Starts the run that tests one commit of a bisection."""

from django.db import transaction
from django.db.models import QuerySet

from dashboard.catalog.moves import moves
from dashboard.grouping import grouped
from dashboard.runs.models import Run
from dashboard.runs.modes import all_modes, modes_named
from dashboard.runs.planning.starting import start_run
from dashboard.watch import wordings
from dashboard.watch.bisection.builds import build_at
from dashboard.watch.models import Bisection, BisectionStep, RegressedCell
from runner import JobSpec, Selector, SetupError

END_TRIES, CONFIRMING_TRIES = 2, 5
MAX_OTHER_FILES = 20  # of a regression's, which are run at the culprit and before it


def begin(bisection: Bisection, position: int, is_confirmation: bool) -> None:
    """A commit that plainly cannot be tested gets a step with no run."""
    repository, name, sha = bisection.repository, bisection.name, bisection.commits[position]
    git = repository.git
    path = moves(git, bisection.commits[-1], sha, [name.path]).get(name.path, name.path)
    step = BisectionStep(
        bisection=bisection, position=position, is_confirmation=is_confirmation, path=path
    )
    try:
        if path not in git.python_files(sha):
            raise SetupError(wordings.NO_TEST())
        environment, wheel = build_at(bisection, sha)
    except SetupError as error:
        step.outcome, step.detail = BisectionStep.Outcome.UNTESTABLE, str(error)
        step.save()
        return
    is_end = position in (0, len(bisection.commits) - 1)
    tries = CONFIRMING_TRIES if is_confirmation else END_TRIES if is_end else 1
    selectors = [name.selector] if name.selector else []
    spec = JobSpec(file=path, selectors=selectors, modes=modes_named([bisection.mode]), retries=0)
    specs = [spec] * tries + (others_at(bisection, sha) if is_confirmation else [])
    commit = repository.commit_at(sha)
    with transaction.atomic():
        step.run = start_run(
            commit,
            environment,
            specs,
            title=wordings.STEP_TITLE(number=bisection.id, test=bisection.test_name),
            origin=Run.Origin(bisection.origin),
            wheel=wheel,
            scratch=Run.Scratch.BISECTION,
            priority=Run.Priority.SPARE if bisection.origin == Run.Origin.SCHEDULER else None,
        )
        step.save()


def other_cells(bisection: Bisection) -> QuerySet[RegressedCell]:
    """The regression's tests, the bisected one among them, in as many files as are checked."""
    cells = RegressedCell.objects.filter(
        regression=bisection.regression_id or 0, mode__in=list(all_modes())
    )
    files = cells.order_by("test__file").values_list("test__file", flat=True).distinct()
    return cells.filter(test__file__in=list(files[:MAX_OTHER_FILES])).select_related("test__file")


def others_at(bisection: Bisection, sha: str) -> list[JobSpec]:
    """One cause can hide two culprits, so a regression's other tests are not simply believed."""
    repository, cells = bisection.repository, list(other_cells(bisection))
    if len(cells) < 2 or not repository.tip:
        return []
    by_path = grouped(cells, lambda cell: cell.test.file.path)
    moved = moves(repository.git, repository.tip.sha, sha, by_path)
    return [
        JobSpec(
            file=moved.get(path, path),
            selectors=[
                Selector(class_name=cell.test.class_name, case=cell.test.case, modes=[cell.mode])
                for cell in own
            ],
            modes=modes_named(cell.mode for cell in own),
            retries=0,
        )
        for path, own in by_path.items()
    ]
