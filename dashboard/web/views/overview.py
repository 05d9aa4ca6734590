from dataclasses import replace
from typing import NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from dashboard.accounts.models import Role
from dashboard.catalog.models import Repository
from dashboard.links import link
from dashboard.progress.failures import operators
from dashboard.progress.failures.blockers import ranked
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview import baseline, matrix
from dashboard.progress.overview.files import (
    FileStatus,
    common_directory,
    count_troubles,
    file_statuses,
    troubled,
)
from dashboard.progress.overview.provenance import builds_behind, warnings_behind
from dashboard.progress.overview.target import Target
from dashboard.progress.overview.totals import Progress, StateCounts, count_tests, progress
from dashboard.progress.trends.forecast import forecast
from dashboard.progress.trends.levels import levels
from dashboard.runs.planning import schedules
from dashboard.runs.states import State
from dashboard.watch.regressions import queries as regressions
from dashboard.web.access import actor, needs
from dashboard.web.charts.trend import trend_chart
from dashboard.web.forms.progress import TargetForm
from dashboard.web.views.filtered import Context
from dashboard.web.views.pages import chosen_platform, show, submitted, with_repository

MOST_ITEMS = 4  # of each list


class ModeRow(NamedTuple):
    tally: Progress
    is_baseline: bool
    needed_by: int | None  # the tests that still need a baseline mode, if that was measured

    @property
    def search(self) -> str:
        return baseline.search_for(self.tally.mode)


@require_safe
@with_repository
def overview(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    everything = Filter(repository, platform)
    (lead,) = progress(replace(everything, mode=lead_mode(request, everything)))
    files = file_statuses(everything)
    context: Context = {
        "platform": platform,
        "platforms": platforms,
        "target": everything.target,
        "lead": lead,
        "tests": lead.counts.total(),
        "files": len(files),
        "troubles": count_troubles(troubled(files)),
        "warnings": warnings_behind(everything),
        "builds": builds_behind(everything),
        "troubled_schedules": schedules.troubled(repository),
    }
    if lead.counts:
        chosen = replace(everything, mode=lead.mode)
        context |= outlook(chosen, lead, everything.target) | news(everything)
        context["places"] = places(chosen, files)
    return show(request, repository, "overview/page", **context)


def lead_mode(request: HttpRequest, everything: Filter) -> str:
    asked = request.GET.get("mode", "")
    return asked if asked in everything.modes else everything.target.mode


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
    return {
        "regressions": regressions.overviews(opened[:MOST_ITEMS]),
        "open_regressions": opened.count(),
        "broken": count_tests(replace(everything, state=State.BROKEN)),
    }


def places(
    chosen: Filter, files: dict[str, FileStatus]
) -> list[tuple[matrix.PathRow, StateCounts]]:
    (column,) = columns = matrix.of_modes(chosen.platform, [chosen.mode])
    entries = matrix.entries(replace(chosen, path=common_directory(files)), files.values(), columns)
    largest = matrix.most_work_first(entries, column)[:MOST_ITEMS]
    return [(entry, tally) for entry in largest if (tally := entry.tallies[chosen.mode]).left]


@require_safe
@with_repository
def all_modes(request: HttpRequest, repository: Repository) -> HttpResponse:
    """Like `most_blocking`, a part of the overview that the first screen does not wait for."""
    everything = Filter(repository, chosen_platform(request)[0])
    tallies = {tally.mode: tally for tally in progress(everything)}
    target, lead = everything.target, lead_mode(request, everything)
    shown = target.shown_with(lead)
    needing = baseline.counts(everything, list(filter(target.is_baseline, shown)))

    def row(mode: str) -> ModeRow:
        is_compared = None not in (tallies[mode].percent, tallies["pir"].percent)
        return ModeRow(
            tallies[mode], target.is_baseline(mode), needing.get(mode, 0) if is_compared else None
        )

    context = {"platform": everything.platform, "lead": lead, "modes": list(map(row, shown))}
    return render(request, "web/overview/modes.html", context)


@require_safe
@with_repository
def most_blocking(request: HttpRequest, repository: Repository) -> HttpResponse:
    everything = Filter(repository, chosen_platform(request)[0])
    chosen = replace(everything, mode=lead_mode(request, everything))
    context = {
        "platform": chosen.platform,
        "mode": chosen.mode,
        "blockers": ranked(chosen)[:MOST_ITEMS],
        "operators": operators.blocking(chosen)[:MOST_ITEMS],
    }
    return render(request, "web/overview/blockers.html", context)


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
