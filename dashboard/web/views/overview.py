from dataclasses import replace
from typing import NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from dashboard.accounts.models import Role
from dashboard.catalog.models import Repository
from dashboard.progress.failures import operators
from dashboard.progress.failures.blockers import ranked
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview import matrix
from dashboard.progress.overview.baseline import still_needing
from dashboard.progress.overview.files import (
    FileStatus,
    common_directory,
    count_troubles,
    file_statuses,
    troubled,
)
from dashboard.progress.overview.provenance import Provenance
from dashboard.progress.overview.target import Target
from dashboard.progress.overview.totals import Progress, progress
from dashboard.progress.trends.forecast import forecast
from dashboard.progress.trends.levels import levels
from dashboard.runs.planning import schedules
from dashboard.runs.states import State
from dashboard.watch.regressions import queries as regressions
from dashboard.web.access import actor, needs
from dashboard.web.charts.trend import trend_chart
from dashboard.web.forms.progress import TargetForm
from dashboard.web.links import link
from dashboard.web.views.filtered import Context
from dashboard.web.views.pages import chosen_platform, show, submitted, with_repository

MOST_ITEMS = 4  # of each list


class ModeRow(NamedTuple):
    tally: Progress
    is_baseline: bool
    needing: Filter | None = None  # the tests that still need it, if that was measured
    needed_by: int = 0


@require_safe
@with_repository
def overview(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    everything, target = Filter(repository, platform), Target(platform)
    tallies = {tally.mode: tally for tally in progress(repository, platform)}
    lead = tallies.get(request.GET.get("mode", "")) or tallies[target.mode]
    files = file_statuses(everything)
    source = Provenance.of(everything)
    context: Context = {
        "platform": platform,
        "platforms": platforms,
        "target": target,
        "lead": lead,
        "tests": lead.counts.total(),
        "files": len(files),
        "troubles": count_troubles(troubled(files)),
        "warnings": source.warnings,
        "builds": source.builds,
        "troubled_schedules": schedules.troubled(repository),
    }
    if lead.counts:
        chosen = replace(everything, mode=lead.mode)
        context |= outlook(chosen, lead, target) | news(everything)
        context |= next_steps(chosen, list(files.values()))
        context["modes"] = [
            mode_row(everything, target, tallies, mode) for mode in target.shown_with(lead.mode)
        ]
    return show(request, repository, "overview/page", **context)


def outlook(chosen: Filter, lead: Progress, target: Target) -> Context:
    series = levels(chosen)
    projected = forecast(chosen, lead, series)
    by = target.date if lead.mode == target.mode else None
    return {
        "chart": trend_chart(series, lead, chosen) if len(series) > 1 else None,
        "forecast": projected,
        "by": by,
        "outlook": projected and by and projected.outlook(by),
        "needed": projected and by and projected.needed_a_week(by),
    }


def news(everything: Filter) -> Context:
    """What is broken counts in every mode, hidden or not: it turns CI red."""
    opened = regressions.found(everything.repository, everything.platform, closed=False)
    broken = replace(everything, state=State.BROKEN).cells()
    return {
        "regressions": regressions.overviews(opened[:MOST_ITEMS]),
        "open_regressions": opened.count(),
        "broken": broken.values("test").distinct().count(),
    }


def next_steps(chosen: Filter, files: list[FileStatus]) -> Context:
    (column,) = columns = matrix.of_modes(chosen.platform, [chosen.mode])
    entries = matrix.entries(replace(chosen, path=common_directory(files)), files, columns)
    places = [(each, each.tallies[chosen.mode]) for each in matrix.most_work_first(entries, column)]
    blocking = [each for each in operators.rank(chosen).operators if each.blocks]
    return {
        "blockers": ranked(chosen)[:MOST_ITEMS],
        "operators": sorted(blocking, key=lambda each: -len(each.blocks))[:MOST_ITEMS],
        "places": [place for place in places[:MOST_ITEMS] if place[1].left],
    }


def mode_row(
    everything: Filter, target: Target, tallies: dict[str, Progress], mode: str
) -> ModeRow:
    tally, is_baseline = tallies[mode], target.is_baseline(mode)
    if not is_baseline or tally.percent is None or tallies["pir"].percent is None:
        return ModeRow(tally, is_baseline)
    needing = still_needing(everything, mode)
    return ModeRow(tally, is_baseline, needing, needing.tests().count())


@needs(Role.MAINTAINER)
@with_repository
def choose_target(request: HttpRequest, repository: Repository) -> HttpResponse:
    if not (platform := chosen_platform(request)[0]):
        raise Http404
    form = TargetForm(platform, submitted(request))
    if form.is_valid():
        form.save(actor(request))
        return redirect(link("overview", platform=platform))
    return show(request, repository, "overview/target", form=form, platform=platform)
