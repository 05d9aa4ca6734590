"""Keeps each call site's latest figures, and its trend, as results arrive."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from dashboard.catalog.models import TestFile
from dashboard.runs.models import CallSite, Job, Run
from dashboard.runs.models.call_sites import LOOSE
from dashboard.runs.results import bulk, tolerances
from runner import Comparison

KEY = ["test_id", "platform_id", "mode", "variant", "name"]
COPIED = "dtype max_abs_diff tolerance_used atol rtol scale passed zeros_pass".split()  # noqa: SIM905

Key = tuple[int, str, str, str]  # a test, a mode, a variant and a name


class MeasuredResult(NamedTuple):
    result: int
    test: int
    mode: str
    variant: str
    seed: int
    call_sites: dict[str, Comparison]


class DiffSeen(NamedTuple):
    diff: float | None
    commit: int | None
    environment: int | None


def apply_results(job: Job, results: list[MeasuredResult]) -> None:
    """Applying a result twice changes nothing."""
    run, measured = job.run, [result for result in results if result.call_sites]
    if not measured or not run.commit.on_branch:
        return
    platform = run.environment.platform_id
    known = CallSite.objects.filter(
        platform=platform, test__in={result.test for result in measured}
    )
    call_sites = {(s.test_id, s.mode, s.variant, s.name): s for s in known}
    commits = {commit for s in known for commit in (s.commit_id, s.usual_commit_id) if commit}
    later = run.commit.repository.commits.filter(id__in=commits, depth__gt=run.commit.depth)
    trend = Trend(run, set(later.values_list("id", flat=True)))
    changed = {}
    for result in measured:
        place = {"test_id": result.test, "mode": result.mode, "variant": result.variant}
        for name, comparison in result.call_sites.items():
            key = (result.test, result.mode, result.variant, name)
            call_site = call_sites.get(key) or CallSite(**place, platform_id=platform, name=name)
            trend.update(call_site, result, comparison)
            changed[key] = call_sites[key] = call_site
    changed |= mark_loose(call_sites)
    rows = [{k: v for k, v in vars(each).items() if k != "_state"} for each in changed.values()]
    bulk.write(CallSite, rows, KEY)


def mark_loose(call_sites: dict[Key, CallSite]) -> dict[Key, CallSite]:
    """Modes share a tolerance, so one that needs it clears them all. Returns those that changed."""
    needed = {(s.test_id, s.name) for s in call_sites.values() if s.peak_used > 1 / LOOSE}
    changed = {}
    for key, each in call_sites.items():
        is_loose = each.passed and each.slack >= LOOSE and (each.test_id, each.name) not in needed
        if each.is_loose != is_loose:
            each.is_loose, changed[key] = is_loose, each
    return changed


@dataclass(frozen=True)
class Trend:
    run: Run
    later: set[int]  # the commits that come after the run's

    def update(self, call_site: CallSite, result: MeasuredResult, comparison: Comparison) -> None:
        call_site.peak_abs = max(call_site.peak_abs, worst_case(comparison.max_abs_diff))
        call_site.peak_rel = max(call_site.peak_rel, worst_case(comparison.max_rel_diff))
        if call_site.commit_id in self.later:
            note_earlier(call_site, comparison)
        else:
            self.note_latest(call_site, result, comparison)
        diff = worst_case(comparison.max_abs_diff, math.nan)
        if result.seed == 0 and math.isfinite(diff):
            self.note_diff(call_site, DiffSeen(diff, self.run.commit_id, self.run.environment_id))

    def note_latest(self, call_site: CallSite, result: MeasuredResult, now: Comparison) -> None:
        if call_site.pk and (call_site.atol, call_site.rtol) != (now.atol, now.rtol):
            call_site.peak_used = bound(call_site, now)
            if call_site.commit_id != self.run.commit_id:
                call_site.former_atol, call_site.former_rtol = call_site.atol, call_site.rtol
        if call_site.former_atol is not None and call_site.former_rtol is not None:
            call_site.rescued_by = tolerances.rescue(
                now, call_site.former_atol, call_site.former_rtol
            )
        call_site.peak_used = max(call_site.peak_used, worst_case(now.tolerance_used))
        call_site.slack = tolerances.slack(now, call_site.peak_used)
        call_site.result_id, call_site.commit_id = result.result, self.run.commit_id
        call_site.file, call_site.line = now.place
        vars(call_site).update({name: getattr(now, name) for name in COPIED})

    def note_diff(self, call_site: CallSite, seen: DiffSeen) -> None:
        """Update the usual and the lowest diff.

        The lowest must come from another commit or build, or chance would pass for growth.
        """
        usual = DiffSeen(
            call_site.usual_diff, call_site.usual_commit_id, call_site.usual_environment_id
        )
        lowest = DiffSeen(
            call_site.lowest_diff, call_site.lowest_commit_id, call_site.lowest_environment_id
        )
        usual, earlier = (usual, seen) if usual.commit in self.later else (seen, usual)
        others = [each for each in (earlier, lowest) if each.commit and each[1:] != usual[1:]]
        lowest = min(others, key=lambda each: each.diff or 0, default=DiffSeen(None, None, None))
        call_site.usual_diff, call_site.usual_commit_id, call_site.usual_environment_id = usual
        call_site.lowest_diff, call_site.lowest_commit_id, call_site.lowest_environment_id = lowest
        call_site.growth = None
        if lowest.diff is not None and usual.diff:
            call_site.growth = usual.diff / lowest.diff if lowest.diff else math.inf


def note_earlier(call_site: CallSite, comparison: Comparison) -> None:
    """Measure an older commit's diff against today's tolerance."""
    if call_site.atol is not None and call_site.rtol is not None:
        today = comparison.model_copy(update={"atol": call_site.atol, "rtol": call_site.rtol})
        used = (
            worst_case(comparison.tolerance_used)
            if today == comparison
            else bound(call_site, today)
        )
        call_site.peak_used = max(call_site.peak_used, used)
        call_site.slack = min(call_site.slack, 1 / used) if used else call_site.slack


def bound(call_site: CallSite, now: Comparison) -> float:
    return tolerances.share_at_most(call_site.peak_abs, call_site.peak_rel, now)


def worst_case(figure: float | None, unmeasured: float = 0) -> float:
    if figure is None:
        return unmeasured
    return math.inf if math.isnan(figure) else figure


def rebuild(file: TestFile) -> None:
    """Replay a file's results, after commits have joined or left the tracked branch."""
    CallSite.objects.filter(test__file=file).delete()
    jobs = file.jobs.filter(run__commit__on_branch=True).order_by("run__commit__depth", "id")
    for job in jobs.select_related("run__commit__repository", "run__environment"):
        results = job.results.defer("other_attempts", "traceback", "log")
        measured = [
            MeasuredResult(r.id, r.test_id, r.mode, r.variant, r.seed, r.by_call_site())
            for r in results
        ]
        apply_results(job, measured)
