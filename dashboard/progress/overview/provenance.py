"""Where the states on a page come from, and what casts doubt on them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q

from dashboard.id_lists import id_list
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Collection, FileState
from dashboard.runs.wordings import NETWORK_ON

ENVIRONMENT = "job__run__environment"


@dataclass(frozen=True)
class Provenance:
    chosen: Filter

    @classmethod
    def of(cls, chosen: Filter) -> "Provenance":
        return cls(chosen)

    @cached_property
    def builds(self) -> list[str]:
        """Paddle's versions."""
        return sorted({version for (version,) in self._behind(Q(), f"{ENVIRONMENT}__paddle")})

    @cached_property
    def warnings(self) -> list[tuple[str, int]]:
        """Each with its number of files. One lasts while a state rests on the job that gave it."""
        network_off = f"{ENVIRONMENT}__network_off"
        is_doubtful = Q(**{network_off: False}) | ~Q(warnings=[])
        doubts = {
            (warning, file)
            for is_off, file, given in self._behind(
                is_doubtful, network_off, "job__file", "warnings"
            )
            for warning in [*given, *([] if is_off else [NETWORK_ON()])]
        }
        return Counter(warning for warning, _ in sorted(doubts)).most_common()

    @cached_property
    def _sources(self) -> list[Q]:
        """The jobs on which states rest: each file's latest, and the few from before it."""
        chosen = self.chosen
        latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
        earlier = set(chosen.subtotals().filter(is_earlier=True).values_list("job", flat=True))
        return [Q(id__in=latest.values("collection")), Q(job__in=id_list(earlier))]

    def _behind(self, condition: Q, *fields: str) -> list[tuple[Any, ...]]:
        found = (Collection.objects.filter(source, condition) for source in self._sources)
        return [row for own in found for row in own.values_list(*fields)]
