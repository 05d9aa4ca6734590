"""Progress as an image for a README or an issue. Whoever may view the site may fetch one."""

from unicodedata import east_asian_width

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.progress.campaigns import Standing
from pirboard.dashboard.progress.totals import Tally, progress
from pirboard.dashboard.web.figures import percent
from pirboard.dashboard.web.views.pages import chosen_platform, with_repository
from pirboard.text import printable


@require_safe
@never_cache
@with_repository
def of_mode(request: HttpRequest, repository: Repository, mode: str) -> HttpResponse:
    for tally in progress(repository, chosen_platform(request)[0]):
        if tally.mode == mode:
            return badge(request, mode, tally)
    raise Http404


@require_safe
@never_cache
@with_repository
def of_campaign(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    campaign = get_object_or_404(repository.campaigns, id=pk)
    return badge(request, campaign.name, Standing(campaign, chosen_platform(request)[0]).tally)


def badge(request: HttpRequest, name: str, tally: Tally) -> HttpResponse:
    label, figure, colour = printable(name), percent(tally), "#5b6575"
    if tally.percent is not None:
        figure += f" · {tally.migrated:,}/{tally.applicable:,}"
        colour = "#2456c4" if tally.left else "#1f7a4d"
    left, right = width(label), width(figure)
    context = {"label": label, "figure": figure, "colour": colour, "left": left, "right": right}
    return render(request, "web/badge.svg", context, "image/svg+xml; charset=utf-8")


def width(text: str) -> int:
    return 12 + sum(12 if east_asian_width(char) in "WF" else 7 for char in text)
