"""Orders and splits a run's files by what they took last time, so that its slots end together."""

import math
from collections.abc import Iterable
from statistics import fmean

from django.db.models import Max

from dashboard.catalog.models import TestFile
from dashboard.runs.models import Job, Platform
from runner import JobSpec, Part

MIN_PART_SECONDS = 10  # each part imports the file again
SHARE = 4  # no job should take more than a quarter of a slot's share of the run


def balanced(specs: list[JobSpec], recorded: dict[str, float], slots: int) -> list[JobSpec]:
    """`recorded` has each file's seconds per mode. A file that it lacks counts as average."""
    usual = fmean(recorded.values()) if recorded else 0
    whole = [(spec, _seconds(spec, recorded.get(spec.file, usual))) for spec in specs]
    longest = max(sum(seconds for _, seconds in whole) / slots / SHARE, MIN_PART_SECONDS)
    jobs = []
    for spec, seconds in whole:
        count = min(max(int(seconds / longest + 0.5), 1), slots) if spec.file in recorded else 1
        parts = (Part(index=index, count=count) for index in range(count))
        jobs += [(spec.model_copy(update={"part": part}), seconds / count) for part in parts]
    # Within a factor of two, neighbours stay together: the files of a folder share a warm Paddle.
    jobs.sort(key=lambda job: -math.floor(math.log2(max(job[1], 1))))
    return [spec for spec, _ in jobs]


def _seconds(spec: JobSpec, for_each_mode: float) -> float:
    return 0 if spec.selectors else for_each_mode * len(spec.modes)


def recorded_seconds(files: Iterable[TestFile], platform: Platform) -> dict[int, float]:
    """Each file's seconds per mode, by its id, from the latest job that ran all its tests."""
    done = Job.objects.filter(
        file__in=files, run__environment__platform=platform, status=Job.Status.DONE
    ).filter(spec__selectors=[], collection__expected__gt=0)
    latest = done.order_by().values("file").annotate(latest=Max("id")).values("latest")
    rows = Job.objects.filter(id__in=latest).values_list(
        "file", "spec", "started_at", "finished_at"
    )
    return {
        file: (end - start).total_seconds() * _share(JobSpec.model_validate(spec))
        for file, spec, start, end in rows
        if start and end
    }


def _share(spec: JobSpec) -> float:
    return spec.part.count / max(len(spec.modes), 1)
