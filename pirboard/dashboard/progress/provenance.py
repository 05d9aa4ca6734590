"""Where the states on a page come from, and what casts doubt on them."""

from collections import Counter

from django.db.models import Q, QuerySet

from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.models import Collection, Environment, FileState, Job

NETWORK_ON = "Tests ran with the network on, because their host cannot turn it off."


def jobs_behind(chosen: Filter) -> QuerySet[Job]:
    latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
    jobs = chosen.subtotals().values("job").union(latest.values("collection__job"))
    return Job.objects.filter(id__in=jobs)


def builds(chosen: Filter) -> list[str]:
    """Paddle's versions."""
    used = Environment.objects.filter(runs__in=jobs_behind(chosen).values("run"))
    return sorted(set(used.values_list("paddle", flat=True)))


def warnings(chosen: Filter) -> list[tuple[str, int]]:
    """Each with its number of files. One lasts while any state rests on the job that gave it."""
    network = "job__run__environment__network_off"
    collections = Collection.objects.filter(job__in=jobs_behind(chosen))
    doubtful = collections.filter(~Q(warnings=[]) | Q(**{network: False}))
    doubts = {
        (warning, file)
        for file, given, network_off in doubtful.values_list("job__file", "warnings", network)
        for warning in (given if network_off else [*given, NETWORK_ON])
    }
    return Counter(warning for warning, _ in sorted(doubts)).most_common()
