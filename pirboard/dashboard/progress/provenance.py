"""Where the states on a page come from, and what casts doubt on them."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Q

from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.models import Collection, FileState

NETWORK_ON = "Tests ran with the network on, because their host cannot turn it off."


@dataclass(frozen=True)
class Provenance:
    builds: list[str]  # Paddle's versions
    warnings: list[tuple[str, int]]  # each with the number of files that it concerns

    @classmethod
    def of(cls, chosen: Filter) -> "Provenance":
        """A warning lasts as long as any state rests on the job that gave it."""
        latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
        rows = Collection.objects.filter(
            Q(job__in=chosen.all_cells().values("job")) | Q(id__in=latest.values("collection"))
        ).values_list(
            "job__file__path",
            "warnings",
            "job__run__environment__network_off",
            "job__run__environment__paddle",
        )
        doubts = {
            (warning, path)
            for path, warnings, network_off, _ in rows
            for warning in (warnings if network_off else [*warnings, NETWORK_ON])
        }
        counts = Counter(warning for warning, _ in sorted(doubts))
        return cls(sorted({paddle for *_, paddle in rows}), counts.most_common())
