"""Where the states on a page come from, and what casts doubt on them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Case, Q, When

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
        rows = list(_jobs_behind(chosen))
        doubts = {
            (warning, file)
            for _, network_off, file, given in rows
            for warning in [*(given or ()), *([] if network_off else [NETWORK_ON()])]
        }
        warnings = Counter(warning for warning, _ in sorted(doubts)).most_common()
        return cls(sorted({version for version, *_ in rows}), warnings)


def _jobs_behind(chosen: Filter) -> Iterator[tuple[Any, ...]]:
    """Of the jobs on which states rest: Paddle's version, no network, the file, the warnings.

    Only a job with a doubt names its file, so all the others come as a few rows. Given a subquery
    in place of the ids, PostgreSQL would scan all jobs.
    """
    facts = ("run__environment__paddle", "run__environment__network_off")
    is_clean = Q(collection__warnings=[], run__environment__network_off=True)
    doubted_file = Case(When(is_clean, then=None), default="file")
    latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
    ids = list(chosen.subtotals().values_list("job").union(latest.values_list("collection__job")))
    for batch in batches(ids, BATCH):
        jobs = Job.objects.filter(id__in=[job for (job,) in batch])
        yield from (
            jobs.order_by().values_list(*facts, doubted_file, "collection__warnings").distinct()
        )
