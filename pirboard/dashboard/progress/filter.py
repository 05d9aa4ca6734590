from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from pirboard.dashboard.catalog.models import Repository, Test, TestFile
from pirboard.dashboard.runs.models import Cell, Platform
from pirboard.dashboard.runs.modes import all_modes


@dataclass(frozen=True)
class Filter:
    """Selects cells. The matrix shows the tests that have one, and re-runs exactly these."""

    repository: Repository
    platform: Platform | None
    path: str = ""
    mode: str = ""
    state: str = ""
    q: str = ""

    @property
    def picks_tests(self) -> bool:
        return bool(self.state or self.q)

    def files(self) -> QuerySet[TestFile]:
        files = self.repository.files.filter(registered=True)
        if self.path:
            # Not `startswith`, which ignores letter case on SQLite.
            files = files.alias(head=Left("path", len(self.path) + 1))
            return files.filter(head__in=[self.path, f"{self.path}/"])
        return files

    def all_cells(self) -> QuerySet[Cell]:
        """Of those files, whatever the rest of the filter says."""
        return Cell.objects.filter(
            platform=self.platform, file__in=self.files(), mode__in=all_modes()
        )

    def cells(self) -> QuerySet[Cell]:
        cells = self.all_cells()
        if self.mode:
            cells = cells.filter(mode=self.mode)
        if self.state:
            cells = cells.filter(state=self.state)
        for word in self.q.replace("::", " ").replace("\\", "/").split():
            cells = cells.filter(
                Q(file__path__icontains=word.removeprefix("./"))
                | Q(test__class_name__icontains=word)
                | Q(test__case__icontains=word)
            )
        return cells

    def tests(self) -> QuerySet[Test]:
        tests = Test.objects.filter(id__in=self.cells().values("test")).select_related("file")
        return tests.order_by("file__path", "class_name", "case")

    def matches(self, cell: Cell) -> bool:
        return self.mode in ("", cell.mode) and self.state in ("", cell.state)
