"""Keeps each call site's latest figures, and its trend, as results arrive."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from dashboard.catalog.models import TestFile
from dashboard.runs.models import CallSite, Job, Run
from dashboard.runs.results import bulk, tolerances
from runner import Comparison

KEY = ["test_id", "platform_id", "mode", "variant", "name"]
COPIED = "dtype max_abs_diff tolerance_used atol rtol scale passed zeros_pass".split()  # noqa: SIM905


class Measured(NamedTuple):
    result: int
    test: int
    mode: str
    variant: str
    seed: int
    sites: dict[str, Comparison]


class Seen(NamedTuple):
    diff: float | None
    commit: int | None
    environment: int | None


def apply_results(job: Job, results: list[Measured]) -> None:
    """Applying a result twice changes nothing."""
    run, measured = job.run, [result for result in results if result.sites]
    if not measured or not run.commit.on_branch:
        return
    platform = run.environment.platform_id
    known = CallSite.objects.filter(
        platform=platform, test__in={result.test for result in measured}
    )
    sites = {(s.test_id, s.mode, s.variant, s.name): s for s in known}
    commits = {commit for s in known for commit in (s.commit_id, s.usual_commit_id) if commit}
    later = run.commit.repository.commits.filter(id__in=commits, depth__gt=run.commit.depth)
    trend = Trend(run, set(later.values_list("id", flat=True)))
    changed = []
    for result in measured:
        place = {"test_id": result.test, "mode": result.mode, "variant": result.variant}
        for name, comparison in result.sites.items():
            site = sites.get((result.test, result.mode, result.variant, name))
            site = site or CallSite(**place, platform_id=platform, name=name)
            trend.update(site, result, comparison)
            changed.append(vars(site))
    bulk.write(CallSite, [{k: v for k, v in row.items() if k != "_state"} for row in changed], KEY)


@dataclass(frozen=True)
class Trend:
    run: Run
    later: set[int]  # the commits that come after the run's

    def update(self, site: CallSite, result: Measured, comparison: Comparison) -> None:
        site.peak_abs = max(site.peak_abs, worst_case(comparison.max_abs_diff))
        site.peak_rel = max(site.peak_rel, worst_case(comparison.max_rel_diff))
        if site.commit_id in self.later:
            note_earlier(site, comparison)
        else:
            self.take(site, result, comparison)
        diff = worst_case(comparison.max_abs_diff, math.nan)
        if result.seed == 0 and math.isfinite(diff):
            self.follow(site, Seen(diff, self.run.commit_id, self.run.environment_id))

    def take(self, site: CallSite, result: Measured, now: Comparison) -> None:
        if site.pk and (site.atol, site.rtol) != (now.atol, now.rtol):
            site.peak_used = bound(site, now)
            if site.commit_id != self.run.commit_id:
                site.former_atol, site.former_rtol = site.atol, site.rtol
        if site.former_atol is not None and site.former_rtol is not None:
            site.rescued_by = tolerances.rescue(now, site.former_atol, site.former_rtol)
        site.peak_used = max(site.peak_used, worst_case(now.tolerance_used))
        site.slack = tolerances.slack(now, site.peak_used)
        site.result_id, site.commit_id = result.result, self.run.commit_id
        site.file, site.line = now.place
        vars(site).update({name: getattr(now, name) for name in COPIED})

    def follow(self, site: CallSite, seen: Seen) -> None:
        """The lowest is from another commit or build, or chance would pass for growth."""
        usual = Seen(site.usual_diff, site.usual_commit_id, site.usual_environment_id)
        lowest = Seen(site.lowest_diff, site.lowest_commit_id, site.lowest_environment_id)
        usual, earlier = (usual, seen) if usual.commit in self.later else (seen, usual)
        others = [each for each in (earlier, lowest) if each.commit and each[1:] != usual[1:]]
        lowest = min(others, key=lambda each: each.diff or 0, default=Seen(None, None, None))
        site.usual_diff, site.usual_commit_id, site.usual_environment_id = usual
        site.lowest_diff, site.lowest_commit_id, site.lowest_environment_id = lowest
        site.growth = None
        if lowest.diff is not None and usual.diff:
            site.growth = usual.diff / lowest.diff if lowest.diff else math.inf


def note_earlier(site: CallSite, comparison: Comparison) -> None:
    """Against today's tolerance."""
    if site.atol is not None and site.rtol is not None:
        today = comparison.model_copy(update={"atol": site.atol, "rtol": site.rtol})
        used = worst_case(comparison.tolerance_used) if today == comparison else bound(site, today)
        site.peak_used = max(site.peak_used, used)
        site.slack = min(site.slack, 1 / used) if used else site.slack


def bound(site: CallSite, now: Comparison) -> float:
    return tolerances.share_at_most(site.peak_abs, site.peak_rel, now)


def worst_case(figure: float | None, unmeasured: float = 0) -> float:
    if figure is None:
        return unmeasured
    return math.inf if math.isnan(figure) else figure


def rebuild(file: TestFile) -> None:
    """After commits have joined or left the tracked branch."""
    CallSite.objects.filter(test__file=file).delete()
    jobs = file.jobs.filter(run__commit__on_branch=True).order_by("run__commit__depth", "id")
    for job in jobs.select_related("run__commit__repository", "run__environment"):
        results = job.results.defer("other_attempts", "traceback", "log")
        measured = [
            Measured(r.id, r.test_id, r.mode, r.variant, r.seed, r.by_call_site()) for r in results
        ]
        apply_results(job, measured)
