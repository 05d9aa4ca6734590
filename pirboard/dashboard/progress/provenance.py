"""Where the states on a page come from, and what casts doubt on them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.models import FileState, Job

NETWORK_ON = "Tests ran with the network on, because their host cannot turn it off."
BATCH = 20_000  # SQLite takes 32,766 values in a query


def of_jobs_behind(chosen: Filter, *fields: str) -> Iterator[tuple[Any, ...]]:
    """By their ids: given a subquery, PostgreSQL goes through the jobs of all time."""
    latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
    ids = list(chosen.subtotals().values_list("job").union(latest.values_list("collection__job")))
    for first in range(0, len(ids), BATCH):
        jobs = Job.objects.filter(id__in=[job for (job,) in ids[first : first + BATCH]])
        yield from jobs.order_by().values_list(*fields)


def builds(chosen: Filter) -> list[str]:
    """Paddle's versions."""
    return sorted({version for (version,) in of_jobs_behind(chosen, "run__environment__paddle")})


def warnings(chosen: Filter) -> list[tuple[str, int]]:
    """Each with its number of files. One lasts while any state rests on the job that gave it."""
    rows = of_jobs_behind(chosen, "file", "collection__warnings", "run__environment__network_off")
    doubts = {
        (warning, file)
        for file, given, network_off in rows
        for warning in [*(given or ()), *([] if network_off else [NETWORK_ON])]
    }
    return Counter(warning for warning, _ in sorted(doubts)).most_common()
