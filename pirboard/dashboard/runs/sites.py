"""Keeps each call site's latest figures, and its trend, as results arrive."""

import math
from collections.abc import Iterable

from pirboard.dashboard.catalog.models import TestFile
from pirboard.dashboard.runs import tolerances
from pirboard.dashboard.runs.models import Job, Result, Site
from pirboard.dashboard.runs.models.results import BULKY
from pirboard.runner import Comparison

KEY = ["test", "platform", "mode", "variant", "name"]
COPIED = "dtype max_abs_diff tolerance_used atol rtol scale passed zeros_pass".split()  # noqa: SIM905
FIELDS = [f.name for f in Site._meta.concrete_fields if f.name not in ("id", *KEY)]


def apply_results(job: Job, results: Iterable[Result]) -> None:
    """Applying a result twice changes nothing."""
    run = job.run
    measured = [result for result in results if result.comparisons and run.commit.on_branch]
    if not measured:
        return
    platform = run.environment.platform_id
    known = Site.objects.filter(platform=platform, test__in={r.test_id for r in measured})
    related = known.select_related("commit", "usual__commit", "lowest__commit")
    brief = related.defer(*(f"{link}__{name}" for link in ("usual", "lowest") for name in BULKY))
    sites = {(s.test_id, s.mode, s.variant, s.name): s for s in brief}
    changed = []
    for result in measured:
        result.commit = run.commit
        place = {"test_id": result.test_id, "mode": result.mode, "variant": result.variant}
        for name, comparison in result.by_site().items():
            site = sites.get((result.test_id, result.mode, result.variant, name))
            site = site or Site(**place, platform_id=platform, name=name)
            update(site, result, comparison)
            site.pk = None  # so that the conflict is on the key
            changed.append(site)
    Site.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=KEY, update_fields=FIELDS, batch_size=500
    )


def update(site: Site, result: Result, comparison: Comparison) -> None:
    site.peak_abs = max(site.peak_abs, worst_case(comparison.max_abs_diff))
    site.peak_rel = max(site.peak_rel, worst_case(comparison.max_rel_diff))
    if site.pk is None or site.commit.depth <= result.commit.depth:
        take(site, result, comparison)
    elif site.atol is not None and site.rtol is not None:
        today = comparison.model_copy(update={"atol": site.atol, "rtol": site.rtol})
        used = worst_case(comparison.tolerance_used) if today == comparison else bound(site, today)
        site.peak_used = max(site.peak_used, used)
        site.slack = min(site.slack, 1 / used) if used else site.slack
    if result.seed == 0 and math.isfinite(diff := worst_case(comparison.max_abs_diff, math.nan)):
        follow_trend(site, result, diff)


def take(site: Site, result: Result, now: Comparison) -> None:
    if site.pk and (site.atol, site.rtol) != (now.atol, now.rtol):
        site.peak_used = bound(site, now)
        if site.commit_id != result.commit_id:
            site.former_atol, site.former_rtol = site.atol, site.rtol
    if site.former_atol is not None and site.former_rtol is not None:
        site.rescued_by = tolerances.rescue(now, site.former_atol, site.former_rtol)
    site.peak_used = max(site.peak_used, worst_case(now.tolerance_used))
    site.slack = tolerances.slack(now, site.peak_used)
    site.result, site.commit = result, result.commit
    site.file, site.line = now.place
    vars(site).update({name: getattr(now, name) for name in COPIED})


def follow_trend(site: Site, result: Result, diff: float) -> None:
    """The lowest is from another commit or build, or chance would pass for growth."""
    earlier: tuple[Result | None, float | None] = result, diff
    if site.usual is None or site.usual.commit.depth <= result.commit.depth:
        earlier = site.usual, site.usual_diff
        site.usual, site.usual_diff = result, diff
    candidates = [
        (then_diff, then)
        for then, then_diff in (earlier, (site.lowest, site.lowest_diff))
        if then and then_diff is not None and then.commit.on_branch
        if (then.commit_id, then.environment_id)
        != (site.usual.commit_id, site.usual.environment_id)
    ]
    site.lowest_diff, site.lowest = min(candidates, key=lambda c: c[0], default=(None, None))
    site.growth = None
    if site.lowest_diff is not None and site.usual_diff:
        site.growth = site.usual_diff / site.lowest_diff if site.lowest_diff else math.inf


def bound(site: Site, now: Comparison) -> float:
    return tolerances.share_at_most(site.peak_abs, site.peak_rel, now)


def worst_case(figure: float | None, unmeasured: float = 0) -> float:
    if figure is None:
        return unmeasured
    return math.inf if math.isnan(figure) else figure


def rebuild(file: TestFile) -> None:
    """After commits have joined or left the tracked branch."""
    Site.objects.filter(test__file=file).delete()
    jobs = file.jobs.filter(run__commit__on_branch=True).order_by("run__commit__depth", "id")
    for job in jobs.select_related("run__commit", "run__environment"):
        apply_results(job, job.results.defer("other_attempts", "traceback", "log"))
