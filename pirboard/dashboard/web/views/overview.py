from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.progress.files import count_troubles, file_statuses, troubled
from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.progress.provenance import Provenance
from pirboard.dashboard.progress.totals import progress
from pirboard.dashboard.runs.states import State
from pirboard.dashboard.web.charts import states_chart
from pirboard.dashboard.web.views.pages import chosen_platform, show, with_repository


@require_safe
@with_repository
def overview(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    everything = Filter(repository, platform)
    modes = progress(repository, platform)
    files = file_statuses(everything)
    in_trouble = troubled(files)
    provenance = Provenance.of(everything)
    return show(
        request,
        repository,
        "overview",
        platform=platform,
        platforms=platforms,
        modes=modes,
        tests=modes[0].counts.total(),
        states=[(state, [(mode, mode.counts[state]) for mode in modes]) for state in State],
        chart=states_chart(modes, platform),
        files=len(files),
        troubled=in_trouble,
        troubles=count_troubles(in_trouble),
        uncollected=sum(file.status == "never_collected" for file in in_trouble),
        warnings=provenance.warnings,
        builds=provenance.builds,
    )
