"""Which files count: those at the tracked tip that a registration or a campaign names."""

from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from dashboard.catalog.models import Registration, Repository, TestFile
from dashboard.catalog.names import TestName, clean_path, matching
from runner import SetupError

asking_for_patterns = Signal()  # each receiver returns more patterns of `repository` that count
files_marked = Signal()  # `files` are now the registered files of `repository`, by path


def register(repository: Repository, typed: list[str]) -> None:
    """Register all of the patterns or, if one of them names no test file, none."""
    blobs = files_at_tip(repository)
    names = [TestName.parse(text) for text in typed]
    for name in names:
        if name.selector:
            raise SetupError(_("Register a directory, a glob or a file, not a class or a method."))
        name.files(blobs)
    add(repository, [name.path for name in names], blobs)


@transaction.atomic
def add(repository: Repository, patterns: list[str], blobs: dict[str, str]) -> None:
    for pattern in patterns:
        Registration.objects.get_or_create(repository=repository, pattern=pattern)
    mark_registered(repository, blobs)


def unregister(repository: Repository, typed: list[str]) -> None:
    """Results stay, and count again if the path is registered again."""
    patterns = {clean_path(text) for text in typed}
    known = repository.registrations.filter(pattern__in=patterns)
    if unknown := patterns - {registration.pattern for registration in known}:
        raise SetupError(_("'%(path)s' is not registered.") % {"path": min(unknown)})
    blobs = files_at_tip(repository)
    with transaction.atomic():
        known.delete()
        mark_registered(repository, blobs)


def files_at_tip(repository: Repository) -> dict[str, str]:
    return repository.git.python_files(repository.tip.sha) if repository.tip else {}


def registered_paths(repository: Repository, blobs: dict[str, str]) -> list[str]:
    patterns = set(repository.registrations.values_list("pattern", flat=True))
    for _receiver, more in asking_for_patterns.send(Repository, repository=repository):
        patterns.update(more or ())
    return sorted({path for pattern in patterns for path in matching(pattern, blobs)})


def mark_registered(repository: Repository, blobs: dict[str, str]) -> None:
    registered = repository.files_named(registered_paths(repository, blobs))
    changed = []
    for file in repository.files.all():
        blob = blobs[file.path] if file.path in registered else ""
        if file.blob != blob:
            file.blob, file.registered = blob, bool(blob)
            changed.append(file)
    # Not `bulk_update`, whose CASE expressions take ten times as long.
    TestFile.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["id"], update_fields=["blob", "registered"]
    )
    files_marked.send(Repository, repository=repository, files=registered)
    repository.touch()
