"""Lists a file's tests again when they may have changed, so that deleted ones stop counting."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Commit
from dashboard.grouping import grouped
from dashboard.runs import wordings
from dashboard.runs.branch.impact import Impact
from dashboard.runs.models import Collection, Environment, FileState, Job, Run
from dashboard.runs.planning.starting import start_run
from runner import JobSpec

ASK_AGAIN = timedelta(hours=1)  # after our own job was cancelled or lost


def collect_changed(tip: Commit) -> None:
    mark_stale(tip)
    references = [each for each in Environment.objects.online().reverse() if each.is_reference]
    for platform, environment in {each.platform: each for each in references}.items():
        ours = Q(run__origin=Run.Origin.SCHEDULER, finished_at__gt=timezone.now() - ASK_AGAIN)
        online = Environment.objects.online().filter(platform=platform)
        offered = Q(run__environment__in=online) | Q(run__environment__host__in=online)
        asked = Job.objects.filter(offered, run__scratch="").filter(
            Q(run__commit=tip) & (ours | Q(finished_at=None))
            | Q(run__origin=Run.Origin.SCHEDULER, finished_at=None)
        )
        stale = FileState.objects.filter(
            platform=platform, file__repository=tip.repository, file__registered=True, stale=True
        )
        paths = stale.exclude(file__in=asked.values("file")).values_list("file__path", flat=True)
        if specs := [JobSpec(file=path, modes=[]) for path in sorted(paths)]:
            title = wordings.COLLECT_CHANGED()
            start_run(tip, environment, specs, title=title, origin=Run.Origin.SCHEDULER)


def mark_stale(tip: Commit) -> None:
    unchecked = FileState.objects.filter(file__repository=tip.repository).exclude(checked=tip)
    fields = ["checked__sha", "id", "file__path", "collection__status", "collection__depends_on"]
    for sha, rows in grouped(unchecked.values_list(*fields), lambda row: row[0]).items():
        impact = Impact(tip.repository.git, sha, tip.sha)
        try:
            stale = [
                state
                for _, state, path, status, depends_on in rows
                # Nobody knows what a file that fails to import depends on.
                if status == Collection.Status.IMPORT_ERROR
                or impact.can_change_tests(path, depends_on)
            ]
        except GitError:  # that commit has been pruned
            stale = [row[1] for row in rows]
        checked = unchecked.filter(id__in=[row[1] for row in rows], checked__sha=sha)
        if checked.filter(id__in=stale).update(stale=True):
            tip.repository.touch()
        checked.update(checked=tip)
