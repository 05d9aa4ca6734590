from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts.models import Role
from dashboard.campaigns import claims, exports, saving
from dashboard.campaigns.models import Campaign
from dashboard.campaigns.progress import CampaignProgress
from dashboard.catalog.models import Repository
from dashboard.web.access import actor, needs
from dashboard.web.charts.burnup import burnup_chart
from dashboard.web.forms.campaigns import CampaignForm, ClaimForm
from dashboard.web.forms.errors import blamed_on
from dashboard.web.links import link
from dashboard.web.views.pages import (
    chosen_platform,
    paged,
    show,
    show_still,
    submitted,
    with_repository,
)

MOST_NAMED = 5  # of the lines that were passed over


@require_safe
@with_repository
def campaigns(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    page = paged(request, repository.campaigns.all())
    context = {"platform": platform, "platforms": platforms, "page": page}
    progresses = CampaignProgress.of_each(page, platform)
    return show(request, repository, "campaigns/list", progresses=progresses, **context)


@require_safe
@with_repository
def campaign(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    progress = CampaignProgress(get_object_or_404(repository.campaigns, id=pk), platform)
    stage, merged = request.GET.get("stage") or "left", progress.merged_prs()
    page = paged(request, progress.files_at(stage))
    history = progress.history
    lines, proven = progress.burnup(history) if history else (None, [])
    return show(
        request,
        repository,
        "campaigns/campaign",
        platform=platform,
        platforms=platforms,
        progress=progress,
        campaign=progress.campaign,
        tally=progress.tally,
        stage=stage,
        left=len(progress.files_at("left")),
        page=page,
        rows=[(file, merged.get(file.status.path, [])) for file in page],
        chart=burnup_chart(history, lines, proven) if history and lines and lines.total else None,
        contributors=progress.contributors(),
    )


@needs(Role.MAINTAINER)
@with_repository
def edit(request: HttpRequest, repository: Repository, pk: int | None = None) -> HttpResponse:
    found = (
        get_object_or_404(repository.campaigns, id=pk) if pk else Campaign(repository=repository)
    )
    form = CampaignForm(found, submitted(request), request.FILES)
    if form.is_valid():
        with blamed_on(form, "tests"):
            form.save(actor(request))
            if lines := form.reading.passed_over:
                named = " · ".join(line[:60] for line in lines[:MOST_NAMED])
                words = _("Lines that name no test were passed over (%(count)s): %(lines)s")
                messages.info(request, words % {"count": len(lines), "lines": named})
            return redirect(found)
    return show_still(request, "campaigns/edit", form=form, campaign=found, reading=form.reading)


@require_POST
@with_repository
def remove(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    saving.remove(get_object_or_404(repository.campaigns, id=pk), actor(request))
    return redirect("campaigns")


@needs(Role.VIEWER)
@with_repository
def claim(request: HttpRequest, repository: Repository, pk: int, file: int) -> HttpResponse:
    found = get_object_or_404(repository.campaigns, id=pk)
    test_file, live_claim = (
        get_object_or_404(found.files(), id=file),
        claims.live_claims(found).get(file),
    )
    form = ClaimForm(
        submitted(request), initial=vars(live_claim.claim) if live_claim else {}, label_suffix=""
    )
    if form.is_valid():
        with blamed_on(form, None):
            if "release" in request.POST:
                claims.release(found, test_file, actor(request))
            else:
                claims.claim(found, test_file, actor(request), **form.cleaned_data)
            back = {name: request.GET.get(name) for name in ("platform", "stage", "page")}
            return redirect(f"{link('campaign', pk, **back)}#file-{file}")
    return show_still(
        request, "campaigns/claim", form=form, campaign=found, file=test_file, live_claim=live_claim
    )


@require_safe
@with_repository
def export(request: HttpRequest, repository: Repository, pk: int, kind: str) -> HttpResponse:
    progress = CampaignProgress(
        get_object_or_404(repository.campaigns, id=pk), chosen_platform(request)[0]
    )
    return exported(progress, request.GET.get("stage", ""), kind)


def exported(progress: CampaignProgress, stage: str, kind: str) -> HttpResponse:
    files = progress.files_at(stage)
    if kind == "md":  # shown, not saved, since it is there to be copied
        return HttpResponse(exports.markdown(progress, files), "text/plain; charset=utf-8")
    saved = content_disposition_header(True, f"campaign-{progress.campaign.id}.csv")
    data = exports.spreadsheet(progress, files)
    return HttpResponse(data, "text/csv; charset=utf-8", headers={"Content-Disposition": saved})
