"""Which tests a page is about."""

from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Model, QuerySet
from django.db.models.functions import Left
from django.db.models.lookups import In

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Selection:
    path: str = ""  # a folder or a file; empty for all
    family: str = ""

    def of(self, rows: QuerySet[M], path_field: str = "file") -> QuerySet[M]:
        if self.family:
            rows = rows.filter(family=self.family)
        if not self.path:
            return rows
        # Not startswith, which on SQLite ignores case.
        return rows.filter(In(Left(path_field, len(self.path) + 1), [self.path, f"{self.path}/"]))

    def has(self, file: str, family: str = "") -> bool:
        is_inside = not self.path or f"{file}/".startswith(f"{self.path}/")
        return is_inside and self.family in ("", family)
