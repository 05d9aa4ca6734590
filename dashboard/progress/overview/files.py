"""What the totals cannot show: files whose tests are unknown."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Collection, FileState

TROUBLES = {
    "import_error": Collection.Status.IMPORT_ERROR.label,
    "no_cases": Collection.Status.NO_CASES.label,
    "changed": _("changed since it was collected"),
    "never_collected": _("never collected"),
}


class FileStatus(NamedTuple):
    id: int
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
    return _statuses(chosen.whole())


@kept()
def _statuses(chosen: Filter) -> dict[str, FileStatus]:
    files, platform = chosen.files(), chosen.platform
    known = sorted(files.values_list("path", "id", "blob"))
    rows = FileState.objects.filter(platform=platform, file__in=files).values_list(
        "file",
        "collection__status",
        "collection__cause",
        "collection__job",
        "collection__job__blob",
        "stale",
    )
    collected = {row[0]: row[1:] for row in rows}

    def status_of(path: str, file: int, blob_at_tip: str) -> FileStatus:
        if file not in collected:
            return FileStatus(file, path, "never_collected")
        status, cause, job, blob, stale = collected[file]
        if (stale or blob != blob_at_tip) and status != Collection.Status.IMPORT_ERROR:
            status = "changed"
        return FileStatus(file, path, status, cause, job)

    return {row[0]: status_of(*row) for row in known}


def common_directory(paths: Iterable[str]) -> str:
    """Lists start there, rather than at a level with one entry."""
    return posixpath.commonpath([*{path.rpartition("/")[0] for path in paths}] or [""])


def troubled(statuses: dict[str, FileStatus]) -> list[FileStatus]:
    found = [file for file in statuses.values() if file.trouble]
    return sorted(found, key=lambda file: list(TROUBLES).index(file.status))


def count_troubles(files: list[FileStatus]) -> list[tuple[str, int]]:
    return list(Counter(file.trouble for file in files if file.trouble).items())
