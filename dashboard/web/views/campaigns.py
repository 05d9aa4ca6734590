from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts.models import Role
from dashboard.campaigns import claims, exports, saving
from dashboard.campaigns.audit import Audit, in_full
from dashboard.campaigns.models import Campaign
from dashboard.campaigns.progress import CampaignProgress
from dashboard.catalog.models import Repository
from dashboard.links import link
from dashboard.web.access import actor, needs
from dashboard.web.charts.burnup import burnup_chart
from dashboard.web.forms.campaigns import CampaignForm, ClaimForm
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.list_preview import Preview, fingerprint, posted_decisions
from dashboard.web.views.pages import (
    chosen_platform,
    paged,
    show,
    show_still,
    submitted,
    with_repository,
)

AUDIT_PAGE_SIZE = 20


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
    stage, merged = request.GET.get("stage") or "left", progress.past.merged_prs
    page = paged(request, progress.files_at(stage))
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
        chart=progress.history and burnup_chart(progress.history, *progress.burnup),
        contributors=progress.past.contributors,
        **audit_context(request, Audit(progress)),
    )


def audit_context(request: HttpRequest, audit: Audit) -> dict[str, Any]:
    if not audit.rows:
        return {}
    finding = request.GET.get("finding") or ("disagree" if audit.disagreements else "all")
    page = Paginator(audit.rows_with(finding), AUDIT_PAGE_SIZE).get_page(request.GET.get("rows"))
    page.object_list = in_full(page)
    saved = saving.saved_list(audit.progress.campaign)
    return {"audit": audit, "finding": finding, "audit_page": page, "saved": saved}


@needs(Role.MAINTAINER)
@with_repository
def edit(request: HttpRequest, repository: Repository, pk: int | None = None) -> HttpResponse:
    found = (
        get_object_or_404(repository.campaigns, id=pk) if pk else Campaign(repository=repository)
    )
    form = CampaignForm(found, submitted(request), request.FILES, posted_decisions(request.POST))
    form.initial["issue"] = request.GET.get("issue", "")
    if form.is_valid() and request.POST.get("save") == fingerprint(form.reading):
        with blamed_on(form, "tests"):
            return redirect(form.save(actor(request)))
    preview = Preview(form.reading, request.POST) if form.reading.lines else None
    return show_still(request, "campaigns/edit", form=form, campaign=found, preview=preview)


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
    if kind == "md":  # shown, not saved, since it is there to be copied
        return HttpResponse(exports.markdown(progress, stage), "text/plain; charset=utf-8")
    saved = content_disposition_header(True, f"campaign-{progress.campaign.id}.csv")
    data = exports.spreadsheet(progress, progress.files_at(stage))
    return HttpResponse(data, "text/csv; charset=utf-8", headers={"Content-Disposition": saved})
