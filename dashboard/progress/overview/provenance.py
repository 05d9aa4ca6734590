"""Where the states on a page come from, and what casts doubt on them."""

from collections import Counter
from typing import Any

from django.db.models import Q

from dashboard.id_lists import id_list
from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Collection, FileState
from dashboard.runs.wordings import NETWORK_ON

ENVIRONMENT = "job__run__environment"


@kept()
def builds_behind(chosen: Filter) -> list[str]:
    """Paddle's versions."""
    return sorted({version for (version,) in _behind(chosen, Q(), f"{ENVIRONMENT}__paddle")})


@kept()
def warnings_behind(chosen: Filter) -> list[tuple[str, int]]:
    """Each with its number of files. One lasts while a state rests on the job that gave it."""
    network_off = f"{ENVIRONMENT}__network_off"
    is_doubtful = Q(**{network_off: False}) | ~Q(warnings=[])
    rows = _behind(chosen, is_doubtful, network_off, "job__file", "warnings")
    doubts = {
        (warning, file)
        for is_off, file, given in rows
        for warning in [*given, *([] if is_off else [NETWORK_ON()])]
    }
    return Counter(warning for warning, _ in sorted(doubts)).most_common()


def _behind(chosen: Filter, condition: Q, *fields: str) -> list[tuple[Any, ...]]:
    """Of the jobs on which states rest: each file's latest, and the few from before it."""
    latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
    earlier = set(chosen.subtotals().filter(is_earlier=True).values_list("job", flat=True))
    sources = Q(id__in=latest.values("collection")), Q(job__in=id_list(earlier))
    found = (Collection.objects.filter(source, condition) for source in sources)
    return [row for own in found for row in own.values_list(*fields)]
