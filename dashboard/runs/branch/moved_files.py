"""Keeps a test's results with it when its file moves. TestFile.path is the path at the tip."""

from django.db import transaction
from django.dispatch import Signal

from dashboard.catalog.models import Commit, Registration, Repository, TestFile
from dashboard.catalog.moves import moves
from dashboard.grouping import grouped
from dashboard.runs.models import Collection, Job
from dashboard.runs.results import call_sites, cells
from dashboard.runs.results.locks import lock

merging = Signal()  # `stray` is about to be deleted, and `file` takes its place


def moved_since_tip(repository: Repository, tip: Commit) -> dict[str, str]:
    if repository.tip is None:
        return {}
    paths = set(repository.files.values_list("path", flat=True))
    return moves(repository.git, repository.tip.sha, tip.sha, paths)


def move_files(repository: Repository, moved: dict[str, str]) -> None:
    """The caller holds a transaction."""
    for file in repository.files.filter(path__in=moved):
        old, new = file.path, moved[file.path]
        namesake = repository.files.filter(path=new).first()
        if namesake:
            merge(namesake, file)
        file.path = new
        file.save(update_fields=["path"])
        if repository.registrations.filter(pattern=old).delete()[0]:
            Registration.objects.get_or_create(repository=repository, pattern=new)


def place_strays(repository: Repository, tip: Commit) -> None:
    """Merge each file that a run at another commit knew by another path into the tip's file."""
    unplaced = repository.files.filter(is_placed=False).exclude(jobs__in=Job.objects.open())
    files = unplaced.in_bulk()
    if not files:
        return
    jobs = Job.objects.filter(file__in=files).exclude(run__commit=tip)
    last = dict(jobs.values_list("file", "run__commit__sha"))
    for sha, ids in grouped(last, last.__getitem__).items():
        paths = {files[each].path: files[each] for each in ids}
        for old, new in moves(repository.git, sha, tip.sha, paths).items():
            with transaction.atomic():
                merge(paths[old], repository.files_named([new])[new])
                repository.touch()
    repository.files.filter(id__in=files).update(is_placed=True)


def merge(stray: TestFile, file: TestFile) -> None:
    for file_id in sorted([stray.id, file.id]):
        lock(file_id)
    stray.cells.all().delete()
    stray.states.all().delete()
    known = {(test.class_name, test.case): test for test in file.tests.all()}
    ids = {}
    for test in stray.tests.all():
        if same := known.get((test.class_name, test.case)):
            ids[test.id] = same.id
            test.results.update(test=same)
            test.explanations.update(test=same)
            known_modes = list(same.operator_uses.values_list("mode", flat=True))
            test.operator_uses.exclude(mode__in=known_modes).update(test=same)
    for collection in Collection.objects.filter(job__file=stray):
        _renumber(collection, ids)
    stray.tests.exclude(id__in=ids).update(file=file)
    stray.jobs.update(file=file)
    merging.send(TestFile, stray=stray, file=file)
    stray.delete()
    cells.rebuild(file)
    call_sites.rebuild(file)


def _renumber(collection: Collection, ids: dict[int, int]) -> None:
    for by_test in (collection.variants, collection.enabled, collection.origins):
        for old in by_test.keys() & set(map(str, ids)):
            by_test[str(ids[int(old)])] = by_test.pop(old)
    collection.doubts = [[ids.get(test, test), mode] for test, mode in collection.doubts]
    collection.save(update_fields=["variants", "enabled", "origins", "doubts"])
