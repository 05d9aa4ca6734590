from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


class RowsById(Sequence[M]):
    """The rows of a query that is too slow to run twice, for a count and for a page."""

    def __init__(self, rows: QuerySet[M], whole: QuerySet[M]) -> None:
        """`whole` loads the rows of a page, with whatever they are shown with."""
        self._ids = list(rows.values_list("id", flat=True))
        self._all = whole

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, place: Any) -> Any:
        if not isinstance(place, slice):
            return self._all.get(id=self._ids[place])
        found = self._all.in_bulk(self._ids[place])
        return [found[key] for key in self._ids[place] if key in found]
