from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.failures.blockers import ranked
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview import week
from dashboard.progress.overview.files import count_troubles, file_statuses, troubled
from dashboard.progress.overview.provenance import Provenance
from dashboard.progress.overview.suite_map import areas
from dashboard.progress.overview.totals import Progress, progress
from dashboard.runs.models import Cell
from dashboard.runs.planning import schedules
from dashboard.runs.states import State
from dashboard.watch.regressions import queries as regressions
from dashboard.web.charts.states import states_chart
from dashboard.web.charts.suite_map import map_chart
from dashboard.web.views.filtered import Context
from dashboard.web.views.pages import chosen_platform, show, with_repository

MAX_NEWS = 3


@require_safe
@with_repository
def overview(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    everything = Filter(repository, platform)
    modes = progress(repository, platform)
    files = file_statuses(everything)
    in_trouble = troubled(files)
    source = Provenance.of(everything)
    return show(
        request,
        repository,
        "overview",
        platform=platform,
        platforms=platforms,
        modes=modes,
        mapped=mapped_mode(request, everything),
        tests=modes[0].counts.total(),
        states=[(state, [(mode, mode.counts[state]) for mode in modes]) for state in State],
        chart=states_chart(modes, platform),
        files=len(files),
        troubled=in_trouble,
        troubles=count_troubles(in_trouble),
        uncollected=sum(file.status == "never_collected" for file in in_trouble),
        warnings=source.warnings,
        troubled_schedules=schedules.troubled(repository),
        builds=source.builds,
        **news(everything, modes),
    )


def news(everything: Filter, modes: list[Progress]) -> Context:
    turns = week.counts(everything.repository, everything.platform)
    broke = replace(everything, q=f"is:{week.WeeklyChange.BROKE}")
    newly = (
        list(broke.cells().order_by("-measured_at").values_list("id", "test"))
        if turns["broke"]
        else []
    )
    cells = Cell.objects.filter(id__in=[cell for cell, _ in newly[:MAX_NEWS]])
    broken = replace(everything, state=State.BROKEN).cells()
    return {
        "cards": [(m, turns["gained"].get(m.mode), turns["lost"].get(m.mode)) for m in modes],
        "broke": cells.select_related("test__file").order_by("-measured_at"),
        "regressions": regressions.found(
            everything.repository, everything.platform, closed=False
        ).count(),
        "newly_broken": len({test for _, test in newly}),
        "broken": broken.values("test").distinct().count(),
        "blockers": ranked(everything)[:MAX_NEWS],
        "ready": [(m.mode, m.counts[State.READY]) for m in modes if m.counts[State.READY]],
    }


def mapped_mode(request: HttpRequest, everything: Filter) -> str:
    return asked if (asked := request.GET.get("mode", "")) in everything.modes else "pir"


@require_safe
@with_repository
def suite_map(request: HttpRequest, repository: Repository) -> HttpResponse:
    """The overview fetches the map separately, and less often than its figures."""
    everything = Filter(repository, chosen_platform(request)[0])
    chosen = replace(everything, mode=mapped_mode(request, everything))
    found = areas(chosen)
    is_measured = found and found[0].tally.percent is not None
    figure = map_chart(found, chosen) if is_measured else None
    return render(request, "web/parts/map.html", {"chart": figure, "mode": chosen.mode})
