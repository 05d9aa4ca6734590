"""What the totals cannot show: files whose tests are unknown."""

from collections import Counter
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Collection, FileState

TROUBLES = {
    "import_error": Collection.Status.IMPORT_ERROR.label,
    "no_cases": Collection.Status.NO_CASES.label,
    "changed": _("changed since it was collected"),
    "never_collected": _("never collected"),
}


@dataclass(frozen=True)
class FileStatus:
    path: str
    status: str  # "ok", or a key of TROUBLES
    cause: str = ""
    job: int | None = None  # the job that collected the file

    @property
    def trouble(self) -> str:
        return str(TROUBLES.get(self.status, ""))

    @property
    def is_unknown(self) -> bool:
        """Whether nobody knows which tests the file has."""
        return self.status in ("import_error", "never_collected")


def file_statuses(chosen: Filter) -> dict[str, FileStatus]:
    """The status of every registered file under the filter's path, by the file's path."""
    files = chosen.files()
    blobs = dict(files.values_list("path", "blob"))
    statuses = {path: FileStatus(path, "never_collected") for path in sorted(blobs)}
    rows = FileState.objects.filter(platform=chosen.platform, file__in=files).values_list(
        "file__path",
        "collection__status",
        "collection__cause",
        "collection__job",
        "collection__job__blob",
        "stale",
    )
    for path, status, cause, job, blob, stale in rows:
        if (stale or blob != blobs.get(path)) and status != Collection.Status.IMPORT_ERROR:
            status = "changed"
        statuses[path] = FileStatus(path, status, cause, job)
    return statuses


def troubled(statuses: dict[str, FileStatus]) -> list[FileStatus]:
    found = [file for file in statuses.values() if file.trouble]
    return sorted(found, key=lambda file: list(TROUBLES).index(file.status))


def count_troubles(files: list[FileStatus]) -> list[tuple[str, int]]:
    return list(Counter(file.trouble for file in files if file.trouble).items())
