"""Where the states on a page come from, and what casts doubt on them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import FileState, Job
from dashboard.runs.wordings import NETWORK_ON
from runner.batching import batches

BATCH = 20_000  # SQLite takes 32,766 values in a query


class Provenance(NamedTuple):
    builds: list[str]  # Paddle's versions
    warnings: list[tuple[str, int]]  # each with its number of files

    @classmethod
    def of(cls, chosen: Filter) -> "Provenance":
        """A warning lasts while any state rests on the job that gave it."""
        facts = ("run__environment__paddle", "run__environment__network_off")
        rows = list(_jobs_behind(chosen, *facts, "file", "collection__warnings"))
        doubts = {
            (warning, file)
            for _, network_off, file, given in rows
            for warning in [*(given or ()), *([] if network_off else [NETWORK_ON()])]
        }
        warnings = Counter(warning for warning, _ in sorted(doubts)).most_common()
        return cls(sorted({version for version, *_ in rows}), warnings)


def _jobs_behind(chosen: Filter, *fields: str) -> Iterator[tuple[Any, ...]]:
    """The jobs on which states rest. Given a subquery, PostgreSQL would scan all jobs."""
    latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
    ids = list(chosen.subtotals().values_list("job").union(latest.values_list("collection__job")))
    for batch in batches(ids, BATCH):
        jobs = Job.objects.filter(id__in=[job for (job,) in batch])
        yield from jobs.order_by().values_list(*fields)
