"""Progress as an image for a README or an issue. Whoever may view the site may fetch one."""

from unicodedata import east_asian_width

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dashboard.campaigns.progress import CampaignProgress
from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.files import file_statuses
from dashboard.progress.overview.totals import StateCounts, progress
from dashboard.web.figures import percent
from dashboard.web.views.pages import chosen_platform, with_repository
from runner.text import printable


@require_safe
@never_cache
@with_repository
def of_mode(request: HttpRequest, repository: Repository, mode: str) -> HttpResponse:
    platform = chosen_platform(request)[0]
    for tally in progress(Filter(repository, platform)):
        if tally.mode == mode:
            files = file_statuses(Filter(repository, platform)).values()
            return badge(request, mode, tally, sum(file.is_unknown for file in files))
    raise Http404


@require_safe
@never_cache
@with_repository
def of_campaign(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    campaign = get_object_or_404(repository.campaigns, id=pk)
    campaign_progress = CampaignProgress(campaign, chosen_platform(request)[0])
    return badge(request, campaign.name, campaign_progress.tally, campaign_progress.unknown_files)


def badge(request: HttpRequest, name: str, tally: StateCounts, unknown: int) -> HttpResponse:
    label, figure, colour = printable(name), percent(tally), "#5b6575"
    if tally.percent is not None:
        figure += f" · {tally.migrated:,}/{tally.applicable:,}"
        if unknown:
            words = ngettext("%(count)s file unknown", "%(count)s files unknown", unknown)
            figure += " · " + words % {"count": unknown}
        colour = "#2456c4" if tally.left or unknown else "#1f7a4d"
    left, right = width(label), width(figure)
    context = {"label": label, "figure": figure, "colour": colour, "left": left, "right": right}
    return render(request, "web/badge.svg", context, "image/svg+xml; charset=utf-8")


def width(text: str) -> int:
    return 12 + sum(12 if east_asian_width(char) in "WF" else 7 for char in text)
